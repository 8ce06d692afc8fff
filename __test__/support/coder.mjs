// For tests that need only the built-in coder of a new group.

import { randomInt } from 'node:crypto'
import { ended, newGroup } from './council.mjs'

/** Without `review`, work is accepted as it is, so that a script has only the coder to play. */
export async function openCouncil(host, { dir, review = false } = {}) {
  const group = await newGroup(host, { dir, policy: { requirePrelim: review, requireCommander: false } })
  const coder = group.members.代码
  const assign = (tasks) => tasks.map((task) => ({ member: coder, task }))
  return {
    ...group,
    coder,
    start: (...tasks) => group.start(assign(tasks)),
    run: (...tasks) => group.run(assign(tasks)),
    finish: (runId) => ended(host, runId),
    records: async (runId) => (await group.records()).filter((record) => record.runId === runId),
  }
}

/** Gives the model a new script, and returns the list that its requests will fill. */
export const replay = (model, script) => Object.assign(model, { script, requests: [] }).requests

/** A command that does not end, and that no other test is running. */
export const longSleep = () => `sleep ${randomInt(1e6, 1e7)}`
