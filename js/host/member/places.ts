import { codeOf } from '../errors'

/**
 * The queue for the host's limit on live subagents. The limit is the user's to set, and the host's own subagents count
 * towards it, so the only way to know of a free place is to try for one.
 */
export class Places {
  readonly #waiting = new Set<() => void>()
  #vacancies = 0

  /** Calls `start` until the host has room. `onQueued` is called before the first wait. */
  async take(start: () => Promise<unknown>, signal: AbortSignal, onQueued: () => void): Promise<void> {
    for (let tries = 0; ; tries++) {
      signal.throwIfAborted()
      const seen = this.#vacancies
      try {
        return void (await start())
      } catch (error) {
        if (codeOf(error) !== 'ACTIVATION_LIMIT_REACHED') {
          // A start that fails gives its place back without an event.
          this.vacate()
          throw error
        }
      }
      if (tries === 0) onQueued()
      if (seen === this.#vacancies && !signal.aborted) await this.#vacancy(signal)
    }
  }

  /** Lets everyone try again, longest waiting first. */
  vacate(): void {
    this.#vacancies++
    for (const wake of [...this.#waiting]) wake()
  }

  #vacancy(signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        this.#waiting.delete(wake)
        signal.removeEventListener('abort', wake)
        resolve()
      }
      this.#waiting.add(wake)
      signal.addEventListener('abort', wake)
    })
  }
}
