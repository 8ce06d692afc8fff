import { open } from 'node:fs/promises'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { basename } from 'node:path'
import { pipeline } from 'node:stream/promises'
import type { HttpReply } from '../wire/HttpReply'

/** A member wrote the file. Opened as a page it runs no script, loads nothing and has no origin of ours. */
const POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src 'self' data:; media-src 'self'"

export async function sendFile(
  request: IncomingMessage,
  response: ServerResponse,
  { path, contentType, inline }: Extract<HttpReply, { type: 'file' }>,
): Promise<void> {
  const file = await open(path)
  try {
    const { size } = await file.stat()
    const range = requestedRange(request.headers.range, size)
    if (range && range.start > range.end) {
      return void response.writeHead(416, { 'content-range': `bytes */${size}` }).end()
    }
    const { start, end } = range ?? { start: 0, end: size - 1 }
    const name = encodeURIComponent(basename(path)).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`)
    response.writeHead(range ? 206 : 200, {
      'content-type': contentType,
      'content-length': end - start + 1,
      'content-disposition': `${inline ? 'inline' : 'attachment'}; filename*=UTF-8''${name}`,
      'content-security-policy': POLICY,
      'accept-ranges': 'bytes',
      ...(range && { 'content-range': `bytes ${start}-${end}/${size}` }),
    })
    if (size === 0 || request.method === 'HEAD') response.end()
    else await pipeline(file.createReadStream({ start, end, autoClose: false }), response)
  } finally {
    await file.close()
  }
}

/** One range of bytes, cut to the file. Any other kind of request gets the whole file, as HTTP allows. */
function requestedRange(header: string | undefined, size: number): { start: number; end: number } | undefined {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(header ?? '') ?? []
  if (first) return { start: Number(first), end: Math.min(last ? Number(last) : size, size - 1) }
  return last ? { start: Math.max(size - Number(last), 0), end: size - 1 } : undefined
}
