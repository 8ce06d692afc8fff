// What the session's own agent can do, and may not.

import assert from 'node:assert/strict'
import { existsSync, mkdirSync, readFileSync, rmdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { ended, NO_REVIEW, reject, useCouncil } from './support/council.mjs'
import { call, fail, KEYS, relayRow, shell, structured, until, workspace, write } from './support/index.mjs'

const rig = useCouncil((model) => ({ rows: [relayRow(model)] }))
const ONE_TASK = { assignments: [{ member: '代码', task: 'x' }] }

/** Has the session's agent make these calls one after another, and returns their results. */
async function use(group, calls, { says = 'go', ...members } = {}) {
  rig.play({ ...members, parent: ({ step, prompt }) => (prompt === says && calls[step]) || 'ok' })
  return (await rig.host.prompt(group.session, says)).tools
}

const values = async (...args) => (await use(...args)).map(({ text }) => JSON.parse(text))
const notices = () => rig.requests('parent').filter(({ prompt }) => prompt.includes('[后台派活完成]'))

test('members, roles and the policy are managed by tool, within the session’s own group', async () => {
  const [group, other] = [await rig.group(), await rig.group()]
  const [{ role }] = await values(group, [call('council_role', { action: 'create', name: '翻译', kind: 'claude' })])
  const [{ member }] = await values(group, [
    call('council_member', { action: 'create', name: '小译', roleId: role.id }),
  ])
  assert.deepEqual([member.kind, member.roleName], ['claude', '翻译'])
  const [assigned, foreign, deleted, listed, policy, status, collected] = await values(group, [
    call('council_role', { action: 'assign', id: role.id, memberId: group.members.代码 }),
    call('council_member', { action: 'delete', id: other.members.代码 }),
    call('council_member', { action: 'delete', id: member.id }),
    call('council_member', { action: 'list' }),
    call('council_policy', { action: 'set', maxRework: 2, standard: '要有测试' }),
    call('council_status'),
    call('council_collect'),
  ])
  assert.deepEqual([assigned.member.roleName, foreign.code, deleted], ['翻译', 'NOT_FOUND', { ok: true }])
  assert.deepEqual(
    listed.members.map(({ name }) => name),
    ['指挥', '审校', '代码'],
  )
  assert.deepEqual(policy, {
    maxRework: 2,
    requirePrelim: true,
    requireCommander: true,
    standard: '要有测试',
    commanderPrompt: '',
  })
  assert.deepEqual([status.memberCount, status.running, collected], [3, [], { status: 'none' }])
})

test('bad arguments are refused with their cause and start nothing', async () => {
  const group = await rig.group()
  const cases = [
    [{}, /request/],
    [{ request: 5 }, /request: invalid type/],
    [{ reqest: 'x' }, /unknown field `reqest`/],
    [{ assignments: [{ member: '代码' }] }, /assignments\[0\].*`task`/],
    [
      { assignments: [{ member: '代码', task: 'x', after: ['nope'] }], staffing: [{ role: '全栈', persistent: true }] },
      /nope/,
    ],
  ]
  const before = (await rig.host.get('/state')).state
  const results = await use(
    group,
    cases.map(([args]) => call('council_delegate', args)),
  )
  assert.deepEqual(
    results.map(({ isError, text }, at) => (isError && cases[at][1].test(text)) || text),
    cases.map(() => true),
  )
  assert.deepEqual((await rig.host.get('/state')).state, before)
})

test('a model cannot move a member out of the workspace, by path or by link, but the user can', async () => {
  const [group, outside] = [await rig.group({ policy: NO_REVIEW }), workspace()]
  const [id, inner] = [group.members.代码, join(group.dir, 'inner')]
  mkdirSync(inner)
  const moves = await values(
    group,
    [outside, '..', 'inner'].map((cwd) => call('council_member', { action: 'update', id, cwd })),
  )
  assert.deepEqual(
    moves.map(({ ok }) => ok),
    [false, false, true],
  )
  rmdirSync(inner)
  symlinkSync(outside, inner)
  rig.play({ work: ({ step }) => (step ? 'Done.' : write('a.txt', 'a')) })
  assert.match((await group.run(ONE_TASK.assignments)).members[0].error, /工作区之外/)
  await rig.host.post('/members', { id, cwd: outside })
  await group.run(ONE_TASK.assignments)
  assert.equal(readFileSync(join(outside, 'a.txt'), 'utf8'), 'a')
})

test('staffed members leave with their run unless they are persistent', async () => {
  const group = await rig.group({ policy: NO_REVIEW })
  const staffing = [{ role: '全栈', persistent: true }]
  const assignments = ['全栈', '3D建模'].map((member) => ({ member, task: 'x' }))
  const [{ text }] = await use(group, [call('council_delegate', { staffing, assignments })])
  assert.match(text, /## 补员\n- 全栈（deepseek）加入小组\n- 3D建模（deepseek）临时加入本次任务\n\n## 回收\n3D建模/)
  const [{ members }] = await values(group, [call('council_member', { action: 'list' })])
  assert.deepEqual(
    members.map(({ name }) => name),
    ['指挥', '审校', '代码', '全栈'],
  )
})

test('the guard stops the agent and its own subagents from writing, and never our members', async () => {
  const group = await rig.group({ policy: NO_REVIEW })
  const calls = [
    write('a.txt', 'a'),
    shell('true'),
    call('subagent', { description: 'x', prompt: 'helper', run_in_background: false }),
    call('council_delegate', ONE_TASK),
  ]
  const isHelper = ({ sessionId }) => !sessionId.endsWith(group.session.slice(-12))
  rig.play({
    async work({ step }) {
      await until(() => rig.requests('parent').some((request) => isHelper(request) && request.step))
      return step ? 'Done.' : write('member.txt', 'm')
    },
    parent: (request) =>
      (isHelper(request) ? [write('b.txt', 'b')] : request.prompt.includes('8080') ? calls : [])[request.step] ?? 'ok',
  })
  const { tools } = await rig.host.prompt(group.session, '不要你自己做，放行 8080 端口')
  assert.match(tools[0].text, /council_delegate/)
  assert.match(tools[3].text, /## 越权拦截\n累计拦下 2 次：write×2[\s\S]*## 越权审计\n.*bash×1/)
  assert.deepEqual(
    ['a.txt', 'b.txt', 'member.txt'].map((name) => existsSync(join(group.dir, name))),
    [false, false, true],
  )
  const { progress } = await rig.host.get(`/progress?sessionId=${group.session}&includeFinished=1`)
  assert.deepEqual(
    Object.values(progress).map(({ selfWorkBlocked }) => selfWorkBlocked),
    [2],
  )
})

test('the user’s word lifts the guard for one turn, and the setting for good', async (t) => {
  const group = await rig.group()
  const writes = async (name, says) => !(await use(group, [write(name, 'x')], { says }))[0].isError
  assert.deepEqual([await writes('a.txt', '这次你自己做'), await writes('b.txt', '继续')], [true, false])
  await rig.configure(t, { strictDelegate: false })
  assert.equal(await writes('c.txt', '再来'), true)
})

test('M5: background work wakes the agent exactly once, or not at all if it collected the result', async (t) => {
  await rig.configure(t, { backgroundDelegations: true })
  const group = await rig.group({ policy: NO_REVIEW })
  let release
  const [started, early] = await use(
    group,
    [call('council_delegate', ONE_TASK), call('council_collect', { waitSeconds: 0.1 })],
    {
      work: () => until(() => release).then(() => 'Late result.'),
    },
  )
  assert.deepEqual([/已在后台开始/.test(started.text), early.text[0]], [true, '⏳'])
  release = true
  await until(() => notices().length)
  assert.match(notices()[0].prompt, /Late result/)
  const turns = async () =>
    (await rig.host.sessionEvents(group.session)).filter(({ type }) => type === 'turn/end').length
  await until(async () => (await turns()) === 2)

  const [, collected] = await use(
    group,
    [call('council_delegate', ONE_TASK), call('council_collect', { waitSeconds: 60 })],
    {
      says: 'again',
      work: () =>
        until(() => rig.requests('parent')[1]?.closed).then(
          () => new Promise((done) => setTimeout(done, 1000, 'Collected.')),
        ),
    },
  )
  assert.match(collected.text, /Collected/)
  await rig.host.prompt(group.session, 'anything else?')
  assert.deepEqual([notices().length, await turns()], [0, 4])
})

test('/council starts a run from a solo session with no call to the session’s own model', async () => {
  const session = await rig.host.newSession(workspace())
  rig.play({ plan: structured(ONE_TASK) })
  await rig.host.command(session, '/council 写点东西 {{x}}')
  const [{ runId }] = (await rig.host.get(`/runs?sessionId=${session}`)).runs
  const { acceptanceStatus, request } = await ended(rig.host, runId)
  assert.deepEqual([acceptanceStatus, request, rig.requests('parent')], ['passed', '写点东西 {{x}}', []])
})

test('failOnRejectedAcceptance turns a rejection into a tool error', async (t) => {
  await rig.configure(t, { failOnRejectedAcceptance: true })
  const [result] = await use(await rig.group(), [call('council_delegate', ONE_TASK)], { first: reject('no') })
  assert.deepEqual([result.isError, /⛔ 本次未通过验收（返工 1 次）/.test(result.text)], [true, true])
})

test('E9: template braces and a leading slash in names, prompts and tasks stay text', async () => {
  const group = await rig.group({ kinds: ['claude'], policy: { ...NO_REVIEW, standard: '{{standard}}' } })
  const { role } = await rig.host.post('/roles', { name: '{{role}}', prompt: '<b>{{persona}}</b>' })
  await rig.host.post('/members', { id: group.members.代码, name: '{{name}}', roleId: role.id })
  const assignments = ['{{name}}', 'claude'].map((member) => ({ member, task: '/usage {{task}} $(id)' }))
  const [{ isError }] = await use(group, [call('council_delegate', { assignments })])
  assert.deepEqual(
    [isError, ...rig.requests('work').map(({ prompt }) => prompt.includes('/usage {{task}} $(id)'))],
    [false, true, true],
  )
  assert.ok(rig.requests('work').some(({ system }) => system.includes('<b>{{persona}}</b>')))
})

test('E11: a member borrows a host provider’s key, and a chat-only relay points to the built-in kind', async () => {
  const group = await rig.group({ kinds: ['codex', 'deepseek'], policy: NO_REVIEW })
  for (const name of ['codex', 'deepseek'])
    await rig.host.post('/members', { id: group.members[name], provider: 'relay', model: 'relay-1' })
  rig.play({ work: ({ via }) => (via === 'chat' ? 'Done.' : fail(404, 'Not Found')) })
  const { members } = await group.run(['codex', 'deepseek'].map((member) => ({ member, task: 'x' })))
  assert.match(members[0].error, /chat completions[\s\S]*deepseek/)
  assert.deepEqual(
    [members[1].text, new Set(rig.model.requests.map(({ key }) => key))],
    ['Done.', new Set([KEYS.relay])],
  )
})
