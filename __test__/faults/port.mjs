// A process that holds the core, behind the smallest host that serves sessions, built-in members and mail.
// Whatever must outlive it is its parent's: the model, the conversations' ids and the captain's inbox.

import { randomUUID } from 'node:crypto'
import { Core } from '../support/core.mjs'
import { channel } from './channel.mjs'

const [home, profile] = process.argv.slice(2)
const parent = channel(process, {
  call: async (call) => JSON.parse(await core.call(JSON.stringify(call))),
})
const children = new Map()
const options = { home, profile: JSON.parse(profile), env: process.env, headless: false }
const core = new Core(JSON.stringify(options), (batch) => JSON.parse(batch).forEach(take))
const answer = (id, inbound) => core.receive(id, JSON.stringify(inbound))
process.on('disconnect', () => process.exit())

function take({ type, id, request, message, text }) {
  if (type === 'request') serve(id, request).then((value) => answer(id, { type: 'reply', value: value ?? null }))
  else if (type === 'message') children.get(id)?.(message)
  else if (type === 'abandon') children.get(id)?.({ type: 'stop' })
  else if (type === 'frame' || type === 'log') parent.ask(type, text)
}

async function serve(id, request) {
  switch (request.type) {
    case 'session':
    case 'deliver':
      return parent.ask(request.type, request)
    case 'providers':
      return [{ id: 'scripted', name: 'Scripted', models: ['model'] }]
    case 'confine':
      // The commands are the test's own. The real host's lives have the sandbox.
      return { argv: ['env', '--', ...request.argv], denialSignatures: [] }
    case 'subagent':
      return takeTurn(id, request).finally(() => children.delete(id))
  }
}

async function takeTurn(id, { persona, prompt }) {
  const report = (value) => answer(id, { type: 'report', value })
  let stop
  let resolve
  const stopped = new Promise((resolve) => (stop = resolve))
  children.set(id, (message) => (message.type === 'stop' ? stop() : resolve?.(message)))
  report({ type: 'started' })
  for (const results = []; ; ) {
    const request = { system: persona, prompt, step: results.length, results }
    const reply = await Promise.race([stopped, parent.ask('model', request)])
    if (!reply || reply.type === 'hang') return stopped.then(() => ({ reason: 'aborted' }))
    if (reply.type === 'fail') {
      return { reason: 'error', failure: { code: 'HTTP', message: reply.message, status: reply.status } }
    }
    const text = typeof reply === 'string' ? reply : ''
    if (text) report({ type: 'text', text })
    report({ type: 'message', text, input: 1, output: 1 })
    if (text) return { reason: 'completed' }

    const tools = { shell: ['bash', { command: reply.command }], structured: ['structured_output', reply.value] }
    const [name, args] = tools[reply.type] ?? [reply.name, reply.args]
    const tool = { id: randomUUID(), name, arguments: JSON.stringify(args) }
    report({ type: 'toolStarted', ...tool })
    const result = await new Promise((done) => {
      resolve = done
      report({ type: 'call', call: results.length, name, arguments: tool.arguments })
    })
    report({ type: 'toolEnded', id: tool.id, ok: result.outcome !== 'failed' })
    if (result.outcome === 'final') return { reason: 'completed' }
    results.push(result.text)
  }
}
