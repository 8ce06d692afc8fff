import { HoldNotice } from '../budget/HoldNotice'
import { RunMeter } from '../budget/RunMeter'
import { ExportButton, ResumeButton } from '../control/RunControls'
import { TaskControls } from '../control/TaskControls'
import { setOpen } from '../data/folds'
import { isAccepted, runStatus, taskStatus, titleOf } from '../data/status'
import type { LiveRecord, Round } from '../data/transcript'
import { moment, spend } from '../format'
import { say, t } from '../i18n'
import { MapButton, MapCard } from '../map/MapCard'
import { Tally } from '../map/Tally'
import { Badge } from '../ui/Badge'
import { Button } from '../ui/Button'
import { Elapsed } from '../ui/Elapsed'
import { Fold } from '../ui/Fold'
import { Notice } from '../ui/Notice'
import { Deliveries } from '../work/Deliveries'
import { UndoButton } from '../work/Delivery'
import { PluginStep } from '../work/PluginStep'
import { Bubble } from './Bubble'
import { Letter } from './Letter'
import { LongText } from './LongText'
import { type Row, roundFold } from './rows'

export function ChatRow({ row }: { row: Row }) {
  const { round } = row
  switch (row.type) {
    case 'heading':
      return <Heading round={round} open={row.open} />
    case 'request':
      return (
        <div className="cc-request">
          <LongText id={row.key} text={round.run.request}>
            {(text) => <div className="cc-plain">{text}</div>}
          </LongText>
        </div>
      )
    case 'notes':
      return (
        <div className="cc-notes">
          {[...new Set(round.run.notes.map(say))].map((note) => (
            <Notice key={note}>{note}</Notice>
          ))}
        </div>
      )
    case 'map':
      return <MapCard round={round} />
    case 'earlier':
      return (
        <div className="cc-lead">
          <Button onClick={row.show}>{t('chat.earlier', { n: row.count })}</Button>
        </div>
      )
    case 'letter':
      return <Letter record={row.record} />
    case 'record':
    case 'step':
      return (
        <>
          {row.type === 'step' ? (
            <PluginStep record={row.record} task={row.task} />
          ) : (
            <Bubble record={row.record} task={row.task} keyed={round.run.team !== null} />
          )}
          <Remedies round={round} record={row.record} />
        </>
      )
    case 'hold':
      return <HoldNotice round={round} />
    case 'outcome':
      return <Outcome round={round} />
  }
}

/** Under the last attempt at a task that ended badly. */
function Remedies({ round, record }: { round: Round; record: LiveRecord }) {
  const task = round.ledger.byId.get(record.get().task ?? -1)
  if (task?.stage.type !== 'ended' || task.aside || isAccepted(task)) return null
  return round.ledger.attemptsAt.get(task.id)?.at(-1) === record && <TaskControls round={round} task={task} />
}

function Heading({ round, open }: { round: Round; open: boolean }) {
  const { run } = round
  return (
    <h3 className="cc-round" data-open={open}>
      <Fold open={open} onToggle={() => setOpen(roundFold(round), !open)}>
        <b className="cc-clip">{titleOf(run)}</b>
        {!open && <span className="cc-clip cc-grow">{run.request}</span>}
        <time>{moment(run.startedAt)}</time>
        <Badge plain={open} status={runStatus(round)} />
      </Fold>
    </h3>
  )
}

function Outcome({ round }: { round: Round }) {
  const { run, tasks, ledger } = round
  const endings = new Set(ledger.standings().map(([task]) => taskStatus(task, round).label))
  return (
    <div className="cc-outcome" data-council-outcome={run.status}>
      <div className="cc-line">
        <Badge status={runStatus(round)} />
        <span className="cc-facts cc-grow">
          {tasks.length > 0 && <span>{t('map.count', { n: tasks.length })}</span>}
          <Elapsed from={run.startedAt} to={run.endedAt} live={false} />
          {spend(run.usage, true).map((fact) => (
            <span key={fact}>{fact}</span>
          ))}
        </span>
        <RunMeter run={run} onlyCapped />
        <ResumeButton run={run} />
        {!run.team && <UndoButton round={round} />}
        {tasks.length > 0 && <MapButton round={round} />}
        <ExportButton run={run} />
      </div>
      {endings.size > 1 && <Tally round={round} />}
      {tasks.length > 0 && !run.team && <Deliveries round={round} />}
      {run.status === 'interrupted' && (
        <p className="cc-muted">{t(run.team ? 'team.interrupted' : 'round.interrupted')}</p>
      )}
    </div>
  )
}
