// What is on disk after a kill, and when the disk is full.

import assert from 'node:assert/strict'
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { openCore } from './support/core.mjs'
import { scratch } from './support/scratch.mjs'

/** Node's arguments for running `work(openCore, home)` in a process of its own. */
const inChild = (work, home) => [
  '--input-type=module',
  '--eval',
  `import { openCore } from '${new URL('support/core.mjs', import.meta.url)}'; await (${work})(openCore, ${JSON.stringify(home)})`,
]

async function writeForEver(openCore, home) {
  const { api } = await openCore(home)
  for (let count = 0; ; count++) {
    const { group } = await api('/groups', { name: `${process.pid} ${count}` })
    console.log(group.id)
    console.log((await api('/confirm', { id: group.id, assignments: [{ member: 'nobody', task: 'x' }] })).runId)
  }
}

test('D1, D5: two processes killed in the middle of saving lose nothing they acknowledged', async () => {
  const home = scratch('home')
  const acknowledged = []
  async function writeAndDie(delayMs) {
    const child = spawn(process.execPath, inChild(writeForEver, home), {
      env: {},
      stdio: ['ignore', 'pipe', 'inherit'],
    })
    child.stdout.once('data', () => setTimeout(() => child.kill('SIGKILL'), delayMs))
    child.stdout.on('data', (lines) => acknowledged.push(...String(lines).split('\n').filter(Boolean)))
    assert.deepEqual(await once(child, 'close'), [null, 'SIGKILL'])
  }
  for (let round = 0; round < 15; round++)
    await Promise.all([writeAndDie((round * 7) % 40), writeAndDie((round * 11) % 40)])

  const core = await openCore(home)
  const { state, problems } = await core.api('/state')
  const isThere = async (id) =>
    id.startsWith('g_') ? state.groups.some((group) => group.id === id) : (await core.api(`/runs/${id}`)).runId === id
  const lost = []
  for (const id of acknowledged) if (!(await isThere(id))) lost.push(id)
  await core.close()
  assert.deepEqual([problems, lost, acknowledged.some((id) => id.startsWith('run_'))], [[], [], true])
  const files = readdirSync(join(home, 'storages'), { recursive: true })
  assert.deepEqual(
    files.filter((name) => /\.(tmp|lock)$/.test(name)),
    [],
  )
})

async function fillTheDisk(openCore, home) {
  const { rmSync, writeFileSync } = await import('node:fs')
  const { api, close } = await openCore(home)
  const { group } = await api('/groups', { name: 'before' })
  const run = () => api('/confirm', { id: group.id, assignments: [{ member: 'nobody', task: 'x'.repeat(50_000) }] })
  await run()
  try {
    writeFileSync(`${home}/filler`, Buffer.alloc(8 << 20))
  } catch {
    // It takes all the room there is, and then fails.
  }
  const refused = [await api('/groups', { name: 'lost' }), await run()]
  const summary = async () => [
    (await api('/state')).state.groups.map(({ name }) => name),
    (await api('/runs')).runs.length,
  ]
  const whileFull = await summary()
  rmSync(`${home}/filler`)
  await api('/groups', { name: 'after' })
  await run()
  console.log(JSON.stringify({ refused, whileFull, afterwards: await summary() }))
  await close()
}

test('D3: on a full disk a call fails with that cause, nothing earlier is lost, and work goes on once there is room', {
  skip: process.platform !== 'linux',
}, () => {
  const home = scratch('home')
  const smallDisk = ['--dev-bind', '/', '/', '--size', String(4 << 20), '--tmpfs', home]
  const output = execFileSync('bwrap', [...smallDisk, process.execPath, ...inChild(fillTheDisk, home)], {
    env: { PATH: process.env.PATH },
  })
  const { refused, whileFull, afterwards } = JSON.parse(output)
  assert.deepEqual(
    refused.map(({ status, error }) => [status, /No space left|disk is full/.test(error) || error]),
    [
      [500, true],
      [500, true],
    ],
  )
  assert.deepEqual(
    [whileFull, afterwards],
    [
      [['before'], 1],
      [['before', 'after'], 2],
    ],
  )
})
