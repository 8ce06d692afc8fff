// The real host, with the real CLIs, as a stage for faults.

import { call, startModel } from '../model/index.mjs'
import { stepOf } from '../support/council.mjs'
import { startHost } from '../support/host.mjs'
import { scratch } from '../support/scratch.mjs'
import { memberOf } from '../support/team.mjs'

const CONFIG = { memberIdleMinutes: 0.5 }

export async function realStage(script) {
  // They are handed out once, so that a prompt which the host repeats after a death calls nothing twice.
  let orders = []
  const model = await startModel((request) => {
    if (memberOf(request) || stepOf(request) !== 'parent') return script(request)
    return orders.length && !request.step ? orders.splice(0).map(([name, args]) => call(name, args)) : 'Noted.'
  })
  const home = scratch('home')

  async function start() {
    model.requests.length = 0
    const host = await startHost({ model, userHome: home, config: CONFIG })
    const streams = []
    return {
      api: host.api,
      newSession: host.newSession,
      async tools(session, calls) {
        orders = [...calls]
        const { tools } = await host.prompt(session, 'Go on.')
        return calls.map((_, at) => (tools[at] && !tools[at].isError ? JSON.parse(tools[at].text) : undefined))
      },
      watch: async (session) => streams.push(await host.events(`/events?sessionId=${session}`)),
      events: () => streams.flatMap(({ events }) => events.splice(0)),
      async notices(session) {
        await host.prompt(session, 'Go on.')
        const events = await host.sessionEvents(session)
        const ours = events.filter(({ type, data }) => type === 'user/message' && data.source.kind === 'council')
        return ours.map(({ data }) => data.content[0].text)
      },
      async kill() {
        const { code, signal } = await host.kill('SIGKILL')
        orders = []
        if (signal !== 'SIGKILL') throw new Error(`The host ended by itself (${signal ?? code}):\n${host.output}`)
      },
    }
  }
  return { start, home, kinds: ['codex', 'claude', 'deepseek'], log: [], close: model.close }
}
