import type { TaskView } from '../../wire/TaskView'
import { isPlugin } from '../data/status'
import type { LiveRecord, Round } from '../data/transcript'

/** One line of the chat's flat list. */
export type Row = { key: string; round: Round } & (
  | { type: 'heading'; open: boolean }
  | { type: 'request' | 'notes' | 'map' | 'outcome' }
  | { type: 'record' | 'step'; record: LiveRecord; task: TaskView | undefined }
)

const cache = new WeakMap<Round, Row[]>()

/** The rows under a round's heading. They are built once per change to that round. */
export function rowsOf(round: Round): Row[] {
  const rows = cache.get(round) ?? build(round)
  cache.set(round, rows)
  return rows
}

function build(round: Round): Row[] {
  const { run } = round
  const tasks = new Map(round.tasks.map((task) => [task.id, task]))
  const part = (type: 'request' | 'notes' | 'map' | 'outcome', present: boolean): Row[] =>
    present ? [{ type, round, key: `${run.runId}:${type}` }] : []
  const records = (planning: boolean): Row[] =>
    round.records.flatMap((record) => {
      const { attempt, author, step, task } = record.get()
      if ((step.type === 'plan') !== planning) return []
      const type = isPlugin(author) ? 'step' : 'record'
      return { type, round, record, task: tasks.get(task ?? -1), key: `${run.runId}:${attempt}` }
    })
  return [
    ...part('request', run.request.trim() !== ''),
    ...records(true),
    ...part('notes', run.notes.length > 0),
    ...part('map', tasks.size > 0),
    ...records(false),
    ...part('outcome', run.status !== 'running'),
  ]
}

export const roundFold = (round: Round): string => `round:${round.run.runId}`

export function chatRows(rounds: Round[], isOpen: (round: Round) => boolean): Row[] {
  return rounds.flatMap((round) => {
    const open = isOpen(round)
    const heading: Row = { type: 'heading', round, open, key: round.run.runId }
    return open ? [heading, ...rowsOf(round)] : heading
  })
}
