// Finding the host's sessions, and reading what they hold.

import { randomUUID } from 'node:crypto'
import { EventEmitter, once } from 'node:events'
import type { Card } from '../wire/Card'
import type { CardAnswer } from '../wire/CardAnswer'
import type { HostNotice } from '../wire/HostNotice'
import type { HostRequest } from '../wire/HostRequest'
import type { HostSession } from '../wire/HostSession'
import { type Agent, type Context, type Message, type SessionEvent, textOf } from './dsh'

const PREFIX = 'session-'

export class Sessions {
  readonly #loading = new Set<string>()
  readonly #lingering = new Set<Agent>()
  readonly #changes = new EventEmitter().setMaxListeners(0)

  constructor(private readonly ctx: Context) {}

  /** The session's agent, loaded if need be. */
  async find(sessionId: string): Promise<Agent | undefined> {
    const ids = [sessionId, sessionId.startsWith(PREFIX) ? sessionId.slice(PREFIX.length) : PREFIX + sessionId]
    const live = ids.map((id) => this.ctx.agents.get(id)).find(Boolean)
    if (live) return isRoot(live) ? live : undefined
    for (const id of ids.filter(Boolean)) {
      this.#loading.add(id)
      const found = await Promise.resolve(this.ctx.get('sessionController')?.resolveAgent(id)).finally(() =>
        this.#loading.delete(id),
      )
      if (found && 'agent' in found) return found.agent
      if (found && found.error.code !== 'session/not-found') throw new Error(found.error.message)
    }
    return undefined
  }

  async require(sessionId: string): Promise<Agent> {
    const agent = await this.find(sessionId)
    if (!agent) throw new Error(`there is no session ${sessionId}`)
    return agent
  }

  /** Whether the engine is waiting for this session to load, so that its loading must not wait for the engine. */
  isLoading(agent: Agent): boolean {
    return this.#loading.has(agent.id)
  }

  async describe(sessionId: string): Promise<HostSession | null> {
    const agent = await this.find(sessionId)
    if (!agent) return null
    const { session } = agent
    // The host's own order: a pick not yet used, the last request, the default.
    const route =
      this.ctx.get('sessionProjections')?.stateOf(session, 'modelSelection')?.pending ??
      session.requestHeader()?.config ??
      this.ctx.get('agentDefaultModel')?.currentSelection() ??
      agent.options
    return {
      workspace: this.ctx.workingDirectory.get(session),
      access: this.ctx.sandboxPolicy.resolve({ session }).mode,
      provider: route.provider ?? null,
      model: route.model ?? null,
      effort: route.reasoningEffort ?? null,
    }
  }

  async ask(request: Extract<HostRequest, { type: 'ask' }>, signal: AbortSignal): Promise<string | null> {
    const { sessionId, question, detail } = request
    const options = request.options.map((label) => ({ label }))
    return (await this.card(sessionId, { question, detail, options }, signal))?.selected[0] ?? null
  }

  async card(sessionId: string, card: Card, signal: AbortSignal): Promise<CardAnswer | null> {
    const questions = [{ id: 'council', ...card }]
    const asked = await this.ctx.get('userQuestions')?.ask({ agent: await this.require(sessionId), signal, questions })
    return asked ? (asked.answers[0] ?? { selected: [] }) : null
  }

  async wake(sessionId: string, summary: string, text: string): Promise<void> {
    ;(await this.require(sessionId)).followup(notice({ id: randomUUID(), summary, text }))
  }

  async deliver(sessionId: string, notices: HostNotice[]): Promise<void> {
    const agent = await this.require(sessionId)
    const has = (id: string) =>
      agent.session.snapshotEvents().some((event) => event.type === 'user/message' && event.data.id === id) ||
      [...agent.inbox.nextStep, ...agent.inbox.nextTurn].some((message) => message.id === id)
    for (const one of notices) if (!(one.doubtful && has(one.id))) agent.steer(notice(one))
    // The engine forgets them now, so the session must not.
    await this.ctx.get('sessions')?.flush(agent.session)
    this.#changes.emit(`mail:${agent.id}`)
  }

  async idle(sessionId: string, signal: AbortSignal): Promise<void> {
    const agent = await this.require(sessionId)
    if (this.#lingering.has(agent)) return
    const over = new AbortController()
    const lingers = once(this.#changes, `linger:${agent.id}`, { signal: AbortSignal.any([signal, over.signal]) })
    await Promise.race([agent.whenIdle(), lingers]).finally(() => over.abort())
  }

  /** Keeps a turn from ending until `rest` resolves or the agent has mail, for a host that exits with the turn. */
  async linger(agent: Agent, rest: Promise<unknown>, signal: AbortSignal): Promise<void> {
    const over = new AbortController()
    const mail = once(this.#changes, `mail:${agent.id}`, { signal: AbortSignal.any([signal, over.signal]) })
    this.#lingering.add(agent)
    this.#changes.emit(`linger:${agent.id}`)
    // Either fails only when the turn is stopped or the plugin unloads, and then the wait is over too.
    await Promise.race([rest, mail]).catch(() => {})
    over.abort()
    this.#lingering.delete(agent)
  }
}

function notice({ id, summary, text }: Omit<HostNotice, 'doubtful'>): Message {
  return { id, role: 'user', content: [{ type: 'text', text }], source: { kind: 'council', form: 'notice', summary } }
}

export function isRoot(agent: Agent): boolean {
  return agent.session.header.origin !== 'subagent'
}

export function currentTurn(agent: Agent): number | null {
  return latest(agent, (event) => (event.type === 'turn/start' ? event.data.turn : undefined)) ?? null
}

/** Ask only a root: a subagent's task passes for a human's message too. */
export function lastHumanMessage(root: Agent): string | undefined {
  return latest(root, (event) =>
    event.type === 'user/message' && event.data.source.kind === 'user' ? textOf(event.data) : undefined,
  )
}

export function latest<T>(agent: Agent, read: (event: SessionEvent) => T | undefined): T | undefined {
  const event = agent.session.snapshotEvents().findLast((event) => read(event) !== undefined)
  return event && read(event)
}
