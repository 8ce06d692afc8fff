import { HoldNotice } from '../budget/HoldNotice'
import { RunMeter } from '../budget/RunMeter'
import { RoundStrip } from '../chain/RoundPanel'
import { RecordBadge } from '../chat/RecordBadge'
import { ExportButton, ResumeButton } from '../control/RunControls'
import { StopButton } from '../control/StopButton'
import { useCell, usePart } from '../data/cell'
import { useFold } from '../data/folds'
import { useSession } from '../data/session'
import { isBusy, isGoing, isOpen, isPlugin, nameOf, runStatus, titleOf } from '../data/status'
import type { LiveRecord, Round } from '../data/transcript'
import { openTab, type SessionProps } from '../host'
import { t } from '../i18n'
import { MapButton } from '../map/MapCard'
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
      {blank && last && !isGoing(last.run) && <Ended round={last} />}
    </>
  )
}

export function Strips({ inChat = false }: { inChat?: boolean }) {
  const rounds = useCell(useSession().transcript.rounds) ?? []
  return rounds.map((round) => isBusy(round) && <Strip key={round.run.runId} round={round} inChat={inChat} />)
}

function useOpenChat() {
  const session = useSession()
  return () => openTab(t('tab.chat')) || panel.set({ sessionId: session.id, shows: 'chat' })
}

function Ended({ round }: { round: Round }) {
  const { run } = round
  return (
    <section className="cc-progress" aria-label={t('progress.title')} data-council-ended>
      <div className="cc-line">
        <Badge status={runStatus(round)} />
        <span className="cc-clip cc-grow">{run.request}</span>
        <ResumeButton run={run} />
        <Button icon="chat" onClick={useOpenChat()}>
          {t('digest.open')}
        </Button>
      </div>
    </section>
  )
}

function Strip({ round, inChat }: { round: Round; inChat: boolean }) {
  const { run, tasks, ledger } = round
  const lost = useCell(useSession().stream.lost)
  const openChat = useOpenChat()
  const fold = useFold(run.team ? 'progress:team' : 'progress', !run.team)
  const done = run.team?.completed ?? ledger.count((task) => !isOpen(task))
  const waiting = ledger.count(({ stage }) => stage.type === 'queued' || stage.type === 'blocked')
  return (
    <section
      className="cc-progress"
      aria-label={t('progress.title')}
      data-team={run.team && run.status}
      data-council-progress
    >
      <div className="cc-line">
        <Fold {...fold}>
          <span data-tone={runStatus(round).tone}>
            <Icon name={runStatus(round).icon} />
          </span>
          <b className="cc-clip">{titleOf(run)}</b>
        </Fold>
        <span className="cc-facts cc-grow">
          {lost && <Badge plain status={{ tone: 'warn', icon: 'alert', label: t('progress.lost') }} />}
          {tasks.length > 0 && (
            <span>{t(run.team ? 'team.completed' : 'progress.done', { done, all: tasks.length })}</span>
          )}
          {waiting > 0 && <span>{t('progress.waiting', { n: waiting })}</span>}
          {!run.team && <Elapsed from={run.startedAt} to={null} live />}
        </span>
        <RunMeter run={run} />
        {!inChat && <Button look="quiet" icon="chat" label={t('digest.open')} onClick={openChat} />}
        {tasks.length > 0 && <MapButton round={round} />}
        <ExportButton run={run} />
        <StopButton look="danger" runId={run.runId}>
          {t('stop.run')}
        </StopButton>
      </div>
      <HoldNotice round={round} />
      {fold.open && (
        <ul>
          {[...ledger.live].map((record) => (
            <Worker key={record.get().attempt} round={round} record={record} />
          ))}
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
  const subject = reason ?? command ?? round.ledger.node(task)?.task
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
