import type { TaskView } from '../../wire/TaskView'
import { RecordBadge } from '../chat/RecordBadge'
import { TaskControls } from '../control/TaskControls'
import { nameOf, stepName } from '../data/status'
import { say, t } from '../i18n'
import { Avatar } from '../ui/Avatar'
import { Button } from '../ui/Button'
import { Notice } from '../ui/Notice'
import { TaskWork } from '../work/Delivery'
import type { Picking } from './picking'
import { TaskBadge } from './TaskBadge'

const MOST_LINKS = 100

/** One task in full: its words, what it waits for, and each attempt at it. */
export function TaskDetail({ round, task, onPick }: Omit<Picking, 'picked'> & { task: TaskView }) {
  const before = task.after.slice(0, MOST_LINKS).flatMap((id) => round.ledger.node(id) ?? [])
  const { stage } = task
  return (
    <section className="cc-detail" aria-label={t('map.detail')}>
      <div className="cc-line">
        <Avatar face={task.member} small />
        <b className="cc-clip">{nameOf(task.member)}</b>
        <span className="cc-tag cc-clip">{task.key}</span>
        <TaskBadge round={round} task={task} />
        <span className="cc-grow" />
        <TaskWork round={round} task={task} />
        <Button look="quiet" icon="cross" label={t('action.close')} onClick={() => onPick(null)} />
      </div>
      <TaskControls round={round} task={task} />
      <p className="cc-plain">{task.task}</p>
      {stage.type === 'parked' && <Notice tone="warn">{t('map.waitsFor', { who: stage.waitsFor.join(', ') })}</Notice>}
      {before.length > 0 && (
        <div className="cc-tally">
          <span className="cc-muted">{t('map.after')}</span>
          {before.map(({ id, key, task }) => (
            <button key={id} type="button" className="cc-tag" title={task} onClick={() => onPick(id)}>
              {key}
            </button>
          ))}
          {task.after.length > MOST_LINKS && t('list.more', { n: task.after.length - MOST_LINKS })}
        </div>
      )}
      <ol>
        {round.ledger.attemptsAt.get(task.id)?.map((cell) => {
          const { attempt, author, step, verdict } = cell.get()
          return (
            <li key={attempt}>
              <b>{stepName(step)}</b>
              <span>{nameOf(author)}</span>
              <RecordBadge record={cell} plain />
              <span className="cc-muted cc-clip" title={verdict?.reason}>
                {verdict?.reason}
              </span>
            </li>
          )
        })}
      </ol>
      {stage.type === 'ended' && stage.error && <Notice tone="warn">{say(stage.error)}</Notice>}
    </section>
  )
}
