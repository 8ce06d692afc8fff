import { randomUUID } from 'node:crypto'
import type { AttemptId } from '../../wire/AttemptId'
import type { Agent, Message } from '../dsh'
import type { Report } from './observe'

/**
 * Words for a child in mid-turn. They wait here and not in the host's inbox, where one that is left over when a turn
 * fails or ends would start another.
 */
export class Steers {
  readonly #waiting: Message[] = []
  readonly #ids = new Map<string, AttemptId>()

  add(id: AttemptId, text: string): void {
    const message: Message = {
      id: randomUUID(),
      role: 'user',
      content: [{ type: 'text', text }],
      source: { kind: 'user' },
    }
    this.#ids.set(message.id, id)
    this.#waiting.push(message)
  }

  attach(agent: Agent, report: Report): void {
    agent.ctx.on('agent/pre-step', async (_step, next) => {
      const decision = await next()
      if (decision.kind !== 'enter') return decision
      return { ...decision, messages: [...decision.messages, ...this.#waiting.splice(0)] }
    })
    // The turn goes on if the inbox holds something when this returns.
    agent.ctx.on('agent/turn-stopping', () => {
      for (const message of this.#waiting.splice(0)) agent.steer(message)
    })
    agent.ctx.on('session/event', (session, { type, data }) => {
      const id = session === agent.session && type === 'user/message' ? this.#ids.get(data.id) : undefined
      if (id !== undefined) report({ type: 'told', id })
    })
  }
}
