import { useNow } from '../data/clock'
import { duration, took } from '../format'

/** How long something took, or has taken so far. Of something cut short at an unknown time it says nothing. */
export function Elapsed({ from, to, live }: { from: number; to: number | null; live: boolean }) {
  const now = useNow(live)
  if (live) return <span>{duration(now - from)}</span>
  return to === null || to <= from ? null : <span>{took(to - from)}</span>
}
