// The short form of `npm run faults`. What it requires is in faults/journal.mjs.

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { test } from 'node:test'
import { fileURLToPath } from 'node:url'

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
