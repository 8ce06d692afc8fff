import type { Context, Undo } from './dsh'
import type { Engine } from './engine'
import { messageOf } from './errors'

export function registerCommand(ctx: Context, engine: Engine, started: Promise<unknown>): Undo {
  const { name, description, hint } = engine.query({ type: 'manifest' }).command
  return ctx.commands.register({
    name,
    description,
    input: { hint },
    async handler({ agent, rawInput }) {
      try {
        await started
        return { kind: 'success', text: await engine.call({ type: 'command', sessionId: agent.id, input: rawInput }) }
      } catch (error) {
        return { kind: 'error', text: messageOf(error) }
      }
    },
  })
}
