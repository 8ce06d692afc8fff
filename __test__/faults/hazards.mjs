// What can befall a life besides its death, and what must not outlive it.

import assert from 'node:assert/strict'
import { readdirSync, readFileSync, readlinkSync, rmSync, statfsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { until } from '../support/until.mjs'

/** Two hosts try the same things at once. The rival then dies, perhaps as the owner of what it has won. */
export async function race(round, hosts, figures) {
  const before = round.seen?.runs ?? []
  const contest = async (what, attempt) => {
    const wins = (await Promise.all(hosts.map(attempt))).filter(Boolean).length
    assert.ok(wins <= 1, `both hosts won ${what}`)
    figures.races += wins
    return wins
  }
  if (round.sessions.team && !before.some(({ way }) => way === 'team')) {
    const create = async (host) => (await host.tools(round.sessions.team, [['team_create', { name: 'crew' }]]))[0]
    await contest('the creation of the team', create)
  }
  // A team lasts, so whichever host comes second finds it taken.
  for (const { runId } of before.filter(({ way }) => way === 'team')) {
    const resume = async (host) => (await host.api('POST', '/runs/resume', { runId })).status === 200
    assert.equal(await contest(`the resumption of ${runId}`, resume), 1, `neither host resumed ${runId}`)
  }
}

/** Takes all the room on the file system of `dir` for a while. */
export async function fillDisk(dir, ms, meanwhile) {
  const [filler, { blocks, bsize }] = [join(dir, 'filler'), statfsSync(dir)]
  assert.ok(blocks * bsize <= 256 << 20, 'only a small disk of the test’s own is filled')
  assert.throws(() => writeFileSync(filler, Buffer.alloc(blocks * bsize)), { code: 'ENOSPC' })
  await sleep(ms)
  await meanwhile?.()
  rmSync(filler)
}

/** Living processes that work under one of `dirs`, or have it as their home. */
function processesIn(dirs) {
  const describe = (pid) => {
    try {
      const places = `${readlinkSync(`/proc/${pid}/cwd`)} ${/HOME=[^\0]*/.exec(readFileSync(`/proc/${pid}/environ`))}`
      return dirs.some((dir) => places.includes(dir)) ? `${pid} ${readFileSync(`/proc/${pid}/cmdline`)}` : []
    } catch {
      // It has ended, or is someone else's.
      return []
    }
  }
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap(describe)
}

export const noProcessIn = (dirs) =>
  until(() => !processesIn(dirs).length, { timeoutMs: 10_000, what: () => `the end of ${processesIn(dirs)}` })
