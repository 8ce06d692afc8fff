// Times a team's tools on the built addon, beside a synced write and a state file. Run `npm run build` first.
//
// The host is played here: members answer at once or never, so every figure is the engine's own.

import { closeSync, fdatasyncSync, fsyncSync, openSync, renameSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { openCore } from '../__test__/support/core.mjs'
import { scratch } from '../__test__/support/scratch.mjs'

const ROUNDS = 201
const ENV = { PATH: '/usr/bin:/bin' }
const print = (name, ms, more = '') => console.log(`${name.padEnd(52)}${ms.toFixed(2).padStart(10)} ms${more}`)
const middle = (times) => times.sort((a, b) => a - b)[times.length >> 1]

async function elapsed(work) {
  const start = performance.now()
  await work()
  return performance.now() - start
}

async function median(rounds, work) {
  const times = []
  for (let round = 0; round < rounds; round++) times.push(await elapsed(work))
  return middle(times)
}

/** One page written over an old one and synced: the least that a commit to a write-ahead log can do. */
async function syncedWrite() {
  const [file, page] = [openSync(join(scratch('floor'), 'log'), 'w'), Buffer.alloc(4096, 1)]
  return median(ROUNDS, () => fdatasyncSync(file, writeSync(file, page, 0, page.length, 0)))
}

async function stateFile(bytes) {
  const path = join(scratch('state'), 'team.json')
  const tasks = Array.from({ length: bytes / 250 }, (_, id) => ({ id, status: 'pending', subject: 'x'.repeat(200) }))
  return median(21, () => {
    const file = openSync(`${path}.tmp`, 'w')
    writeSync(file, JSON.stringify({ tasks }))
    fsyncSync(file)
    closeSync(file)
    renameSync(`${path}.tmp`, path)
  })
}

async function team(size, floor) {
  const [home, workspace] = [scratch('home'), scratch('work')]
  let onTurn = () => {}
  const host = (request, report) => {
    if (request.type === 'session') return { workspace, access: 'danger-full-access', provider: 'p', model: 'm' }
    if (request.type !== 'subagent') return null
    report({ type: 'message', text: 'Done.', input: 1, output: 1 })
    return new Promise((end) => onTurn(() => end({ reason: 'completed' })))
  }
  let core = await openCore(home, host, ENV)
  const tool = (name, args) => core.tool('captain', name, args)
  await core.api('/sessions/mode', { sessionId: 'captain', mode: 'team' })
  await tool('team_create', { name: 'bench' })
  await tool('team_member_add', { name: 'a' })
  const task = (more) => tool('team_create_task', { subject: 'x'.repeat(200), ...more })
  for (let made = 0; made < size; made++) await task({ assignee: 'captain' })

  const times = { create: [], claim: [], update: [], send: [] }
  async function timed(name, work) {
    const start = performance.now()
    const result = await work()
    times[name].push(performance.now() - start)
    return result
  }
  for (let round = 0; round < ROUNDS; round++) {
    const { task_id } = await timed('create', () => task({ assignee: 'captain' }))
    const { attempt_id } = await timed('claim', () => tool('team_claim_task', { task_id }))
    await timed('update', () => tool('team_update_task', { task_id, attempt_id, status: 'completed', output: 'done' }))
  }
  const row = (name, ms) => print(`${name}, ${size} tasks`, ms, `  ${(ms / floor).toFixed(1)} × the synced write`)

  // A chain whose first task is held until all are there.
  const turns = []
  onTurn = (end) => turns.push(end)
  let last = await task()
  for (let link = 0; link < 50; link++) last = await task({ dependencies: [last.task_id] })
  for (let round = 0; round < 61; round++)
    await timed('send', () => tool('team_send', { to: 'a', content: 'x', wait_for_reply: false }))
  for (const [name, all] of Object.entries(times)) row(name, middle(all))
  const handOn = () =>
    new Promise((started) => {
      onTurn = (end) => started(turns.push(end))
      turns.pop()()
    })
  row('From a turn’s end to its dependant’s start', await median(49, handOn))
  row('team_status', await median(21, () => tool('team_status', {})))

  turns.pop()()
  onTurn = (end) => end()
  print(`Unloading, ${size} tasks`, await elapsed(() => core.close()))
  core = await openCore(home, host, ENV)
  await core.api('/state?sessionId=captain')
  print(`The first call after a restart, ${size} tasks`, await elapsed(() => tool('team_status', {})))
  await core.close()
}

// The addon does not keep a process alive by itself.
const alive = setInterval(() => {}, 60_000)
const floor = await syncedWrite()
print('A synced write', floor)
for (const megabytes of [0.5, 5]) print(`A state file of ${megabytes} MB`, await stateFile(megabytes * 1e6))
for (const size of process.argv.slice(2).length ? process.argv.slice(2).map(Number) : [10, 5000, 50_000])
  await team(size, floor)
clearInterval(alive)
