import type { Batch } from '../../wire/Batch'
import type { ChatRecord } from '../../wire/ChatRecord'
import type { Delta } from '../../wire/Delta'
import type { RunId } from '../../wire/RunId'
import type { RunView } from '../../wire/RunView'
import type { TaskView } from '../../wire/TaskView'
import { Cell } from './cell'
import { Ledger, type LiveRecord } from './ledger'

export type { LiveRecord }

/**
 * A run with all it holds. Each change makes a new round around the same lists, so only the round's identity says that
 * they changed. Streamed text changes one record's cell and leaves the round as it is.
 */
export interface Round {
  run: RunView
  ledger: Ledger
  /** The ledger's own. */
  tasks: TaskView[]
  records: LiveRecord[]
}

/** The runs of one session that the page has been sent. */
export class Transcript {
  /** Oldest first; `null` until the first batch. */
  readonly rounds = new Cell<Round[] | null>(null)
  readonly #rounds = new Map<RunId, Round>()

  apply(batch: Batch): void {
    if (batch.reset) this.#rounds.clear()
    for (const run of batch.runs) {
      const ledger = this.#rounds.get(run.runId)?.ledger ?? new Ledger()
      this.#rounds.set(run.runId, { run, ledger, tasks: ledger.tasks, records: ledger.records })
    }
    for (const record of batch.records) this.#change(record.runId)?.putRecord(record)
    for (const task of batch.tasks) this.#change(task.runId)?.putTask(task)
    for (const delta of batch.deltas) {
      const record = this.#rounds.get(delta.runId)?.ledger.byAttempt.get(delta.attempt)
      record?.set(extend(record.get(), delta))
    }
    const reshaped = batch.reset || batch.runs.length + batch.tasks.length + batch.records.length > 0
    if (reshaped || this.rounds.get() === null) this.#publish()
  }

  /** Adds a page of history. What the stream has sent meanwhile is newer, so it stays. */
  addHistory(page: Batch): void {
    const unknown = <T extends { runId: RunId }>(items: T[]) => items.filter((item) => !this.#rounds.has(item.runId))
    const [runs, tasks, records] = [unknown(page.runs), unknown(page.tasks), unknown(page.records)]
    this.apply({ ...page, reset: false, runs, tasks, records, deltas: [] })
  }

  #change(runId: RunId): Ledger | undefined {
    const round = this.#rounds.get(runId)
    if (round) this.#rounds.set(runId, { ...round })
    return round?.ledger
  }

  #publish(): void {
    this.rounds.set([...this.#rounds.values()].sort((a, b) => a.run.number - b.run.number))
  }
}

function extend(record: ChatRecord, { text, tools, activeAt, usage }: Delta): ChatRecord {
  const byId = () => new Map([...record.tools, ...tools].map((tool) => [tool.id, tool]))
  const merged = tools.length === 0 ? record.tools : [...byId().values()]
  return { ...record, text: record.text + text, tools: merged, activeAt, usage }
}

/** The number from which on the page has every run. A team that is still open is sent however old it is. */
export function knownFrom([first, second]: Round[]): number | undefined {
  const apart = first?.run.team && second && second.run.number > first.run.number + 1
  return (apart ? second : first)?.run.number
}

export const hasOlder = (rounds: Round[]): boolean => (knownFrom(rounds) ?? 1) > 1
