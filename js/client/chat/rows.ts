import type { TaskView } from '../../wire/TaskView'
import { isAttempt, isBusy, isPlugin } from '../data/status'
import type { LiveRecord, Round } from '../data/transcript'

/** One line of the chat's flat list. */
export type Row = { key: string; round: Round } & (
  | { type: 'heading'; open: boolean }
  | { type: 'request' | 'notes' | 'map' | 'hold' | 'outcome' }
  | { type: 'earlier'; count: number; show(): void }
  | { type: 'record' | 'step' | 'letter'; record: LiveRecord; task: TaskView | undefined }
)

export function recordRow(round: Round, record: LiveRecord): Row {
  const said = record.get()
  const type = !isAttempt(said) ? 'letter' : isPlugin(said.author) ? 'step' : 'record'
  return { type, round, record, task: round.ledger.node(said.task), key: `${round.run.runId}:${said.attempt}` }
}

/** The rows under a round's heading, with `records` of its own. `earlier` stands for those that are left out. */
export function rowsOf(round: Round, records: LiveRecord[], earlier: Row[] = []): Row[] {
  const { run } = round
  const part = (type: 'request' | 'notes' | 'map' | 'hold' | 'outcome', present: boolean): Row[] =>
    present ? [{ type, round, key: `${run.runId}:${type}` }] : []
  // The role chain's answer to a dispatch repeats the bubble above it.
  const told = run.way === 'chain' ? records.filter((it) => typeof it.get().envelope?.from !== 'object') : records
  const said = (planning: boolean): Row[] =>
    told.filter((record) => (record.get().step.type === 'plan') === planning).map((it) => recordRow(round, it))
  // One task makes no graph, unless a commander planned it so.
  const drawn = round.tasks.length > (run.way === 'council' ? 0 : 1)
  return [
    ...part('request', run.request.trim() !== ''),
    ...said(true),
    ...part('notes', run.notes.length > 0),
    ...part('map', drawn),
    ...earlier,
    ...said(false),
    ...part('hold', run.hold !== null),
    ...part('outcome', !isBusy(round)),
  ]
}

export const roundFold = (round: Round): string => `round:${round.run.runId}`
