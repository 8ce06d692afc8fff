// The team runtime in the real host, with real CLIs as members.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { part, useCouncil } from './support/council.mjs'
import { call, hang, headless, shell, until, workspace, write } from './support/index.mjs'
import { repository } from './support/repository.mjs'
import { idsOf, memberOf, newCaptain, outcome, teamScript } from './support/team.mjs'

const rig = useCouncil()
const RESTING = /Nothing is running/
const CODEX = { name: 'codex', kind: 'codex', model: 'gpt-5.5' }
const CLAUDE = { name: 'claude', kind: 'claude', model: 'claude-sonnet-5' }

function play(member) {
  rig.model.script = teamScript(member)
  rig.model.requests.length = 0
}
const asked = (matches, what) => until(() => rig.model.requests.find(matches), { timeoutMs: 60_000, what })
const subject = (request) => part(request, 'task')?.split('\n')[0]

test('the quick start, with a member that claims and updates by hand', async () => {
  const repo = repository({ 'README.md': '# Hi\n' })
  play((request) => {
    const { task_id, attempt_id } = idsOf(request)
    return [
      call('team_claim_task', { task_id }),
      call('team_update_task', { task_id, attempt_id: 'old', status: 'completed' }),
      write(`${task_id}.txt`, subject(request)),
      call('team_update_task', { task_id, attempt_id, status: 'completed', output: `${task_id} 的结果` }),
      'Finished.',
    ][request.step]
  })
  const captain = await newCaptain(rig.host, repo.dir)
  const [none, team, member, first, second] = await captain.call(
    ['team_status', {}],
    ['team_create', { name: '天气 App', description: '做一个天气页' }],
    ['team_member_add', { name: '小王', role: '前端' }],
    ['team_create_task', { subject: '写接口', description: '要快' }],
    ['team_create_task', { subject: '写页面', dependencies: ['t1'], assignee: '小王' }],
  )
  assert.deepEqual([none, team.team_id, member.model], ['NO_TEAM', '天气-app', 'deepseek-flash'])
  assert.deepEqual([first.status, second.status, second.assignee], ['claimed', 'pending', '小王'])
  assert.match(await captain.told(RESTING), /t2 的结果/)
  assert.deepEqual(repo.status(), ['?? t1.txt', '?? t2.txt'])

  const last = rig.model.requests.findLast(memberOf)
  const [claim, stale] = last.results.slice(0, 2).map(outcome)
  assert.deepEqual([claim.attempt_id, stale], [idsOf(last).attempt_id, 'STALE_ATTEMPT'])
  assert.equal(last.prompts.length, 2, 'one conversation for both tasks')
  assert.match(part(last, 'result'), /t1 的结果/)
  assert.deepEqual(
    last.tools.filter((name) => /^team_(create|member|re|delete)/.test(name)),
    [],
  )

  const other = await newCaptain(rig.host, repo.dir)
  const refusals = await other.call(
    ['team_create', { name: 'b' }],
    ['team_status', {}],
    ['team_delete', { confirm: true }],
  )
  assert.deepEqual(refusals, ['TEAM_EXISTS', 'NOT_PARTICIPANT', 'NOT_CAPTAIN'])
  const [status, ...rest] = await captain.call(
    ['team_status', {}],
    ['team_send', { to: '小汪', content: '在吗' }],
    ['team_member_add', { name: 'x', provider: 'nowhere', model: 'm' }],
    ['team_create_task', { subject: 'x', depends: ['t1'] }],
    ['team_delete', {}],
    ['team_delete', { confirm: true }],
    ['team_list', {}],
  )
  assert.deepEqual(
    status.tasks.map((task) => [task.status, task.delivery]),
    Array(2).fill(['completed', 'landed']),
  )
  const deleted = { deleted: true, team_name: '天气 App' }
  assert.deepEqual(rest, ['UNKNOWN_MEMBER', 'ROUTE_UNKNOWN', 'BAD_ARGS', 'CONFIRM_REQUIRED', deleted, 'NO_TEAM'])
  assert.match((await rig.host.toolResults(captain.session)).at(-6).text, /小王, captain/, 'M1')
  assert.equal((await other.call(['team_create', { name: '天气 App' }]))[0].team_id, '天气-app')
  assert.equal((await captain.chat()).tasks.length, 2, 'the archive stays')
})

test('a chain of 20 tasks costs at most 30 model requests, the captain’s included', async () => {
  play((request) => `${subject(request)} done`)
  const captain = await newCaptain(rig.host, workspace())
  const link = (_, n) => ['team_create_task', { subject: `step ${n + 1}`, dependencies: n ? [`t${n}`] : [] }]
  await captain.call(
    ['team_create', { name: 'chain' }],
    ['team_member_add', { name: 'a' }],
    ...Array.from({ length: 20 }, link),
  )
  assert.match(await captain.told(RESTING), /"completed":20/)
  await asked((request) => RESTING.test(request.prompt), 'the captain’s last turn')
  assert.equal(rig.model.requests.length, 23)
})

test('M3, M4: a hanging member is replaced with its files, a failing check is reworked, and a failure blocks', async () => {
  const repo = repository({ '.dsh/council.json': { checks: ['! grep -r TODO --include=*.txt .'] } })
  play((request) => {
    if (subject(request) === 'give up') {
      return request.step
        ? 'Sorry.'
        : call('team_update_task', { ...idsOf(request), status: 'failed', output: '缺少密钥' })
    }
    if (memberOf(request) === 'codex') return request.step ? hang() : shell('echo TODO > half.txt')
    if (request.prompt.startsWith('# Rework')) return request.step ? '补完了' : shell('echo whole > half.txt')
    return '接手了'
  })
  const captain = await newCaptain(rig.host, repo.dir)
  await captain.call(
    ['team_create', { name: 'm' }],
    ['team_member_add', CODEX],
    ['team_member_add', CLAUDE],
    ['team_create_task', { subject: 'write', assignee: 'codex' }],
    ['team_create_task', { subject: 'give up', assignee: 'claude', dependencies: ['t1'] }],
    ['team_create_task', { subject: 'never', dependencies: ['t2'] }],
  )
  const hanging = await asked((request) => request.via === 'codex' && request.step === 1, 'the hang')
  const [moved, late] = await captain.call(
    ['team_reassign_task', { task_id: 't1', assignee: 'claude', reason: '卡住了' }],
    ['team_update_task', { ...idsOf(hanging), status: 'completed' }],
  )
  assert.deepEqual([moved.previous_assignee, moved.attempt, late], ['codex', 2, 'STALE_ATTEMPT'])
  assert.match(await captain.told(/t2 failed/), /缺少密钥/)
  const heir = rig.model.requests.find((request) => request.via === 'claude')
  assert.deepEqual([part(heir, 'changes'), part(heir, 'handover').endsWith('卡住了')], ['A half.txt +1 -0', true])
  assert.equal(repo.read('half.txt'), 'whole\n')
  const [{ tasks }] = await captain.call(['team_status', {}])
  assert.deepEqual(
    tasks.map((task) => [task.status, task.blocked_by]),
    [
      ['completed', undefined],
      ['failed', undefined],
      ['pending', ['t2']],
    ],
  )
  assert.equal((await captain.notices()).length, 1)
})

test('M2: a mixed team that is killed midway goes on from where it was, and its mail arrives once', async () => {
  const repo = repository({ 'README.md': '# Hi\n' })
  let killed = false
  play((request) => {
    const name = memberOf(request)
    if (name === 'claude') {
      if (request.text.includes('蓝色')) return request.step ? '涂好了' : shell('cat paint.txt > colour.txt')
      return request.step ? '等答复' : call('team_send', { to: 'captain', content: '用什么颜色？' })
    }
    if (subject(request) === 'quick') return request.step ? '好了' : shell('echo once >> quick.txt')
    if (killed) return request.step ? '做完了' : shell(`echo second >> ${name}.txt`)
    return request.step ? hang() : shell(`echo first >> ${name}.txt`)
  })
  const captain = await newCaptain(rig.host, repo.dir)
  await captain.call(
    ['team_create', { name: 'mixed' }],
    ...[{ name: 'builtin' }, CODEX, CLAUDE].map((member) => ['team_member_add', member]),
    ['team_create_task', { subject: 'quick', assignee: 'builtin' }],
    ...['builtin', 'codex', 'claude'].map((assignee) => ['team_create_task', { subject: 'slow', assignee }]),
  )
  await captain.told(/用什么颜色/)
  const before = {}
  for (const name of ['builtin', 'codex']) {
    before[name] = await asked((it) => memberOf(it) === name && subject(it) === 'slow' && it.step === 1, name)
  }
  await until(async () => (await captain.chat()).tasks[3].stage.type === 'parked', { what: 'the parked task' })
  const note = (content) => ['team_send', { to: 'codex', content, wait_for_reply: false }]
  assert.deepEqual(
    (await captain.call(note('第一条'), note('第二条'))).map((sent) => sent.delivered),
    ['mailbox', 'mailbox'],
  )

  await rig.host.kill('SIGKILL')
  killed = true
  await rig.host.restart()
  rig.model.requests.length = 0
  const [list, refused] = await captain.call(['team_list', {}], ['team_send', { to: 'nobody', content: 'x' }])
  assert.deepEqual(
    [list.interrupted, refused, (await captain.chat()).runs[0].status],
    [true, 'UNKNOWN_MEMBER', 'interrupted'],
  )
  assert.deepEqual(rig.model.requests.filter(memberOf), [], 'nothing starts by itself')

  repo.write({ 'paint.txt': 'blue\n' })
  await captain.call(['team_send', { to: 'claude', content: '蓝色，见 paint.txt' }])
  await captain.told(/"completed":4/)
  const files = ['quick', 'builtin', 'codex', 'colour'].map((name) => repo.read(`${name}.txt`))
  assert.deepEqual(files, ['once\n', 'first\nsecond\n', 'first\nsecond\n', 'blue\n'])
  for (const name of ['builtin', 'codex']) {
    const last = rig.model.requests.findLast((request) => memberOf(request) === name)
    assert.ok(last.text.includes(idsOf(before[name]).attempt_id), `${name} continues its conversation`)
    assert.notEqual(idsOf(last).attempt_id, idsOf(before[name]).attempt_id)
    assert.deepEqual(last.text.match(/第.条/g), name === 'codex' ? ['第一条', '第二条'] : null)
  }
  assert.equal((await captain.notices()).filter((text) => text.includes('用什么颜色')).length, 1)
})

test('/team switches the tools on and off, and under headless the captain waits for its team', async () => {
  play((request) => (request.step ? '写好了' : write('a.txt', 'a')))
  const session = await rig.host.newSession(workspace())
  const tools = async () => {
    await rig.host.prompt(session, 'Hello')
    return rig.model.requests.at(-1).tools.filter((name) => /^(team|council)_(create|delegate)$/.test(name))
  }
  await rig.host.command(session, '/team')
  assert.deepEqual(await tools(), ['team_create'])
  await rig.host.post('/sessions/mode', { sessionId: session, mode: 'council' })
  assert.deepEqual(await tools(), ['council_delegate'])
  await rig.host.command(session, '/team')
  await rig.host.command(session, '/team off')
  assert.deepEqual(await tools(), [])

  const repo = repository({ 'README.md': '# Hi\n' })
  const task = JSON.stringify([
    ['team_create', { name: 'h' }],
    ['team_member_add', CODEX],
    ['team_create_task', { subject: 'a' }],
  ])
  const options = { model: rig.model, task, cwd: repo.dir, config: { defaultMode: 'team' }, timeoutMs: 60_000 }
  const { code, userHome } = await headless(options)
  assert.deepEqual([code, repo.status()], [0, ['?? a.txt']])
  assert.match(rig.model.requests.at(-1).prompt, RESTING)
  await headless({ ...options, userHome, task: JSON.stringify([['team_create', { name: 'next' }]]) })
  assert.equal(
    outcome(rig.model.requests.at(-1).results[0]).team_id,
    'next',
    'the last process’s team does not lock the workspace',
  )
})
