// OpenAI's chat completions, streamed, as the host speaks them to a relay provider.

import { blocks, imageEntry, summarise, textOf } from './conversation.mjs'
import { openStream } from './http.mjs'
import { newId } from './message.mjs'

const FINISH_REASONS = { end_turn: 'stop', tool_use: 'tool_calls', max_tokens: 'length' }

function entries({ role, content, tool_calls }) {
  if (tool_calls?.length) return [{ calls: true }]
  if (role === 'tool') return [{ result: textOf(content) }]
  if (role !== 'user') return []
  return blocks(content).map(({ text, image_url }) => (image_url ? imageEntry(image_url.url) : { user: text }))
}

export function read(body) {
  const instructions = body.messages.filter(({ role }) => role === 'system' || role === 'developer')
  return {
    via: 'chat',
    system: instructions.map(({ content }) => textOf(content)).join('\n'),
    tools: (body.tools ?? []).map((tool) => tool.function.name),
    ...summarise(body.messages.flatMap(entries)),
  }
}

export async function send(response, { parts, stall, stop, usage }, request) {
  const stream = openStream(response)
  const head = { id: newId('chatcmpl'), object: 'chat.completion.chunk', model: request.model }
  const chunk = (fields) => stream.write(`data: ${JSON.stringify({ ...head, ...fields })}\n\n`)
  const delta = (delta, finish_reason = null) => chunk({ choices: [{ index: 0, delta, finish_reason }] })

  delta({ role: 'assistant' })
  let index = 0
  for (const part of parts) {
    if (part.type === 'say') for await (const content of stream.deltas(part)) delta({ content })
    else {
      const called = { name: part.name, arguments: part.json }
      delta({ tool_calls: [{ index: index++, id: part.id, type: 'function', function: called }] })
    }
  }
  if (stall) return stream.stall(stall, ': keep-alive\n\n')

  delta({}, FINISH_REASONS[stop])
  const prompt_tokens = usage.input + usage.cached
  chunk({
    choices: [],
    usage: {
      prompt_tokens,
      prompt_tokens_details: { cached_tokens: usage.cached },
      completion_tokens: usage.output,
      total_tokens: prompt_tokens + usage.output,
    },
  })
  stream.write('data: [DONE]\n\n')
  stream.end()
}
