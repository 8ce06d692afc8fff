import type { Agent, Context, Undo } from './dsh'
import type { Engine } from './engine'
import type { Children } from './member/children'
import type { Roots } from './roots'
import { isRoot, lastHumanMessage } from './sessions'

/** One guard for every agent, because a child does not inherit its parent's. If it throws, the call fails. */
export function registerGuard(ctx: Context, engine: Engine, roots: Roots, children: Children): Undo {
  const { agents } = ctx
  const rootOf = (agent?: Agent): Agent | undefined =>
    !agent || isRoot(agent) ? agent : rootOf(agents.get(agent.session.header.parentSession ?? ''))

  return ctx.tools.guard(({ agent, name: tool, arguments: args }) => {
    if (agent && children.has(agent.id)) {
      return engine.query({ type: 'memberGuard', childId: agent.id, tool, arguments: args ?? null }) ?? undefined
    }
    const root = rootOf(agent)
    if (!root || roots.isSolo(root)) return undefined
    const lastUserMessage = lastHumanMessage(root) ?? ''
    return engine.query({ type: 'guard', sessionId: root.id, tool, lastUserMessage }) ?? undefined
  })
}
