// A session in team mode, whose captain makes the calls that a test gives it.

import assert from 'node:assert/strict'
import { call } from '../model/index.mjs'
import { until } from './until.mjs'

/** The name of the team member that makes a request, if one does. */
export const memberOf = (request) => /You are (.+?), a member of a team/.exec(request.system)?.[1]

/** The ids in the prompt that handed the member its task. */
export function idsOf({ prompts }) {
  const [, task_id, attempt_id] = [...prompts.join('\n').matchAll(/task_id: (\w+), attempt_id: (\w+)/g)].at(-1) ?? []
  return { task_id, attempt_id }
}

/** A refusal's code, or else the result. */
export const outcome = (text) => /^(?:Error: )?([A-Z_]+): /.exec(text)?.[1] ?? JSON.parse(text)

/** `member` answers the members' requests. A prompt that is a JSON list of `[tool, arguments]` has the captain call them. */
export const teamScript = (member) => (request) => {
  if (memberOf(request)) return member(request)
  const orders = request.step === 0 && request.prompt.startsWith('[["')
  return orders ? JSON.parse(request.prompt).map(([name, args]) => call(name, args)) : 'Noted.'
}

export async function newCaptain(host, dir) {
  const session = await host.newSession(dir)
  await host.post('/sessions/mode', { sessionId: session, mode: 'team' })
  const captain = {
    session,
    /** Makes the calls in one message, and returns each one's result or refusal code. */
    async call(...calls) {
      const { tools } = await host.prompt(session, JSON.stringify(calls))
      assert.equal(tools.length, calls.length)
      return tools.map(({ text }) => outcome(text))
    },
    chat: () => host.get(`/chat?sessionId=${session}`),
    /** What the plugin has told the captain. */
    async notices() {
      const events = await host.sessionEvents(session)
      const ours = events.filter(({ type, data }) => type === 'user/message' && data.source.kind === 'council')
      return ours.map(({ data }) => data.content[0].text)
    },
    told: (pattern) =>
      until(async () => (await captain.notices()).find((text) => pattern.test(text)), {
        timeoutMs: 90_000,
        everyMs: 100,
        what: `a notice like ${pattern}`,
      }),
  }
  return captain
}
