import { useId, useState } from 'react'
import type { TaskView } from '../../wire/TaskView'
import { url } from '../data/api'
import { useCell } from '../data/cell'
import { useAction } from '../data/requests'
import { useRound, useSession } from '../data/session'
import { isAccepted, nameOf, titleOf } from '../data/status'
import type { Round } from '../data/transcript'
import { dotted, firstLine } from '../format'
import { t } from '../i18n'
import { Button } from '../ui/Button'
import { Dialog } from '../ui/Dialog'
import { Icon } from '../ui/Icon'
import { Notice } from '../ui/Notice'
import { asked, type TaskControl } from './asked'
import { peopleOf } from './people'

const close = () => asked.set(null)

export function ControlDialog() {
  const question = useCell(asked)
  const round = useRound(question?.runId)
  if (!question || !round) return null
  if (question.about === 'export') return <Export round={round} />
  const task = round.ledger.byId.get(question.task)
  return task && <TaskQuestion about={question.about} round={round} task={task} />
}

function Export({ round: { run } }: { round: Round }) {
  return (
    <Dialog title={dotted(t('control.export'), titleOf(run))} shape="prompt" onClose={close}>
      {(['md', 'json'] as const).map((format) => (
        <a key={format} className="cc-choice" href={url(`/runs/${run.runId}/export`, { format })} download>
          <Icon name="download" />
          <b>{format === 'md' ? 'Markdown' : 'JSON'}</b>
          <span className="cc-muted">{t(`export.${format}`)}</span>
        </a>
      ))}
    </Dialog>
  )
}

function TaskQuestion({ about, round, task }: { about: TaskControl; round: Round; task: TaskView }) {
  const session = useSession()
  const id = useId()
  const heirs = peopleOf(round, useCell(session.state)).filter(
    ({ id, kind }) => id !== task.member.id && (kind === 'image') === (task.member.kind === 'image'),
  )
  const [member, setMember] = useState(about === 'reassign' ? heirs[0]?.id : undefined)
  const [reason, setReason] = useState('')
  const { busy, error, run } = useAction()
  const ready = about === 'reassign' ? member !== undefined : about !== 'reject' || reason.trim() !== ''
  const send = () =>
    about === 'pass' || about === 'reject'
      ? session.amend(round.run, '/runs/overrule', { task: task.id, ok: about === 'pass', reason })
      : session.amend(round.run, '/runs/retry', { task: task.id, member, reason })
  const text = about === 'reject' && isAccepted(task) ? 'control.reject.landed' : (`control.${about}.text` as const)
  return (
    <Dialog title={t(`control.${about}`)} shape="prompt" onClose={close}>
      <div className="cc-line">
        <span className="cc-tag">{task.key}</span>
        <b className="cc-clip">{firstLine(task.task)}</b>
      </div>
      <p>{t(text, { name: nameOf(task.member) })}</p>
      {about === 'reassign' &&
        (heirs.length === 0 ? (
          <Notice tone="warn">{t('control.nobody')}</Notice>
        ) : (
          <div className="cc-field">
            <label htmlFor={`${id}member`}>{t('control.member')}</label>
            <select id={`${id}member`} value={member} onChange={({ target }) => setMember(target.value)}>
              {heirs.map(({ id, name }) => (
                <option key={id} value={id}>
                  {name}
                </option>
              ))}
            </select>
          </div>
        ))}
      <div className="cc-field">
        <label htmlFor={id}>{t(about === 'reject' ? 'control.objection' : 'control.reason')}</label>
        <textarea id={id} rows={3} value={reason} onChange={({ target }) => setReason(target.value)} />
      </div>
      {error && (
        <div role="alert">
          <Notice tone="bad">{error}</Notice>
        </div>
      )}
      <footer>
        <Button onClick={close}>{t('action.cancel')}</Button>
        <Button look="primary" busy={busy} disabled={!ready} onClick={async () => (await run(send)) && close()}>
          {t(`control.${about}`)}
        </Button>
      </footer>
    </Dialog>
  )
}
