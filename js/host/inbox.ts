// The host takes a message out of an agent's inbox some time before it stores it in the conversation.

import type { Agent, Message } from './dsh'

/** Puts back our notices that a death caught in between. They wait for the agent's next turn, and start none. */
export function restoreNotices(agent: Agent): void {
  const queues = new Map<string, Message[]>()
  const taken = new Map<string, Message>()
  for (const event of agent.session.snapshotEvents()) {
    if (event.type === 'user/message') taken.delete(event.data.id)
    if (event.type !== 'agent/inbox/spliced') continue
    const { target, start, removedCount = 0, inserted, outcome } = event.data
    const queue = queues.get(target) ?? []
    queues.set(target, queue)
    for (const message of queue.splice(start, removedCount, ...inserted)) {
      if (outcome !== 'canceled' && message.source.kind === 'council') taken.set(message.id, message)
    }
    for (const { id } of inserted) taken.delete(id)
  }
  for (const message of [...taken.values()].reverse()) agent.inbox.prepend('next-step', message)
}
