// The state files and the routes that change them, in the real host.

import assert from 'node:assert/strict'
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { ended, NO_REVIEW, newGroup, part, useCouncil } from './support/council.mjs'
import { hang, running, say, shell, startHost, until, workspace } from './support/index.mjs'

const rig = useCouncil()
const stored = (name, host = rig.host) => join(host.home, 'storages', name)
const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), 'utf8')
const ONE_TASK = [{ member: '代码', task: 'x' }]

async function otherHost(t, options) {
  const host = await startHost({ model: rig.model, ...options })
  t.after(host.stop)
  return host
}

/** The files under `dir` that hold `text`. */
function holding(dir, text) {
  const files = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
  const paths = files.map((file) => join(file.parentPath, file.name))
  return paths.filter((path) => readFileSync(path).includes(text)).map((path) => path.slice(dir.length + 1))
}

test('E7: bad input gets a clear error and changes nothing', async () => {
  const { id, members } = await rig.group()
  const before = readFileSync(stored('council.json'), 'utf8')
  const cases = [
    ['/roles', { name: 'x', kind: 'gpt' }, 400, /kind/],
    ['/roles', { name: ' ' }, 400, /name/],
    ['/roles', { id: 'nope', name: 'x' }, 404, /nope/],
    ['/roles', '{"name":', 400, /JSON/],
    ['/roles', '[]', 400, /JSON/],
    ['/members', { id: 'nope' }, 404, /nope/],
    ['/members', { name: 'x', groupId: 'nope' }, 404, /nope/],
    ['/members', { id: members.代码, name: 'renamed', cwd: 'relative' }, 400, /cwd/],
    ['/members/delete', {}, 400, /id/],
    ['/groups', { name: 'x', memberIds: ['nope'] }, 404, /nope/],
    ['/groups/bind', { id: 'nope', sessionId: 's' }, 404, /nope/],
    ['/groups/policy', { id, maxRework: -1 }, 400, /maxRework/],
    ['/groups/policy', { id, requirePrelim: 'no' }, 400, /requirePrelim/],
    ['/config', { claudeKey: 'new-key', memberIdleMinutes: 0 }, 400, /memberIdleMinutes/],
    ['/config', { strictDelgate: false }, 400, /strictDelgate/],
    ['/config', { claudeKey: 'key with spaces' }, 400, /claudeKey/],
    ['/confirm', { id: 'nope', assignments: ONE_TASK }, 404, /nope/],
    ['/confirm', { id }, 400, /assignments/],
    ['/confirm', { id, assignments: Array(1001).fill(ONE_TASK[0]) }, 413, /1000/],
    ['/runs/cancel', { callId: 'nope' }, 404, /nope/],
    ['/runs/cancel', { callID: 'x' }, 400, /callID/],
    ['/nowhere', {}, 404, /nowhere/],
  ]
  for (const [path, body, status, cause] of cases) {
    const reply = await rig.host.api('POST', path, body)
    assert.deepEqual([path, reply.status, cause.test(reply.body.error) || reply.body.error], [path, status, true])
  }
  assert.equal(readFileSync(stored('council.json'), 'utf8'), before)
  assert.deepEqual([(await rig.host.get('/runs')).runs, holding(rig.host.home, 'new-key')], [[], []])
})

test('E7: a key goes to the host’s credentials alone, stays when it is left out, and goes when cleared', async () => {
  const group = await rig.group({ kinds: ['claude'], policy: NO_REVIEW })
  await rig.host.post('/config', { claudeKey: ' typed-key\n' })
  const replies = [await rig.host.post('/config', { memoryInject: true }), await rig.host.get('/state')]
  rig.play({})
  await group.run([{ member: 'claude', task: 'x' }])
  assert.deepEqual([rig.model.requests[0].key, JSON.stringify(replies).includes('typed-key')], ['typed-key', false])
  assert.deepEqual(
    [holding(rig.host.home, 'typed-key'), rig.host.output.includes('typed-key')],
    [['.credentials.yaml'], false],
  )
  await rig.host.post('/config', { claudeKey: '' })
  assert.deepEqual(holding(rig.host.home, 'typed-key'), [])
  assert.deepEqual(
    ['council.json', 'council.db', 'council.db-wal'].map((name) => statSync(stored(name)).mode & 0o777),
    [0o600, 0o600, 0o600],
  )
})

test('model lists, usage and a connection test come from the endpoints', async () => {
  const { codex, claude, deepseek, image, error } = await rig.host.get('/models?refresh=1')
  assert.deepEqual(
    [
      codex.includes('gpt-5.5'),
      claude.includes('claude-sonnet-5'),
      deepseek.includes('deepseek-flash'),
      image.every((name) => /image/.test(name)),
      error,
    ],
    [true, true, true, true, null],
  )
  assert.deepEqual(
    (await rig.host.get('/usage')).keys.map(({ id, ok }) => [id, ok]),
    [
      ['gpt-llm', true],
      ['claude-llm', true],
      ['gpt-image', true],
    ],
  )
  assert.equal((await rig.host.post('/config/test', { kind: 'claude' })).ok, true)
  assert.equal((await rig.host.get('/balance')).deepseek, null)
})

test('D4: a hand edit applies without a restart, and its comments outlast our next save', async () => {
  const { session } = await rig.group()
  const stream = await rig.host.events(`/events?sessionId=${session}`)
  const edited = readFileSync(stored('council.json'), 'utf8')
    .replace('"version": 1,', '"version": 1, // 手改的\n"mine": [1,],')
    .replace('"name": "画师"', '"name": "插画师"')
  writeFileSync(stored('council.json'), `\ufeff${edited.replaceAll('\n', '\r\n')}`)
  await stream.find(({ data }) => data.stateChanged)
  stream.close()
  const { state, problems } = await rig.host.post('/roles', { name: '新岗位' })
  assert.deepEqual([state.roles.some(({ name }) => name === '插画师'), problems], [true, []])
  assert.match(readFileSync(stored('council.json'), 'utf8'), /\/\/ 手改的\r\n"mine": \[1,\],/)
})

test('a bad setting in the file stops runs and requests to endpoints, and the page can mend it', async () => {
  const group = await rig.group()
  const file = readFileSync(stored('council.json'), 'utf8')
  writeFileSync(stored('council.json'), file.replace('"config": {', '"config": { "codexBase": "relay.example",'))
  const { state, problems } = await rig.host.get('/state')
  assert.deepEqual(
    [state.groups.some(({ id }) => id === group.id), /council\.json.*codexBase/.test(problems[0].en)],
    [true, true],
  )
  await assert.rejects(group.start(ONE_TASK), /codexBase/)
  assert.match((await rig.host.post('/config/test', { kind: 'codex' })).text.en, /codexBase/)
  await rig.host.post('/config', { codexBase: '' })
  assert.deepEqual((await rig.host.get('/state')).problems, [])
})

test('D6, D8: a group outlasts solo mode and the archive, and deleting another leaves shared members', async () => {
  const [group, other] = [await rig.group(), await rig.group()]
  const sessionId = group.session
  const mode = async (mode) => (await rig.host.post('/sessions/mode', { sessionId, mode })).session
  assert.deepEqual(
    [await mode('solo'), await mode('council')].map(({ mode, groupId }) => [mode, groupId]),
    [
      ['solo', group.id],
      ['council', group.id],
    ],
  )
  const archived = async () => (await rig.host.get('/state')).state.groups.find(({ id }) => id === group.id).archived
  await rig.host.rpc('workspace/archiveSession', { request: { sessionId } })
  await until(archived)
  assert.deepEqual((await rig.host.post('/groups/prune-archived', {})).removed, [])
  assert.deepEqual(
    (await rig.host.post('/groups/prune-archived', { keepDays: 0, dryRun: true })).removed.map(({ id }) => id),
    [group.id],
  )
  await rig.host.rpc('workspace/unarchiveSession', { request: { sessionId } })
  await until(async () => !(await archived()))

  await rig.host.post('/groups', { id: other.id, memberIds: [other.members.代码, group.members.代码] })
  assert.deepEqual(
    (await rig.host.post('/groups/delete', { id: other.id, dryRun: true })).removed.map(({ id }) => id),
    [other.members.代码],
  )
  await rig.host.post('/groups/delete', { id: other.id })
  assert.deepEqual(
    (await rig.host.post('/members/prune')).removed.map(({ id }) => id),
    [other.members.指挥, other.members.审校],
  )
  rig.play({})
  assert.equal((await group.run(ONE_TASK)).acceptanceStatus, 'passed')
})

test('D5, P2: a second host reads a run but cannot stop it, until its owner is killed and it shows as interrupted', async (t) => {
  const owner = await otherHost(t, { userHome: rig.host.userHome })
  const kinds = ['codex', 'claude', 'deepseek']
  const group = await newGroup(owner, { kinds, policy: NO_REVIEW })
  const marker = `sleep 8${process.pid}`
  rig.play({
    work: (request) =>
      part(request, 'task') === 'x' ? 'Finished.' : request.step ? hang() : [say('Half way.'), shell(marker)],
  })
  const runId = await group.start([...ONE_TASK, ...kinds.map((member) => ({ member, task: 'block' }))])
  const chat = async () =>
    (await rig.host.get(`/chat?sessionId=${group.session}`)).records.map(({ state, text }) => `${state.type} ${text}`)
  await until(
    async () =>
      (await chat()).filter((line) => line === 'running Half way.').length === 3 &&
      running(marker).filter(({ command }) => command === marker).length === 3,
  )

  const names = Array.from({ length: 20 }, (_, at) => `并发 ${at}`)
  await Promise.all(names.map((name, at) => (at % 2 ? owner : rig.host).post('/roles', { name })))
  const { state } = await rig.host.get('/state')
  assert.deepEqual(
    names.filter((name) => !state.roles.some((role) => role.name === name)),
    [],
  )
  const { status, body } = await rig.host.api('POST', '/runs/cancel', { callId: runId })
  assert.deepEqual([status, body.code, (await owner.get(`/runs/${runId}`)).status], [409, 'NOT_OWNER', 'running'])

  await owner.kill('SIGKILL')
  await until(() => running(marker).length === 0, { timeoutMs: 5000 })
  const asked = rig.model.requests.length
  await owner.restart()
  const run = await ended(owner, runId)
  assert.deepEqual(
    [run.status, run.members.map(({ accepted }) => accepted)],
    ['interrupted', [true, false, false, false]],
  )
  assert.deepEqual(await chat(), ['done Finished.', ...kinds.map(() => 'interrupted Half way.')])
  assert.equal(rig.model.requests.length, asked, 'a restart spends nothing')
})

test('D2: damaged files stay untouched and are named, and a mended one applies at once', async (t) => {
  const files = {
    'storages/council.json': fixture('council-v0.json').slice(0, 5000),
    'storages/council.db': 'not a database '.repeat(100),
  }
  const host = await otherHost(t, { files, config: { defaultMode: 'council' } })
  const sessionId = await host.newSession(workspace())
  const { problems } = await host.get(`/state?sessionId=${sessionId}`)
  assert.deepEqual(
    problems.map(({ en }) => /council\.json cannot be read.*line \d+|council\.db is damaged/.test(en) || en),
    [true, true],
  )
  for (const [path, body] of [
    ['/roles', { name: 'x' }],
    ['/config', { strictDelegate: false }],
    ['/sessions/mode', { sessionId, mode: 'council' }],
  ]) {
    assert.equal((await host.api('POST', path, body)).body.code, 'STATE_DAMAGED')
  }
  rig.play({ parent: 'Still here.' })
  assert.equal((await host.prompt(sessionId, 'hello')).text, 'Still here.')
  assert.deepEqual(
    Object.keys(files).map((name) => readFileSync(join(host.home, name), 'utf8')),
    Object.values(files),
  )
  writeFileSync(stored('council.json', host), '{"version": 1}')
  assert.equal((await host.post('/roles', { name: 'x' })).problems.length, 1)
})

test('D9: the JavaScript plugin’s files open whole and once, after a backup, with the keys moved', async (t) => {
  const team = 'council-team/11111111-1111-4111-8111-111111111111.json'
  const original = fixture('council-v0.json').replace('{', '{\n  "future": {"a": 1},')
  const old = JSON.parse(original)
  const files = {
    'storages/council.json': original,
    [`storages/${team}`]: fixture(team),
    'storages/council-codex/config.toml': `experimental_bearer_token = "${old.config.codexToken}"\n`,
  }
  const env = { COUNCIL_CODEX_KEY: undefined, COUNCIL_CLAUDE_KEY: undefined, COUNCIL_IMAGE_KEY: undefined }
  const host = await otherHost(t, { files, env })
  await host.get('/state')
  await host.restart()

  const { state, config, problems } = await host.get('/state')
  const withoutBlank = ({ provider, ...member }) => (provider ? { ...member, provider } : member)
  assert.deepEqual(
    [problems, state.members, state.groups, state.memberMemory],
    [[], old.members.map(withoutBlank), old.groups, old.memberMemory],
  )
  assert.deepEqual(
    state.roles.map(({ duty, needs, ...role }) => role),
    old.roles,
  )
  assert.deepEqual(state.roles.map(({ duty }) => duty).slice(0, 3), ['commander', 'reviewer', undefined])
  const unknownIfZero = ([id, usage]) => [id, { ...usage, costUsd: usage.costUsd || null }]
  assert.deepEqual(
    state.usage,
    Object.fromEntries(Object.entries(old.usage).map(unknownIfZero)),
    'E3: no reported cost is not zero',
  )
  assert.deepEqual([state.runs.slice(1), state.runs[0].interrupted], [old.runs.slice(1), true])
  for (const [session, { entries }] of Object.entries(old.delegations)) {
    assert.deepEqual(
      state.delegations[session].entries,
      entries.map((entry) => ({ ...entry, running: false })),
    )
  }
  const { hasCodexToken, hasClaudeKey, hasImageKey, codexBase, memberHardLimitMinutes } = config
  assert.deepEqual(
    [hasCodexToken, hasClaudeKey, hasImageKey, codexBase, memberHardLimitMinutes],
    [true, true, true, 'https://relay.example.invalid', 240],
  )

  const { runs, records } = await host.get('/chat?sessionId=11111111-1111-4111-8111-111111111111')
  assert.deepEqual(
    runs.map(({ status, acceptanceStatus }) => acceptanceStatus ?? status),
    ['passed', 'rejected', 'interrupted', 'interrupted'],
  )
  const first = records.filter(({ runId }) => runId === runs[0].runId)
  assert.deepEqual(
    first.map(({ author, step }) => `${author.name} ${step.type}`),
    ['指挥 plan', '画师 work', '代码 work', '审校 review', '指挥 review', '审校 review', '指挥 review'],
  )
  assert.match(first[2].text, /全部通过。\n\n## 改动\n/)
  assert.equal((await host.get('/runs/run_0d000001')).acceptanceStatus, 'unverified')

  const saved = JSON.parse(readFileSync(stored('council.json', host), 'utf8'))
  assert.deepEqual(
    [saved.version, saved.future, saved.reviewChildren, saved.runs],
    [1, old.future, old.reviewChildren, undefined],
  )
  const [credentials, backup, ...others] = holding(host.home, old.config.codexToken).sort()
  assert.deepEqual(
    [credentials, readFileSync(join(host.home, backup), 'utf8'), others],
    ['.credentials.yaml', original, []],
  )
})
