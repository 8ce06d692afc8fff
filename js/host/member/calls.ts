import type { ChildMessage } from '../../wire/ChildMessage'
import type { ChildTool } from '../../wire/ChildTool'
import type { Tool } from '../dsh'
import type { Report } from './observe'

type Result = Extract<ChildMessage, { type: 'result' }>

/** A child's calls to the tools that the engine serves. */
export class Calls {
  readonly #open = new Map<number, (result: Result) => void>()
  #last = 0

  constructor(private readonly report: Report) {}

  tool(definition: ChildTool): Tool<unknown, string> {
    return {
      ...definition,
      output: { schema: {}, render: (_args, text) => [{ type: 'text', text }] },
      execute: async (args, exec) => {
        exec.signal.throwIfAborted()
        const call = ++this.#last
        // An aborted call is still awaited, so that its processes are gone when the turn ends.
        const abort = () => this.report({ type: 'abortCall', call })
        exec.signal.addEventListener('abort', abort)
        const result = await new Promise<Result>((resolve) => {
          this.#open.set(call, resolve)
          this.report({ type: 'call', call, name: definition.name, arguments: JSON.stringify(args) })
        })
        exec.signal.removeEventListener('abort', abort)
        if (result.outcome === 'failed') throw new Error(result.text)
        if (result.outcome === 'final') exec.concludeTurn()
        return result.text
      },
    }
  }

  answer(result: Result): void {
    this.#open.get(result.call)?.(result)
    this.#open.delete(result.call)
  }

  abandon(): void {
    for (const call of this.#open.keys()) this.answer({ type: 'result', call, outcome: 'failed', text: 'Stopped.' })
  }
}
