import { RoundStrip } from '../chain/RoundPanel'
import { RecordBadge } from '../chat/RecordBadge'
import { useCell, usePart } from '../data/cell'
import { useFold } from '../data/folds'
import { useSession } from '../data/session'
import { isLive, isOpen, isPlugin, nameOf, runStatus } from '../data/status'
import type { LiveRecord, Round } from '../data/transcript'
import { openTab, type SessionProps } from '../host'
import { t } from '../i18n'
import { MapButton } from '../map/MapCard'
import { StopButton } from '../map/StopButton'
import { Avatar } from '../ui/Avatar'
import { Badge } from '../ui/Badge'
import { Button } from '../ui/Button'
import { Elapsed } from '../ui/Elapsed'
import { Fold } from '../ui/Fold'
import { Icon } from '../ui/Icon'
import { panel } from './panel'
import { useSelfStart } from './useSelfStart'

/**
 * A strip above the composer for each run that is going. `/council` starts no turn, so the session may still be blank
 * and have no tabs. There the last run keeps a strip, as the way to its result.
 */
export function CouncilProgress(props: SessionProps) {
  // This is the one view that stays mounted while a blank session gets its first message.
  useSelfStart(props)
  const blank = props.useSession((session) => session.blank && !session.running)
  const last = useCell(useSession().transcript.rounds)?.at(-1)
  return (
    <>
      <RoundStrip onOpen={useOpenChat()} />
      <Strips />
      {blank && last && last.run.status !== 'running' && <Ended round={last} />}
    </>
  )
}

export function Strips({ inChat = false }: { inChat?: boolean }) {
  const rounds = useCell(useSession().transcript.rounds) ?? []
  return rounds.map(
    (round) => round.run.status === 'running' && <Strip key={round.run.runId} round={round} inChat={inChat} />,
  )
}

function useOpenChat() {
  const session = useSession()
  return () => openTab(t('tab.chat')) || panel.set({ sessionId: session.id, shows: 'chat' })
}

function Ended({ round: { run } }: { round: Round }) {
  return (
    <section className="cc-progress" aria-label={t('progress.title')} data-council-ended>
      <div className="cc-line">
        <Badge status={runStatus(run)} />
        <span className="cc-clip cc-grow">{run.request}</span>
        <Button icon="chat" onClick={useOpenChat()}>
          {t('digest.open')}
        </Button>
      </div>
    </section>
  )
}

function Strip({ round, inChat }: { round: Round; inChat: boolean }) {
  const { run, tasks } = round
  const lost = useCell(useSession().stream.lost)
  const openChat = useOpenChat()
  const fold = useFold('progress', true)
  const done = tasks.filter((task) => !isOpen(task)).length
  const waiting = tasks.filter(({ stage }) => stage.type === 'queued' || stage.type === 'blocked').length
  return (
    <section className="cc-progress" aria-label={t('progress.title')} data-council-progress>
      <div className="cc-line">
        <Fold {...fold}>
          <span data-tone="active">
            <Icon name="spinner" />
          </span>
          <b>{t('round.number', { n: run.number })}</b>
        </Fold>
        <span className="cc-facts cc-grow">
          {lost && <Badge plain status={{ tone: 'warn', icon: 'alert', label: t('progress.lost') }} />}
          {tasks.length > 0 && <span>{t('progress.done', { done, all: tasks.length })}</span>}
          {waiting > 0 && <span>{t('progress.waiting', { n: waiting })}</span>}
          <Elapsed from={run.startedAt} to={null} live />
        </span>
        {!inChat && <Button look="quiet" icon="chat" label={t('digest.open')} onClick={openChat} />}
        {tasks.length > 0 && <MapButton round={round} />}
        <StopButton look="danger" runId={run.runId}>
          {t('stop.run')}
        </StopButton>
      </div>
      {fold.open && (
        <ul>
          {round.records.map(
            (record) => isLive(record.get()) && <Worker key={record.get().attempt} round={round} record={record} />,
          )}
        </ul>
      )}
      <progress value={done} max={Math.max(1, tasks.length)} aria-label={t('progress.title')} />
    </section>
  )
}

function Worker({ round, record }: { round: Round; record: LiveRecord }) {
  const { author, runId, task, startedAt } = record.get()
  const reason = usePart(record, ({ state }) => (state.type === 'retrying' ? state.reason : undefined))
  const ours = isPlugin(author)
  const command = usePart(record, ({ tools }) => (ours ? tools.at(-1)?.detail : undefined))
  const subject = reason ?? command ?? round.tasks.find(({ id }) => id === task)?.task
  return (
    <li>
      <Avatar face={author} small />
      <b className="cc-clip">{nameOf(author)}</b>
      <RecordBadge record={record} plain />
      <span className="cc-muted cc-clip cc-grow" title={subject}>
        {subject}
      </span>
      <span className="cc-facts">
        <Elapsed from={startedAt} to={null} live />
      </span>
      <StopButton
        look="quiet"
        icon="cross"
        label={ours ? t('stop.task') : t('stop.member', { name: author.name })}
        runId={runId}
        only={ours && task !== null ? { task } : { member: author.id }}
      />
    </li>
  )
}
