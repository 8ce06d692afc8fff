import type { RoleRoute } from '../../wire/RoleRoute'
import type { Agent, Undo } from '../dsh'
import { log } from '../errors'
import { latest } from '../sessions'
import type { Tell } from './roles'

/** Asks the engine before each request which model it goes to. Trouble with that never fails a request. */
export function* routeRequests(agent: Agent, tell: Tell): Iterable<Undo> {
  const { model } = agent
  const ask = ({ provider, model: id, reasoningEffort }: RoleRoute, step: number) => {
    const selection = latest(agent, (event) => (event.type === 'model/selection' ? event.data : undefined)) ?? null
    const config = { provider, model: id, reasoningEffort } as RoleRoute
    const request = { config, selection, logsRouting: Boolean(model?.select) }
    return tell({ what: 'request', request, firstOfTurn: step === 1 })
  }
  // Later hosts fail a turn whose request is changed, and have this instead.
  if (model?.select) {
    yield agent.ctx.on('agent/pre-step', async ({ step }, next) => {
      const config: RoleRoute = agent.session.requestHeader()?.config ?? agent.options
      const route = await ask(config, step)
      const differs = (['provider', 'model', 'reasoningEffort'] as const).some(
        (key) => route?.[key] && route[key] !== config[key],
      )
      if (route && differs) await (async () => model.select?.(route))().catch(log)
      return next()
    })
    return
  }
  const reroute = async ({ step }: { step: number }, next: () => Promise<RoleRoute>) => {
    const config = await next()
    const { reasoningEffort: _effort, ...rest } = config
    const { kind: _kind, ...route } = (await ask(config, step)) ?? config
    return { ...rest, ...route }
  }
  yield agent.ctx.on('agent/request', reroute, { prepend: true })
}
