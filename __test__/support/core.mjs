// The addon by itself, for faults that need many deaths or a disk of their own. Its host knows no session and no key.

import { createRequire } from 'node:module'

export const { Core } = createRequire(import.meta.url)(`../../council.${process.platform}-${process.arch}.node`)

export async function openCore(home) {
  const core = new Core(
    JSON.stringify({ home, profile: { defaultWorkspace: home }, env: {}, headless: false }),
    (batch) => {
      for (const { type, id } of JSON.parse(batch)) {
        if (type === 'request') core.receive(id, JSON.stringify({ type: 'reply', value: null }))
      }
    },
  )
  const call = async (call) => JSON.parse(await core.call(JSON.stringify(call))).Ok
  await call({ type: 'start' })
  return {
    close: () => core.close(),
    /** A GET, or with a body a POST. */
    async api(path, body) {
      const request = { url: `/council/api${path}`, method: body ? 'POST' : 'GET', body: JSON.stringify(body ?? {}) }
      const reply = await call({ type: 'http', ...request, contentType: 'application/json', stream: 0 })
      return { status: reply.status, ...JSON.parse(reply.body) }
    },
  }
}
