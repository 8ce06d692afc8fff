import { useMemo, useRef } from 'react'
import type { TaskView } from '../../wire/TaskView'
import { nameOf, taskStatus } from '../data/status'
import { firstLine } from '../format'
import { Avatar } from '../ui/Avatar'
import { rove, useWidth } from '../ui/hooks'
import { type Link, NODE } from './blocks'
import { layOut } from './layout'
import type { Picking } from './picking'
import { TaskBadge } from './TaskBadge'

const PADDING = 36

/** A slight excess is taken up by shrinking, which reads better than turning the graph or scrolling it. */
const SMALLEST = 0.85

/** The tasks and what each waits for. Picking one brings out its neighbours. */
export function Graph({ round, tasks, picked, onPick, zoom }: Picking & { tasks: TaskView[]; zoom: number }) {
  const frame = useRef<HTMLDivElement>(null)
  // In steps, so that dragging the window's edge does not lay the graph out at every pixel.
  const room = Math.floor((useWidth(frame) - PADDING) / 20) * 20
  // Tasks change all through a run, and their links hardly ever.
  const shape = JSON.stringify(tasks.map(({ id, after }): Link => ({ id, after })))
  const layout = useMemo(() => layOut(room > 0 ? JSON.parse(shape) : [], room / SMALLEST / zoom), [shape, room, zoom])
  const scale = Math.min(zoom, Math.max(SMALLEST * zoom, room / layout.width))
  const touching = layout.edges.filter(({ from, to }) => [...from, ...to].includes(picked ?? -1))
  const near = new Set([picked, ...touching.flatMap(({ from, to }) => (from.includes(picked ?? -1) ? to : from))])

  return (
    <div ref={frame} className="cc-graph" data-roving data-council-graph>
      <div style={{ width: layout.width * scale, height: layout.height * scale }}>
        <div className="cc-canvas" style={{ width: layout.width, height: layout.height, scale: String(scale) }}>
          <svg width={layout.width} height={layout.height} aria-hidden="true">
            {layout.frames.map((frame) => (
              <rect key={`${frame.x},${frame.y}`} {...frame} rx={16} />
            ))}
            {layout.edges.map((edge) => (
              <path key={`${edge.from}>${edge.to}`} d={edge.path} data-near={touching.includes(edge)} />
            ))}
          </svg>
          {tasks.map((task, index) => {
            const at = layout.nodes.get(task.id)
            return (
              at && (
                <button
                  key={task.id}
                  type="button"
                  className="cc-node"
                  style={{ left: at.x, top: at.y, ...NODE }}
                  title={task.task}
                  data-task={task.id}
                  data-stage={task.stage.type}
                  data-tone={taskStatus(task, round).tone}
                  data-faint={touching.length > 0 && !near.has(task.id)}
                  aria-pressed={task.id === picked}
                  tabIndex={(layout.nodes.has(picked ?? -1) ? task.id === picked : index === 0) ? 0 : -1}
                  onClick={() => onPick(task.id === picked ? null : task.id)}
                  onKeyDown={rove}
                >
                  <span className="cc-node-title">
                    {round.run.team && <b>{task.key} </b>}
                    {round.run.team ? firstLine(task.task) : task.task}
                  </span>
                  <span className="cc-line">
                    <Avatar face={task.member} small />
                    <span className="cc-muted cc-clip cc-grow">{nameOf(task.member)}</span>
                    <TaskBadge round={round} task={task} />
                  </span>
                </button>
              )
            )
          })}
        </div>
      </div>
    </div>
  )
}
