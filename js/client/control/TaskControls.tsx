import type { TaskView } from '../../wire/TaskView'
import { isAccepted, isArchived, isOpen } from '../data/status'
import type { Round } from '../data/transcript'
import { t } from '../i18n'
import { Button } from '../ui/Button'
import type { IconName } from '../ui/Icon'
import { type TaskControl, useAsk } from './asked'
import { StopButton } from './StopButton'

/** What the user can do about one task, as it stands. */
export function TaskControls({ round, task }: { round: Round; task: TaskView }) {
  const ask = useAsk(round.run)
  const { stage } = task
  if (isArchived(round.run)) return null
  const attempts = round.ledger.attemptsAt.get(task.id) ?? []
  const verdict = attempts.findLast((record) => record.get().verdict)?.get().verdict
  const landing = stage.type === 'active' && stage.step.type === 'land'
  const movable = !isAccepted(task) && !landing
  const control = (about: TaskControl, icon: IconName) => (
    <Button icon={icon} onClick={() => ask({ about, task: task.id })}>
      {t(`control.${about}`)}
    </Button>
  )
  return (
    <div className="cc-actions cc-controls">
      {verdict && verdict.ok !== true && movable && control('pass', 'check')}
      {verdict?.ok && !landing && control('reject', 'undo')}
      {movable && (stage.type === 'ended' || attempts.length > 0) && control('retry', 'refresh')}
      {movable && !task.planning && control('reassign', 'person')}
      {isOpen(task) && (
        <StopButton runId={task.runId} only={{ task: task.id }}>
          {t('stop.task')}
        </StopButton>
      )}
    </div>
  )
}
