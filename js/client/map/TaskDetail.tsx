import type { TaskView } from '../../wire/TaskView'
import { RecordBadge } from '../chat/RecordBadge'
import { isOpen, nameOf, stepName } from '../data/status'
import { say, t } from '../i18n'
import { Avatar } from '../ui/Avatar'
import { Button } from '../ui/Button'
import { Notice } from '../ui/Notice'
import { TaskWork } from '../work/Delivery'
import type { Picking } from './picking'
import { StopButton } from './StopButton'
import { TaskBadge } from './TaskBadge'

/** One task in full: its words, what it waits for, and each attempt at it. */
export function TaskDetail({ round, task, onPick }: Omit<Picking, 'picked'> & { task: TaskView }) {
  const before = round.tasks.filter(({ id }) => task.after.includes(id))
  return (
    <section className="cc-detail" aria-label={t('map.detail')}>
      <div className="cc-line">
        <Avatar face={task.member} small />
        <b className="cc-clip">{task.member.name}</b>
        <span className="cc-tag cc-clip">{task.key}</span>
        <TaskBadge round={round} task={task} />
        <span className="cc-grow" />
        <TaskWork round={round} task={task} />
        {isOpen(task) && (
          <StopButton runId={task.runId} only={{ task: task.id }}>
            {t('stop.task')}
          </StopButton>
        )}
        <Button look="quiet" icon="cross" label={t('action.close')} onClick={() => onPick(null)} />
      </div>
      <p className="cc-plain">{task.task}</p>
      {before.length > 0 && (
        <div className="cc-tally">
          <span className="cc-muted">{t('map.after')}</span>
          {before.map(({ id, key, task }) => (
            <button key={id} type="button" className="cc-tag" title={task} onClick={() => onPick(id)}>
              {key}
            </button>
          ))}
        </div>
      )}
      <ol>
        {round.records.map((cell) => {
          const { attempt, author, step, verdict, task: id } = cell.get()
          return (
            id === task.id && (
              <li key={attempt}>
                <b>{stepName(step)}</b>
                <span>{nameOf(author)}</span>
                <RecordBadge record={cell} plain />
                <span className="cc-muted cc-clip" title={verdict?.reason}>
                  {verdict?.reason}
                </span>
              </li>
            )
          )
        })}
      </ol>
      {task.stage.type === 'ended' && task.stage.error && <Notice tone="warn">{say(task.stage.error)}</Notice>}
    </section>
  )
}
