import { useSession } from '../data/session'
import { useConfigure } from '../group/config'
import type { Council } from '../group/council'
import { t } from '../i18n'
import { Card } from '../ui/Card'
import { BudgetCard } from './BudgetCard'
import { CapFields } from './CapFields'
import { useMeters } from './useMeters'

/** The group editor's section. */
export function Budgets({ council: { group, config } }: { council: Council }) {
  const [session, configure] = [useSession(), useConfigure()]
  const { all, change } = useMeters({ scope: 'group', id: group.id })
  return (
    <div className="cc-cards">
      {all.map((meter) => (
        <BudgetCard key={meter.account.id} meter={meter} change={change} />
      ))}
      <Card title={t('budget.eachRun')} hint={t('budget.eachRun.hint')}>
        <CapFields
          cap={group.runBudget}
          usual={config.runBudget}
          save={(runBudget) => session.write('/groups/policy', { id: group.id, runBudget })}
        />
      </Card>
      <Card title={t('budget.everyRun')} hint={t('budget.everyRun.hint')}>
        <CapFields cap={config.runBudget} save={(runBudget) => configure({ runBudget })} />
      </Card>
    </div>
  )
}
