// The host's own controls for subagents, made to reach our roles too. Any other id goes to the host as before.

import type { JsonValue } from '../wire/serde_json/JsonValue'
import type { Agent, Context, Tool, Undo } from './dsh'
import type { Engine } from './engine'

export const RELAYED = ['send_message', 'interrupt_agent']

export function relay(ctx: Context, engine: Engine, agent: Agent, name: string): Undo {
  const tool = ctx.tools.get(name, agent)
  if (!tool) return () => {}
  const execute: Tool['execute'] = async (args, exec) => {
    const { agent_id: to, message: content } = Object(args) as Record<string, JsonValue>
    if (typeof to !== 'string' || !to.startsWith('run_')) return tool.execute(args, exec)
    const sends = name === 'send_message'
    const call = { name: sends ? 'team_send' : name, arguments: { to, content: content ?? null } }
    const { value } = await engine.call({ type: 'tool', sessionId: agent.id, callId: exec.callId, turn: null, ...call })
    return sends ? { messageId: Object(value).message_id } : value
  }
  return agent.ctx.tools.register({ ...tool, execute })
}
