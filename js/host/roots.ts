// What root sessions get from us. It goes on each agent's own `ctx`, which its children do not inherit.

import { setTimeout as sleep } from 'node:timers/promises'
import type { Agent, Context, Tool, Undo } from './dsh'
import type { Engine } from './engine'
import { log } from './errors'
import { restoreNotices } from './inbox'
import { RELAYED, relay } from './relays'
import { currentTurn, isRoot, type Sessions } from './sessions'
import { councilTool } from './tools'

/** How long a session waits for the engine before it opens without us. */
const PATIENCE_MS = 20_000
const SECTION = { name: 'council:mode', order: 116, interpolate: false } as const

export class Roots {
  /** For each live root, what it has of ours, by name. */
  readonly #given = new Map<Agent, Map<string, Undo>>()
  readonly #tools: Tool[]

  constructor(
    private readonly ctx: Context,
    private readonly engine: Engine,
    private readonly sessions: Sessions,
    private readonly started: Promise<unknown>,
  ) {
    this.#tools = engine.query({ type: 'manifest' }).tools.map((definition) => councilTool(engine, definition))
  }

  *listen(): Iterable<Undo> {
    // What is on an agent's `ctx` outlives the plugin.
    yield async () => {
      const undos = [...this.#given.values()].flatMap((given) => [...given.values()])
      this.#given.clear()
      await Promise.all(undos.map((undo) => undo()))
    }
    // The host holds the session's first step until this listener has returned.
    yield this.ctx.on('agent/created', async ({ agent }) => {
      if (!isRoot(agent)) return
      restoreNotices(agent)
      const opened = this.#open(agent)
      if (!this.sessions.isLoading(agent)) await Promise.race([opened, sleep(PATIENCE_MS, null, { ref: false })])
    })
    yield this.ctx.on('agent/disposed', ({ agent }) => this.#given.delete(agent))
    // A prompt can overtake the news of a change of mode.
    yield this.ctx.on('agent/status', ({ agent, status }) => status === 'running' && this.#refresh(agent))
    for (const agent of this.ctx.agents.list().filter(isRoot)) void this.#open(agent)
  }

  refreshAll(): void {
    for (const agent of this.#given.keys()) this.#refresh(agent)
  }

  isSolo(root: Agent): boolean {
    return !this.#given.get(root)?.size
  }

  async #open(agent: Agent): Promise<void> {
    this.#given.set(agent, new Map())
    const blank = currentTurn(agent) === null
    await this.started
    await this.engine.call({ type: 'sessionOpened', sessionId: agent.id, blank }).catch(log)
    this.#refresh(agent)
  }

  #refresh(agent: Agent): void {
    const given = this.#given.get(agent)
    if (!given) return
    const setup = () => this.engine.query({ type: 'session', sessionId: agent.id })
    const give = (name: string, wanted: boolean, register: () => Undo) => {
      if (wanted === given.has(name)) return
      if (wanted) given.set(name, register())
      else {
        given.get(name)?.()
        given.delete(name)
      }
    }
    try {
      const { tools, prompt } = setup()
      for (const tool of this.#tools) give(tool.name, tools.includes(tool.name), () => agent.ctx.tools.register(tool))
      for (const name of RELAYED)
        give(name, tools.includes('team_send'), () => relay(this.ctx, this.engine, agent, name))
      give(SECTION.name, prompt !== '', () =>
        agent.ctx.systemPrompt.section({ ...SECTION, text: () => setup().prompt }),
      )
    } catch (error) {
      log(error)
    }
  }
}
