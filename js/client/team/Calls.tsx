import { memo } from 'react'
import { RunMeter } from '../budget/RunMeter'
import { RecordBadge } from '../chat/RecordBadge'
import { TraceLink } from '../chat/TraceLink'
import { ExportButton, ResumeButton } from '../control/RunControls'
import { StopButton } from '../control/StopButton'
import { useCell } from '../data/cell'
import { isGoing, isLive, nameOf, runStatus, stepName } from '../data/status'
import type { LiveRecord, Round } from '../data/transcript'
import { firstLine, moment, spend } from '../format'
import { t } from '../i18n'
import { Avatar } from '../ui/Avatar'
import { Badge } from '../ui/Badge'
import { Card } from '../ui/Card'
import { Elapsed } from '../ui/Elapsed'
import { Some } from '../ui/Some'

const FIRST = { calls: 10, steps: 12 }

/** The runs of role tools and pipelines, newest first, each with its steps. */
export function Calls({ rounds }: { rounds: Round[] }) {
  const draw = (round: Round) => <Call key={round.run.runId} round={round} />
  return (
    <Card title={t('team.calls')} open>
      <div className="cc-calls">
        <Some id="calls" items={rounds.toReversed()} first={FIRST.calls} draw={draw} />
      </div>
    </Card>
  )
}

const Call = memo(function Call({ round }: { round: Round }) {
  const { run, ledger } = round
  const draw = (record: LiveRecord) => <StepLine key={record.get().attempt} record={record} />
  return (
    <li className="cc-call" data-council-call={run.status}>
      <div className="cc-line">
        <Badge status={runStatus(round)} />
        <b className="cc-clip cc-grow" title={run.request}>
          {firstLine(run.request)}
        </b>
        <time className="cc-muted">{moment(run.startedAt)}</time>
        <RunMeter run={run} onlyCapped />
        <ResumeButton run={run} />
        {isGoing(run) && <StopButton look="quiet" label={t('stop.run')} runId={run.runId} />}
        <ExportButton run={run} />
      </div>
      <Some id={`steps:${run.runId}`} items={ledger.attempts} first={FIRST.steps} draw={draw} />
    </li>
  )
})

function StepLine({ record: cell }: { record: LiveRecord }) {
  const record = useCell(cell)
  return (
    <li className="cc-actions">
      <Avatar face={record.author} small />
      <span className="cc-clip">{nameOf(record.author)}</span>
      <span className="cc-muted">{stepName(record.step)}</span>
      <RecordBadge record={cell} plain />
      <span className="cc-facts">
        <TraceLink record={record} />
        <Elapsed from={record.startedAt} to={record.endedAt} live={isLive(record)} />
        {spend(record.usage).map((fact) => (
          <span key={fact}>{fact}</span>
        ))}
      </span>
    </li>
  )
}
