// Responses that are, or may turn out to be, streams of server-sent events.

import type { ServerResponse } from 'node:http'

const KEEP_ALIVE_MS = 15_000
/** A client this far behind is dropped. It catches up by `Last-Event-ID` when it comes back. */
const MAX_UNREAD = 8 << 20

export class Streams {
  readonly #responses = new Map<number, ServerResponse>()
  #last = 0
  #closed = false

  /** Frames can arrive before the reply that opens the stream, so every request gets a number. */
  add(response: ServerResponse): number {
    this.#last = (this.#last + 1) >>> 0
    this.#responses.set(this.#last, response)
    return this.#last
  }

  remove(stream: number): void {
    this.#responses.delete(stream)
  }

  write(stream: number, text: string): void {
    const response = this.#responses.get(stream)
    if (!response || response.destroyed) return
    if (!response.headersSent)
      response.writeHead(200, { 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' })
    if (this.#closed || response.writableLength > MAX_UNREAD) response.destroy()
    else response.write(text)
  }

  async keepOpen(stream: number, closed: Promise<unknown>): Promise<void> {
    const ping = () => this.write(stream, ':\n\n')
    const timer = setInterval(ping, KEEP_ALIVE_MS).unref()
    ping()
    await closed
    clearInterval(timer)
  }

  /** Cuts off streams and downloads, which makes a browser connect again. Other requests still get their reply. */
  close(): void {
    this.#closed = true
    for (const response of this.#responses.values()) if (response.headersSent) response.destroy()
  }
}
