import type { JsonValue } from '../wire/serde_json/JsonValue'
import type { ToolDefinition } from '../wire/ToolDefinition'
import type { Tool } from './dsh'
import type { Engine } from './engine'
import { log } from './errors'
import { currentTurn } from './sessions'

const ABORT_AGAIN_MS = 250

/** The engine's result with the text that the model reads. A program in `run_code` gets all of it. */
type Result = { runId?: string; receipt: string }

export function councilTool(engine: Engine, definition: ToolDefinition): Tool<JsonValue, Result> {
  return {
    ...definition,
    output: {
      schema: {},
      render: (_args, { receipt }) => [{ type: 'text', text: receipt }],
      presentationMeta: (_args, { runId }) => ({ runId: runId ?? null }),
    },
    async execute(args, { agent, callId, signal }) {
      if (!agent) throw new Error(`${definition.name} works only in a session`)
      signal.throwIfAborted()
      const ids = { sessionId: agent.id, callId }
      let repeat: NodeJS.Timeout | undefined
      // Calls run side by side, so an abort can overtake the call that it is about. It is repeated until that returns.
      const abort = () => {
        engine.call({ type: 'abortTool', ...ids }).catch(log)
        repeat = setTimeout(abort, ABORT_AGAIN_MS)
      }
      signal.addEventListener('abort', abort)
      try {
        const call = { ...ids, turn: currentTurn(agent), name: definition.name, arguments: args ?? null }
        const { value, text } = await engine.call({ type: 'tool', ...call })
        return { ...Object(value), receipt: text }
      } finally {
        signal.removeEventListener('abort', abort)
        clearTimeout(repeat)
      }
    },
  }
}
