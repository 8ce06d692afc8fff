import type { ChildEnd } from '../../wire/ChildEnd'
import type { ChildFailure } from '../../wire/ChildFailure'
import type { ChildReport } from '../../wire/ChildReport'
import { type Agent, type Failure, textOf, tokensOf } from '../dsh'

export type Report = (report: ChildReport) => void

/** Reports what a child says and does. Its log is silent while text streams, so the stream is followed too. */
export function observe(agent: Agent, report: Report, onEnd: (end: ChildEnd) => void): void {
  agent.ctx.on('agent/assistant-stream', ({ frame }) => {
    if (frame.type !== 'chunk') return
    const { type, text = '' } = frame.chunk
    if (type === 'text-delta') report({ type: 'text', text })
    else if (type.endsWith('-delta')) report({ type: 'progress' })
  })
  agent.ctx.on('tools/result', ({ callId }, { isError }) => report({ type: 'toolEnded', id: callId, ok: !isError }))
  agent.ctx.on('session/event', (session, { type, data }) => {
    if (session !== agent.session) return
    switch (type) {
      case 'assistant/message':
        return report({ type: 'message', text: textOf(data.message), ...tokensOf(data.usage) })
      case 'tool/call':
        return report({ type: 'toolStarted', id: data.callId, name: data.name, arguments: data.arguments })
      case 'llm/retry':
        return report({ type: 'retrying', failure: failureOf(data.failure) })
      case 'turn/end': {
        const { kind, error } = data.reason
        return onEnd({ reason: kind, failure: error ? failureOf(error) : null })
      }
    }
  })
}

export function failureOf({ code, message, status, providerRetryAfterMs }: Failure): ChildFailure {
  return { code, message, status: status ?? null, retryAfterMs: providerRetryAfterMs ?? null }
}
