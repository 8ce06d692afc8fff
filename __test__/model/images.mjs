// OpenAI's image API: generations and edits.

import { summarise } from './conversation.mjs'
import { sendJson } from './http.mjs'
import { weatherIcon } from './icon.mjs'
import { newId } from './message.mjs'

export function read(body) {
  const references = (body.files ?? []).map((image) => ({ image }))
  return { via: 'image', system: '', tools: [], ...summarise([{ user: body.prompt }, ...references]) }
}

/** `downloads` maps a path on this server to the bytes that it serves. */
export function sendImage(response, { as, bytes = weatherIcon() }, request, downloads) {
  const path = `/files/${newId('image')}.png`
  if (as === 'url') downloads.set(path, bytes)
  const image = as === 'url' ? { url: `http://${request.headers.host}${path}` } : { b64_json: bytes.toString('base64') }
  sendJson(response, {
    created: Math.floor(Date.now() / 1000),
    data: [image],
    usage: { input_tokens: 100, output_tokens: 20, total_tokens: 120 },
  })
}
