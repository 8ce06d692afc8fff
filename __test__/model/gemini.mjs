// Google's `streamGenerateContent`, as Gemini CLI speaks it.

import { imageEntry, summarise, textOf } from './conversation.mjs'
import { openStream } from './http.mjs'

export const PATH = /^\/v1beta\/models\/(.+):streamGenerateContent$/

function entry(role, { text, inlineData, functionCall, functionResponse }) {
  if (functionCall) return { calls: true }
  if (functionResponse) return { result: Object.values(functionResponse.response).join('\n') }
  if (role !== 'user') return []
  return inlineData ? imageEntry(inlineData.data) : { user: text }
}

export function read(body, _headers, path) {
  return {
    via: 'gemini',
    model: PATH.exec(path)[1],
    system: textOf(body.systemInstruction?.parts),
    tools: (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name),
    ...summarise(body.contents.flatMap(({ role, parts }) => parts.flatMap((part) => entry(role, part)))),
  }
}

export async function send(response, { parts, stall, stop, usage }) {
  const stream = openStream(response)
  const chunk = (parts, finishReason, usageMetadata) => {
    const candidates = [{ index: 0, content: { role: 'model', parts }, finishReason }]
    stream.write(`data: ${JSON.stringify({ candidates, usageMetadata })}\n\n`)
  }
  for (const part of parts) {
    if (part.type === 'say') for await (const text of stream.deltas(part)) chunk([{ text }])
    else chunk([{ functionCall: { id: part.id, name: part.name, args: part.args } }])
  }
  if (stall) return stream.stall(stall, '\n\n')

  const promptTokenCount = usage.input + usage.cached
  chunk([], stop === 'max_tokens' ? 'MAX_TOKENS' : 'STOP', {
    promptTokenCount,
    cachedContentTokenCount: usage.cached,
    candidatesTokenCount: usage.output,
    totalTokenCount: promptTokenCount + usage.output,
  })
  stream.end()
}
