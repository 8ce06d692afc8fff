import { useState } from 'react'
import { reviewed } from '../approval/PlanDialog'
import { useSession } from '../data/session'
import type { Round } from '../data/transcript'
import { t } from '../i18n'
import { Button } from '../ui/Button'
import { Notice } from '../ui/Notice'
import { BudgetDialog } from './RunMeter'

/** What a run waits for, and the way to give it. */
export function HoldNotice({ round: { run } }: { round: Round }) {
  const session = useSession()
  const [raising, setRaising] = useState(false)
  if (raising && !run.hold) setRaising(false)
  if (!run.hold) return null
  const why = run.hold.type === 'plan' ? 'plan' : run.hold.meter.account.scope
  const open = () => (why === 'plan' ? reviewed.set({ sessionId: session.id, runId: run.runId }) : setRaising(true))
  const action = (
    <Button look="primary" onClick={open}>
      {t(why === 'plan' ? 'plan.review' : 'budget.raise')}
    </Button>
  )
  return (
    <div className="cc-hold" data-council-hold={why}>
      <Notice tone="warn" icon="clock" action={action}>
        {why === 'plan' ? t('plan.waits') : t('budget.waits', { budget: t(`budget.${why}`) })}
      </Notice>
      {raising && <BudgetDialog run={run} onClose={() => setRaising(false)} />}
    </div>
  )
}
