// OpenAI's Responses protocol, as Codex speaks it.

import { blocks, imageEntry, plainTools, summarise, textOf } from './conversation.mjs'
import { openStream } from './http.mjs'
import { newId } from './message.mjs'

const imagesOf = (content) => blocks(content).flatMap(({ image_url }) => (image_url ? imageEntry(image_url) : []))

function entries(item) {
  if (item.type?.endsWith('_call')) return [{ calls: true }]
  if (item.type?.endsWith('_call_output')) return [{ result: textOf(item.output) }, ...imagesOf(item.output)]
  if (item.role !== 'user') return []
  return [...blocks(item.content).map(({ text }) => ({ user: text })), ...imagesOf(item.content)]
}

const toolNames = (tools = [], prefix = '') =>
  tools.flatMap(({ name, type, tools, description }) => {
    if (tools) return toolNames(tools, name?.startsWith('mcp__') ? `${name}__` : '')
    // The tools that code can call are only described.
    const described = name === 'exec' ? new Set(description.match(/\bmcp__council__\w+/g)) : []
    return [prefix + (name ?? type), ...described]
  })

export function read(body, headers) {
  // A code-mode model is offered one tool, `exec`, and calls the others from JavaScript.
  const codeTools = toolNames(body.input.find(({ type }) => type === 'additional_tools')?.tools)
  const tools = [...toolNames(body.tools), ...codeTools]
  const instructions = body.input.filter(({ role }) => role === 'developer').map(({ content }) => content)
  return {
    via: 'codex',
    sessionId: headers['thread-id'] ?? body.prompt_cache_key,
    system: [body.instructions, ...instructions].map(textOf).join('\n'),
    ...plainTools(tools),
    codeMode: tools.includes('exec'),
    schema: body.text?.format?.type === 'json_schema',
    ...summarise(body.input.flatMap(entries)),
  }
}

function callItem({ id, name, args, json }, { codeMode, tools }) {
  if (codeMode && !tools.includes(name)) {
    const input = `text(await tools.${name}(${JSON.stringify(args)}))`
    return { type: 'custom_tool_call', call_id: id, name: 'exec', input }
  }
  if (name === 'apply_patch' || name === 'exec') return { type: 'custom_tool_call', call_id: id, name, input: json }
  const [, namespace, tool = name] = /^(mcp__.+?)__(.+)$/.exec(name) ?? []
  return { type: 'function_call', call_id: id, namespace, name: tool, arguments: json }
}

export async function send(response, { parts, stall, stop, usage }, request) {
  const stream = openStream(response)
  const id = newId('resp')
  stream.event('response.created', { response: { id } })
  for (const part of parts) {
    if (part.type === 'call') {
      stream.event('response.output_item.done', { item: callItem(part, request) })
      continue
    }
    const item = { type: 'message', id: newId('msg'), role: 'assistant', content: [] }
    stream.event('response.output_item.added', { item })
    for await (const delta of stream.deltas(part))
      stream.event('response.output_text.delta', { item_id: item.id, delta })
    if (stall && part === parts.at(-1)) break
    stream.event('response.output_item.done', {
      item: { ...item, content: [{ type: 'output_text', text: part.text }] },
    })
  }
  if (stall) return stream.stall(stall, ': keep-alive\n\n')

  const totals = {
    input_tokens: usage.input + usage.cached,
    input_tokens_details: { cached_tokens: usage.cached },
    output_tokens: usage.output,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: usage.input + usage.cached + usage.output,
  }
  if (stop === 'max_tokens') {
    const incomplete_details = { reason: 'max_output_tokens' }
    stream.event('response.incomplete', { response: { id, usage: totals, incomplete_details } })
  } else stream.event('response.completed', { response: { id, usage: totals } })
  stream.end()
}
