// One host for a file of tests, and a session with a group of its own for each test.

import { after, before } from 'node:test'
import { startModel, structured } from '../model/index.mjs'
import { startHost } from './host.mjs'
import { workspace } from './scratch.mjs'
import { until } from './until.mjs'

const STEPS = {
  '# Plan the work': 'plan',
  '# Your task': 'work',
  '# Rework': 'rework',
  '# Resolve': 'resolve',
  '# First review': 'first',
  '# Final review': 'final',
  '# Try again': 'again',
  '# Continue': 'continue',
  '# Message': 'message',
}
const MODELS = { codex: 'gpt-5.5', claude: 'claude-sonnet-5', image: 'gpt-image-2.6-flare' }

export const NO_REVIEW = { requirePrelim: false, requireCommander: false }
export const pass = (reason = 'fine') => structured({ ok: true, reason })
export const reject = (reason) => structured({ ok: false, reason })

/** Which of our prompts a request answers. The session's own agent is the `parent`. */
export const stepOf = ({ via, prompt }) => (via === 'image' ? 'image' : (STEPS[prompt.split('\n', 1)[0]] ?? 'parent'))

/** The text inside one of the prompt's tags. */
export const part = ({ prompt }, tag) => new RegExp(`<${tag}>\\n([\\s\\S]*?)\\n</${tag}>`).exec(prompt)?.[1]

/** A script from one function or reply for each step. Unless told otherwise, work is done and reviews pass. */
export function steps(replies = {}) {
  const usual = { work: 'Done.', rework: 'Redone.', first: pass(), final: pass() }
  return (request) => {
    const reply = replies[stepOf(request)] ?? usual[stepOf(request)]
    return typeof reply === 'function' ? reply(request) : reply
  }
}

/** Starts a host before the file's tests. The object is filled in by then. */
export function useCouncil(options = {}) {
  const rig = {
    /** Sets the script, and forgets the requests so far. */
    play(replies) {
      rig.model.script = steps(replies)
      rig.model.requests.length = 0
    },
    requests: (step) => rig.model.requests.filter((request) => stepOf(request) === step),
    group: (settings) => newGroup(rig.host, settings),
    /** Sets settings until the test ends. */
    async configure(t, settings) {
      await rig.host.post('/config', settings)
      t.after(() => rig.host.post('/config', Object.fromEntries(Object.keys(settings).map((name) => [name, '']))))
    },
  }
  before(async () => {
    rig.model = await startModel(steps())
    rig.host = await startHost({ model: rig.model, ...(typeof options === 'function' ? options(rig.model) : options) })
  })
  after(() => Promise.all([rig.host?.stop(), rig.model?.close()]))
  return rig
}

/** `kinds` adds a member named after each kind, beside the commander, the reviewer and the coder (代码). */
export async function newGroup(host, { kinds = [], policy, dir = workspace() } = {}) {
  const session = await host.newSession(dir)
  const id = (await host.post('/sessions/mode', { sessionId: session, mode: 'council' })).session.groupId
  for (const kind of kinds) await host.post('/members', { name: kind, kind, model: MODELS[kind], groupId: id })
  const { state } = await host.post('/groups/policy', { id, ...policy })
  const { memberIds } = state.groups.find((group) => group.id === id)
  const members = state.members.filter((member) => memberIds.includes(member.id))
  const group = {
    id,
    session,
    dir,
    members: Object.fromEntries(members.map((member) => [member.name, member.id])),
    /** `work` is a list of assignments, or a request to be planned. */
    async start(work) {
      const order = typeof work === 'string' ? { text: work } : { assignments: work }
      return (await host.post('/confirm', { id, sessionId: session, ...order })).runId
    },
    run: async (work) => ended(host, await group.start(work)),
    records: async () => (await host.get(`/chat?sessionId=${session}`)).records,
  }
  return group
}

export function ended(host, runId) {
  const result = async () => {
    const run = await host.get(`/runs/${runId}`)
    return run.status !== 'running' && run
  }
  return until(result, { timeoutMs: 90_000, everyMs: 50, what: `the end of ${runId}` })
}
