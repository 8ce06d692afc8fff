import { type ReactNode, useEffect, useRef, useState } from 'react'
import type { Round } from '../data/transcript'
import { t } from '../i18n'
import { Button } from '../ui/Button'
import { Tabs } from '../ui/Tabs'
import { GraphPages, TimelinePages } from './pages'
import { Tally } from './Tally'
import { TaskDetail } from './TaskDetail'

export type Drawing = 'graph' | 'timeline'

const ZOOM = { least: 0.3, most: 2, step: 1.25 }

interface RunMapProps {
  round: Round
  drawing: Drawing
  onDraw(drawing: Drawing): void
  /** Takes the place of the zoom buttons. */
  action?: ReactNode
}

/** A round at a glance, as a graph or a timeline, with the picked task below. */
export function RunMap({ round, drawing, onDraw, action }: RunMapProps) {
  const [picked, onPick] = useState<number | null>(null)
  const [zoom, setZoom] = useState(1)
  const task = round.ledger.node(picked)
  const Picture = drawing === 'graph' ? GraphPages : TimelinePages
  const tabs = (['graph', 'timeline'] as const).map((id) => ({ id, icon: id, label: t(`map.${id}`) }))
  const zoomBy = (factor: number) => setZoom(Math.min(ZOOM.most, Math.max(ZOOM.least, zoom * factor)))
  const frame = useRef<HTMLDivElement>(null)
  useEffect(() => {
    const own = `.cc-${drawing} [data-task="${picked}"]`
    const shown = frame.current?.querySelector(`${own}:focus`) ?? frame.current?.querySelector(own)
    frame.current?.querySelector('.cc-detail')?.scrollIntoView({ block: 'nearest' })
    shown?.scrollIntoView({ block: 'nearest', inline: 'nearest' })
  }, [picked, drawing])
  return (
    <div ref={frame} className="cc-map">
      <header>
        <Tabs label={t('map.title')} tabs={tabs} value={drawing} onChange={onDraw} />
        <Tally round={round} picked={picked} onPick={onPick} />
        <span className="cc-line">
          {action ?? (
            <>
              <Button look="quiet" icon="minus" label={t('map.zoomOut')} onClick={() => zoomBy(1 / ZOOM.step)} />
              <Button look="quiet" icon="plus" label={t('map.zoomIn')} onClick={() => zoomBy(ZOOM.step)} />
            </>
          )}
        </span>
      </header>
      <Picture round={round} picked={picked} onPick={onPick} zoom={zoom} />
      {task && <TaskDetail round={round} task={task} onPick={onPick} />}
    </div>
  )
}
