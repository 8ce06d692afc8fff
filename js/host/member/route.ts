// The model that a child asks, and how.

import type { ChildTurn } from '../../wire/ChildTurn'
import type { Agent, Route } from '../dsh'

export function routeOf({ provider, model, effort, maxTokens }: ChildTurn): Route {
  return { provider, model, ...(effort && { reasoningEffort: effort }), ...(maxTokens && { maxTokens }) }
}

/** A revived child has the model and effort that it was born with, and no limit on its output. */
export function reroute(agent: Agent, turn: ChildTurn): void {
  const { provider, model, reasoningEffort } = agent.options
  const sameModel = provider === turn.provider && model === turn.model
  // A host that has `agent.model` fails a turn whose request names another. This failure starts a new conversation.
  if ('model' in agent && !(sameModel && (turn.effort ?? reasoningEffort) === reasoningEffort)) {
    throw new Error(`the conversation was held with ${provider}/${model}`)
  }
  agent.ctx.on('agent/request', async (_request, next) => {
    const config = await next()
    const { reasoningEffort: _effort, maxTokens: _limit, ...neutral } = config
    return { ...(sameModel ? config : neutral), ...routeOf(turn) }
  })
}
