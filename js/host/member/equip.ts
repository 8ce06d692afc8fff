// Gives a child its persona, directory and tools. All of it is on the child's own `ctx`, and goes when it settles.

import type { ChildTurn } from '../../wire/ChildTurn'
import type { Agent, Context, Message, Undo } from '../dsh'
import type { Calls } from './calls'
import { rootedFileTools } from './files'

export async function equip(ctx: Context, agent: Agent, turn: ChildTurn, calls: Calls): Promise<void> {
  const { tools, systemPrompt } = agent.ctx
  // A revived child remembers the directory of its last turn.
  if (ctx.workingDirectory.get(agent.session) !== turn.dir) await ctx.workingDirectory.set(agent, turn.dir)

  const allow = turn.hostTools.filter((name) => tools.get(name, agent))
  tools.restrict({ allow })
  for (const tool of rootedFileTools(ctx, agent, turn)) if (allow.includes(tool.name)) tools.register(tool)
  for (const definition of turn.ownTools) tools.register(calls.tool(definition))

  systemPrompt.section({ name: 'council:role', order: 1, text: turn.persona, interpolate: false })
  // This shadows the host's account, which names the parent's mode and workspace.
  const order = systemPrompt.getContextOrder('SANDBOX_POLICY')
  systemPrompt.context({ name: 'sandbox:policy', order, text: turn.permissions, interpolate: false })

  showOnly(agent, [...allow, ...turn.ownTools.map(({ name }) => name)])
  agent.ctx.on('agent/pre-step', async (_step, next) => {
    const decision = await next()
    return decision.kind === 'enter' ? { ...decision, messages: decision.messages.map(unwrapped) } : decision
  })
}

/** In the host's code mode this stands in for the tools. Each call made through it is judged by itself. */
export const CODE_MODE = 'run_code'

/**
 * `restrict` does not reach what other plugins put on the agent itself, such as `subagent`. The guard denies those.
 * Nor does it remove the prompt's advice on tools that are gone.
 */
export function showOnly(agent: Agent, tools: string[]): Undo {
  const names = new Set([...tools, CODE_MODE])
  return agent.ctx.on('system-prompt/assemble', async (_assembly, _context, next) => {
    const assembly = await next()
    return {
      ...assembly,
      tools: assembly.tools.filter(({ name }) => names.has(name)),
      sections: assembly.sections.filter(
        ({ name }) => !name.startsWith('tool:') || names.has(name.slice('tool:'.length)),
      ),
    }
  })
}

/** The host puts "Agent … sent a message" before a prompt that revives a child. */
function unwrapped(message: Message): Message {
  const [first, ...content] = message.content
  const wrapped = message.source.kind === 'agent-message' && first?.type === 'text' && first.text.startsWith('Agent ')
  return wrapped ? { ...message, content } : message
}
