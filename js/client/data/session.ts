import { createContext, useContext } from 'react'
import type { Account } from '../../wire/Account'
import type { Batch } from '../../wire/Batch'
import type { Meter } from '../../wire/Meter'
import type { Mode } from '../../wire/Mode'
import type { RoundView } from '../../wire/RoundView'
import type { RunId } from '../../wire/RunId'
import type { RunView } from '../../wire/RunView'
import type { StateReply } from '../../wire/StateReply'
import { messageOf } from '../format'
import { get, post } from './api'
import { Cell, usePart } from './cell'
import { setServerTime } from './clock'
import { isBusy } from './status'
import { Stream } from './stream'
import { knownFrom, type Round, Transcript } from './transcript'

export const accountKey = ({ scope, id }: Account): string => `${scope}:${id}`

/** What all the views of one host session share: its state, its runs and the one stream that feeds them. */
export class Session {
  static readonly #shown = new Map<string, Session>()

  readonly state = new Cell<StateReply | null>(null)
  /** Why the state could not be read the last time. */
  readonly error = new Cell<string | null>(null)
  readonly transcript = new Transcript()
  /** In a session of the role chain: its project's latest round. */
  readonly chain = new Cell<RoundView | null>(null)
  /** The latest that the stream has said of each budget, by `accountKey`. */
  readonly meters = new Cell<ReadonlyMap<string, Meter>>(new Map())
  /** What the user has typed for a member and not sent. It outlasts a change of tab. */
  readonly draft = new Cell('')
  readonly stream: Stream
  #viewers = 0
  #asked = 0
  #answered = 0
  #history: Promise<void> | undefined

  private constructor(readonly id: string) {
    this.stream = new Stream(id, this.#receive, this.refresh)
  }

  static of(id: string): Session {
    const session = Session.#shown.get(id) ?? new Session(id)
    Session.#shown.set(id, session)
    return session
  }

  /** Keeps the session up to date until the returned function is called. */
  watch(): () => void {
    if (this.#viewers++ === 0) {
      Session.#shown.set(this.id, this)
      document.addEventListener('visibilitychange', this.#wake)
      this.#wake()
    }
    return () => {
      if (--this.#viewers > 0) return
      Session.#shown.delete(this.id)
      document.removeEventListener('visibilitychange', this.#wake)
      this.#connect()
    }
  }

  get mode(): Mode | undefined {
    return this.state.get()?.session?.mode
  }

  /** Never rejects: a failure shows in `error`. */
  readonly refresh = (): Promise<void> =>
    this.#adopt(get('/state', { sessionId: this.id })).catch((error) => this.error.set(messageOf(error)))

  /** Posts to a route that replies with the new state. */
  write(path: string, body: object): Promise<void> {
    return this.#adopt(post(path, body, { sessionId: this.id }))
  }

  setMode(mode: Mode): Promise<void> {
    return this.write('/sessions/mode', { sessionId: this.id, mode })
  }

  /** Posts to a route that changes a run. */
  async amend({ runId, number }: RunView, path: string, body: object = {}): Promise<void> {
    await post(path, { runId, ...body })
    await this.#catchUp(number + 1)
  }

  async tell(message: { text: string; member: string | undefined; runId: RunId | undefined }): Promise<void> {
    await post('/runs/tell', { sessionId: this.id, ...message })
    await this.#catchUp()
  }

  /** A solo session has no stream to hear of a change on, so it asks. */
  async #catchUp(before?: number): Promise<void> {
    if (this.#follows()) return
    const page = await get<Batch>('/chat', { sessionId: this.id, before })
    if (!this.#follows()) this.transcript.apply({ ...page, reset: false })
    this.#connect()
  }

  /** Loads the page before the oldest run that is known, or else the newest page. */
  loadHistory(): Promise<void> {
    const before = knownFrom(this.transcript.rounds.get() ?? [])
    this.#history ??= get<Batch>('/chat', { sessionId: this.id, before })
      .then((page) => this.transcript.addHistory(page))
      .finally(() => {
        this.#history = undefined
      })
    return this.#history
  }

  /** Replies may overtake each other, so an earlier request's never replaces a later one's. */
  async #adopt(request: Promise<StateReply>): Promise<void> {
    const turn = ++this.#asked
    const reply = await request
    if (turn < this.#answered) return
    this.#answered = turn
    this.error.set(null)
    this.state.set(reply)
    this.#connect()
  }

  readonly #receive = (batch: Batch): void => {
    setServerTime(batch.now)
    this.transcript.apply(batch)
    if (batch.chain) this.chain.set(batch.chain)
    const meters = batch.meters?.map((meter) => [accountKey(meter.account), meter] as const)
    if (meters) this.meters.set(new Map([...this.meters.get(), ...meters]))
    if (batch.stateChanged) void this.refresh()
    this.#connect()
  }

  readonly #wake = (): void => {
    if (!document.hidden) void this.refresh()
    this.#connect()
  }

  /** A run may outlast the switch to solo, and is followed to its end so that it never looks stuck. */
  #follows(): boolean {
    const { mode = 'solo', role } = this.state.get()?.session ?? {}
    return mode !== 'solo' || role !== undefined || (this.transcript.rounds.get()?.some(isBusy) ?? false)
  }

  #connect(): void {
    if (this.#viewers > 0 && !document.hidden && this.#follows()) this.stream.open()
    else this.stream.close()
  }
}

export const SessionContext = createContext<Session | null>(null)

export function useSession(): Session {
  const session = useContext(SessionContext)
  if (!session) throw new Error('a council view is outside its session')
  return session
}

export const useRound = (runId: RunId | undefined): Round | undefined =>
  usePart(useSession().transcript.rounds, (all) => all?.find(({ run }) => run.runId === runId))

export const useMode = (): Mode | undefined => usePart(useSession().state, (state) => state?.session?.mode)

/** The session's preset, if that is one of the role chain's. */
export const useRole = () => usePart(useSession().state, (state) => state?.session?.role)
