import type { ChildTurn } from '../../wire/ChildTurn'
import type { RoleRoute } from '../../wire/RoleRoute'
import type { Agent, Undo } from '../dsh'
import type { Engine } from '../engine'
import { log } from '../errors'
import { latest } from '../sessions'
import type { Tell } from './roles'

type Choose = (config: RoleRoute, step: number) => Promise<RoleRoute | null>

export function routeRoot(agent: Agent, tell: Tell): Undo {
  return routeRequests(agent, (config, step) => {
    const selection = latest(agent, (event) => (event.type === 'model/selection' ? event.data : undefined)) ?? null
    const request = { config, selection, logsRouting: Boolean(agent.model?.select) }
    return tell({ what: 'request', request, firstOfTurn: step === 1 })
  })
}

export function routeMember(agent: Agent, engine: Engine, { sessionId, routedAs: role }: ChildTurn): void {
  if (!role) return
  routeRequests(agent, (config) =>
    engine
      .call({ type: 'chain', sessionId, event: { what: 'memberRequest', role, config } })
      .catch((error) => log(error) ?? null),
  )
}

/** Asks the engine before each request which model it goes to. Trouble with that never fails a request. */
function routeRequests(agent: Agent, choose: Choose): Undo {
  const { model } = agent
  const ask = ({ provider, model: id, reasoningEffort }: RoleRoute, step: number) =>
    choose({ provider, model: id, reasoningEffort } as RoleRoute, step)
  // Later hosts fail a turn whose request is changed, and have this instead.
  if (model?.select) {
    return agent.ctx.on('agent/pre-step', async ({ step }, next) => {
      const config: RoleRoute = agent.session.requestHeader()?.config ?? agent.options
      const route = await ask(config, step)
      const differs = (['provider', 'model', 'reasoningEffort'] as const).some(
        (key) => route?.[key] && route[key] !== config[key],
      )
      if (route && differs) await (async () => model.select?.(route))().catch(log)
      return next()
    })
  }
  const reroute = async ({ step }: { step: number }, next: () => Promise<RoleRoute>) => {
    const config = await next()
    const { reasoningEffort: _effort, ...rest } = config
    const { kind: _kind, ...route } = (await ask(config, step)) ?? config
    return { ...rest, ...route }
  }
  return agent.ctx.on('agent/request', reroute, { prepend: true })
}
