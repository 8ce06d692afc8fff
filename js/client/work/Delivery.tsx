// Where a task's work is, and the buttons that move it.

import type { ChatRecord } from '../../wire/ChatRecord'
import type { Delivery } from '../../wire/Delivery'
import type { TaskView } from '../../wire/TaskView'
import { useSession } from '../data/session'
import { isAccepted, isGoing, type Status } from '../data/status'
import type { Round } from '../data/transcript'
import { t } from '../i18n'
import { Badge } from '../ui/Badge'
import { Button } from '../ui/Button'
import { ConfirmButton } from '../ui/Confirm'
import { hasVersion, isLatest, recordsOf } from './files'
import { useOpenDiff } from './opened'

const LOOKS: Record<Delivery, Omit<Status, 'label'>> = {
  'in-place': { tone: 'active', icon: 'pencil' },
  kept: { tone: 'warn', icon: 'box' },
  landed: { tone: 'good', icon: 'merge' },
  applied: { tone: 'active', icon: 'merge' },
  undone: { tone: 'idle', icon: 'undo' },
}

const hasEnded = ({ run }: Round) => !isGoing(run)
const isDelivered = ({ delivery }: TaskView) => delivery === 'landed' || delivery === 'applied'
const isSetAside = ({ delivery }: TaskView) => delivery === 'kept' || delivery === 'undone'

export function DeliveryBadge({ task: { delivery } }: { task: TaskView }) {
  if (!delivery) return null
  return (
    <span className="cc-line" title={t(`delivery.${delivery}.hint`)} data-council-delivery={delivery}>
      <Badge plain status={{ ...LOOKS[delivery], label: t(`delivery.${delivery}`) }} />
    </span>
  )
}

/** A task's delivery, with its latest work to view and apply. */
export function TaskWork({ round, task }: { round: Round; task: TaskView }) {
  const openDiff = useOpenDiff()
  const version = recordsOf(round, task).findLast(hasVersion)
  return (
    <span className="cc-work">
      <DeliveryBadge task={task} />
      {version && (
        <>
          <Button look="quiet" onClick={() => openDiff(version)}>
            {t('work.view')}
          </Button>
          <ApplyButton round={round} task={task} version={version} />
        </>
      )}
    </span>
  )
}

export function ApplyButton({ round, task, version }: { round: Round; task: TaskView; version: ChatRecord }) {
  const session = useSession()
  if (!hasEnded(round) || !isSetAside(task) || !hasVersion(version)) return null
  const accepted = isLatest(round, task, version) && isAccepted(task)
  const { files = [], ignored = [] } = version.evidence.changes ?? {}
  return (
    <ConfirmButton
      label={t('apply.action')}
      title={t('apply.title')}
      warning={accepted ? undefined : t('apply.unaccepted')}
      text={t('apply.text')}
      names={[...files, ...ignored.filter(({ kept }) => kept)].map(({ path }) => path)}
      confirm={t('apply.confirm')}
      action={() => session.amend(round.run, '/runs/apply', { task: task.id, attempt: version.attempt })}
    />
  )
}

export function UndoButton({ round }: { round: Round }) {
  const session = useSession()
  const tasks = round.tasks.filter(isDelivered)
  if (!hasEnded(round) || tasks.length === 0) return null
  return (
    <ConfirmButton
      look="quiet"
      icon="undo"
      label={t('undo.action')}
      title={t('undo.title', { n: round.run.number })}
      text={t('undo.text')}
      names={tasks.map(({ task }) => task)}
      confirm={t('undo.confirm')}
      action={() => session.amend(round.run, '/runs/undo')}
    />
  )
}
