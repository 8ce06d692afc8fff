// The bare core as a stage for faults. A life costs a tenth of a second.

import { fork } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { parseFrame } from '../support/events.mjs'
import { scratch } from '../support/scratch.mjs'
import { channel } from './channel.mjs'

const PROFILE = { memberIdleMinutes: 0.05 }

export function bareStage(script) {
  const home = scratch('home')
  const sessions = new Map()
  const log = []

  function start() {
    const child = fork(new URL('port.mjs', import.meta.url), [home, JSON.stringify(PROFILE)], {
      cwd: home,
      env: { PATH: process.env.PATH, HOME: home },
      execArgv: [],
      stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
    })
    const exited = once(child, 'exit')
    const events = []
    const { ask } = channel(child, {
      model: script,
      frame: (text) => void events.push(...parseFrame(text)),
      log: (text) => void log.push(text),
      session: ({ sessionId }) => sessions.get(sessionId)?.facts,
      deliver({ sessionId, notices }) {
        const { inbox } = sessions.get(sessionId)
        inbox.push(...notices.filter(({ id, doubtful }) => !(doubtful && inbox.some((held) => held.id === id))))
      },
    })
    const started = ask('call', { type: 'start' })
    // A life may end before anybody has asked it anything.
    started.catch(() => {})
    const call = (call) => started.then(() => ask('call', call))
    let stream = 0
    const http = (method, path, body) => {
      const request = { method, url: `/council/api${path}`, body: JSON.stringify(body ?? {}), stream: stream++ }
      return call({ type: 'http', contentType: 'application/json', ...request })
    }
    return {
      async api(method, path, body) {
        const { Ok } = await http(method, path, body)
        return { status: Ok.status, body: JSON.parse(Ok.body) }
      },
      async newSession(workspace) {
        const id = randomUUID()
        const facts = { workspace, access: 'workspace-write', provider: 'scripted', model: 'model' }
        sessions.set(id, { facts, inbox: [] })
        return id
      },
      async tools(sessionId, calls) {
        await call({ type: 'sessionOpened', sessionId, blank: false })
        const results = []
        for (const [name, args] of calls) {
          const { Ok } = await call({ type: 'tool', sessionId, callId: randomUUID(), name, arguments: args })
          results.push(Ok?.value)
        }
        return results
      },
      watch: (session) => http('GET', `/events?sessionId=${session}`),
      events: () => events.splice(0),
      notices: async (session) => sessions.get(session).inbox.map(({ text }) => text),
      async kill() {
        child.kill('SIGKILL')
        const [code, signal] = await exited
        if (signal !== 'SIGKILL') throw new Error(`The core's process ended by itself (${signal ?? code})`)
      },
    }
  }
  return { start, home, kinds: ['deepseek'], log, close() {} }
}
