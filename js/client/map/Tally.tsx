import type { TaskId } from '../../wire/TaskId'
import { type Status, taskStatus } from '../data/status'
import { t } from '../i18n'
import { Badge } from '../ui/Badge'
import type { Picking } from './picking'

/** How many tasks stand each way. With `onPick`, pressing a count goes through its tasks one by one. */
export function Tally({ round, picked, onPick }: Pick<Picking, 'round'> & Partial<Picking>) {
  const alike = new Map<string, { status: Status; groups: ReadonlySet<TaskId>[] }>()
  for (const [task, ids] of round.ledger.standings()) {
    const status = taskStatus(task, round)
    alike.set(status.label, { status, groups: [...(alike.get(status.label)?.groups ?? []), ids] })
  }
  return (
    <div className="cc-tally">
      {[...alike].map(([label, { status, groups }]) => {
        const count = groups.reduce((sum, ids) => sum + ids.size, 0)
        const badge = <Badge key={label} plain status={{ ...status, label: `${label} ${count}` }} />
        const next = () => {
          const ids = groups.flatMap((ids) => [...ids]).sort((a, b) => a - b)
          return ids[(ids.indexOf(picked ?? -1) + 1) % ids.length] ?? null
        }
        return onPick ? (
          <button key={label} type="button" title={t('map.next')} onClick={() => onPick(next())}>
            {badge}
          </button>
        ) : (
          badge
        )
      })}
    </div>
  )
}
