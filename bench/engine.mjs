// Times the built plugin through its routes in the real host, on small and large inputs. Run `npm run build` first.
//
// The model answers at once, so every figure is the cost of the plugin, the host and the members' own programs.

import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { NO_REVIEW, newGroup, part, steps } from '../__test__/support/council.mjs'
import { say, shell, startHost, startModel } from '../__test__/support/index.mjs'
import { repository } from '../__test__/support/repository.mjs'

const model = await startModel(steps())
const host = await startHost({ model })
const range = (count, make) => Array.from({ length: count }, (_, at) => make(at))
const print = (name, ms) => console.log(`${name.padEnd(64)}${ms.toFixed(1).padStart(10)} ms`)

async function elapsed(work) {
  const start = performance.now()
  await work()
  return performance.now() - start
}

async function median(name, rounds, measure) {
  const times = []
  for (let round = 0; round < rounds; round++) times.push(await measure(round))
  print(name, times.sort((a, b) => a - b)[rounds >> 1])
}

const time = (name, rounds, work) => median(name, rounds, (round) => elapsed(() => work(round)))

/** From `POST /confirm` to the event that ends the run. */
async function run(group, assignments) {
  const stream = await host.events(`/events?sessionId=${group.session}`)
  const start = Date.now()
  const runId = await group.start(assignments)
  const isEnd = ({ data }) => data.runs.some((run) => run.runId === runId && run.status === 'done')
  const { data } = await stream.find(isEnd, { timeoutMs: 600_000 })
  stream.close()
  if (!['passed', 'none'].includes(data.runs[0].acceptanceStatus)) throw new Error(`${runId} was not accepted`)
  return data.runs[0].endedAt - start
}

async function routes(size, group) {
  const query = `?sessionId=${group.session}`
  await time(`GET /state, ${size}`, 21, () => host.get(`/state${query}`))
  await time(`GET /chat, ${size}`, 21, () => host.get(`/chat${query}`))
  await time(`POST /groups/policy, ${size}`, 21, (round) =>
    host.post('/groups/policy', { id: group.id, standard: `${round}` }),
  )
  await median(`A run of one task and two reviews, ${size}`, 11, () => run(group, [{ member: '代码', task: 'x' }]))
}

async function runs() {
  const group = await newGroup(host, { kinds: ['codex', 'claude'], policy: NO_REVIEW })
  for (const member of ['代码', 'codex', 'claude']) {
    await median(`A run of one task, ${member === '代码' ? 'built-in' : member}`, 7, () =>
      run(group, [{ member, task: 'x' }]),
    )
  }
  const chain = range(20, (at) => ({ key: `${at}`, member: '代码', task: 'x', after: at ? [`${at - 1}`] : [] }))
  await median('A chain of 20 built-in tasks', 3, () => run(group, chain))
  await median('200 independent built-in tasks', 1, () =>
    run(
      group,
      range(200, () => ({ member: '代码', task: 'x' })),
    ),
  )
  model.script = steps({ work: say('x'.repeat(1 << 20), { chunks: 5000 }) })
  await median('One task that streams 1 MB in 5,000 pieces', 3, () => run(group, [{ member: '代码', task: 'x' }]))
}

async function worktrees(files) {
  const repo = repository(Object.fromEntries(range(files, (at) => [`d${at % 400}/${at}.txt`, `${at}\n`.repeat(200)])))
  const group = await newGroup(host, { dir: repo.dir, policy: NO_REVIEW })
  model.script = steps({ work: (request) => (request.step ? 'Done.' : shell(part(request, 'task'))) })
  const edit = (round) => run(group, [{ member: '代码', task: `echo ${round} >> d0/0.txt`, checks: ['true'] }])
  await median(`Work, check and land in ${files} files, first time`, 1, edit)
  await median(`Work, check and land in ${files} files, after that`, 5, edit)
  const [{ runId }] = (await host.get(`/runs?sessionId=${group.session}`)).runs
  await time(`GET /diff in ${files} files`, 5, () => host.get(`/diff?runId=${runId}&task=0`))
  await time(`POST /runs/undo in ${files} files`, 1, () => host.post('/runs/undo', { runId }))
}

/** Gives the home a long history, as the JavaScript plugin would have left it: 2,000 rounds of 50 messages. */
async function importHistory(group) {
  const file = join(host.home, 'storages', 'council.json')
  const { version, ...old } = JSON.parse(readFileSync(file, 'utf8'))
  const text = range(50, () => `## 代码（codex）\n${'做完了。'.repeat(20)}`).join('\n\n')
  const entries = range(2000, (at) => ({ at, request: `需求 ${at}`, text }))
  writeFileSync(file, JSON.stringify({ ...old, delegations: { [group.session]: { entries } } }))
  await time('Importing 100,000 messages', 1, () => host.get('/state'))
}

try {
  const group = await newGroup(host)
  await run(group, [{ member: '代码', task: 'x' }])
  await routes('new home', group)
  await importHistory(group)
  await routes('100,000 messages', group)
  await runs()
  await worktrees(100)
  await worktrees(20_000)
} finally {
  await Promise.all([host.stop(), model.close()])
}
