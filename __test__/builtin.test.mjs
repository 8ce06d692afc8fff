// Built-in members: subagents of the real host, with only the model scripted.

import assert from 'node:assert/strict'
import {
  copyFileSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs'
import { join } from 'node:path'
import { after, before, test } from 'node:test'
import { longSleep, openCouncil, replay } from './support/coder.mjs'
import {
  call,
  descendants,
  fail,
  hang,
  image,
  KEYS,
  relayRow,
  running,
  say,
  scratch,
  shell,
  startHost,
  startModel,
  structured,
  until,
  weatherIcon,
  workspace,
  write,
} from './support/index.mjs'
import { initRepository } from './support/scratch.mjs'

let model
let host

before(async () => {
  model = await startModel()
  host = await startHost({ model, config: { maxConcurrent: 12 }, rows: [relayRow(model)] })
})
after(() => Promise.all([host?.stop(), model.close()]))

const play = (script) => replay(model, script)
const inTurn = (replies, { step }) => replies[step] ?? 'Done.'
const isReview = ({ prompt }) => prompt.startsWith('# First review')
const cut = (text) => say(text, { stop: 'max_tokens' })
const read = (...path) => readFileSync(join(...path), 'utf8')
const states = ({ tools }) => tools.map(({ name, state }) => `${name} ${state}`)

test('a member has its persona and only the tools for its work, and its activity reaches the chat', async () => {
  const council = await openCouncil(host)
  const usage = { input: 10, cached: 5, output: 3 }
  const requests = play((request) =>
    inTurn(
      [
        [say('Writing.', { usage }), write('a.txt', 'one')],
        [say('Editing.', { usage }), call('edit', { file_path: 'a.txt', old_string: 'one', new_string: 'two' })],
        [say('Checking.', { usage }), shell('cat a.txt; exit 3')],
        say('All done.', { usage, chunks: 3 }),
      ],
      request,
    ),
  )
  const run = await council.run('Write a.txt')

  assert.equal(run.members[0].text, 'Writing.\n\nEditing.\n\nChecking.\n\nAll done.')
  assert.equal(requests.at(-1).results.at(-1), 'two\n[exit code: 3]')
  assert.deepEqual(
    requests[0].tools.toSorted().join(' '),
    'bash edit glob grep read read_image skill todo_write web_fetch web_search write',
  )
  const { roles, members } = (await host.get('/state')).state
  const { roleId } = members.find(({ id }) => id === council.coder)
  assert.ok(requests[0].system.includes(roles.find(({ id }) => id === roleId).prompt.trim()))
  const [record] = await council.records(run.runId)
  assert.deepEqual(states(record), ['write ok', 'edit ok', 'bash failed'])
  assert.deepEqual(record.files, [join(council.dir, 'a.txt')])
  assert.deepEqual(record.usage, { calls: 4, input: 60, output: 12, costUsd: null })
})

for (const agentPreset of ['minimal', 'ptc']) {
  test(`a member keeps its file tools when its session has the preset ${agentPreset}`, async () => {
    const council = await openCouncil(host)
    await host.rpc('agentPresets/select', { agentId: council.session, agentPreset })
    play((request) => inTurn([call('write', { file_path: 'a.txt', content: 'a' })], request))
    await council.run('Write a.txt')
    assert.equal(read(council.dir, 'a.txt'), 'a')
  })
}

test('a command that passes its own time limit is ended, and the member goes on', async () => {
  const council = await openCouncil(host)
  const sleep = longSleep()
  const requests = play((request) =>
    inTurn([call('bash', { command: `echo early; ${sleep}`, timeoutMs: 1500 })], request),
  )
  assert.equal((await council.run('Wait')).members[0].text, 'Done.')
  assert.deepEqual([requests[1].results, running(sleep)], [['early\n[timed out]'], []])
})

test('P10: a reply cut by the output limit is continued in the same conversation and joined', async () => {
  const council = await openCouncil(host)
  const pieces = [[say('First.'), shell('true')], cut('Sec'), cut('ond 😀 and th'), 'ird.']
  const requests = play(() => pieces.shift())
  const run = await council.run('Say a lot')

  assert.equal(run.members[0].text, 'First.\n\nSecond 😀 and third.')
  assert.equal(new Set(requests.map(({ sessionId }) => sessionId)).size, 1)
  assert.deepEqual((await council.records(run.runId))[0].notes, [])
})

test('P10: a reply that is always cut is continued five times, and the chat says that it is incomplete', async () => {
  const council = await openCouncil(host)
  const requests = play(() => cut(`${requests.length}`))
  const run = await council.run('Never finish')

  assert.equal(run.members[0].text, '123456')
  assert.match((await council.records(run.runId))[0].notes[0].en, /still cut off/)
})

test('rework continues the conversation, verdicts cost one request each, and the parent sleeps through it', async () => {
  const council = await openCouncil(host, { review: true })
  const verdicts = [structured({ ok: false, reason: 'Too short' }), 'Good now.\nVERDICT: PASS']
  const requests = play((request) => (isReview(request) ? verdicts.shift() : `Draft ${request.prompts.length}`))
  const run = await council.run('Write a line')

  assert.deepEqual([run.members[0].text, run.members[0].acceptance], ['Draft 2', 'passed'])
  const members = requests.filter(({ sessionId }) => sessionId !== council.session)
  assert.deepEqual(
    members.map(({ prompt, schema }) => [prompt.split('\n')[0], schema]),
    [
      ['# Your task', false],
      ['# First review', true],
      ['# Rework', false],
      ['# First review', true],
    ],
  )
  assert.equal(members[2].sessionId, members[0].sessionId)
  assert.deepEqual(members[2].tools, members[0].tools)
  const heard = (await host.sessionEvents(council.session)).filter(({ type }) => type === 'user/message')
  assert.deepEqual(
    heard.filter(({ data }) => data.source.kind === 'subagent-settled'),
    [],
  )
  assert.ok((await host.sessionEvents(council.session)).every(({ data }) => data?.reason?.kind !== 'blocked'))
})

test('E1: a refused key fails at once and names the provider; a passing fault shows as retrying', async () => {
  const council = await openCouncil(host)
  const requests = play(() => fail(401, 'bad key'))
  const refused = await council.run('Anything')
  assert.match(refused.members[0].error, /deepseek-official.*bad key/)
  assert.equal(requests.filter(({ sessionId }) => sessionId !== council.session).length, 1)

  let recovered = false
  play(() => (recovered ? 'Back.' : fail(503, 'overloaded')))
  const runId = await council.start('Anything')
  await until(async () => (await council.records(runId))[0]?.state.reason === 'overloaded')
  recovered = true
  assert.equal((await council.finish(runId)).members[0].text, 'Back.')
})

test("a member works on another of the host's providers, with that provider's key", async (t) => {
  const council = await openCouncil(host)
  await host.post('/members', { id: council.coder, provider: 'relay', model: '' })
  t.after(() => host.post('/members', { id: council.coder, provider: '' }))
  const requests = play(() => 'Relayed.')
  assert.equal((await council.run('Anything')).members[0].text, 'Relayed.')
  assert.deepEqual([requests[0].via, requests[0].model, requests[0].key], ['chat', 'relay-1', KEYS.relay])
})

test('a built-in reviewer sees the picture that it judges', async () => {
  const council = await openCouncil(host, { review: true })
  const { member } = await host.post('/members', { name: 'Painter', kind: 'image', groupId: council.id })
  const verdict = structured({ ok: true, reason: 'Seen' })
  const requests = play(({ via }) => (via === 'image' ? image({ bytes: weatherIcon() }) : verdict))
  const assignments = [{ member: member.id, task: 'Draw the sun' }]
  const { runId } = await host.post('/confirm', { id: council.id, sessionId: council.session, assignments })

  assert.equal((await council.finish(runId)).members[0].acceptance, 'passed')
  assert.equal(requests.find(isReview).images.length, 1)
})

for (const [place, directory] of [
  ['inside the workspace', (dir) => join(dir, 'nested')],
  ['outside the workspace', () => workspace({ '.git/config': '' })],
]) {
  test(`a member whose directory is ${place} can write there, but not in its .git or anywhere else`, async (t) => {
    const council = await openCouncil(host, { dir: workspace({ 'nested/.git/config': '' }) })
    const cwd = directory(council.dir)
    symlinkSync(council.dir, join(cwd, 'link'))
    await host.post('/members', { id: council.coder, cwd })
    t.after(() => host.post('/members', { id: council.coder, cwd: '' }))
    const outside = [join(council.dir, 'x'), '../x', 'link/x', '.git/x']
    const steps = [write('deep/a.txt', 'a'), shell('echo b > b.txt')]
    play((request) => inTurn([steps, outside.flatMap((path) => [write(path, 'x'), shell(`touch ${path}`)])], request))
    const run = await council.run('Write everywhere')

    assert.deepEqual([read(cwd, 'deep/a.txt'), read(cwd, 'b.txt')], ['a', 'b\n'])
    assert.deepEqual([join(council.dir, 'x'), join(cwd, '../x'), join(cwd, '.git/x')].filter(existsSync), [])
    const [record] = await council.records(run.runId)
    assert.deepEqual(states(record), ['write ok', 'bash ok', ...outside.flatMap(() => ['write denied', 'bash denied'])])
  })
}

test('a reviewer can look but not write, and is told what the member was refused', async () => {
  const council = await openCouncil(host, { dir: workspace({ 'a.txt': 'kept' }), review: true })
  const review = [
    [shell('cat a.txt'), shell('echo x > a.txt'), write('b.txt', 'x')],
    structured({ ok: true, reason: '' }),
  ]
  const requests = play((request) => inTurn(isReview(request) ? review : [write('../refused.txt', 'x')], request))
  const run = await council.run('Anything')

  const reviews = requests.filter(isReview)
  assert.match(reviews[0].prompt, /refused\.txt/)
  assert.deepEqual(
    reviews[0].tools.filter((name) => ['write', 'edit'].includes(name)),
    [],
  )
  assert.deepEqual(states((await council.records(run.runId))[1]), ['bash ok', 'bash denied', 'write denied'])
  assert.deepEqual([readdirSync(council.dir), read(council.dir, 'a.txt')], [['a.txt'], 'kept'])
})

for (const [place, parent] of [
  ['anywhere', () => scratch('project')],
  ['in the temp folder', () => mkdtempSync('/tmp/project-')],
]) {
  test(`a member in its worktree and its reviewer can use git and run the tests of a project ${place}`, async (t) => {
    const dir = realpathSync(parent())
    t.after(() => rmSync(dir, { recursive: true }))
    copyFileSync(new URL('fixtures/typical.mjs', import.meta.url), join(dir, 'typical.mjs'))
    initRepository(dir)
    const council = await openCouncil(host, { dir, review: true })
    const check = shell('git log --format=%s | tail -1 && node typical.mjs')
    const requests = play((request) =>
      inTurn([check, isReview(request) ? structured({ ok: true, reason: '' }) : write('a.txt', 'a')], request),
    )
    await council.run('Run the tests')

    const results = requests.filter(({ step }) => step === 1).map(({ results }) => results[0])
    assert.deepEqual(results, Array(2).fill('Start\ntemp file, loopback, socket file\n[exit code: 0]'))
    assert.equal(read(dir, 'a.txt'), 'a')
  })
}

test('in a read-only session a member cannot write, and it cannot start agents in any', async () => {
  const council = await openCouncil(host)
  await host.command(council.session, '/permission read-only')
  const calls = [write('a', 'x'), shell('touch a'), call('subagent', { description: 'd', prompt: 'p' })]
  play((request) => inTurn([calls], request))
  const run = await council.run('Anything')

  assert.deepEqual(states((await council.records(run.runId))[0]), ['write denied', 'bash denied', 'subagent denied'])
  assert.deepEqual(readdirSync(council.dir), [])
})

test('no key reaches a member through its file tools, its shell or its environment', async () => {
  const secret = 'sk-typed-in-the-page'
  await host.post('/config', { claudeKey: secret })
  const file = join(host.home, '.credentials.yaml')
  assert.ok(read(file).includes(secret))
  const council = await openCouncil(host)
  symlinkSync(file, join(council.dir, 'link'))
  const calls = [
    call('read', { file_path: file }),
    call('read', { file_path: 'link' }),
    call('grep', { pattern: 'sk-', path: host.userHome, include: '**' }),
    call('glob', { pattern: '*', path: join(host.home, 'profiles') }),
    shell(`cat link; cat ${host.home}/profiles/web/cordis.patch.yml; env`),
  ]
  const requests = play((request) => inTurn([calls], request))
  const run = await council.run('Look for keys')

  const [record] = await council.records(run.runId)
  assert.deepEqual(states(record), ['read denied', 'read denied', 'grep denied', 'glob denied', 'bash ok'])
  const seen = requests[1].results.join('\n')
  assert.match(seen, /^PATH=/m)
  assert.deepEqual(
    [secret, 'codexBaseUrl', ...Object.values(KEYS)].filter((key) => seen.includes(key)),
    [],
  )
})

test("tasks beyond the host's eight subagents queue, start as places free up, and can be stopped meanwhile", async () => {
  const council = await openCouncil(host)
  const held = []
  play(({ sessionId }) => (sessionId === council.session ? 'Noted.' : new Promise((resolve) => held.push(resolve))))
  const count = async (runId, type) => (await council.records(runId)).filter(({ state }) => state.type === type).length
  const first = await council.start(...Array.from({ length: 10 }, (_, at) => `Task ${at}`))
  await until(async () => held.length === 8 && (await count(first, 'queued')) === 2)

  const second = await council.start('Stopped in the queue')
  await until(() => count(second, 'queued'))
  await host.post('/runs/cancel', { callId: second })
  assert.equal((await council.finish(second)).members[0].acceptance, 'cancelled')

  held[0]('Done.')
  await until(() => held.length === 9)
  assert.equal(await count(first, 'queued'), 1)
  for (const release of held) release('Done.')
  await until(() => held.length === 10)
  held[9]('Done.')
  assert.ok((await council.finish(first)).members.every(({ accepted }) => accepted))
})

test("M6: Stop ends a member's command and another's model request before the run ends", async () => {
  const council = await openCouncil(host)
  const sleep = longSleep()
  const replies = [shell(`${sleep} & ${sleep}`), hang()]
  const requests = play(() => replies.shift() ?? 'Noted.')
  const runId = await council.start('One', 'Two')
  await until(() => running(sleep).length > 1 && requests.length === 2)
  await host.post('/runs/cancel', { callId: runId })

  assert.deepEqual(
    (await council.finish(runId)).members.map(({ acceptance }) => acceptance),
    ['cancelled', 'cancelled'],
  )
  assert.deepEqual(running(sleep), [])
  await until(() => requests.every(({ closed }) => closed))
})

test('P11: many delegations leave no subagent, process or descriptor behind', async (t) => {
  if (process.platform !== 'linux') return t.skip('it reads /proc')
  const council = await openCouncil(host)
  play((request) => (request.sessionId === council.session ? 'Noted.' : inTurn([shell('true')], request)))
  const round = () => council.run(...Array.from({ length: 12 }, (_, at) => `Task ${at}`))
  // Sockets are left out: the host keeps idle ones to the model for a while.
  const files = () =>
    readdirSync(`/proc/${host.pid}/fd`).filter((fd) => !statSync(`/proc/${host.pid}/fd/${fd}`, quiet)?.isSocket())
  const quiet = { throwIfNoEntry: false }
  await round()
  const before = { files: files().length, processes: descendants(host.pid).length }
  for (let rounds = 0; rounds < 8; rounds++) assert.equal((await round()).acceptanceStatus, 'none')

  await until(() => files().length <= before.files, { timeoutMs: 5000 })
  assert.equal(descendants(host.pid).length, before.processes)
  // All eight places are free again.
  const held = play(() => hang())
  const runId = await council.start(...Array.from({ length: 8 }, (_, at) => `Task ${at}`))
  await until(() => held.filter(({ sessionId }) => sessionId !== council.session).length === 8)
  play(() => 'Noted.')
  await host.post('/runs/cancel', { callId: runId })
  await council.finish(runId)
})

test('a conversation goes on after a restart, and one that the host has lost starts afresh (P13)', async () => {
  await host.post('/config', { reuseAgents: true })
  const council = await openCouncil(host)
  const requests = play(() => 'Done.')
  const member = () => requests.findLast(({ prompt }) => prompt.startsWith('# '))
  await council.run('Remember the number 41')
  const { sessionId } = member()

  await host.restart()
  await council.run('What was the number?')
  assert.deepEqual([member().sessionId, member().prompts.length], [sessionId, 2])

  await host.stop()
  const sessions = join(host.home, 'sessions')
  for (const path of readdirSync(sessions, { recursive: true }).filter((path) => path.endsWith(sessionId))) {
    rmSync(join(sessions, path), { recursive: true })
  }
  await host.restart()
  const run = await council.run('Once more')
  assert.equal(run.members[0].accepted, true)
  assert.notEqual(member().sessionId, sessionId)
})

test('without a sandbox a member is refused before any model request, unless the session has full access', async (t) => {
  if (process.platform !== 'linux') return t.skip('only Linux looks for its sandbox in PATH')
  await host.restart({ env: { PATH: scratch('empty') } })
  const council = await openCouncil(host)
  const requests = play((request) => inTurn([shell('echo free > a.txt')], request))
  assert.match((await council.run('Anything')).members[0].error, /bubblewrap/)
  assert.deepEqual(
    requests.filter(({ sessionId }) => sessionId !== council.session),
    [],
  )

  await host.command(council.session, '/permission danger-full-access')
  await council.run('Anything')
  assert.equal(read(council.dir, 'a.txt'), 'free\n')
})
