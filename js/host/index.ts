// The plugin's entry. This folder connects the DSH host to the engine, and decides nothing.

import type { JsonValue } from '../wire/serde_json/JsonValue'
import { watchArchive } from './archive'
import { registerChain } from './chain'
import { registerCommands } from './command'
import type { Context, Handler, Services } from './dsh'
import { Engine } from './engine'
import { log, messageOf } from './errors'
import { registerGuard } from './guard'
import { Children } from './member/children'
import { Port } from './port'
import { hostRequests } from './requests'
import { Roots } from './roots'
import { createRoutes } from './routes'
import { usersEnvironment } from './secrets'
import { isRoot, Sessions } from './sessions'
import { Streams } from './streams'

export const name = 'council'

export const inject: (keyof Services)[] = [
  'agents',
  'commands',
  'fs',
  'llm',
  'sandboxPolicy',
  'subagents',
  'systemPrompt',
  'tools',
  'workingDirectory',
]

export function apply(ctx: Context, config?: JsonValue): void {
  let handler: Handler
  try {
    handler = createHandler(ctx, config)
  } catch (error) {
    log(`the plugin is off: ${messageOf(error)}`)
    return
  }
  ctx.inject(['webServer', 'connection'], (web) => {
    web.effect(() => web.webServer.register({ kind: 'prefix', path: '/council/api', handler }))
  })
}

/**
 * Does all that `apply` does, but returns the handler of `/council/api` instead of mounting it. `ctx` needs the
 * services in `inject`, and the engine lives as long as it does.
 */
export function createHandler(ctx: Context, config?: JsonValue): Handler {
  const settings = options(ctx, config)
  const engine: Engine = new Engine(settings, (outbound) => {
    switch (outbound.type) {
      case 'frame':
        return streams.write(outbound.stream, outbound.text)
      case 'modesChanged':
        return roots.refreshAll()
      case 'log':
        return log(outbound.text)
      default:
        return port.deliver(outbound)
    }
  })
  // Only when every plugin has loaded is it known whether this profile has a credentials service.
  const started = Promise.resolve(ctx.get('loader')?.await())
    .catch(log)
    .then(() => engine.call({ type: 'start' }))
    .catch(log)
  const sessions = new Sessions(ctx)
  const children = new Children(ctx, engine, sessions)
  const port = new Port(engine, hostRequests(ctx, sessions, children))
  const roots = new Roots(ctx, engine, sessions, started)
  const streams = new Streams()

  ctx.effect(function* () {
    // Undone from the bottom up: members stay guarded and heard until the engine has ended them.
    yield* children.listen()
    yield registerGuard(ctx, engine, roots, children)
    yield async () => {
      streams.close()
      await engine.close().catch(log)
      await port.close()
    }
    yield* roots.listen()
    yield* registerCommands(ctx, engine, started)
  })
  watchArchive(ctx, engine, started)
  if (settings.headless) {
    ctx.on('agent/turn-stopping', async ({ agent, signal }) => {
      if (isRoot(agent)) await sessions.linger(agent, engine.call({ type: 'linger', sessionId: agent.id }), signal)
    })
  }
  const handler = createRoutes(ctx, engine, streams, started)
  registerChain(ctx, engine, handler)
  return handler
}

function options(ctx: Context, config?: JsonValue) {
  const home = ctx.get('dshHomePath')?.()
  if (!home) throw new Error('this host does not say where its home is. DSH 0.2.1-rc.2 or later is needed.')
  const bundles = ctx.get('profileContext')?.startedBundles ?? []
  return {
    home,
    profile: config ?? {},
    env: usersEnvironment(ctx),
    headless: bundles.includes('@deepseek-ai/dsh-headless') || ctx.get('headlessStartup') !== undefined,
  }
}
