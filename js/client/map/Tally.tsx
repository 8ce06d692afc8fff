import type { TaskView } from '../../wire/TaskView'
import { type Status, taskStatus } from '../data/status'
import { Badge } from '../ui/Badge'

/** How many tasks stand each way. */
export function Tally({ tasks }: { tasks: TaskView[] }) {
  const counts = new Map<string, Status & { n: number }>()
  for (const status of tasks.map(taskStatus)) {
    counts.set(status.label, { ...status, n: (counts.get(status.label)?.n ?? 0) + 1 })
  }
  return (
    <div className="cc-tally">
      {[...counts.values()].map(({ n, ...status }) => (
        <Badge key={status.label} plain status={{ ...status, label: `${status.label} ${n}` }} />
      ))}
    </div>
  )
}
