import type { Batch } from '../../wire/Batch'
import { url } from './api'
import { Cell } from './cell'

const RETRY_MS = { first: 500, longest: 10_000 }

/** One session's events. It resumes where it stopped, whether it was closed or cut. */
export class Stream {
  /** Whether the connection broke and is not back yet. */
  readonly lost = new Cell(false)
  #source: EventSource | undefined
  #lastEventId: string | undefined
  #retry: ReturnType<typeof setTimeout> | undefined
  #delay = RETRY_MS.first

  constructor(
    private readonly sessionId: string,
    private readonly onBatch: (batch: Batch) => void,
    private readonly onRecovered: () => void,
  ) {}

  /** Connects now, unless it is connected. */
  open(): void {
    if (this.#source) return
    clearTimeout(this.#retry)
    const source = new EventSource(url('/events', { sessionId: this.sessionId, lastEventId: this.#lastEventId }))
    this.#source = source
    source.onopen = () => {
      this.#delay = RETRY_MS.first
      if (this.lost.get()) this.onRecovered()
      this.lost.set(false)
    }
    source.onmessage = (event: MessageEvent<string>) => {
      this.#lastEventId = event.lastEventId || this.#lastEventId
      this.onBatch(JSON.parse(event.data))
    }
    // The browser's own retry gives up for good on an error status, which a restarting host or a proxy sends.
    source.onerror = () => {
      this.close()
      this.lost.set(true)
      this.#retry = setTimeout(() => this.open(), this.#delay)
      this.#delay = Math.min(this.#delay * 2, RETRY_MS.longest)
    }
  }

  close(): void {
    clearTimeout(this.#retry)
    this.#source?.close()
    this.#source = undefined
    this.lost.set(false)
  }
}
