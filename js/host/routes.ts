// Carries requests under `/council/api` to the engine, which does the routing.

import type { IncomingMessage, ServerResponse } from 'node:http'
import type { ErrorReply } from '../wire/ErrorReply'
import type { Context, Handler } from './dsh'
import type { Engine } from './engine'
import { CouncilError, log, messageOf } from './errors'
import { sendFile } from './files'
import type { Streams } from './streams'

export function createRoutes(ctx: Context, engine: Engine, streams: Streams, started: Promise<unknown>): Handler {
  const { maxBody } = engine.query({ type: 'manifest' })

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    response.setHeader('cache-control', 'no-store').setHeader('x-content-type-options', 'nosniff')
    const connection = ctx.get('connection')
    const rejection = connection ? connection.requestRejection(request) : 503
    if (rejection) return void response.writeHead(rejection).end()

    const closed = new Promise((resolve) => response.once('close', resolve))
    const body = await readBody(request, maxBody)
    await started
    const stream = streams.add(response)
    try {
      const { headers } = request
      const reply = await engine.call({
        type: 'http',
        method: request.method ?? 'GET',
        url: request.url ?? '',
        contentType: headers['content-type'] ?? null,
        acceptLanguage: headers['accept-language'] ?? null,
        lastEventId: headers['last-event-id']?.toString() ?? null,
        roleChain: headers['x-role-chain']?.toString() ?? null,
        body,
        stream,
      })
      switch (reply.type) {
        case 'json':
          return sendJson(response, reply.status, reply.body)
        case 'file':
          return await sendFile(request, response, reply)
        case 'download':
          response.writeHead(200, {
            'content-type': reply.contentType,
            'content-disposition': `attachment; filename="${encodeURIComponent(reply.name)}"`,
          })
          return void response.end(reply.body)
        case 'events':
          await streams.keepOpen(stream, closed)
          await engine.call({ type: 'closeStream', stream })
      }
    } finally {
      streams.remove(stream)
    }
  }

  return (request, response) => {
    handle(request, response)
      .catch((error) => fail(response, error))
      .catch(log)
  }
}

/** The rest of a body that is too long is read and dropped, since a client that is still sending hears no reply. */
async function readBody(request: IncomingMessage, limit: number): Promise<string | null> {
  const chunks: Buffer[] = []
  let length = 0
  for await (const chunk of request as AsyncIterable<Buffer>) {
    length += chunk.length
    if (length <= limit) chunks.push(chunk)
  }
  return length > limit ? null : Buffer.concat(chunks).toString()
}

function sendJson(response: ServerResponse, status: number, body: string): void {
  response.writeHead(status, { 'content-type': 'application/json; charset=utf-8' }).end(body)
}

/** For what the engine could not answer itself. */
function fail(response: ServerResponse, error: unknown): void {
  if (response.headersSent || response.destroyed) return void response.destroy()
  const reply: ErrorReply = { error: messageOf(error), code: error instanceof CouncilError ? error.code : 'INTERNAL' }
  sendJson(response, reply.code === 'CLOSED' ? 503 : 500, JSON.stringify(reply))
}
