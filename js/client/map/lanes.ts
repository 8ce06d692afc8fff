import type { Author } from '../../wire/Author'
import type { ChatRecord } from '../../wire/ChatRecord'
import { isLive } from '../data/status'

/** An attempt's time, counted from the start of the drawing. */
export interface Span {
  record: ChatRecord
  from: number
  to: number
  /** Attempts of one member that overlap are on different tracks. */
  track: number
}

export interface Lane {
  author: Author
  spans: Span[]
  /** Where each track's last span ends. */
  tracks: number[]
}

export function lanesOf(records: ChatRecord[], start: number, now: number): Lane[] {
  const lanes = new Map<string, Lane>()
  for (const record of records.toSorted((a, b) => a.startedAt - b.startedAt)) {
    const lane = lanes.get(record.author.id) ?? { author: record.author, spans: [], tracks: [] }
    lanes.set(record.author.id, lane)
    const from = record.startedAt - start
    const to = Math.max(from, (isLive(record) ? now : (record.endedAt ?? record.activeAt)) - start)
    const free = lane.tracks.findIndex((end) => end <= from)
    const track = free === -1 ? lane.tracks.length : free
    lane.tracks[track] = to
    lane.spans.push({ record, from, to, track })
  }
  return [...lanes.values()]
}

const STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600]

/** Round times within `length`, at most about `most` of them. */
export function ticks(length: number, most: number): number[] {
  const step = (STEPS_S.find((seconds) => length / (seconds * 1000) <= most) ?? 86_400) * 1000
  return Array.from({ length: Math.ceil(length / step) }, (_, index) => index * step)
}
