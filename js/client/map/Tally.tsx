import { taskStatus } from '../data/status'
import { t } from '../i18n'
import { Badge } from '../ui/Badge'
import type { Picking } from './picking'

/** How many tasks stand each way. With `onPick`, pressing a count goes through its tasks one by one. */
export function Tally({ round, picked, onPick }: Pick<Picking, 'round'> & Partial<Picking>) {
  const { tasks } = round
  const statuses = new Map(tasks.map((task) => [taskStatus(task, round).label, taskStatus(task, round)]))
  return (
    <div className="cc-tally">
      {[...statuses].map(([label, status]) => {
        const ids = tasks.filter((task) => taskStatus(task, round).label === label).map(({ id }) => id)
        const badge = <Badge key={label} plain status={{ ...status, label: `${label} ${ids.length}` }} />
        const next = ids[(ids.indexOf(picked ?? -1) + 1) % ids.length] ?? null
        return onPick ? (
          <button key={label} type="button" title={t('map.next')} onClick={() => onPick(next)}>
            {badge}
          </button>
        ) : (
          badge
        )
      })}
    </div>
  )
}
