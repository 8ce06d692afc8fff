import type { Context, Undo } from './dsh'
import type { Engine } from './engine'
import { log, messageOf } from './errors'

/** A name that another plugin has costs only that command. */
export function* registerCommands(ctx: Context, engine: Engine, started: Promise<unknown>): Iterable<Undo> {
  for (const { name, description, hint } of engine.query({ type: 'manifest' }).commands) {
    try {
      yield ctx.commands.register({
        name,
        description,
        input: { hint },
        async handler({ agent, rawInput: input }) {
          try {
            await started
            return { kind: 'success', text: await engine.call({ type: 'command', sessionId: agent.id, name, input }) }
          } catch (error) {
            return { kind: 'error', text: messageOf(error) }
          }
        },
      })
    } catch (error) {
      log(`/${name} is off: ${messageOf(error)}`)
    }
  }
}
