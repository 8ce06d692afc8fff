import type { TaskView } from '../../wire/TaskView'
import { isAccepted, taskStatus } from '../data/status'
import type { Round } from '../data/transcript'
import { say, t } from '../i18n'
import { Avatar } from '../ui/Avatar'
import { Badge } from '../ui/Badge'
import { Notice } from '../ui/Notice'
import { Some } from '../ui/Some'
import { TaskWork } from './Delivery'
import { ranChecks } from './files'

const FIRST_TASKS = 6

/** Any other ending has its cause in a member's bubble. */
const objection = ({ stage }: TaskView) =>
  stage.type === 'ended' && ['unverified', 'rejected'].includes(stage.acceptance) ? stage.error : null

/** What became of each task's files when a round ended, and how much of that was checked. */
export function Deliveries({ round }: { round: Round }) {
  const checked = new Set(round.records.flatMap((cell) => (ranChecks(cell.get()) ? [cell.get().task] : [])))
  const tasks = round.tasks
    .filter((task) => task.delivery || objection(task))
    .toSorted((a, b) => Number(isAccepted(a)) - Number(isAccepted(b)))

  const row = (task: TaskView) => {
    const error = objection(task)
    return (
      <li key={task.id} data-council-task={task.key}>
        <span className="cc-line">
          <Avatar face={task.member} small />
          <span className="cc-clip" title={task.task}>
            {task.task}
          </span>
          {!isAccepted(task) && <Badge plain status={taskStatus(task, round)} />}
          {checked.size > 0 && !checked.has(task.id) && <span className="cc-tag">{t('work.unchecked')}</span>}
        </span>
        <TaskWork round={round} task={task} />
        {error && <Notice tone="warn">{say(error)}</Notice>}
      </li>
    )
  }
  return (
    <div className="cc-deliveries">
      {tasks.length > 0 && <Some id={`tasks:${round.run.runId}`} items={tasks} first={FIRST_TASKS} draw={row} />}
      {checked.size === 0 && round.run.way !== 'chain' && <p className="cc-muted">{t('work.noChecks')}</p>}
    </div>
  )
}
