import { setTimeout as sleep } from 'node:timers/promises'

export async function readBody(incoming) {
  const bytes = Buffer.concat(await incoming.toArray())
  const type = incoming.headers['content-type'] ?? ''
  if (!type.startsWith('multipart/')) return bytes.length ? JSON.parse(bytes) : {}
  const body = { files: [] }
  for (const [name, value] of await new Response(bytes, { headers: { 'content-type': type } }).formData()) {
    if (typeof value === 'string') body[name] = value
    else body.files.push(Buffer.from(await value.arrayBuffer()))
  }
  return body
}

export function sendJson(response, value, status = 200, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value))
}

const ERROR_TYPES = {
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
}

export function sendError(response, { status, message, headers }) {
  const type = ERROR_TYPES[status] ?? (status < 500 ? 'invalid_request_error' : 'api_error')
  sendJson(response, { type: 'error', error: { type, message } }, status, headers)
}

/** A server-sent event stream. Writing to it after the caller has gone does nothing. */
export function openStream(response) {
  response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' }).flushHeaders()
  const write = (text) => response.destroyed || response.write(text)
  return {
    write,
    event: (type, fields) => write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`),
    end: () => response.end(),
    /** Cuts a `say` into its deltas, at its pace and never inside a character. */
    async *deltas({ text, chunks, delayMs }) {
      const characters = [...text]
      const size = Math.ceil(characters.length / chunks)
      for (let at = 0; at < characters.length && !response.destroyed; at += size) {
        if (delayMs) await sleep(delayMs)
        yield characters.slice(at, at + size).join('')
      }
    },
    /** Leaves the stream open until the caller goes, with a keep-alive if `stall` asks for one. */
    stall(stall, keepAlive) {
      if (stall.type !== 'pings' || response.destroyed) return
      const timer = setInterval(() => write(keepAlive), stall.everyMs)
      response.on('close', () => clearInterval(timer))
    },
  }
}
