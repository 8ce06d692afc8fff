import { once } from 'node:events'
import { createServer } from 'node:http'
import { listModels, MODELS, USAGE } from './catalog.mjs'
import * as chat from './chat.mjs'
import * as gemini from './gemini.mjs'
import { readBody, sendError, sendJson } from './http.mjs'
import * as images from './images.mjs'
import { compose, structuredTool } from './message.mjs'
import * as messages from './messages.mjs'
import { fail, say } from './replies.mjs'
import * as responses from './responses.mjs'

const PROTOCOLS = {
  '/v1/messages': messages,
  '/v1/responses': responses,
  '/v1/chat/completions': chat,
  '/v1/images/generations': images,
  '/v1/images/edits': images,
}

const keyOf = (headers) =>
  headers['x-api-key'] ?? headers['x-goog-api-key'] ?? headers.authorization?.replace(/^Bearer /, '')

const asksForTitle = ({ via, tools, system }) =>
  (via === 'host' || via === 'chat') && tools.length === 0 && /^Create a concise title/.test(system)

/** An uncaught exception is the one failure that a test cannot overlook. */
function throwUncaught(error) {
  process.nextTick(() => {
    throw error
  })
}

export async function startModel(script = () => 'OK', { port = 0, title = 'Scripted', onError = throwUncaught } = {}) {
  const downloads = new Map()
  const model = { script, title, requests: [], lookups: [], models: structuredClone(MODELS), usage: USAGE }

  function lookUp({ pathname, searchParams }, { headers }, response) {
    model.lookups.push({ path: pathname, query: Object.fromEntries(searchParams), key: keyOf(headers), headers })
    if (downloads.has(pathname)) {
      return response.writeHead(200, { 'content-type': 'image/png' }).end(downloads.get(pathname))
    }
    const value = { '/v1/models': model.models, '/v1/usage': model.usage }[pathname] ?? fail(404, `no ${pathname} here`)
    if (value.type === 'fail') return sendError(response, value)
    sendJson(response, value === model.models ? listModels(value, searchParams, headers) : value)
  }

  async function answer(protocol, request, response) {
    const isTitle = asksForTitle(request)
    if (!isTitle) model.requests.push(request)
    const returned = isTitle ? model.title : await model.script(request)
    if (returned == null) throw new Error(`no reply for ${request.via} at step ${request.step} of: ${request.prompt}`)

    const replies = [returned].flat().map((reply) => (typeof reply === 'string' ? say(reply) : reply))
    const [first] = replies
    if (first?.type === 'hang') return
    if (first?.type === 'fail') return sendError(response, first)
    if (first?.type === 'raw') return first.respond(response, request)
    if (protocol !== images) return protocol.send(response, compose(replies, request), request)
    if (first?.type !== 'image') throw new Error(`an image request needs image(), not ${JSON.stringify(first)}`)
    images.sendImage(response, first, request, downloads)
  }

  async function handle(incoming, response) {
    const url = new URL(incoming.url, model.url)
    const protocol = incoming.method === 'POST' && (gemini.PATH.test(url.pathname) ? gemini : PROTOCOLS[url.pathname])
    if (!protocol) return lookUp(url, incoming, response)
    const { headers } = incoming
    const body = await readBody(incoming)
    const request = {
      path: url.pathname,
      model: body.model,
      key: keyOf(headers),
      ...protocol.read(body, headers, url.pathname),
    }
    request.schema ||= Boolean(structuredTool(request.tools))
    Object.assign(request, { body, headers, closed: response.destroyed })
    response.on('close', () => {
      request.closed = true
    })
    await answer(protocol, request, response)
  }

  const server = createServer((incoming, response) => {
    handle(incoming, response).catch((error) => {
      // A caller that is stopped halfway through sending its request is no fault of the script.
      if (error === incoming.errored) return
      // No caller retries a 400 for long.
      if (response.headersSent) response.destroy()
      else sendError(response, fail(400, `The model's script failed: ${error.message}`))
      onError(error)
    })
  })
  await once(server.listen(port, '127.0.0.1'), 'listening')

  model.url = `http://127.0.0.1:${server.address().port}`
  model.close = async () => {
    const closed = new Promise((resolve) => server.close(resolve))
    server.closeAllConnections()
    await closed
  }
  return model
}
