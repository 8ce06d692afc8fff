// The host's end of `src/ports`: every request gets exactly one reply or failure.

import type { HostRequest } from '../wire/HostRequest'
import type { Outbound } from '../wire/Outbound'
import type { JsonValue } from '../wire/serde_json/JsonValue'
import type { Engine } from './engine'
import { log, messageOf } from './errors'

export interface Exchange {
  /** Aborts when nobody waits for the reply any more. */
  signal: AbortSignal
  report(value: JsonValue): void
  /** Set it before the first `await`, or messages are lost. */
  onMessage?: (message: JsonValue) => void
}

export type Serve = (request: HostRequest, exchange: Exchange) => Promise<unknown>

export class Port {
  readonly #open = new Map<number, { exchange: Exchange; abandon: AbortController; served: Promise<unknown> }>()

  constructor(
    private readonly engine: Engine,
    private readonly serve: Serve,
  ) {}

  deliver(outbound: Extract<Outbound, { id: number }>): void {
    const open = this.#open.get(outbound.id)
    if (outbound.type === 'request') this.#start(outbound.id, outbound.request)
    else if (outbound.type === 'message') open?.exchange.onMessage?.(outbound.message)
    else open?.abandon.abort()
  }

  /** Abandons what is still open, and waits for the subagents among it to end. */
  async close(): Promise<void> {
    const open = [...this.#open.values()]
    for (const { abandon } of open) abandon.abort()
    await Promise.all(open.filter(({ exchange }) => exchange.onMessage).map(({ served }) => served))
  }

  #start(id: number, request: HostRequest): void {
    const abandon = new AbortController()
    const exchange: Exchange = {
      signal: abandon.signal,
      report: (value) => this.engine.receive(id, { type: 'report', value }),
    }
    const served = this.serve(request, exchange)
      .then((value) => this.engine.receive(id, { type: 'reply', value: (value ?? null) as JsonValue }))
      .catch((error) => this.engine.receive(id, { type: 'failure', message: messageOf(error) }))
      .catch(log)
      .finally(() => this.#open.delete(id))
    this.#open.set(id, { exchange, abandon, served })
  }
}
