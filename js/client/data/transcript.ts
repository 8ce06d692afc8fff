import type { Batch } from '../../wire/Batch'
import type { ChatRecord } from '../../wire/ChatRecord'
import type { Delta } from '../../wire/Delta'
import type { RunId } from '../../wire/RunId'
import type { RunView } from '../../wire/RunView'
import type { TaskView } from '../../wire/TaskView'
import { Cell } from './cell'

export type LiveRecord = Cell<ChatRecord>

/** A run with all it holds. Streamed text changes one record's cell and leaves the round as it is. */
export interface Round {
  run: RunView
  /** The nodes of the graph, which planning is not. */
  tasks: TaskView[]
  records: LiveRecord[]
  /** The tasks that have had an attempt. */
  tried: Set<number | null>
}

interface Entry {
  run: RunView
  tasks: Map<number, TaskView>
  records: Map<number, LiveRecord>
  /** Absent from a change until the next publication. */
  round?: Round | undefined
}

/** The runs of one session that the page has been sent. */
export class Transcript {
  /** Oldest first; `null` until the first batch. */
  readonly rounds = new Cell<Round[] | null>(null)
  readonly #entries = new Map<RunId, Entry>()

  apply(batch: Batch): void {
    if (batch.reset) this.#entries.clear()
    for (const run of batch.runs) {
      const known = this.#entries.get(run.runId)
      this.#entries.set(run.runId, { run, tasks: known?.tasks ?? new Map(), records: known?.records ?? new Map() })
    }
    for (const task of batch.tasks) this.#change(task.runId)?.tasks.set(task.id, task)
    for (const record of batch.records) {
      const records = this.#change(record.runId)?.records
      const known = records?.get(record.attempt)
      if (known) known.set(record)
      else records?.set(record.attempt, new Cell(record))
    }
    for (const delta of batch.deltas) {
      const record = this.#entries.get(delta.runId)?.records.get(delta.attempt)
      record?.set(extend(record.get(), delta))
    }
    const reshaped = batch.reset || batch.runs.length + batch.tasks.length + batch.records.length > 0
    if (reshaped || this.rounds.get() === null) this.#publish()
  }

  /** Adds a page of history. What the stream has sent meanwhile is newer, so it stays. */
  addHistory(page: Batch): void {
    const unknown = <T extends { runId: RunId }>(items: T[]) => items.filter((item) => !this.#entries.has(item.runId))
    const [runs, tasks, records] = [unknown(page.runs), unknown(page.tasks), unknown(page.records)]
    this.apply({ ...page, reset: false, runs, tasks, records, deltas: [] })
  }

  #change(runId: RunId): Entry | undefined {
    const entry = this.#entries.get(runId)
    if (entry) entry.round = undefined
    return entry
  }

  #publish(): void {
    const rounds = [...this.#entries.values()].map((entry) => {
      entry.round ??= {
        run: entry.run,
        tasks: inOrder(entry.tasks).filter((task) => !task.planning && !task.aside),
        records: inOrder(entry.records),
        tried: new Set([...entry.records.values()].map((record) => record.get().task)),
      }
      return entry.round
    })
    this.rounds.set(rounds.sort((a, b) => a.run.number - b.run.number))
  }
}

const inOrder = <T>(items: Map<number, T>): T[] => [...items].sort(([a], [b]) => a - b).map(([, item]) => item)

function extend(record: ChatRecord, { text, tools, activeAt, usage }: Delta): ChatRecord {
  const byId = () => new Map([...record.tools, ...tools].map((tool) => [tool.id, tool]))
  const merged = tools.length === 0 ? record.tools : [...byId().values()]
  return { ...record, text: record.text + text, tools: merged, activeAt, usage }
}

export const hasOlder = (rounds: Round[]): boolean => (rounds[0]?.run.number ?? 1) > 1
