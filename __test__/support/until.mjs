import { setTimeout as sleep } from 'node:timers/promises'

/** Polls until `probe` gives something truthy, and returns that. `what` may be a function, read on failure. */
export async function until(probe, { timeoutMs = 30_000, everyMs = 25, what = String(probe) } = {}) {
  const deadline = Date.now() + timeoutMs
  for (;;) {
    const value = await probe()
    if (value) return value
    if (Date.now() > deadline) {
      throw new Error(`Waited ${timeoutMs} ms for ${typeof what === 'function' ? what() : what}`)
    }
    await sleep(everyMs)
  }
}
