import type { ReactNode } from 'react'
import { useFold } from '../data/folds'
import { t } from '../i18n'
import { Fold } from '../ui/Fold'

const LONG = { characters: 700, lines: 16 }

/** A folded text is cut here before it is drawn, so its cost does not grow with its length. */
const WINDOW = 4000

const isLong = (text: string) => text.length > LONG.characters || text.split('\n').length > LONG.lines

/** The end of `text`, from the start of a line. The cut moves in steps, so that streaming mostly appends. */
function tail(text: string): string {
  const from = (Math.floor(text.length / WINDOW) - 1) * WINDOW
  if (from <= 0) return text
  const line = text.indexOf('\n', from) + 1
  const start = line > from && line < from + WINDOW / 2 ? line : from
  const insideCode = (text.slice(0, start).match(/^\s*```/gm)?.length ?? 0) % 2 === 1
  return (insideCode ? '```\n' : '') + text.slice(start)
}

interface LongTextProps {
  id: string
  text: string
  /** Whether the text is still growing, in which case the fold shows its end. */
  live?: boolean
  children(shown: string): ReactNode
}

export function LongText({ id, text, live = false, children }: LongTextProps) {
  const fold = useFold(`text:${id}`)
  const long = isLong(text)
  const folded = long && !fold.open
  return (
    <div>
      <div className="cc-long" data-shows={folded ? (live ? 'end' : 'start') : 'all'}>
        {children(folded ? (live ? tail(text) : text.slice(0, WINDOW)) : text)}
      </div>
      {long && <Fold {...fold}>{t(fold.open ? 'text.less' : 'text.more')}</Fold>}
    </div>
  )
}
