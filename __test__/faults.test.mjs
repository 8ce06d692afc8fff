// The short form of `npm run faults`. What it requires is in faults/journal.mjs.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { fileURLToPath } from 'node:url'
import { scratch, startHost, startModel, until, workspace, writeFiles } from './support/index.mjs'
import { newCaptain, teamScript } from './support/team.mjs'

const SCRIPT = fileURLToPath(new URL('../scripts/faults.mjs', import.meta.url))

for (const [title, stage, faults, size] of [
  ['the core is killed, and raced by a second host', 'core', 10, 3],
  ['the disk fills up', 'disk', 2, 2],
  ['the real host is killed, with real CLIs at work', 'host', 1, 1],
]) {
  test(`nothing is lost, repeated, left running or stuck when ${title}`, { skip: process.platform !== 'linux' }, () => {
    const args = [SCRIPT, '--seed=1', `--${stage}=${faults}`, `--size=${size}`]
    const figures = JSON.parse(execFileSync(process.execPath, args, { stdio: 'pipe' }))
    assert.deepEqual([figures.faults, figures.accepted > 0, figures.letters > 0], [faults, true, true])
  })
}

test('a notice that the captain has taken, and not yet stored, outlives the host', async (t) => {
  const row = scratch('row')
  const stall = readFileSync(new URL('faults/stall.mjs', import.meta.url))
  writeFiles(row, { 'package.json': { name: 'stall', private: true }, 'stall.mjs': stall })
  const model = await startModel(teamScript(() => 'Done.'))
  const host = await startHost({ model, rows: [{ insert: [{ id: 'stall', name: join(row, 'stall.mjs') }] }] })
  t.after(() => Promise.all([host.stop(), model.close()]))
  const captain = await newCaptain(host, workspace())
  await captain.call(
    ['team_create', { name: 'a' }],
    ['team_member_add', { name: 'b' }],
    ['team_create_task', { subject: 'c' }],
  )
  await until(async () => (await captain.chat()).records.some(({ envelope }) => envelope?.state.type === 'delivered'))
  await host.kill('SIGKILL')
  await host.restart({ rows: [] })
  await host.prompt(captain.session, 'Any news?')
  assert.deepEqual(
    (await captain.notices()).map((text) => text.includes('Nothing is running')),
    [true],
  )
})
