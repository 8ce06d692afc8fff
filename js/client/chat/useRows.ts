import { useMemo, useRef, useState } from 'react'
import { useCell } from '../data/cell'
import { folds } from '../data/folds'
import { isGoing } from '../data/status'
import type { LiveRecord, Round } from '../data/transcript'
import { type Row, recordRow, roundFold, rowsOf } from './rows'

/** A round shows between one and two times this many of its latest records, and this many more at each request. */
const WINDOW = 150

/** Only the records of each round, or with a `name` only those that it wrote or was sent. */
export interface Narrowing {
  name: string | null
}

/** The chat's rows. While the reader is `away` from the end, nothing is dropped from above them. */
export function useRows(rounds: Round[], away: boolean, only: Narrowing | undefined) {
  const chosen = useCell(folds)
  // Fixed when the chat opens: a round that is being read must not fold because another one starts.
  const [firstOpen] = useState(() => (rounds.find(({ run }) => isGoing(run)) ?? rounds.at(-1))?.run.number ?? 0)
  const starts = useRef(new Map<string, number>())
  /** The row that was the first before earlier ones were asked for. */
  const [anchor, setAnchor] = useState<string>()

  const rows = useMemo(() => {
    function latest(round: Round, all: LiveRecord[]): [LiveRecord[], Row[]] {
      const { runId } = round.run
      const usual = Math.max(0, Math.floor(all.length / WINDOW) - 1) * WINDOW
      const start = away ? (starts.current.get(runId) ?? usual) : usual
      starts.current.set(runId, start)
      const show = () => {
        starts.current.set(runId, start - WINDOW)
        setAnchor(`${runId}:${all[start]?.get().attempt}`)
      }
      const earlier: Row = { type: 'earlier', round, key: `${runId}:earlier`, count: start, show }
      return [all.slice(start), start > 0 ? [earlier] : []]
    }
    return rounds.flatMap((round): Row[] => {
      if (only) {
        const all = only.name === null ? round.records : (round.ledger.involving.get(only.name) ?? [])
        const [records, earlier] = latest(round, all)
        return [...earlier, ...records.map((record) => recordRow(round, record))]
      }
      const open = chosen.get(roundFold(round)) ?? round.run.number >= firstOpen
      const heading: Row = { type: 'heading', round, open, key: round.run.runId }
      return open ? [heading, ...rowsOf(round, ...latest(round, round.records))] : [heading]
    })
    // A new anchor says that `starts` has changed.
  }, [rounds, chosen, firstOpen, away, only, anchor])
  if (!away && anchor) setAnchor(undefined)
  return { rows, anchor }
}
