import { useRef, useState } from 'react'
import type { ChatRecord } from '../../wire/ChatRecord'
import type { TaskView } from '../../wire/TaskView'
import { useNow } from '../data/clock'
import { isLive, isPlugin, nameOf, recordStatus, stepName } from '../data/status'
import { dotted, took } from '../format'
import { Avatar } from '../ui/Avatar'
import { rove, useWidth } from '../ui/hooks'
import { Icon } from '../ui/Icon'
import { lanesOf, type Span, ticks } from './lanes'
import type { Picking } from './picking'

const PX = { names: 112, margin: 28, track: 24, tick: 72, typicalBar: 22, longest: 12_000 }

function stopwatch(ms: number): string {
  const time = new Date(ms).toISOString().slice(11, 19)
  return time.replace(/^00:/, '').replace(/^0/, '')
}

/** Who did what when: a lane per member, a bar per attempt. It grows wider before its bars get too thin to read. */
export function Timeline({ round, records, picked, onPick, zoom }: Picking & { records: ChatRecord[]; zoom: number }) {
  const frame = useRef<HTMLDivElement>(null)
  const room = useWidth(frame) - PX.names - PX.margin
  const now = useNow(records.some(isLive))
  const [focused, setFocused] = useState<number>()
  const lanes = lanesOf(records, Math.min(...records.map(({ startedAt }) => startedAt)), now)
  const stop = records.find(({ attempt }) => attempt === focused) ?? records[0]
  const spans = lanes.flatMap((lane) => lane.spans)
  const length = Math.max(1000, ...spans.map((span) => span.to))
  const typical = spans.map(({ from, to }) => to - from).sort((a, b) => a - b)[spans.length >> 1] || length
  const wanted = Math.min(PX.longest, spans.length * PX.typicalBar, (length / typical) * PX.typicalBar)
  const width = Math.max(room, 1, Math.max(room, wanted) * zoom)
  const x = (ms: number) => (ms / length) * width

  return (
    <div ref={frame} className="cc-timeline" data-roving data-council-timeline>
      <div style={{ width: width + PX.names }}>
        <div className="cc-axis" aria-hidden="true">
          {ticks(length - (36 / width) * length, width / PX.tick).map((at) => (
            <span key={at} style={{ left: PX.names + x(at) }}>
              {stopwatch(at)}
            </span>
          ))}
        </div>
        {lanes.map(({ author, spans, tracks }) => (
          <div key={author.id} className="cc-lane">
            <div className="cc-lane-name" style={{ width: PX.names }}>
              <Avatar face={author} small />
              <span className="cc-clip">{nameOf(author)}</span>
            </div>
            <div className="cc-tracks" style={{ height: tracks.length * PX.track }}>
              {spans.map((span) => (
                <Bar
                  key={span.record.attempt}
                  span={span}
                  x={x}
                  task={round.ledger.node(span.record.task)}
                  picked={picked}
                  onPick={onPick}
                  tabStop={span.record === stop}
                  onFocus={() => setFocused(span.record.attempt)}
                />
              ))}
            </div>
          </div>
        ))}
      </div>
    </div>
  )
}

interface BarProps extends Omit<Picking, 'round'> {
  span: Span
  task: TaskView | undefined
  x(ms: number): number
  tabStop: boolean
  onFocus(): void
}

function Bar({ span: { record, from, to, track }, task, x, picked, onPick, tabStop, onFocus }: BarProps) {
  const status = recordStatus(record)
  const step = stepName(record.step)
  const name = dotted(nameOf(record.author), step, status.label, took(to - from), task?.task)
  const size = Math.max(3, x(to - from) - 1)
  // A tick on work that has merely ended would read as a verdict.
  const marked = record.state.type !== 'done' || record.verdict !== null || isPlugin(record.author)
  const subject = size > 120 ? task?.task : task?.key
  return (
    <button
      type="button"
      className="cc-bar"
      style={{ left: x(from), width: size, top: track * PX.track }}
      title={name}
      aria-label={name}
      data-task={task?.id}
      data-tone={status.tone}
      data-live={isLive(record)}
      data-faint={picked !== null && task?.id !== picked}
      tabIndex={tabStop ? 0 : -1}
      onClick={() => onPick(task?.id ?? null)}
      onFocus={onFocus}
      onKeyDown={rove}
    >
      {marked && size > 17 && <Icon name={status.icon} />}
      {size > (marked ? 48 : 24) && (
        <span className="cc-clip">
          {(record.step.type === 'work' && subject) || dotted(step, size > 120 && task?.key)}
        </span>
      )}
    </button>
  )
}
