// One turn of one subagent: the host's side of `src/member/deepseek`.

import { readFile } from 'node:fs/promises'
import { basename } from 'node:path'
import type { ChildEnd } from '../../wire/ChildEnd'
import type { ChildMessage } from '../../wire/ChildMessage'
import type { ChildTurn } from '../../wire/ChildTurn'
import { routeMember } from '../chain/routing'
import type { Agent, Block, Context } from '../dsh'
import type { Engine } from '../engine'
import { codeOf, messageOf } from '../errors'
import type { Exchange } from '../port'
import type { Sessions } from '../sessions'
import { Calls } from './calls'
import { equip } from './equip'
import { failureOf, observe, type Report } from './observe'
import type { Places } from './places'
import { reroute, routeOf } from './route'
import { Steers } from './steers'

/** The parent's own preset may lack the file tools, or the room for a persona. */
const PRESET = 'standard'

export class Child {
  readonly #stop = new AbortController()
  readonly #report: Report
  readonly #calls: Calls
  readonly #steers = new Steers()
  #agent?: Agent
  #end: ChildEnd = { reason: 'aborted', failure: null }
  #settle = () => {}
  readonly #settled = new Promise<void>((resolve) => {
    this.#settle = resolve
  })

  constructor(
    private readonly ctx: Context,
    private readonly engine: Engine,
    private readonly turn: ChildTurn,
    exchange: Exchange,
  ) {
    this.#report = exchange.report
    this.#calls = new Calls(this.#report)
    exchange.onMessage = (value) => {
      const message = value as ChildMessage
      if (message.type === 'stop') this.#cancel()
      else if (message.type === 'steer') this.#steers.add(message.id, message.text)
      else this.#calls.answer(message)
    }
    exchange.signal.addEventListener('abort', () => {
      this.#cancel()
      this.#calls.abandon()
    })
  }

  async run(sessions: Sessions, places: Places): Promise<ChildEnd> {
    const { signal } = this.#stop
    try {
      const parent = await sessions.require(this.turn.sessionId)
      const prompt = await this.#prompt()
      await places.take(
        () => this.#start(parent, prompt),
        signal,
        () => this.#report({ type: 'queued' }),
      )
      if (!this.#agent) throw inUse()
    } catch (error) {
      return { reason: 'unstarted', failure: failureOf({ code: codeOf(error), message: messageOf(error) }) }
    }
    // The host honours the signal only until it has accepted the prompt.
    if (signal.aborted) this.#cancel()
    await this.#settled
    return this.#end
  }

  /** The host awaits this before the child's first step, and a throw fails the start. */
  async adopt(agent: Agent): Promise<void> {
    if (this.turn.resume) reroute(agent, this.turn)
    routeMember(agent, this.engine, this.turn)
    await equip(this.ctx, agent, this.turn, this.#calls)
    observe(agent, this.#report, (end) => {
      this.#end = end
    })
    this.#steers.attach(agent, this.#report)
    this.#agent = agent
    this.#report({ type: 'started' })
  }

  settle(): void {
    if (this.#agent) this.#settle()
  }

  #cancel(): void {
    this.#stop.abort()
    // Unlike `subagents.interrupt` this empties the inbox, so the child settles instead of keeping its place.
    this.#agent?.cancel({ kind: 'parent' })
  }

  async #start(parent: Agent, prompt: Block[]): Promise<unknown> {
    const { childId, label, dir: cwd, resume } = this.turn
    const { signal } = this.#stop
    if (resume) {
      if (this.ctx.agents.get(childId)) throw inUse()
      return this.ctx.subagents.sendMessage(parent, childId, prompt, { signal })
    }
    const presets = await this.ctx.get('agentPresets')?.list()
    const agentPreset = presets?.find(({ id }) => id === PRESET)?.id
    const request = { parent, prompt, cwd, agentPreset, agentOptions: routeOf(this.turn) }
    // Later hosts want the request's fields at the top.
    const spec = { ...request, request, provider: 'spawn', label, childId, signal, delivery: 'caller' }
    return this.ctx.subagents.startActivation(spec)
  }

  async #prompt(): Promise<Block[]> {
    const text: Block = { type: 'text', text: this.turn.prompt }
    if (this.turn.images.length === 0) return [text]
    const attachments = this.ctx.get('attachments')
    if (!attachments) throw new Error('this profile cannot attach pictures')
    const images = this.turn.images.map(async ({ path, mediaType }) => ({
      data: await readFile(path),
      mediaType,
      name: basename(path),
    }))
    const saved = await attachments.saveImages(await Promise.all(images))
    return [text, ...saved.map((attachment): Block => ({ type: 'image', attachment }))]
  }
}

/** Someone has revived the child from the page, so it lacks our tools and limits. */
function inUse(): Error {
  return Object.assign(new Error('it is in use'), { code: 'NOT_RESUMABLE' })
}
