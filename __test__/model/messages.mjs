// Anthropic's Messages protocol, which the host and Claude Code both speak.

import { blocks, imageEntry, plainTools, summarise, textOf } from './conversation.mjs'
import { openStream, sendJson } from './http.mjs'
import { newId } from './message.mjs'

/** How Claude hands on a line that came in mid-turn: inside a tool's result for some models, after it for others. */
const STEER = /The user sent a new message while you were working:\n([\s\S]*?)\n\nThis is how Claude Code surfaces/g

const steers = (text) => [...text.matchAll(STEER)].map(([, user]) => ({ user }))

function entries(block, role) {
  if (block.type === 'tool_use') return [{ calls: true }]
  if (role !== 'user') return []
  if (block.type === 'image') return [imageEntry(block.source.data)]
  if (block.type !== 'tool_result') return [{ user: steers(block.text ?? '')[0]?.user ?? block.text }]
  const images = blocks(block.content).filter(({ type }) => type === 'image')
  const result = textOf(block.content)
  return [{ result }, ...images.map(({ source }) => imageEntry(source.data)), ...steers(result)]
}

export function read(body, headers) {
  const updates = body.messages.filter(({ role }) => role === 'system').map(({ content }) => content)
  return {
    via: headers['user-agent']?.startsWith('claude-') ? 'claude' : 'host',
    sessionId: headers['x-deepseek-harness-session-id'] ?? headers['x-claude-code-session-id'],
    system: [body.system, ...updates].map(textOf).join('\n'),
    ...plainTools((body.tools ?? []).map(({ name }) => name)),
    ...summarise(body.messages.flatMap(({ role, content }) => blocks(content).flatMap((b) => entries(b, role)))),
  }
}

const contentBlock = (part) =>
  part.type === 'say'
    ? { type: 'text', text: part.text }
    : { type: 'tool_use', id: part.id, name: part.name, input: part.args }

export async function send(response, { parts, stall, stop, usage }, request) {
  const head = { id: newId('msg'), type: 'message', role: 'assistant', model: request.model }
  const input = { input_tokens: usage.input, cache_read_input_tokens: usage.cached, cache_creation_input_tokens: 0 }
  if (!request.body.stream) {
    if (stall) return
    const content = parts.map(contentBlock)
    return sendJson(response, { ...head, content, stop_reason: stop, usage: { ...input, output_tokens: usage.output } })
  }

  const stream = openStream(response)
  stream.event('message_start', { message: { ...head, content: [], usage: { ...input, output_tokens: 0 } } })
  for (const [index, part] of parts.entries()) {
    const delta = (delta) => stream.event('content_block_delta', { index, delta })
    stream.event('content_block_start', { index, content_block: contentBlock({ ...part, text: '', args: {} }) })
    if (part.type === 'call') delta({ type: 'input_json_delta', partial_json: part.json })
    else for await (const text of stream.deltas(part)) delta({ type: 'text_delta', text })
    if (!stall || index < parts.length - 1) stream.event('content_block_stop', { index })
  }
  if (stall) return stream.stall(stall, 'event: ping\ndata: {"type":"ping"}\n\n')
  stream.event('message_delta', { delta: { stop_reason: stop }, usage: { output_tokens: usage.output } })
  stream.event('message_stop')
  stream.end()
}
