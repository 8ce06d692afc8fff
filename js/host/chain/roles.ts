// What a root session on one of the four presets gets from us. Any other session gets nothing.

import type { ChainEvent } from '../../wire/ChainEvent'
import type { RolePreset } from '../../wire/RolePreset'
import type { RoleRoute } from '../../wire/RoleRoute'
import type { Agent, Context, Undo } from '../dsh'
import type { Engine } from '../engine'
import { log } from '../errors'
import { CODE_MODE, showOnly } from '../member/equip'
import { isRoot } from '../sessions'
import { councilTool } from '../tools'
import { routeRoot } from './routing'
import { watchCommands, watchUsage } from './watch'

/** Tells the engine something of one session, after all that it was told before. It never rejects. */
export type Tell = (event: ChainEvent) => Promise<RoleRoute | null>

interface Seat {
  preset: RolePreset
  /** What belongs to the role, and what also depends on the protocol's switch. */
  watching: Undo[]
  tools: Undo[]
}

export class Roles {
  readonly #seats = new Map<Agent, Seat>()
  readonly #told = new WeakMap<Agent, Promise<unknown>>()

  constructor(
    private readonly ctx: Context,
    private readonly engine: Engine,
    private readonly presets: Set<string>,
  ) {}

  *listen(): Iterable<Undo> {
    const { ctx, engine } = this
    // What is on an agent's `ctx` outlives the plugin.
    yield () => {
      for (const { watching, tools } of this.#seats.values()) undoAll([...watching, ...tools])
      this.#seats.clear()
    }
    yield ctx.tools.guard(({ agent, name: tool }) => {
      const role = agent && tool !== CODE_MODE && this.#seats.get(agent)?.preset.role
      return role ? (engine.query({ type: 'chainGuard', role, tool }) ?? undefined) : undefined
    })
    yield ctx.on('agent/created', async ({ agent }) => {
      this.#refresh(agent)
      await this.#told.get(agent)
    })
    yield ctx.on('agent-preset/selected', (sessionId) => this.#refresh(ctx.agents.get(sessionId)))
    // The protocol's switch applies from the next turn.
    yield ctx.on('agent/status', ({ agent, status }) => status === 'running' && this.#refresh(agent))
    yield ctx.on('agent/disposed', ({ agent }) => {
      if (this.#seats.delete(agent)) void this.#tell(agent, { what: 'unloaded' })
    })
  }

  refreshAll(): void {
    for (const agent of this.ctx.agents.list()) this.#refresh(agent)
  }

  #tell(agent: Agent, event: ChainEvent): ReturnType<Tell> {
    const told = Promise.resolve(this.#told.get(agent))
      .then(() => this.engine.call({ type: 'chain', sessionId: agent.id, event }))
      .catch((error) => log(error) ?? null)
    this.#told.set(agent, told)
    return told
  }

  #refresh(agent: Agent | undefined): void {
    if (!agent || !isRoot(agent)) return
    try {
      // The session's header goes stale when a blank session switches preset.
      const id = this.ctx.get('agentPresets')?.composedPreset(agent.ctx) ?? ''
      const preset = this.presets.has(id)
        ? this.engine.query({ type: 'chain' }).presets.find(({ role }) => role === id)
        : undefined
      const old = this.#seats.get(agent)
      if (old?.preset.role === preset?.role && old?.preset.prompt === preset?.prompt) return
      undoAll(old?.tools)
      const stays = old?.preset.role === preset?.role
      if (!stays) {
        undoAll(old?.watching)
        this.#seats.delete(agent)
        const project = this.ctx.workingDirectory.get(agent.session)
        void this.#tell(agent, { what: 'seated', role: preset?.role ?? null, project })
      }
      if (!preset) return
      // Noted first, so that the guard holds even if equipping fails.
      const seat: Seat = { preset, watching: stays && old ? old.watching : [], tools: [] }
      this.#seats.set(agent, seat)
      if (!stays) for (const undo of this.#watch(agent, preset)) seat.watching.push(undo)
      for (const undo of this.#equip(agent, preset)) seat.tools.push(undo)
    } catch (error) {
      log(error)
    }
  }

  *#watch(agent: Agent, { hostTools }: RolePreset): Iterable<Undo> {
    const tell: Tell = (event) => this.#tell(agent, event)
    yield routeRoot(agent, tell)
    yield watchUsage(agent, tell)
    yield* watchCommands(this.ctx, agent, tell, hostTools)
    // A tool sees all that happened before it was called.
    yield agent.ctx.on('tools/execute', async (_exec, next) => {
      await this.#told.get(agent)
      return next()
    })
  }

  *#equip(agent: Agent, { hostTools, tools, prompt }: RolePreset): Iterable<Undo> {
    const { ctx } = agent
    const allow = hostTools.filter((name) => ctx.tools.get(name, agent))
    yield ctx.tools.restrict({ allow })
    for (const definition of tools) yield ctx.tools.register(councilTool(this.engine, definition))
    yield showOnly(agent, [...allow, ...tools.map(({ name }) => name)])
    if (prompt) yield ctx.systemPrompt.section({ name: 'council:chain', order: 116, text: prompt, interpolate: false })
  }
}

function undoAll(undos: Undo[] = []): void {
  for (const undo of undos) Promise.resolve(undo()).catch(log)
}
