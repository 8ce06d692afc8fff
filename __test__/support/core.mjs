// The addon by itself, for faults that need many deaths or a disk of their own, and for benchmarks.

import { createRequire } from 'node:module'

export const { Core } = createRequire(import.meta.url)(`../../council.${process.platform}-${process.arch}.node`)

/** `host(request, report)` plays the host. By default that knows no session and no key. */
export async function openCore(home, host = () => null, env = {}) {
  const options = { home, profile: { defaultWorkspace: home }, env, headless: false }
  const core = new Core(JSON.stringify(options), (batch) => {
    for (const { id, request } of JSON.parse(batch).filter(({ type }) => type === 'request')) {
      const send = (type) => (value) => core.receive(id, JSON.stringify({ type, value }))
      void Promise.resolve(host(request, send('report'))).then(send('reply'))
    }
  })
  async function call(call) {
    const { Ok, Err } = JSON.parse(await core.call(JSON.stringify(call)))
    if (Err) throw new Error(Err.text.en)
    return Ok
  }
  await call({ type: 'start' })
  return {
    close: () => core.close(),
    tool: async (sessionId, name, args) =>
      (await call({ type: 'tool', sessionId, callId: name, name, arguments: args })).value,
    /** A GET, or with a body a POST. */
    async api(path, body) {
      const request = { url: `/council/api${path}`, method: body ? 'POST' : 'GET', body: JSON.stringify(body ?? {}) }
      const reply = await call({ type: 'http', ...request, contentType: 'application/json', stream: 0 })
      return { status: reply.status, ...JSON.parse(reply.body) }
    },
  }
}
