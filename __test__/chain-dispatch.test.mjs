// The role chain with dispatched members, and its views in a real browser.

import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { after, afterEach, before, test } from 'node:test'
import {
  APPROVE,
  assertHas,
  assertRefused,
  bash,
  close,
  dispatch,
  FILES,
  obey,
  play,
  project,
  REJECT,
  ran,
  session,
  TEST,
  verdict,
  wholeRound,
} from './support/chain.mjs'
import { call, fail, hang, openPage, shell, startHost, startModel, until } from './support/index.mjs'
import { repository } from './support/repository.mjs'

let host
let model
let view
let page
before(async () => {
  model = await startModel(obey())
  // With one place, a `work` that held its own while it waited would never be answered.
  host = await startHost({ model, config: { maxConcurrent: 1 } })
  view = await openPage(host)
  page = view.page
  page.setDefaultTimeout(45_000)
})
afterEach(() => assert.deepEqual(view.errors.splice(0), []))
after(() => Promise.all([view?.close(), host?.stop(), model?.close()]))

const status = call('chain_status')

function stage(parts) {
  const played = parts.script ? parts : play(parts)
  model.script = played.script
  return played
}

async function visit(sessionId) {
  await page.evaluate(
    (id) => localStorage.setItem('dsh.sessions.current', JSON.stringify({ sessionId: id })),
    sessionId,
  )
  await page.reload()
}

async function answer(label) {
  await page.getByRole('radio', { name: label }).click()
  await page.getByRole('button', { name: 'Submit' }).click()
}

/** Returns when nothing that the session dispatched is running, and it has heard so. */
const settled = (id) =>
  until(
    async () => {
      const { runs } = await host.get(`/chat?sessionId=${id}`)
      const { items } = await host.rpc('session/list', { _request: {} })
      return runs.every((run) => run.status !== 'running') && !items.find((item) => item.sessionId === id).running
    },
    { timeoutMs: 90_000, everyMs: 100 },
  )

test('in the page, a round goes from plan to a closed audit file, with a gate answered by a click', async () => {
  const repo = repository(FILES)
  const id = await host.newSession(repo.dir)
  await visit(id)
  await page.locator('.cc-toggle').waitFor()
  await page.getByRole('button', { name: 'Standard mode' }).click()
  const menu = page.getByRole('menu')
  await menu.getByText('plan', { exact: true }).waitFor()
  assert.equal(await menu.getByText(/^(work|code|review)$/).count(), 0)
  await menu.getByText('plan', { exact: true }).click()
  await page.locator('.cc-toggle').waitFor({ state: 'detached' })

  const panel = page.locator('[data-chain-round]')
  const polls = []
  const round = stage(
    wholeRound('en', async () => {
      await panel.locator('[aria-current=step]', { hasText: 'Review' }).waitFor()
    }),
  )
  await view.send(round.goal)
  await answer(APPROVE)
  await page.getByRole('tab', { name: 'Group chat' }).click()
  await panel.waitFor()
  const note = (request) =>
    /\/(council|role-chain)\/api\/(state|chat|table)/.test(request.url()) && polls.push(request.url())
  page.on('request', note)
  await panel.getByText('Delivered').waitFor({ timeout: 90_000 })
  page.off('request', note)
  // Only the run's end and the delivery of its answer announce new usage figures.
  assert.ok(polls.length <= 2, polls.join('\n'))
  await page.getByRole('tab', { name: 'Subagents' }).click()
  assert.match(await page.locator('[data-council-call=done]').innerText(), /Completed.*work.*code.*tokens/s)
  await page.getByRole('tab', { name: 'Group chat' }).click()

  const [{ auditPath }] = await until(() => round.of('plan')[1].results.length && round.of('plan')[1].results)
  const audit = JSON.parse(readFileSync(auditPath, 'utf8'))
  assertHas(audit, {
    baseline: { commit: repo.git('rev-parse', 'HEAD').trim() },
    gates: [{ kind: 'scope', approved: true, decision: APPROVE }],
    failures: { [TEST]: { count: 1 } },
    evidence: [
      { layer: 'command', authorRole: 'code', verified: true, fingerprint: audit.closeout.fingerprint },
      { layer: 'command', authorRole: 'work', verified: true, fingerprint: audit.closeout.fingerprint },
      { layer: 'review', authorRole: 'review' },
    ],
    dispatches: [{ role: 'work' }, { role: 'code' }, { role: 'review' }],
    closeout: { result: 'delivered' },
  })
  // Each request costs 120 tokens. That which opened the round and that after its close are not in it.
  const requests = round.turns.reduce((sum, turn) => sum + turn.replies.length, 0)
  assert.equal(audit.closeout.cost.tokens, (requests - 2) * 120)
  assert.equal(repo.read('answer.txt'), '42\n')
  assert.match(await panel.innerText(), new RegExp(`${audit.baseline.t0Id}.*sh test.sh 1/3.*Exit 0.*Approved`, 's'))
  assert.match(round.of('work')[1].prompt, /now holds 42.*M answer.txt.*sh test.sh → exit 1/s)
  assert.match(round.of('review')[0].results[0].diff, /-41\n\+42/)

  const tools = (role) =>
    round
      .of(role)[0]
      .request.tools.filter((name) => /^(write|bash|web_search|chain_(dispatch|close_round))$/.test(name))
  assert.deepEqual(
    ['work', 'code', 'review'].map((role) => tools(role).sort()),
    [['bash', 'chain_dispatch'], ['bash', 'web_search', 'write'], []],
  )
})

test('the third failure of one test blocks code and the close until a force gate is approved', async () => {
  stage({})
  const { plan, work, code, review } = await project(host)
  const results = await work(
    bash(TEST),
    bash(`${TEST} 2>&1`),
    status,
    bash(`CI=1 ${TEST}`),
    dispatch('code', 'Again'),
    call('dispatch_code', { prompt: 'Again' }),
  )
  assert.deepEqual([results[2].exceeded, results[4].code, results[5].code], [[], 'LIMIT_EXCEEDED', 'LIMIT_EXCEEDED'])
  await code(bash('echo 42 > answer.txt'), bash(TEST), ran())
  await review(verdict('pass'))
  await visit(plan.id)
  await page.locator('[data-chain-strip]').getByText('At a limit').waitFor()

  const force = call('chain_gate', { kind: 'force', question: 'Go on?' })
  const typed = await plan.start(force, close())
  await page.getByText('test:sh test.sh 3/3').first().waitFor()
  await page.getByRole('textbox').last().fill('no thanks')
  await page.getByRole('button', { name: 'Submit' }).click()
  const [{ gate }, refused] = await typed()
  assert.deepEqual([gate.decision, gate.approved, refused.exceeded], ['no thanks', false, ['test:sh test.sh 3/3']])
  assertRefused(refused, /force gate/)

  const approved = await plan.start(force, close())
  await answer(APPROVE)
  assert.equal((await approved())[1].closeout.result, 'delivered')
})

test('a mistaken round is abandoned with a force gate, and not without', async () => {
  stage({})
  const { plan } = await project(host, { open: false })
  await plan(call('chain_open_round', { goal: 'A mistake' }))
  await visit(plan.id)
  const abandon = [call('chain_gate', { kind: 'force', question: 'Abandon it?' }), close('blocked')]
  const rejected = await plan.start(...abandon)
  await answer(REJECT)
  assertRefused((await rejected())[1], /no T0/, /no command/, /no review/)
  const approved = await plan.start(...abandon, call('chain_open_round', { goal: 'The right one' }))
  await answer(APPROVE)
  assertHas(await approved(), [{ ok: true }, { closeout: { result: 'blocked' } }, { goal: 'The right one' }])
})

test('the settings page makes code a Codex member and review a Claude one, whose work is observed too', async () => {
  stage({})
  const { repo, plan, work } = await project(host)
  await page.getByRole('button', { name: 'Account menu' }).click()
  await page.getByRole('menuitem', { name: 'Settings' }).click()
  await page.getByText('Role → Model').first().click()
  await page.getByLabel('Project', { exact: true }).selectOption(repo.dir)
  await page.getByText(`${repo.dir}/.dsh/role-chain.json`).waitFor()
  const field = (role, name) => page.getByRole('group', { name: role, exact: true }).getByLabel(name, { exact: true })
  await field('plan', 'Provider').selectOption('deepseek-official')
  assert.ok(await field('plan', 'Effort').isDisabled())
  await field('plan', 'Model').selectOption('deepseek-v4-pro')
  await field('plan', 'Effort').selectOption('max')
  await field('code', 'Provider').selectOption({ label: 'Codex' })
  await field('code', 'Model').fill('gpt-5.5')
  await field('review', 'Provider').selectOption({ label: 'Claude Code' })
  await page.getByRole('button', { name: 'Save', exact: true }).click()
  await page.getByRole('status').getByText('Saved').waitFor()
  await page.keyboard.press('Escape')
  assert.deepEqual(JSON.parse(repo.read('.dsh/role-chain.json')).roleModels, {
    plan: { provider: 'deepseek-official', model: 'deepseek-v4-pro', reasoningEffort: 'max' },
    code: { kind: 'codex', model: 'gpt-5.5' },
    review: { kind: 'claude' },
  })

  const played = stage({
    code: [[shell(TEST), shell('echo 42 > answer.txt'), shell(TEST), ran(), 'Coded.']],
    review: [[verdict('pass'), 'Judged.']],
  })
  await work([dispatch('code', 'Make it 42'), dispatch('review', 'Judge it')])
  await settled(work.id)
  const [[coder], [reviewer]] = [played.of('code'), played.of('review')]
  assert.deepEqual([coder.request.via, coder.request.model, reviewer.request.via], ['codex', 'gpt-5.5', 'claude'])
  assert.deepEqual(
    reviewer.request.tools.filter((name) => /^(Bash|Write|Edit)$/.test(name)),
    [],
  )
  const [{ failures }, closed] = await plan(status, close())
  assertHas([failures, closed], [[{ signature: TEST, count: 1 }], { closeout: { result: 'delivered' } }])
})

test('agents are reused as the policy says, write one at a time, and are released by their dispatcher', async () => {
  const { repo, plan } = await project(host, { open: false })
  await host.post('/config', { maxConcurrent: 6 })
  const log = (name) => [shell(`echo ${name} >> log; sleep 0.3; echo ${name} >> log`)]
  const first = [
    dispatch('code', 'a1', { family: 'a' }),
    dispatch('code', 'b1', { family: 'b' }),
    dispatch('code', 'a2', { family: 'a' }),
    dispatch('review', 'r1'),
  ]
  let played = stage({
    work: [
      [
        first,
        [dispatch('work', 'no'), call('chain_gate', { question: 'May I?' }), bash(`echo x > ${repo.dir}/by-work`)],
      ],
    ],
    code: [log('a1'), log('b1'), log('a2')],
  })
  const [spawned, denied] = await plan(dispatch('work', 'First'), dispatch('code', 'no'))
  await settled(plan.id)
  const [a1, b1, a2, r1, nested, gate, wrote] = played.of('work')[0].results
  assertHas(
    [spawned, denied, a1, b1, a2, nested, gate],
    [
      { action: 'spawn', policy: 'persistent' },
      { code: 'DISPATCH_DENIED' },
      { action: 'spawn', policy: 'family' },
      { action: 'spawn' },
      { action: 'reuse', childId: a1.childId },
      { code: 'DISPATCH_DENIED' },
      { code: 'NO_ROUND' },
    ],
  )
  assert.match(wrote, /Read-only file system/)
  assert.equal(repo.read('log'), 'a1\na1\nb1\nb1\na2\na2\n')
  const remembers = (turn) => turn.request.prompts.map((prompt) => /<task>\n(.*)/.exec(prompt)?.[1])
  assert.deepEqual(played.of('code').map(remembers), [['a1'], ['b1'], ['a1', 'a2']])
  assert.equal(played.of('plan').length, 1, 'plan hears once, when all is done')

  await plan(call('chain_open_round', { goal: 'Second' }))
  await page.goto('about:blank')
  await host.restart({ config: {} })
  played = stage({
    work: [[call('chain_gate', { question: 'May I?' }), call('dispatch_review', { prompt: 'r2' })]],
    review: [[hang()]],
  })
  const [reused] = await plan(call('dispatch_work', { prompt: 'Second' }))
  await until(() => played.of('review').length && played.of('work')[0].results.length === 2)
  const [escalated, r2] = played.of('work')[0].results
  assertHas(
    [reused, escalated, r2],
    [
      { action: 'reuse', childId: spawned.childId },
      { ok: false, code: 'ESCALATE_TO_PARENT', question: 'May I?' },
      { action: 'spawn', replaced: [r1.childId] },
    ],
  )
  assert.deepEqual([remembers(played.of('work')[0])[0], remembers(played.of('review')[0])], ['First', ['r2']])

  const release = (role) => call('chain_release', { role })
  const [busy, foreign, own, { agents }] = await plan(close('partial'), release('code'), release('work'), status)
  assert.match(busy.problems.at(-1), /Still running: work-\w+, review-\w+/)
  assertHas([foreign, agents], [{ released: [], refused: [{ key: 'code:a' }, { key: 'code:b' }] }, []])
  assert.deepEqual(
    own.released.map(({ key }) => key),
    ['work', 'code:a', 'code:b', 'review'],
  )
  await until(() => played.of('review')[0].request.closed)
  await settled(plan.id)
  assert.deepEqual(played.of('plan'), [])
})

test('a dispatcher hears of a failure, and Stop ends the whole chain without waking it', async () => {
  const played = stage({
    work: [[dispatch('code', 'Fail')], [dispatch('code', 'Hang')]],
    code: [[fail(401, 'no such key')], [hang()]],
  })
  const plan = await session(host, repository(FILES).dir, 'plan')
  await plan(dispatch('work', 'Go'))
  await until(() => played.of('code').length === 2)
  assert.match(played.of('work')[1].prompt, /did not finish t2: .*no such key/s)
  const { runs } = await host.get(`/chat?sessionId=${plan.id}`)
  await host.post('/runs/cancel', { callId: runs[0].runId })
  await until(() => played.of('code')[1].request.closed)
  await settled(plan.id)
  assert.deepEqual([played.of('work').length, played.of('plan')], [2, []])
})

test("a routing edit reaches a dispatched agent's next request, and it keeps its conversation", async () => {
  const repo = repository(FILES)
  const route = (code, reply) => (request) => {
    asked.push(request.model)
    repo.write({ '.dsh/role-chain.json': { roleModels: { code } } })
    return reply
  }
  const [asked, pro] = [[], { provider: 'deepseek-official', model: 'deepseek-v4-pro' }]
  const played = stage({
    code: [[route(pro, shell('true')), route(null, shell('true')), route(pro, 'One.')], [route(pro, 'Two.')]],
  })
  const work = await session(host, repo.dir, 'work')
  for (const task of ['First', 'Second']) {
    await work(dispatch('code', task))
    await settled(work.id)
  }
  assert.deepEqual(asked, ['deepseek-flash', pro.model, 'deepseek-flash', pro.model])
  assert.match(played.of('code')[1].request.prompts[0], /First/)
})

test('after a crash a chain is resumed, or is given up by the next dispatch', async () => {
  const { repo, plan, review } = await project(host)
  const runs = async () => (await host.get(`/chat?sessionId=${plan.id}`)).runs
  async function crash(failures) {
    const played = stage({ work: [[dispatch('code', 'Make it 42')]], code: [[shell(TEST), hang()]] })
    await plan(dispatch('work', 'Go'))
    await until(async () => {
      const { tasks } = await host.get(`/chat?sessionId=${plan.id}`)
      return played.of('code')[0]?.results.length && tasks.some(({ stage }) => JSON.stringify(stage).includes('parked'))
    })
    await until(async () => (await review(status))[0].failures[0]?.count === failures)
    await host.kill('SIGKILL')
    await host.restart()
    const run = (await runs()).at(-1)
    assert.equal(run.status, 'interrupted')
    return run.runId
  }
  await page.goto('about:blank')

  let runId = await crash(1)
  let played = stage({ work: [['Nothing is left.']] })
  await plan(dispatch('work', 'Go on'))
  await settled(plan.id)
  assert.match(played.of('work')[0].prompt, /Go on.*no answer to them will come.*t2 of code-\w+: Make it 42/s)
  assert.equal((await host.api('POST', '/runs/resume', { runId })).status, 409)
  assert.deepEqual([played.of('code').length, played.of('plan').length], [0, 1])

  runId = await crash(2)
  played = stage({ code: [[shell('echo 42 > answer.txt'), shell(TEST), ran(), 'Coded.']], work: [['Verified.']] })
  await host.post('/runs/resume', { runId })
  await settled(plan.id)
  assert.match(played.of('work')[0].prompt, /finished t\d+.\n\nCoded/)
  assert.match(played.of('plan')[0].prompt, /Verified/)
  assertHas(played.of('code')[0].results.at(-1), { evidence: { verified: true } })
  assertHas([repo.read('answer.txt'), await plan(status)], ['42\n', [{ failures: [{ signature: TEST, count: 2 }] }]])
})

test('with the protocol off, the presets still dispatch, steer and interrupt', async () => {
  await host.post('/config', { chainProtocol: false })
  const played = stage({ code: [[hang()], ['Second thoughts.']] })
  const work = await session(host, repository(FILES).dir, 'work')
  const [{ childId }] = await work(call('dispatch_code', { description: 'Try', prompt: 'Try it' }))
  await until(() => played.of('code').length)
  const say = (message) => call('send_message', { agent_id: childId, message })
  const results = await work(
    call('list_agents'),
    say('Hurry'),
    call('interrupt_agent', { agent_id: childId }),
    say('Think again'),
  )
  assertHas(results, [{ agents: [{ childId, status: 'working' }] }, { ok: true }, { stoppedTasks: 1 }, { ok: true }])
  await until(() => model.requests.some(({ text }) => /finished t\d+.\n\nSecond thoughts/.test(text)))
  assert.doesNotMatch(JSON.stringify(played.of('code')[1].request.body), /chain_|Round protocol/)
})
