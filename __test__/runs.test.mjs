// How runs go with real members: conversations, reviews, limits and Stop.

import assert from 'node:assert/strict'
import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { ended, NO_REVIEW, part, pass, reject, useCouncil } from './support/council.mjs'
import {
  call,
  fail,
  hang,
  image,
  KEYS,
  running,
  say,
  shell,
  startModel,
  structured,
  until,
  weatherIcon,
  workspace,
  write,
} from './support/index.mjs'

const rig = useCouncil()
const AGENTS = ['codex', 'claude', 'deepseek']
const each = (kinds, task = 'go') => kinds.map((member) => ({ key: member, member, task }))
const acceptances = ({ members }) => members.map(({ acceptance }) => acceptance)

test('P12: two tasks of one member run at once, in their own conversations and progress slots', async () => {
  const group = await rig.group({ kinds: AGENTS, policy: NO_REVIEW })
  rig.play({ work: 'Earlier.' })
  await group.run(each(AGENTS))

  let slots
  rig.play({ work: (request) => until(() => slots).then(() => `Did ${part(request, 'task')}.`) })
  const runId = await group.start(AGENTS.flatMap((member) => ['one', 'two'].map((task) => ({ member, task }))))
  await until(() => rig.requests('work').length === 6)
  slots = Object.values((await rig.host.get(`/progress?sessionId=${group.session}`)).progress[runId].members)
  assert.deepEqual(
    slots.map(({ stage, task }) => `${stage} ${task}`),
    AGENTS.flatMap((kind) => [`执行中（${kind}） one`, `执行中（${kind}） two`]),
  )
  assert.deepEqual(
    (await ended(rig.host, runId)).members.map(({ text }) => text),
    AGENTS.flatMap(() => ['Did one.', 'Did two.']),
  )
  // The first task goes on in a CLI's standing conversation. Any other starts from the digest.
  const starts = rig
    .requests('work')
    .map(
      (request) =>
        `${request.via} ${part(request, 'task')} ${request.prompts.length} ${part(request, 'memory') ?? '-'}`,
    )
  assert.deepEqual(starts.sort(), [
    'claude one 2 -',
    'claude two 1 Earlier.',
    'codex one 2 -',
    'codex two 1 Earlier.',
    'host one 1 Earlier.',
    'host two 1 Earlier.',
  ])
})

test('no more attempts run than maxConcurrent, and a quick task is reviewed while a slow one works', async (t) => {
  await rig.configure(t, { maxConcurrent: 2 })
  const group = await rig.group()
  let most = 0
  const count = (reply) => async (request) => {
    most = Math.max(most, rig.model.requests.filter(({ closed }) => !closed).length)
    if (part(request, 'task') === 'slow') await until(() => rig.requests('final').length >= 3)
    return reply
  }
  rig.play({ work: count('Done.'), first: count(pass()), final: count(pass()) })
  const run = await group.run(['slow', 'a', 'b', 'c'].map((task) => ({ member: '代码', task })))
  assert.deepEqual([run.acceptanceStatus, most], ['passed', 2])
})

test('R9, P13: rework continues the conversation, and a lost one restarts from the accepted digest', async () => {
  const group = await rig.group({ kinds: AGENTS, policy: { requireCommander: false } })
  rig.play({
    work: 'Draft.',
    rework: 'Accepted version.',
    first: (request) => (part(request, 'report') === 'Draft.' ? reject('More.') : pass()),
  })
  const run = await group.run(each(AGENTS))
  assert.deepEqual(
    run.members.map(({ text, review }) => [text, review.attempts]),
    AGENTS.map(() => ['Accepted version.', 2]),
  )
  assert.deepEqual(
    rig.requests('rework').map((request) => [request.prompts.length, part(request, 'findings')]),
    AGENTS.map(() => [2, '审校: More.']),
  )

  for (const home of ['council-codex', 'council-claude'])
    rmSync(join(rig.host.home, 'storages', home), { recursive: true })
  rig.play({})
  const { runId, acceptanceStatus } = await group.run(each(['codex', 'claude']))
  assert.equal(acceptanceStatus, 'passed')
  assert.deepEqual(
    rig.requests('work').map((request) => part(request, 'memory')),
    ['Accepted version.', 'Accepted version.'],
  )
  const work = (await group.records()).filter((record) => record.runId === runId && record.step.type === 'work')
  assert.deepEqual(
    work.map(({ notes }) => /starts afresh/.test(notes[0]?.en)),
    [true, true],
  )
})

for (const kind of AGENTS) {
  test(`a ${kind} commander plans and judges in either form, and cannot write`, async () => {
    const group = await rig.group({ policy: { requirePrelim: false } })
    const model = { codex: 'gpt-6.1-sol', claude: 'claude-sonnet-5' }[kind]
    await rig.host.post('/members', { id: group.members.指挥, kind, model })
    const plan = { assignments: [{ member: '代码', task: 'x' }] }
    const afterWriting =
      (reply) =>
      ({ step }) =>
        step ? reply : shell('echo no > intruder.txt')
    rig.play({ plan: afterWriting(structured(plan)), final: afterWriting(pass('structured')) })
    assert.deepEqual((await group.run('go')).members[0].review.commander, {
      ok: true,
      reason: 'structured',
      by: '指挥',
    })

    const forms = { plan: `好的：\n\`\`\`json\n${JSON.stringify(plan)}\n\`\`\``, final: '看过了。\nVERDICT: PASS' }
    // Claude asks once more for structured output, in words of its own.
    rig.play({ ...forms, parent: ({ prompts }) => forms[prompts[0].startsWith('# Plan') ? 'plan' : 'final'] })
    assert.deepEqual((await group.run('go')).members[0].review.commander, { ok: true, reason: '看过了。', by: '指挥' })
    assert.equal(existsSync(join(group.dir, 'intruder.txt')), false)
  })
}

test('reviewers see what each kind of member was denied', async (t) => {
  await rig.configure(t, { permissionCards: false })
  const group = await rig.group({ kinds: AGENTS, policy: { requireCommander: false } })
  const outside = join(workspace(), 'outside.txt')
  rig.play({ work: ({ step }) => (step ? 'All written.' : write(outside, 'x')) })
  await group.run(each(AGENTS))
  assert.deepEqual(
    rig.requests('first').map((request) => Boolean(part(request, 'denied'))),
    [true, true, true],
  )
  assert.equal(existsSync(outside), false)
})

test('members of a read-only session cannot write', async () => {
  const group = await rig.group({ kinds: AGENTS, policy: NO_REVIEW })
  await rig.host.command(group.session, '/permission read-only')
  rig.play({ work: ({ step }) => (step ? 'Tried.' : shell('echo x > a.txt')) })
  assert.equal((await group.run(each(AGENTS))).acceptanceStatus, 'none')
  assert.equal(existsSync(join(group.dir, 'a.txt')), false)
})

test('R1, R7: an unreadable or hanging review is never a pass, and a self-review has a fresh context', async (t) => {
  await rig.configure(t, { reviewTimeoutSeconds: 3 })
  const group = await rig.group({ kinds: ['claude'], policy: { maxRework: 0, requireCommander: false } })
  rig.play({ first: (request) => (part(request, 'task') === 'hang' ? hang() : '看着还行'), again: '{"ok":tr' })
  const run = await group.run(['mumble', 'hang'].map((task) => ({ member: '代码', task })))
  assert.deepEqual(
    [acceptances(run), run.members[1].reason, rig.requests('again').length],
    [['unverified', 'unverified'], 'timeout', 1],
  )

  await rig.host.post('/config', { reviewTimeoutSeconds: '' })
  await rig.host.post('/members/delete', { id: group.members.审校 })
  rig.play({})
  assert.equal((await group.run(each(['claude']))).members[0].review.self.by, 'claude')
  assert.deepEqual(
    rig.requests('first').map(({ via, prompts }) => [via, prompts.length]),
    [['claude', 1]],
  )
})

test('R6: a long report reaches its reviewers whole, and the receipt says where the rest is', async () => {
  const group = await rig.group()
  const long = `${'天气很好😀 '.repeat(20_000)}END`
  const assignments = [{ member: '代码', task: 'x' }]
  rig.play({ work: long, parent: ({ step }) => (step ? 'ok' : call('council_delegate', { assignments })) })
  const [{ text }] = (await rig.host.prompt(group.session, 'go')).tools
  assert.deepEqual(
    ['first', 'final'].map((step) => part(rig.requests(step)[0], 'report') === long),
    [true, true],
  )
  assert.match(text, /^## 代码[\s\S]*## 验收（本次调用）/, 'the host did not have to move it to a file')
  assert.ok(readFileSync(/全文在 (\S+?)，/.exec(text)[1], 'utf8').includes(long))
})

test('R10: a plan with a cycle is sent back once', async () => {
  const group = await rig.group()
  const cycle = structured({ assignments: [{ key: 'a', member: '代码', task: 'x', after: ['a'] }] })
  rig.play({ plan: cycle, again: cycle })
  const { plan, members, acceptanceStatus } = await group.run('go')
  assert.deepEqual(
    [plan.reason, members, acceptanceStatus, rig.model.requests.length],
    ['依赖成环：a → a', [], 'rejected', 2],
  )
  rig.play({ plan: cycle, again: structured({ assignments: [{ member: '代码', task: 'x' }] }) })
  assert.equal((await group.run('go')).acceptanceStatus, 'passed')
})

test('P4: a silent member of any kind ends at the idle limit and is not retried', async (t) => {
  await rig.configure(t, { memberIdleMinutes: 0.1, imageTimeoutSeconds: 1 })
  const kinds = [...AGENTS, 'image']
  const group = await rig.group({ kinds })
  rig.play({ work: hang(), image: hang() })
  const { members } = await group.run(each(kinds))
  assert.deepEqual(
    members.map(({ reason }) => reason),
    ['idle-timeout', 'idle-timeout', 'idle-timeout', 'timeout'],
  )
  assert.equal((await group.records()).length, 4)
})

test('E1: a wrong key fails each kind with the setting’s name, and is not retried', async () => {
  const kinds = [...AGENTS, 'image']
  const group = await rig.group({ kinds })
  rig.play({ work: fail(401), image: fail(401) })
  const { members } = await group.run(each(kinds))
  const settings = ['codexToken', 'claudeKey', 'deepseek-official', 'imageKey']
  assert.deepEqual(
    members.map(({ error }, at) => error.includes(settings[at]) || error),
    [true, true, true, true],
  )
  assert.equal((await group.records()).length, 4)
})

test('E5: each key goes only to its own relay, and one relay failing leaves the other member alone', async (t) => {
  const broken = await startModel(() => fail(400, 'this relay is broken'))
  t.after(broken.close)
  await rig.configure(t, { claudeBase: `${broken.url}/v1/` })
  const group = await rig.group({ kinds: ['codex', 'claude'], policy: NO_REVIEW })
  rig.play({})
  const run = await group.run(each(['codex', 'claude']))
  assert.deepEqual(acceptances(run), ['none', 'skipped'])
  assert.match(run.members[1].error, /this relay is broken/)
  assert.deepEqual(
    [rig.model, broken].map(({ requests }) => [...new Set(requests.map(({ key }) => key))]),
    [[KEYS.codex], [KEYS.claude]],
  )
})

test('M6, P1: Stop ends one session’s run, whatever its kinds and stages, and no other', async () => {
  const kinds = [...AGENTS, 'image']
  const [stopped, other] = [await rig.group({ kinds }), await rig.group()]
  const marker = `sleep 9${process.pid}`
  let release
  const assignments = [
    ...each(kinds, 'block'),
    { member: '代码', task: 'review' },
    { member: '代码', task: 'later', after: ['codex'] },
  ]
  rig.play({
    parent: ({ step }) => (step ? 'ok' : call('council_delegate', { assignments })),
    image: hang(),
    first: (request) => (part(request, 'task') === 'review' ? hang() : pass()),
    async work(request) {
      if (part(request, 'task') === 'block')
        return request.step ? hang() : shell(`setsid sh -c "trap '' TERM; exec ${marker}" & wait`)
      if (part(request, 'task') === 'other') await until(() => release, { timeoutMs: 60_000 })
      return 'Done.'
    },
  })
  const sleepers = () => running(marker).filter(({ command }) => command === marker)
  const otherRun = await other.start([{ member: '代码', task: 'other' }])
  const turn = await rig.host.send(stopped.session, 'go')
  await until(() => sleepers().length === 3 && rig.requests('first').length && rig.requests('image').length)
  await rig.host.cancel(stopped.session)
  await turn.ended()

  const [run] = (await rig.host.get(`/runs?sessionId=${stopped.session}`)).runs
  assert.deepEqual([run.status, acceptances(run), running(marker)], ['done', assignments.map(() => 'cancelled'), []])
  assert.deepEqual(Object.keys((await rig.host.get('/progress')).progress), [otherRun])
  release = true
  assert.equal((await ended(rig.host, otherRun)).acceptanceStatus, 'passed')
})

test('one member can be stopped, and text reaches a stream that reconnects exactly once', async () => {
  const group = await rig.group({ kinds: ['deepseek'], policy: NO_REVIEW })
  const text = '一二三四五六七八九十😀'.repeat(8)
  rig.play({ work: (request) => (part(request, 'task') === 'stuck' ? hang() : say(text, { chunks: 40, delayMs: 50 })) })
  const path = `/events?sessionId=${group.session}`
  const first = await rig.host.events(path)
  const runId = await group.start([
    { member: '代码', task: 'talk' },
    { member: 'deepseek', task: 'stuck' },
  ])
  await first.find(({ data }) => data.deltas.some((delta) => delta.text))
  first.close()
  const second = await rig.host.events(path, { 'last-event-id': first.events.findLast(({ id }) => id).id })
  assert.equal(
    (await rig.host.post('/runs/cancel', { callId: runId, member: group.members.deepseek })).stoppedMembers,
    1,
  )
  await second.find(({ data }) => data.runs[0]?.status === 'done')
  second.close()

  let shown = ''
  for (const { data } of second.events) {
    shown = data.records.find(({ attempt, endedAt }) => attempt === 1 && !endedAt)?.text ?? shown
    shown += data.deltas.map((delta) => (delta.attempt === 1 ? delta.text : '')).join('')
  }
  assert.ok(text.startsWith(shown) && shown.length > text.length / 2, shown)
  assert.deepEqual(
    [second.events[0].data.reset, acceptances(await ended(rig.host, runId))],
    [false, ['none', 'cancelled']],
  )
})

test('a picture takes the group’s style and a reference, and only a run’s own files are served (E8)', async () => {
  const dir = workspace({ 'private.txt': 'secret' })
  const group = await rig.group({ kinds: ['image', 'claude'], dir, policy: { requireCommander: false } })
  await rig.host.post('/groups', { id: group.id, style: '扁平，蓝白两色', reviewerId: group.members.claude })
  rig.play({
    image: image({ as: 'url' }),
    work: ({ step }) => (step ? 'Wrote it.' : write('out/页 面.html', '<script>')),
  })
  const { runId, members } = await group.run([
    { key: 'sun', member: 'image', task: '太阳' },
    { member: 'image', task: '月亮', style: '水墨', reference: 'sun', after: ['sun'] },
    { member: 'image', task: '偷图', reference: join(rig.host.home, 'storages', 'council.json') },
    { member: '代码', task: 'write' },
  ])
  const asked = rig.requests('image').map(({ prompt, path, images }) => [prompt, path, images.length])
  assert.deepEqual(asked, [
    ['扁平，蓝白两色\n\n太阳', '/v1/images/generations', 0],
    ['水墨\n\n月亮', '/v1/images/edits', 1],
  ])
  assert.match(members[2].error, /参考图/)
  assert.deepEqual(
    rig
      .requests('first')
      .filter(({ via }) => via === 'claude')
      .map(({ images }) => images.length),
    [1, 1],
  )

  const get = (path) => rig.host.api('GET', path)
  const file = (path) => get(`/file?runId=${runId}&path=${encodeURIComponent(path)}`)
  assert.deepEqual((await get(members[0].image.replace('/council/api', ''))).body, Buffer.from(weatherIcon()))
  const page = await file(join(dir, 'out/页 面.html'))
  assert.deepEqual(
    [String(page.body), page.headers.get('content-disposition').split(';')[0]],
    ['<script>', 'attachment'],
  )
  const refused = [
    file(join(dir, 'private.txt')),
    file('/etc/passwd'),
    get('/image/..%2Fcouncil.json'),
    get('/image/../council.db'),
  ]
  assert.deepEqual(
    (await Promise.all(refused)).map(({ status }) => status),
    [404, 404, 404, 404],
  )
})
