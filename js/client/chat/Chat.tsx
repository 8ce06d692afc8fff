import { defaultRangeExtractor, type Range, useVirtualizer } from '@tanstack/react-virtual'
import { memo, type ReactNode, useCallback, useLayoutEffect, useRef } from 'react'
import type { Round } from '../data/transcript'
import { t } from '../i18n'
import { Boundary } from '../ui/Boundary'
import { Button } from '../ui/Button'
import { ChatRow } from './ChatRow'
import type { Row } from './rows'
import { useFollow } from './useFollow'
import { type Narrowing, useRows } from './useRows'

/** Up to this many rows are all drawn, so that the browser's search and screen readers reach them. */
const DRAWN_WHOLE = 60

const HEIGHTS: Record<Row['type'], number> = {
  heading: 48,
  request: 60,
  notes: 48,
  map: 280,
  record: 150,
  step: 40,
  letter: 100,
  earlier: 62,
  hold: 56,
  outcome: 70,
}

const drawn = (range: Range) =>
  range.count <= DRAWN_WHOLE ? [...Array(range.count).keys()] : defaultRangeExtractor(range)

const SafeRow = memo(function SafeRow({ row }: { row: Row }) {
  return (
    <Boundary>
      <ChatRow row={row} />
    </Boundary>
  )
})

interface ChatProps {
  rounds: Round[]
  lead?: ReactNode
  foot?: ReactNode
  only?: Narrowing
}

/** The rounds as one conversation. Those before the newest start folded; `lead` and `foot` go above and below. */
export function Chat({ rounds, lead, foot, only }: ChatProps) {
  const scroller = useRef<HTMLElement>(null)
  const content = useRef<HTMLDivElement>(null)
  const { away, toEnd } = useFollow(scroller, content)
  const { rows, anchor } = useRows(rounds, away, only)
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    estimateSize: (index) => HEIGHTS[rows[index]?.type ?? 'record'],
    rangeExtractor: drawn,
    overscan: 6,
    paddingStart: lead ? 48 : 0,
  })

  // Earlier rounds arrive above the reader, who stays where they were.
  const top = useRef(rows[0]?.key)
  useLayoutEffect(() => {
    const index = rows.findIndex(({ key }) => key === top.current)
    top.current = rows[0]?.key
    if (index > 0) list.scrollToIndex(index, { align: 'center' })
  }, [rows, list])
  useLayoutEffect(() => {
    const index = rows.findIndex(({ key }) => key === anchor)
    if (index > 0) list.scrollToIndex(index, { align: 'center' })
  }, [anchor])

  return (
    <div className="cc-chat">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls only what can take the focus. */}
      <section ref={scroller} className="cc-scroll" tabIndex={0} aria-label={t('tab.chat')} data-council-chat>
        <div ref={content} className="cc-column">
          <div className="cc-rows" style={{ height: list.getTotalSize() }}>
            {lead && <div className="cc-lead">{lead}</div>}
            {list.getVirtualItems().map(({ key, index, start }) => (
              <div key={key} ref={list.measureElement} className="cc-row" data-index={index} style={{ top: start }}>
                <SafeRow row={rows[index] as Row} />
              </div>
            ))}
          </div>
          {foot}
        </div>
      </section>
      {away && (
        <div className="cc-latest">
          <Button icon="down" onClick={toEnd}>
            {t('chat.latest')}
          </Button>
        </div>
      )}
    </div>
  )
}
