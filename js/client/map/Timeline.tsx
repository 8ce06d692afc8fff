import { useRef, useState } from 'react'
import { useNow } from '../data/clock'
import { isLive, recordStatus, stepName } from '../data/status'
import { dotted, took } from '../format'
import { Avatar } from '../ui/Avatar'
import { rove, useWidth } from '../ui/hooks'
import { Icon } from '../ui/Icon'
import { lanesOf, ticks } from './lanes'
import type { Picking } from './picking'

const PX = { names: 112, margin: 28, track: 24, tick: 72, typicalBar: 22, longest: 12_000 }

function stopwatch(ms: number): string {
  const time = new Date(ms).toISOString().slice(11, 19)
  return time.replace(/^00:/, '').replace(/^0/, '')
}

/** Who did what when: a lane per member, a bar per attempt. It grows wider before its bars get too thin to read. */
export function Timeline({ round: { run, records, tasks }, picked, onPick, zoom }: Picking & { zoom: number }) {
  const frame = useRef<HTMLDivElement>(null)
  const room = useWidth(frame) - PX.names - PX.margin
  const now = useNow(run.status === 'running')
  const [focused, setFocused] = useState(records[0]?.get().attempt)
  const lanes = lanesOf(
    records.map((record) => record.get()),
    run.startedAt,
    now,
  )
  const spans = lanes.flatMap((lane) => lane.spans)
  const length = Math.max(1000, ...spans.map((span) => span.to))
  const typical = spans.map(({ from, to }) => to - from).sort((a, b) => a - b)[spans.length >> 1] || length
  const wanted = Math.min(PX.longest, spans.length * PX.typicalBar, (length / typical) * PX.typicalBar)
  const width = Math.max(room, 1, Math.max(room, wanted) * zoom)
  const x = (ms: number) => (ms / length) * width
  const titles = new Map(tasks.map((task) => [task.id, task.task]))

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
              <span className="cc-clip">{author.name}</span>
            </div>
            <div className="cc-tracks" style={{ height: tracks.length * PX.track }}>
              {spans.map(({ record, from, to, track }) => {
                const status = recordStatus(record)
                const title = titles.get(record.task ?? -1)
                const name = dotted(author.name, stepName(record.step), status.label, took(to - from), title)
                const size = Math.max(3, x(to - from) - 1)
                return (
                  <button
                    key={record.attempt}
                    type="button"
                    className="cc-bar"
                    style={{ left: x(from), width: size, top: track * PX.track }}
                    title={name}
                    aria-label={name}
                    data-tone={status.tone}
                    data-live={isLive(record)}
                    data-faint={picked !== null && record.task !== picked}
                    tabIndex={record.attempt === (focused ?? records[0]?.get().attempt) ? 0 : -1}
                    onClick={() => onPick(title === undefined ? null : record.task)}
                    onFocus={() => setFocused(record.attempt)}
                    onKeyDown={rove}
                  >
                    {size > 16 && <Icon name={status.icon} />}
                    {size > 52 && (
                      <span className="cc-clip">
                        {record.step.type === 'work' && title ? title : dotted(stepName(record.step), title)}
                      </span>
                    )}
                  </button>
                )
              })}
            </div>
          </div>
        ))}
      </div>
    </div>
  )
}
