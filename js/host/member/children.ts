// The host's subagents that work for us, and what the host says about them.

import type { ChildEnd } from '../../wire/ChildEnd'
import type { ChildTurn } from '../../wire/ChildTurn'
import type { Agent, Context, Message, Undo } from '../dsh'
import type { Engine } from '../engine'
import { log } from '../errors'
import type { Exchange } from '../port'
import type { Sessions } from '../sessions'
import { Child } from './child'
import { Places } from './places'

export class Children {
  readonly #live = new Map<string, Child>()
  readonly #places = new Places()

  constructor(
    private readonly ctx: Context,
    private readonly engine: Engine,
    private readonly sessions: Sessions,
  ) {}

  *listen(): Iterable<Undo> {
    yield this.ctx.on('agent/created', ({ agent }) => this.#live.get(agent.id)?.adopt(agent))
    yield this.ctx.on('subagent/end', ({ id }) => {
      this.#live.get(id)?.settle()
      this.#places.vacate()
    })
    yield this.ctx.on('agent/inbox/inserted', ({ agent, message }) => {
      const { kind, senderSessionId = '' } = message.source
      if (kind === 'subagent-settled' && this.has(senderSessionId)) withdraw(agent, message)
    })
  }

  has(childId: string): boolean {
    return this.#live.has(childId)
  }

  /** Returns when the child has settled and its place is free. */
  async run(turn: ChildTurn, exchange: Exchange): Promise<ChildEnd> {
    const child = new Child(this.ctx, this.engine, turn, exchange)
    this.#live.set(turn.childId, child)
    try {
      return await child.run(this.sessions, this.#places)
    } finally {
      this.#live.delete(turn.childId)
    }
  }
}

/**
 * A revived child always notifies its parent, which would cost a turn and a model request. The host wakes an idle
 * agent right after this insertion; one that is in maintenance just then wakes only if its inbox still holds something.
 */
function withdraw(parent: Agent, notice: Message): void {
  parent.inbox.remove(notice.id)
  if (parent.status !== 'idle') return
  try {
    parent.runMaintenance(async () => {}).catch(log)
  } catch {
    // It is in maintenance already.
  }
}
