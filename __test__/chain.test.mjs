// The role chain's presets and protocol, with each role as a root session of the real host.

import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { after, before, test } from 'node:test'
import {
  assertHas,
  assertRefused,
  bash,
  close,
  evidence,
  FILES,
  obey,
  project,
  ran,
  session,
  TEST,
  verdict,
} from './support/chain.mjs'
import { call, relayRow, startHost, startModel, until, workspace, writeFiles } from './support/index.mjs'
import { repository } from './support/repository.mjs'

let host
let model
before(async () => {
  model = await startModel(obey())
  host = await startHost({ model, rows: [relayRow(model)] })
})
after(() => Promise.all([host?.stop(), model?.close()]))

const status = call('chain_status')
const last = () => model.requests.at(-1)
const fix = bash('echo 42 > answer.txt')
const PRO = { provider: 'deepseek-official', model: 'deepseek-v4-pro' }
const RELAY = { provider: 'relay', model: 'relay-1' }

test('each role sees only its own tools, with the protocol on or off, and other sessions see none', async (t) => {
  const all =
    'read glob grep todo_write chain_check_baseline chain_record_evidence chain_gate chain_status chain_role_models'
  const leads =
    'read_image ask_user_question present send_message interrupt_agent list_agents chain_dispatch chain_release'
  const matrix = {
    plan: `${leads} web_search web_fetch exit_plan_mode dispatch_work chain_open_round chain_close_round chain_export_audit`,
    work: `${leads} bash dispatch_code dispatch_review chain_freeze_baseline chain_record_failure`,
    code: 'read_image write edit bash job_output job_list job_kill web_search web_fetch chain_record_failure',
    review: '',
  }
  const own = (role) => `${all} ${matrix[role]}`.trim().split(' ').sort()
  const roles = await project(host, { repo: repository({ ...FILES, 'AGENTS.md': 'House rule 7' }), open: false })
  for (const role of Object.keys(matrix)) {
    await roles[role]()
    assert.deepEqual(last().tools.toSorted(), own(role), role)
    assert.match(last().system, new RegExp(`You are \`${role}\`.*# Round protocol`, 's'))
    assert.match(last().text, /House rule 7/)
  }
  const denied = await roles.review(
    call('write', { file_path: 'a', content: '' }),
    call('working_directory', { cd: '..' }),
  )
  assert.deepEqual([roles.repo.status(), denied.length], [[], 2])
  for (const result of denied) assert.match(JSON.stringify(result), /ROLE_DENIED|unknown tool/)

  assert.equal((await host.api('POST', '/sessions/mode', { sessionId: roles.plan.id, mode: 'team' })).status, 409)

  const switched = await session(host, roles.repo.dir, 'plan')
  await host.rpc('agentPresets/select', { agentId: switched.id, agentPreset: 'standard' })
  await switched()
  assert.doesNotMatch(JSON.stringify(last().body), /chain_|dispatch_work|Round protocol/)
  assert.ok(last().tools.includes('write'))

  await host.post('/config', { chainProtocol: false })
  t.after(() => host.post('/config', { chainProtocol: '' }))
  const [output] = await roles.work(bash('cat answer.txt'))
  assert.equal(output, '41\n[exit code: 0]')
  assert.deepEqual(
    last().tools.toSorted(),
    own('work').filter((name) => !name.startsWith('chain_')),
  )
})

test("work can build and test, and its shell cannot change the project's files in any mode", async () => {
  const repo = repository({ ...FILES, '.gitignore': 'out\n' })
  const plain = { dir: workspace(FILES) }
  for (const { dir } of [repo, plain]) {
    const work = await session(host, dir, 'work')
    await host.command(work.id, '/permission danger-full-access')
    const [relative, absolute, tested] = await work(fix, bash(`echo 42 > ${dir}/answer.txt`), bash(TEST))
    assert.match(relative, /exit code: 0.*discarded: answer.txt/s)
    assert.match(absolute, /Read-only file system/)
    assert.equal(tested, '[exit code: 1]')
    assert.equal(readFileSync(join(dir, 'answer.txt'), 'utf8'), '41\n')
    writeFiles(dir, { 'answer.txt': '42\n' })
    const [built, used] = await work(bash(`${TEST} && mkdir out && echo built > out/app`), bash('cat out/app'))
    assert.equal(built, '[exit code: 0]')
    if (dir === repo.dir) assert.equal(used, 'built\n[exit code: 0]')
    assert.ok(!existsSync(join(dir, 'out')))
  }
  assert.deepEqual(repo.status(), [' M answer.txt'])
})

test('a round has one T0, observed evidence and metered cost, and closes only on the current files', async () => {
  const { repo, roundId, baseline, plan, work, code, review } = await project(host)
  const head = repo.git('rev-parse', 'HEAD').trim()
  assert.deepEqual([baseline.commit, baseline.dirty, baseline.mode], [head, false, 'git'])
  const [again, empty] = await plan(
    call('chain_open_round', { goal: 'Another' }),
    close('nearly', { version: { commit: 'f00d' }, uncovered: [], servicesStopped: 'yes' }),
  )
  assert.equal(again.code, 'ROUND_ALREADY_OPEN')
  assertRefused(
    empty,
    /no command/,
    /no review/,
    /f00d is no commit/,
    /result must/,
    /uncovered must/,
    /servicesStopped/,
  )

  const [frozen, posing, unseen, , denied, , cheated] = await work(
    call('chain_freeze_baseline'),
    verdict('pass'),
    ran(),
    bash(TEST),
    ran(),
    bash(`echo 42 > answer.txt; ${TEST}`),
    ran(`echo 42 > answer.txt; ${TEST}`),
  )
  assert.deepEqual([frozen.code, posing.code], ['BASELINE_ALREADY_FROZEN', 'EVIDENCE_LAYER_MISMATCH'])
  assert.deepEqual(
    [unseen.evidence.verified, denied.evidence.verified, denied.evidence.observed.exitCode],
    [false, false, 1],
  )
  assert.equal(cheated.evidence.fingerprint, null)
  await review(verdict('fail'))
  assertRefused((await plan(close()))[0], /latest review to be a pass/, /verified command/, /sh test.sh fails/)

  const artifact = (more) => evidence('artifact', { path: 'answer.txt', ...more })
  const [, , passed, hashed, forged] = await code(fix, bash(TEST), ran(), artifact(), artifact({ sha256: 'ab' }))
  assert.deepEqual(
    [passed, hashed, forged].map((result) => result.evidence.verified),
    [true, true, false],
  )
  assert.deepEqual(hashed.evidence.observed, { bytes: 3, sha256: createHash('sha256').update('42\n').digest('hex') })
  repo.write({ 'README.md': '# Edited later\n' })
  assertRefused((await plan(close()))[0], /latest review to be a pass/, /verified command/)
  await work(bash(TEST), ran())
  const [check, passing] = await review(call('chain_check_baseline'), verdict('pass'))
  assert.deepEqual([check.verdict, check.changedFiles], ['baseline-dirty', ['README.md', 'answer.txt']])
  assert.deepEqual(passing.evidence.payload.uncovered, ['README.md'])

  repo.write({ 'README.md': '# Edited after the review\n' })
  await work(bash(TEST), ran())
  assertRefused((await plan(close()))[0], /changed since the latest review/)
  repo.write({ 'README.md': '# Edited later\n' })
  const [job] = await code(bash('sleep 600', { run_in_background: true }))
  assertRefused((await plan(close()))[0], /Still running: sleep 600/)
  model.script = obey(() => 'Noted.')
  await code(call('job_kill', { job_id: job.split(' ').at(-1) }))

  const closed = await until(async () =>
    (await plan(close('delivered', {}, { costOverride: 7 }))).find((result) => result.ok),
  )
  const audit = JSON.parse(readFileSync(closed.auditPath, 'utf8'))
  assert.equal(closed.auditPath, join(repo.dir, '.dsh/rounds', `${roundId}.json`))
  assert.deepEqual([audit.closeout.version.commit, audit.closeout.uncovered], [head, ['README.md']])
  assert.deepEqual([audit.failures[TEST].count, audit.counters.fixes], [1, 1])
  const { tokens, estimate, claimedTokens } = audit.closeout.cost
  assert.deepEqual([tokens, estimate, claimedTokens], [audit.usage.input + audit.usage.output, false, 7])
  assert.ok(audit.usage.calls > 30 && tokens > audit.usage.calls)
  const [none, late] = await work(status, call('chain_record_failure', { roundId, kind: 'fix' }))
  assert.deepEqual([none.activeRoundId, none.rounds, late.code], [null, 1, 'ROUND_CLOSED'])
})

test("outside git the files still count, and the project's checks decide", async () => {
  const dir = workspace({ ...FILES, '.dsh/council.json': { checks: [TEST] } })
  const { baseline, plan, code, review } = await project(host, { repo: { dir } })
  assert.deepEqual([baseline.commit, baseline.dirty, baseline.mode], [null, null, 'no-git'])
  const deliver = close('delivered', { version: { commit: '(no-git)' } })
  await code(bash('rm .dsh/council.json'), bash('true'), ran('true'))
  await review(verdict('pass'))
  assertRefused((await plan(deliver))[0], /check sh test.sh does not pass/)
  await code(fix)
  assertRefused((await plan(deliver))[0], /changed since the latest review/)
  assert.deepEqual((await review(call('chain_check_baseline'), verdict('pass')))[0].changedFiles, ['answer.txt'])
  const [{ auditPath }] = await plan(deliver)
  const { authorRole, payload, verified } = JSON.parse(readFileSync(auditPath, 'utf8')).evidence.at(-1)
  assert.deepEqual([authorRole, payload, verified], ['plugin', { command: TEST, exitCode: 0 }, true])
})

test("dsh-workflow's state is imported, and a damaged one is reported and left", async () => {
  const at = '2026-05-01T10:00:00.000Z'
  const id = 'R-0badcafe'
  const round = {
    id,
    goal: '旧的一轮',
    openedAt: at,
    openedBy: { sessionId: 's1', agentPreset: 'plan' },
    budget: { tokens: 0, fixes: 2, reruns: 2, restarts: 3 },
    counters: { fixes: 1, reruns: 0, restarts: 0 },
    failures: { unit: { signature: 'unit', count: 2, firstAt: at, lastAt: at } },
    evidence: [
      {
        id: `${id}#e1`,
        roundId: id,
        t0Id: 'T0-00000001',
        layer: 'command',
        authorRole: 'work',
        authorSession: 's2',
        at,
        payload: { command: 'x', exitCode: 0 },
      },
    ],
    gates: [
      {
        id: `${id}#g1`,
        roundId: id,
        kind: 'force',
        question: '?',
        detail: null,
        askedByRole: 'plan',
        askedBySession: 's1',
        at,
        decision: 'no thanks',
        approved: true,
      },
    ],
    baseline: { t0Id: 'T0-00000001', commit: 'abc', dirty: false, mode: 'git', frozenAt: at, frozenBySession: 's2' },
    closeout: null,
    closedAt: null,
  }
  const file = '.dsh/rounds/state.json'
  const { repo, plan, work } = await project(host, { open: false })
  repo.write({ [file]: '{"version": 1, "rounds": {' })
  const [damaged] = await plan(call('chain_open_round', { goal: 'New' }))
  assert.deepEqual([damaged.code, repo.read(file)], ['STATE_CORRUPT', '{"version": 1, "rounds": {'])

  repo.write({ [file]: { version: 1, activeRoundId: id, rounds: { [id]: round }, agents: {} } })
  const [third, now] = await work(call('chain_record_failure', { kind: 'test', signature: 'unit' }), status)
  assert.deepEqual([third.signatureCount, third.exceeded, now.needsForce], [3, 'test', ['test:unit 3/3']])
  const [{ auditPath }] = await plan(call('chain_export_audit'))
  const { failures: _counted, ...kept } = round
  assertHas(JSON.parse(readFileSync(auditPath, 'utf8')), kept)
})

test('routing follows the file and the tool, gives way to a pick by hand, and never overwrites a broken file', async () => {
  const file = '.dsh/role-chain.json'
  const { repo, plan, code, review } = await project(host, { open: false })
  const modelOf = async (role) => (await role()) && last().model
  const table = (model) =>
    `\ufeff{\r\n  // Strong.\r\n  "mine": 1,\r\n  "roleModels": { " Plan ": ${JSON.stringify(model)}, },\r\n}`
  repo.write({ [file]: table(PRO) })
  assert.deepEqual([await modelOf(plan), await modelOf(code)], [PRO.model, 'deepseek-flash'])
  repo.write({ [file]: table(RELAY) })
  assert.equal(await modelOf(plan), RELAY.model)

  const set = (routes) => call('chain_role_models', { set: routes })
  const [unknown, effort] = await plan(
    set({ code: PRO, review: { provider: 'nobody', model: 'x' } }),
    set({ code: { ...PRO, reasoningEffort: 'vast' } }),
  )
  assert.deepEqual([unknown.code, effort.code, repo.read(file)], ['ROUTE_UNKNOWN', 'ROUTE_UNKNOWN', table(RELAY)])
  await plan(set({ code: PRO, review: PRO }))
  assert.match(repo.read(file), /\/\/ Strong.\r\n {2}"mine": 1/)
  assert.equal(await modelOf(code), PRO.model)

  await host.rpc('session/selectModel', {
    request: { sessionId: review.id, provider: PRO.provider, model: 'deepseek-flash' },
  })
  await host.restart()
  const [{ roleModels }] = await review(status)
  assert.deepEqual(
    [last().model, roleModels.thisSession],
    ['deepseek-flash', { role: 'review', applied: null, manual: true }],
  )

  repo.write({ [file]: '{ "roleModels": ' })
  const [paused, refused] = await plan(call('chain_role_models'), set({ code: PRO }))
  assert.deepEqual(
    [last().model, paused.enabled, refused.code, repo.read(file)],
    ['deepseek-flash', false, 'STATE_CORRUPT', '{ "roleModels": '],
  )
  assert.match(paused.errors[0], /role-chain.json cannot be read.*line 1/)
})

test('the table is served only for known workspaces, to a page of the host', async () => {
  const { repo } = await project(host, { open: false })
  const post = async (body, headers = { 'x-role-chain': '1' }) =>
    (await host.request('POST', '/role-chain/api/table', body, { headers })).status
  const cwd = repo.dir
  const refusals = [
    await post({ cwd, enabled: true }, {}),
    await post({ cwd }),
    await post('{'),
    await post({ cwd: workspace(), enabled: true }),
    await post({ cwd, set: { boss: PRO } }),
    await post({ cwd, set: { plan: { kind: 'codex' } } }),
    (await host.request('PUT', '/role-chain/api/table')).status,
    (await fetch(`${host.origin}/role-chain/api/table`)).status,
  ]
  assert.deepEqual([refusals, repo.status()], [[403, 400, 400, 400, 409, 409, 405, 401], []])
  const [file, list] = ['.dsh/role-chain.json', '{ "roleModels": [{ "role": "code" }] }']
  repo.write({ [file]: list })
  assert.deepEqual([await post({ cwd, enabled: true }), repo.read(file)], [409, list])
  repo.write({ [file]: '{}' })
  assert.equal(await post({ cwd, set: { code: RELAY } }), 200)
  const table = await (await host.request('GET', `/role-chain/api/table?${new URLSearchParams({ cwd })}`)).json()
  assertHas(table, {
    ok: true,
    cwd,
    exists: true,
    enabled: true,
    roles: { code: RELAY },
    errors: [],
  })
  const { models } = table.providers.find(({ provider }) => provider === PRO.provider)
  assert.deepEqual(models.find(({ id }) => id === PRO.model).efforts, ['off', 'low', 'high', 'max'])
})

test('a session keeps its role when the plugin is applied again', async () => {
  const { plan, roundId } = await project(host)
  writeFiles(host.home, { 'profiles/web/cordis.patch.yml': [{ id: 'council', config: { maxConcurrent: 3 } }] })
  await until(async () => (await host.api('GET', '/config')).body.config?.maxConcurrent === 3)
  await until(async () => (await plan(status))[0].roundId === roundId)
  assert.deepEqual(await host.get('/chain'), { off: null, protocol: true })
})

test("another plugin's preset of the same name switches off only the chain", async () => {
  const theirs = { id: 'theirs', name: '@deepseek-ai/dsh-agent-preset', config: { id: 'code', plugins: [] } }
  await host.restart({ rows: [{ insert: [theirs] }] })
  const { off } = await until(async () => [await host.get('/chain')].find((state) => state.off))
  assert.match(off.en, /role chain is off.*Duplicate agent preset: code/)
  await assert.rejects(session(host, workspace(), 'plan'))
  const code = await session(host, workspace(), 'code')
  await code()
  assert.doesNotMatch(JSON.stringify(last().body), /chain_/)
  assert.equal((await host.post('/sessions/mode', { sessionId: code.id, mode: 'council' })).session.mode, 'council')
})
