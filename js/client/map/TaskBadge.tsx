import type { TaskView } from '../../wire/TaskView'
import { RecordBadge } from '../chat/RecordBadge'
import { taskStatus } from '../data/status'
import type { Round } from '../data/transcript'
import { Badge } from '../ui/Badge'

/** An active task stands as its attempt does, which may be retrying or silent. */
export function TaskBadge({ round, task }: { round: Round; task: TaskView }) {
  const { stage } = task
  const record = stage.type === 'active' && round.ledger.byAttempt.get(stage.attempt)
  return record ? <RecordBadge plain record={record} /> : <Badge plain status={taskStatus(task, round)} />
}
