import type { Author } from '../../wire/Author'
import type { ChatRecord } from '../../wire/ChatRecord'
import type { Party } from '../../wire/Party'
import type { TaskId } from '../../wire/TaskId'
import type { TaskView } from '../../wire/TaskView'
import { Cell } from './cell'
import { Groups, put } from './groups'
import { isAccepted, isAttempt, isLive, isMember } from './status'

export type LiveRecord = Cell<ChatRecord>

const attemptOf = (record: LiveRecord) => record.get().attempt

export const partyKey = (party: Party): string => (typeof party === 'string' ? party : `seat ${party.seat}`)

function listIn<Key>(lists: Map<Key, LiveRecord[]>, key: Key, record: LiveRecord): void {
  const list = lists.get(key) ?? []
  lists.set(key, list)
  put(list, record, attemptOf)
}

/** One run's tasks and records, indexed as they arrive so that no view has to go through them all. It changes in place. */
export class Ledger {
  /** The nodes of the graph, which planning and turns for mail are not. */
  readonly tasks: TaskView[] = []
  readonly byId = new Map<TaskId, TaskView>()
  /** Nodes that stand alike. */
  readonly standing = new Groups<TaskId>()
  /** By member id: its nodes, those of them that are accepted, and whatever it is in the middle of. */
  readonly owned = new Groups<TaskId>()
  readonly accepted = new Groups<TaskId>()
  readonly held = new Groups<TaskId>()

  readonly records: LiveRecord[] = []
  readonly byAttempt = new Map<number, LiveRecord>()
  /** The records that are no message or note, and the same by task. */
  readonly attempts: LiveRecord[] = []
  readonly attemptsAt = new Map<TaskId | null, LiveRecord[]>()
  /** By name: what someone said, and what they were sent. */
  readonly involving = new Map<string, LiveRecord[]>()
  readonly live = new Set<LiveRecord>()
  /** By `partyKey` of the recipient. */
  readonly unread = new Groups<LiveRecord>()
  /** By member id: each member that has a record, and its latest conversation. */
  readonly speakers = new Map<string, Author>()
  readonly conversations = new Map<string, string>()
  /** The records that are not the plugin's own. */
  readonly spoken = new Set<LiveRecord>()

  /** How a task stands depends on whether it was tried, so its records come first. */
  putTask(task: TaskView): void {
    const { id, stage, member } = task
    this.byId.set(id, task)
    this.held.file(id, stage.type === 'active' || stage.type === 'parked' ? member.id : undefined)
    if (task.planning || task.aside) return
    put(this.tasks, task, (task) => task.id)
    this.owned.file(id, member.id)
    this.accepted.file(id, isAccepted(task) ? member.id : undefined)
    const step = stage.type === 'active' && (stage.step.type === 'review' ? stage.step.gate : stage.step.type)
    const ending = stage.type === 'ended' && [stage.acceptance, this.attemptsAt.has(id), member.kind === 'unknown']
    this.standing.file(id, String([stage.type, step, ending]))
  }

  putRecord(record: ChatRecord): void {
    const { author, envelope, conversation } = record
    const cell = this.byAttempt.get(record.attempt) ?? this.#add(record)
    if (isLive(record)) this.live.add(cell)
    else this.live.delete(cell)
    this.unread.file(cell, envelope?.state.type === 'waiting' ? partyKey(envelope.to) : undefined)
    if (conversation) this.conversations.set(author.id, conversation)
    cell.set(record)
  }

  node(id: TaskId | null): TaskView | undefined {
    const task = this.byId.get(id ?? -1)
    return task?.planning || task?.aside ? undefined : task
  }

  /** One node of each way that nodes stand, with the ids of all that stand so. */
  standings(): [TaskView, ReadonlySet<TaskId>][] {
    return this.standing.all().map((ids) => [this.byId.get(ids.values().next().value as TaskId) as TaskView, ids])
  }

  /** `matches` may look only at how a node stands. */
  count(matches: (task: TaskView) => boolean): number {
    return this.standings().reduce((sum, [task, ids]) => sum + (matches(task) ? ids.size : 0), 0)
  }

  #add(record: ChatRecord): LiveRecord {
    const { author, envelope } = record
    const cell = new Cell(record)
    this.byAttempt.set(record.attempt, cell)
    put(this.records, cell, attemptOf)
    listIn(this.involving, author.name, cell)
    if (envelope) listIn(this.involving, envelope.toName, cell)
    if (isAttempt(record)) {
      put(this.attempts, cell, attemptOf)
      listIn(this.attemptsAt, record.task, cell)
    }
    if (isMember(author)) this.speakers.set(author.id, author)
    if (author.kind !== 'plugin') this.spoken.add(cell)
    return cell
  }
}
