import { useState } from 'react'
import type { RunView } from '../../wire/RunView'
import { t } from '../i18n'
import { Button } from '../ui/Button'
import { Dialog } from '../ui/Dialog'
import { BudgetCard } from './BudgetCard'
import { fullness, Gauge } from './Gauge'
import { useMeters } from './useMeters'

const useRunMeters = ({ runId }: RunView) => useMeters({ scope: 'run', id: runId })

/** The fullest of the budgets that pay for a run, or else its own. Pressing it opens them all. */
export function RunMeter({ run, onlyCapped = false }: { run: RunView; onlyCapped?: boolean }) {
  const [open, setOpen] = useState(false)
  const [meter] = [...useRunMeters(run).all].reverse().sort((a, b) => fullness(b) - fullness(a))
  if (!meter || (onlyCapped && fullness(meter) < 0 && !open)) return null
  const { scope } = meter.account
  return (
    <>
      <Button look="quiet" title={t('budget.change')} onClick={() => setOpen(true)}>
        {scope !== 'run' && <span className="cc-gauge">{t(`budget.${scope}`)}</span>}
        <Gauge meter={meter} />
      </Button>
      {open && <BudgetDialog run={run} onClose={() => setOpen(false)} />}
    </>
  )
}

export function BudgetDialog({ run, onClose }: { run: RunView; onClose(): void }) {
  const { all, change } = useRunMeters(run)
  return (
    <Dialog title={t('section.budget')} shape="prompt" onClose={onClose}>
      {[...all].reverse().map((meter) => (
        <BudgetCard key={meter.account.scope} meter={meter} change={change} />
      ))}
    </Dialog>
  )
}
