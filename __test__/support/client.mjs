// Drives a running host over HTTP, as its own page does.

import { randomUUID } from 'node:crypto'
import { readEvents } from './events.mjs'
import { until } from './until.mjs'

const textOf = (content = []) => content.flatMap((block) => block.text ?? []).join('\n')

function toolResults(events) {
  const calls = new Map(events.filter(({ type }) => type === 'tool/call').map(({ data }) => [data.callId, data]))
  return events
    .filter(({ type }) => type === 'tool/result')
    .map(({ data: { message, meta } }) => ({
      name: calls.get(message.toolCallId)?.name,
      callId: message.toolCallId,
      text: textOf(message.content),
      isError: Boolean(message.isError),
      meta,
    }))
}

function describeTurn(events) {
  const answer = events.findLast(({ type }) => type === 'assistant/message')
  return {
    text: textOf(answer?.data.message.content),
    reason: events.at(-1).data.reason,
    tools: toolResults(events),
    events,
  }
}

/** Logs in with the URL that the host printed. */
export async function connect(url) {
  const { origin } = new URL(url)
  const login = await fetch(url, { redirect: 'manual' })
  const cookie = login.headers
    .getSetCookie()
    .map((header) => header.split(';')[0])
    .join('; ')

  /** A `body` that is not a string is sent as JSON. */
  function request(method, path, body, { headers, signal } = {}) {
    return fetch(origin + path, {
      method,
      signal,
      headers: { cookie, ...(body !== undefined && { 'content-type': 'application/json' }), ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    })
  }

  async function rpc(method, args) {
    const call = { type: 'client-request', rpcId: randomUUID(), method, payload: { args } }
    const response = await request('POST', `/api/${method}`, call)
    if (!response.ok) throw new Error(`${method}: ${response.status} ${await response.text()}`)
    const { result } = await response.json()
    if (!result.ok) throw new Error(`${method}: ${JSON.stringify(result.error)}`)
    return result.value
  }

  async function api(method, path, body, options) {
    const response = await request(method, `/council/api${path}`, body, options)
    const { status, headers } = response
    const isJson = headers.get('content-type')?.includes('json')
    return { status, headers, body: isJson ? await response.json() : Buffer.from(await response.arrayBuffer()) }
  }

  async function apiOk(method, path, body) {
    const reply = await api(method, path, body)
    if (reply.status !== 200) throw new Error(`${method} ${path}: ${reply.status} ${JSON.stringify(reply.body)}`)
    return reply.body
  }

  async function sessionEvents(sessionId) {
    const { asOfSeq } = await rpc('session/projections', { request: { sessionId } })
    const address = { kind: 'session', sessionId }
    const { records } = await rpc('session/page', { request: { address, throughSeq: asOfSeq, maxMessages: 10_000 } })
    return records.map(({ event }) => event)
  }

  async function send(sessionId, text) {
    const requestId = randomUUID()
    await rpc('session/prompt', { request: { requestId, sessionId, mode: 'queue', content: [{ type: 'text', text }] } })
    const endedTurn = async () => {
      const events = await sessionEvents(sessionId)
      const start = events.findIndex(({ type, data }) => type === 'user/message' && data.source.rpcId === requestId)
      const end = events.findIndex(({ type }, at) => at > start && type === 'turn/end')
      return start >= 0 && end >= 0 && describeTurn(events.slice(start, end + 1))
    }
    return {
      ended: (options) =>
        until(endedTurn, { timeoutMs: 90_000, everyMs: 100, what: `the end of "${text}"`, ...options }),
    }
  }

  return {
    origin,
    cookie,
    request,
    rpc,
    api,
    get: (path) => apiOk('GET', path),
    post: (path, body = {}) => apiOk('POST', path, body),
    events: (path, headers) =>
      readEvents((signal) => request('GET', `/council/api${path}`, undefined, { headers, signal })),
    async newSession(path, options) {
      const { workspace } = await rpc('workspace/create', { request: { path } })
      return (await rpc('session/create', { request: { workspaceId: workspace.workspaceId, ...options } })).sessionId
    },
    send,
    prompt: async (sessionId, text, options) => (await send(sessionId, text)).ended(options),
    sessionEvents,
    toolResults: async (sessionId) => toolResults(await sessionEvents(sessionId)),
    command: (agentId, line) => rpc('commands/execute', { agentId, line, submittedAttachments: [] }),
    cancel: (sessionId) => rpc('session/cancel', { request: { sessionId } }),
  }
}
