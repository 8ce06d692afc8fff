import { setOpen } from '../data/folds'
import { runStatus, taskStatus } from '../data/status'
import type { Round } from '../data/transcript'
import { moment, spend } from '../format'
import { say, t } from '../i18n'
import { MapButton, MapCard } from '../map/MapCard'
import { Tally } from '../map/Tally'
import { Badge } from '../ui/Badge'
import { Elapsed } from '../ui/Elapsed'
import { Fold } from '../ui/Fold'
import { Notice } from '../ui/Notice'
import { Deliveries } from '../work/Deliveries'
import { UndoButton } from '../work/Delivery'
import { PluginStep } from '../work/PluginStep'
import { Bubble } from './Bubble'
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
    case 'record':
      return <Bubble record={row.record} task={row.task} />
    case 'step':
      return <PluginStep record={row.record} task={row.task} />
    case 'outcome':
      return <Outcome round={round} />
  }
}

function Heading({ round, open }: { round: Round; open: boolean }) {
  const { run } = round
  return (
    <h3 className="cc-round" data-open={open}>
      <Fold open={open} onToggle={() => setOpen(roundFold(round), !open)}>
        <b>{t('round.number', { n: run.number })}</b>
        {!open && <span className="cc-clip cc-grow">{run.request}</span>}
        <time>{moment(run.startedAt)}</time>
        <Badge plain={open} status={runStatus(run)} />
      </Fold>
    </h3>
  )
}

function Outcome({ round }: { round: Round }) {
  const { run, tasks } = round
  return (
    <div className="cc-outcome" data-council-outcome={run.status}>
      <div className="cc-line">
        <Badge status={runStatus(run)} />
        <span className="cc-facts cc-grow">
          {tasks.length > 0 && <span>{t('map.count', { n: tasks.length })}</span>}
          <Elapsed from={run.startedAt} to={run.endedAt} live={false} />
          {spend(run.usage, true).map((fact) => (
            <span key={fact}>{fact}</span>
          ))}
        </span>
        <UndoButton round={round} />
        {tasks.length > 0 && <MapButton round={round} />}
      </div>
      {new Set(tasks.map((task) => taskStatus(task, round).label)).size > 1 && <Tally round={round} />}
      {tasks.length > 0 && <Deliveries round={round} />}
      {run.status === 'interrupted' && <p className="cc-muted">{t('round.interrupted')}</p>}
    </div>
  )
}
