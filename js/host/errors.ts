import type { CallError } from '../wire/CallError'
import type { Code } from '../wire/Code'

/** A call that the engine refused or failed. The host does not tell us its language, so the message has both. */
export class CouncilError extends Error {
  readonly code: Code

  constructor({ code, text }: CallError) {
    super(text.zh === text.en ? text.en : `${text.zh}\n${text.en}`)
    this.code = code
  }
}

/** The message of whatever was thrown, followed by its causes. */
export function messageOf(error: unknown, depth = 3): string {
  if (!(error instanceof Error)) return String(error)
  return error.cause && depth > 0 ? `${error.message}: ${messageOf(error.cause, depth - 1)}` : error.message
}

export function codeOf(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : 'UNKNOWN'
}

/** The host's own logger prints nothing once it has started. */
export function log(what: unknown): void {
  console.error(`dsh-council: ${messageOf(what)}`)
}
