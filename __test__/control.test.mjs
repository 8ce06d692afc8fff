// The user stays in control of a council run: resume, steer, retry, overrule, fall back and export.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { ended, NO_REVIEW, part, pass, reject, stepOf, useCouncil } from './support/council.mjs'
import { call, fail, hang, say, shell, until, writeFiles } from './support/index.mjs'
import { repository } from './support/repository.mjs'

const rig = useCouncil()
const asked = (matches, what) => until(() => rig.model.requests.find(matches), { timeoutMs: 60_000, what })
const taskOf = (request) => part(request, 'task')
const endings = (run) => run.members.map((row) => row.acceptance)
const FIRST_ONLY = { requireCommander: false }

test('a run that was killed resumes at each task’s own step, and by itself only when the user has asked for that', async (t) => {
  const repo = repository({ 'README.md': '# Hi\n' })
  let life = 1
  rig.play({
    work(request) {
      const name = taskOf(request)
      if (!request.step) return shell(`echo life ${life} >> ${name}.txt`)
      return name === 'working' && life < 3 ? hang() : `${name} is done`
    },
    first: (request) => (taskOf(request) === 'judged' && life === 1 ? hang() : pass()),
  })
  const group = await rig.group({ kinds: ['codex', 'claude'], dir: repo.dir, policy: FIRST_ONLY })
  const runId = await group.start([
    { key: 'done', member: '代码', task: 'done' },
    { key: 'working', member: 'claude', task: 'working', after: ['done'] },
    { member: 'codex', task: 'judged', after: ['done'], checks: ['test -f judged.txt'] },
    { member: '代码', task: 'waiting', after: ['working'] },
  ])
  const stuck = () => asked((request) => taskOf(request) === 'working' && request.step === 1, 'the work')
  await Promise.all([
    stuck(),
    asked((request) => stepOf(request) === 'first' && taskOf(request) === 'judged', 'the review'),
  ])
  async function crash() {
    await rig.host.kill('SIGKILL')
    life++
    rig.model.requests.length = 0
    await rig.host.restart()
  }

  await crash()
  assert.deepEqual([(await rig.host.get(`/runs/${runId}`)).status, rig.model.requests], ['interrupted', []])
  await rig.host.post('/runs/resume', { runId })
  await until(() => repo.read('judged.txt'), { timeoutMs: 60_000, what: 'the landing' })
  await stuck()
  assert.deepEqual(rig.requests('work').map(taskOf), ['working', 'working'], 'finished work is not paid for twice')
  assert.match(part(rig.requests('first')[0], 'diff'), /\+life 1/)

  await rig.configure(t, { autoResume: true })
  await crash()
  await until(() => repo.read('waiting.txt'), { timeoutMs: 60_000, what: 'the last task' })
  assert.deepEqual(endings(await ended(rig.host, runId)), Array(4).fill('passed'))
  const files = ['done', 'judged', 'working'].map((name) => repo.read(`${name}.txt`))
  assert.deepEqual(files, ['life 1\n', 'life 1\n', 'life 1\nlife 2\nlife 3\n'])
  assert.equal(rig.requests('work')[0].prompts.length, 3, 'the member has its own conversation')
  assert.equal((await rig.host.api('POST', '/runs/resume', { runId })).status, 409)
})

test('@member reaches each kind in mid-turn, and an idle one as a new task', async () => {
  const kinds = ['codex', 'claude', 'deepseek']
  const group = await rig.group({ kinds, policy: NO_REVIEW })
  rig.play({
    work: (request) => (taskOf(request) === 'wait' ? shell('until test -f go; do sleep 0.1; done') : '新的一轮'),
    message: (request) => `听到了：${part(request, 'message')}`,
    parent: ({ step }) => (step ? 'Told.' : call('council_tell', { member: 'deepseek', text: '给 deepseek' })),
  })
  const { script } = rig.model
  // Claude Code hands a steer to its model inside the tool's result.
  rig.model.script = (request) => {
    const heard = /<message>\n(.*)/.exec([request.text, ...request.results].join('\n'))
    return heard && taskOf(request) === 'wait' ? `听到了：${heard[1]}` : script(request)
  }
  const runId = await group.start(kinds.map((member) => ({ member, task: 'wait' })))
  await until(async () => (await group.records()).filter((record) => record.tools.length).length === 3, {
    timeoutMs: 60_000,
  })
  const tell = (text) => rig.host.api('POST', '/runs/tell', { sessionId: group.session, text })
  for (const kind of ['codex', 'claude']) assert.equal((await tell(`@${kind} 给 ${kind}`)).body.memberName, kind)
  assert.equal(JSON.parse((await rig.host.prompt(group.session, 'Tell it')).tools[0].text).ok, true)
  assert.match((await tell('@codx 你好')).body.error, /@claude, @codex/)
  writeFiles(group.dir, { go: '' })

  const run = await ended(rig.host, runId)
  assert.deepEqual(
    run.members.map((row) => row.text),
    kinds.map((kind) => `听到了：给 ${kind}`),
  )
  const records = await group.records()
  assert.equal(records.filter((record) => record.step.type === 'work').length, 3, 'no second turn was needed')
  assert.deepEqual(
    records.flatMap((record) => record.envelope?.state.type ?? []),
    Array(3).fill('delivered'),
  )
  const next = (await tell('@codex再来一次')).body.runs[0].runId
  assert.deepEqual(
    (await ended(rig.host, next)).members.map((row) => [row.task, row.text]),
    [['再来一次', '新的一轮']],
  )
})

test('a failed task is reassigned after the run has ended, and its dependants then run', async () => {
  rig.play({ work: (request) => (request.via === 'codex' ? fail(401) : `${taskOf(request)} by ${request.via}`) })
  const group = await rig.group({ kinds: ['codex', 'claude'], policy: NO_REVIEW })
  const run = await group.run([
    { key: 'a', member: 'codex', task: 'a' },
    { member: '代码', task: 'b', after: ['a'] },
  ])
  const retry = (body) => rig.host.api('POST', '/runs/retry', { runId: run.runId, ...body })
  const refusals = [await retry({ task: 1 }), await retry({ task: 0, member: 'nobody' }), await retry({ task: 9 })]
  assert.deepEqual(
    refusals.map(({ body }) => body.code),
    ['TASK_BLOCKED', 'UNKNOWN_MEMBER', 'NOT_FOUND'],
  )
  assert.deepEqual(await rig.host.get(`/runs/${run.runId}`), run)
  await retry({ task: 0, member: 'claude' })
  const again = await ended(rig.host, run.runId)
  assert.deepEqual(
    again.members.map((row) => [row.name, row.text, row.error]),
    [
      ['claude', 'a by claude', undefined],
      ['代码', 'b by host', undefined],
    ],
  )
  assert.equal((await retry({ task: 0 })).body.code, 'TASK_TERMINAL')
})

test('the user overrules a rejection in mid-rework and a pass after landing, and the export says so', async () => {
  const repo = repository({ 'README.md': '# Hi\n' })
  rig.play({
    work: (request) =>
      request.step
        ? 'Done.\n```\n![x](http://example.invalid/x.png)'
        : shell(`echo ${part(request, 'handover') ? 'mended' : 'judged'} >> a.txt`),
    rework: ({ step }) => (step ? hang() : shell('echo half > a.txt; echo stray > b.txt')),
    first: (request) => (part(request, 'diff').includes('mended') ? pass() : reject('太短')),
  })
  const group = await rig.group({ dir: repo.dir })
  const runId = await group.start([{ member: '代码', task: 'write' }])
  await asked((request) => stepOf(request) === 'rework' && request.step === 1, 'the rework')
  const overrule = (body) => rig.host.api('POST', '/runs/overrule', { runId, task: 0, ...body })
  assert.equal((await overrule({ ok: false, reason: 'x' })).status, 409)
  assert.equal((await overrule({ ok: true, reason: '够了' })).status, 200)
  const [row] = (await ended(rig.host, runId)).members
  assert.deepEqual([row.acceptance, row.review.prelim.by, row.review.commander.by], ['passed', 'user', '指挥'])
  assert.deepEqual([repo.status(), repo.read('a.txt')], [['?? a.txt'], 'judged\n'], 'what lands is what was judged')

  assert.equal((await overrule({ ok: false })).body.code, 'BAD_ARGS')
  await overrule({ ok: false, reason: '还差一行' })
  assert.deepEqual(
    [endings(await ended(rig.host, runId)), repo.read('a.txt')],
    [['passed', 'passed'], 'judged\nmended\n'],
  )

  assert.equal((await overrule({ ok: false, reason: '再点一次' })).status, 409)

  const markdown = await rig.host.api('GET', `/runs/${runId}/export?format=md`)
  assert.match(markdown.headers.get('content-disposition'), new RegExp(`attachment; filename="${runId}.md"`))
  assert.match(markdown.body.toString(), /### user · t1 · review[\s\S]*?PASS: 用户推翻了 审校 的结论.*够了/)
  assert.ok(markdown.body.includes('````text\nDone.\n```\n![x](http://example.invalid/x.png)\n````'))
  const { records, result } = await rig.host.get(`/runs/${runId}/export?format=json`)
  assert.deepEqual([records, result], [await group.records(), await rig.host.get(`/runs/${runId}`)])
})

test('E2: a member whose endpoint is limited hands its half-done task to another vendor, and no rework is spent', async () => {
  const repo = repository({ 'README.md': '# Hi\n' })
  rig.play({
    work({ via, step }) {
      if (via === 'codex')
        return step ? fail(429, 'slow down', { 'retry-after': '20' }) : [say('先写一半'), shell('echo one > a.txt')]
      return step ? 'Both lines.' : shell('echo two >> a.txt')
    },
  })
  const group = await rig.group({ kinds: ['codex', 'claude'], dir: repo.dir, policy: FIRST_ONLY })
  const { codex, claude } = group.members
  assert.equal((await rig.host.api('POST', '/members', { id: codex, fallbacks: [codex] })).status, 400)
  await rig.host.post('/members', { id: codex, fallbacks: [claude] })
  const [row] = (await group.run([{ member: 'codex', task: 'write' }])).members
  assert.deepEqual(
    [row.name, row.acceptance, row.review.attempts, repo.read('a.txt')],
    ['claude', 'passed', 1, 'one\ntwo\n'],
  )
  const heir = rig.requests('work').find(({ via }) => via === 'claude')
  assert.match(part(heir, 'handover'), /codex was at this task[\s\S]*It ran: echo one > a.txt\nIt had said: 先写一半/)
  assert.equal(part(heir, 'changes'), 'A a.txt +1 -0')
})

test('stopped work that was applied by hand can be retried, and nothing builds on work that was undone', async () => {
  const repo = repository({ 'README.md': '# Hi\n' })
  let stalls = true
  rig.play({
    work: (request) => (request.step ? (stalls ? hang() : 'Done.') : shell(`echo x >> ${taskOf(request)}.txt`)),
  })
  const group = await rig.group({ dir: repo.dir, policy: NO_REVIEW })
  const runId = await group.start([
    { key: 'a', member: '代码', task: 'a' },
    { member: '代码', task: 'b', after: ['a'] },
  ])
  async function stop(task) {
    await asked((request) => taskOf(request) === task && request.step === 1, task)
    await rig.host.post('/runs/cancel', { runId })
  }
  await stop('a')
  await rig.host.post('/runs/apply', { runId, task: 0 })
  stalls = false
  await rig.host.post('/runs/retry', { runId, task: 0 })
  assert.deepEqual([endings(await ended(rig.host, runId)), repo.read('a.txt')], [['none', 'cancelled'], 'x\nx\n'])
  await rig.host.post('/runs/undo', { runId })
  await rig.host.post('/runs/retry', { runId, task: 1 })
  assert.match((await ended(rig.host, runId)).members[1].error, /「a」的改动已被撤销/)
  assert.deepEqual(repo.status(), [])
})
