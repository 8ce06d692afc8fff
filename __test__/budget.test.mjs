// Budgets and plan approval, in the real host with real CLI members and a real browser.

import assert from 'node:assert/strict'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { ended, NO_REVIEW, newGroup, part, pass, stepOf, steps } from './support/council.mjs'
import { call, headless, say, shell, structured, until, workspace } from './support/index.mjs'
import { repository } from './support/repository.mjs'
import { memberOf, newCaptain, outcome, teamScript } from './support/team.mjs'
import { useViews, visit } from './support/views.mjs'

const views = useViews()

/** A reply whose request is metered as 1,000 tokens. */
const costly = (...rest) => [say('Working.', { usage: { input: 900, output: 100 } }), ...rest]
const status = (runId, wanted) =>
  until(
    async () => {
      const run = await views.host.get(`/runs/${runId}`)
      return run.status === wanted && run
    },
    { timeoutMs: 60_000, everyMs: 50, what: `${runId} ${wanted}` },
  )
const meter = async (scope, id) => (await views.host.get(`/budget?scope=${scope}&id=${id}`)).meters.at(-1)
const remarks = async (group) => (await group.records()).flatMap(({ notes }) => notes.map(({ en }) => en)).join('\n')

async function show(session) {
  views.model.script = () => 'Hello.'
  await views.host.prompt(session, 'Hello')
  await visit(views.page, session)
}

async function answer(choice) {
  await views.page.getByRole('radio', { name: choice }).click()
  await views.button('Submit').click()
}

async function fill(within, label, text) {
  await within.getByLabel(label, { exact: true }).fill(text)
  await within.getByLabel(label, { exact: true }).blur()
}

for (const kind of ['codex', 'claude', '代码']) {
  test(`${kind} is paused after a tool call at the cap, and goes on in its conversation when the card raises it`, async () => {
    const { model, host, page } = views
    const policy = { ...NO_REVIEW, runBudget: { tokens: 1500 } }
    const group = await newGroup(host, {
      kinds: kind === '代码' ? [] : [kind],
      policy,
      dir: repository({ 'a.md': 'a' }).dir,
    })
    await show(group.session)
    const resumed = []
    model.script = steps({
      work: async (request) => {
        if (!request.prompt.includes('cut short')) return costly(shell(`echo ${request.step} >> log.txt; sleep 0.2`))
        resumed.push(request)
        // This answer passes the new cap too. It is kept, and landing it costs nothing.
        return say('Finished.', { usage: { input: 9000, output: 0 } })
      },
    })
    const runId = await group.start([{ member: group.members[kind], task: 'Count' }])
    await status(runId, 'waiting')
    await page.getByText("The run's budget is used up (2000 tokens of 1500 tokens)").first().waitFor()
    assert.equal(existsSync(join(group.dir, 'log.txt')), false)
    await answer(/Raise to 3500 tokens/)

    const run = await status(runId, 'done')
    assert.deepEqual([run.acceptanceStatus, run.members[0].text], ['none', 'Finished.'])
    assert.equal(readFileSync(join(group.dir, 'log.txt'), 'utf8'), '0\n1\n')
    assert.equal(resumed.length, 1)
    assert.match(JSON.stringify(resumed[0].body), /echo 1 >> log/)
    assert.ok((await group.records()).every(({ again }) => !again))
    assert.match(await remarks(group), /Paused: The run's budget[\s\S]*The run's budget is now 3500 tokens/)
    assert.equal((await meter('group', group.id)).spent.tokens, 11_000)
  })
}

test('meters follow the stream without a request, and a command in the background does not outlast the cap', async () => {
  const { model, host, page } = views
  const group = await newGroup(host, { kinds: ['codex'], policy: { ...NO_REVIEW, runBudget: { tokens: 2500 } } })
  await show(group.session)
  let allowed = 0
  model.script = steps({
    work: async ({ step }) => {
      await until(() => step < allowed, { timeoutMs: 60_000 })
      return costly(step ? shell('true') : call('exec_command', { cmd: 'sleep 600', yield_time_ms: 250 }))
    },
  })
  const runId = await group.start([{ member: 'codex', task: 'Serve' }])
  // The host hides the progress strip while a card is up.
  const gauge = (hasText) => page.locator('[data-council-meter=run]', { hasText }).waitFor({ state: 'attached' })
  await gauge('0 / 2.5K')

  const requests = []
  const note = (request) => request.url().includes('/council/api/') && requests.push(request.url())
  /** Lets the page's timers run, as only a wait can show that it asks nothing. */
  const linger = () => page.evaluate(() => new Promise((done) => setTimeout(done, 1200)))
  page.on('request', note)
  for (allowed = 1; allowed < 3; allowed++) await gauge(`${allowed}K / 2.5K`)
  allowed = Number.POSITIVE_INFINITY
  assert.equal((await status(runId, 'waiting')).hold.meter.spent.tokens, 3000)
  await gauge('3K / 2.5K')
  await linger()
  assert.deepEqual(requests, [])

  await answer(/Stop/)
  await status(runId, 'done')
  await views.tab('Council')
  await views.tab('Budget')
  const card = page.getByRole('region', { name: 'Group budget' })
  await card.getByText('3K tokens').waitFor()
  requests.length = 0
  await host.post('/budget', { scope: 'group', id: group.id, reset: true })
  await card.getByText('0 tokens').waitFor()
  await linger()
  page.off('request', note)
  assert.deepEqual(requests, [])
})

test('a group has a budget in money, says what is unpriced, and is changed and reset in the page', async (t) => {
  const { model, host, page } = views
  for (const bad of [
    { runBudget: { tokens: -1 } },
    { runBudget: { token: 5 } },
    { prices: { m: { input: -1, output: 1 } } },
  ]) {
    assert.match((await host.api('POST', '/config', bad)).body.error, new RegExp(Object.keys(bad)[0]))
  }
  await host.post('/config', { prices: { 'gpt-5.5': { input: 1000, output: 1000 } } })
  t.after(() => host.post('/config', { prices: '' }))
  const group = await newGroup(host, { kinds: ['codex'], policy: { requireCommander: false } })
  await show(group.session)
  await views.tab('Council')
  await views.tab('Budget')
  const card = page.getByRole('region', { name: 'Group budget' })
  await fill(card, 'Cap in dollars', '$0.50')
  await card.getByText('$0.00 / $0.50').waitFor()

  model.script = steps({
    parent: ({ step }) =>
      step ? 'Told.' : call('council_delegate', { assignments: [{ member: 'codex', task: 'Go' }] }),
    work: costly(),
    first: ({ prompt }) => (prompt.includes('cut short') ? pass() : costly(call('glob', { pattern: '*' }))),
  })
  const turn = await host.send(group.session, 'Go')
  await card.getByText('$1.00 / $0.50').waitFor()
  await answer(/Stop/)
  assert.match((await turn.ended()).tools[0].text, /^⛔[\s\S]*用户选择了停止：小组预算已用完/)

  // Nothing starts past the cap.
  model.requests.length = 0
  const [{ runId }] = (await host.get(`/runs?sessionId=${group.session}`)).runs
  await host.post('/budget', { scope: 'run', id: runId, cap: { tokens: 1500 } })
  await host.post('/runs/retry', { runId, task: 0 })
  assert.equal((await status(runId, 'waiting')).hold.meter.account.scope, 'group')
  assert.equal(model.requests.length, 0)
  await host.post('/budget', { scope: 'run', id: runId, cap: { tokens: 2500 } })
  await views.button('Reset the count', card).click()
  await page.getByRole('dialog').getByRole('button', { name: 'Reset the count' }).click()
  await until(async () => (await host.get(`/runs/${runId}`)).hold?.meter.spent.usd >= 1)
  await fill(card, 'Cap in dollars', '5')
  await until(async () => (await host.get(`/runs/${runId}`)).hold?.meter.account.scope === 'run')
  await card.getByText('at least $1.00 / $5.00').waitFor()
  await card.getByText(/The cost of 1K tokens is not known/).waitFor()

  // The review was paused. It goes on in its own conversation.
  await views.tab('Group chat')
  await views.button('Raise the cap').first().click()
  await fill(page.getByRole('region', { name: 'Run budget' }), 'Cap in tokens', '20万')
  assert.equal((await status(runId, 'done')).acceptanceStatus, 'passed')
  assert.equal(new Set(model.requests.filter((it) => stepOf(it) === 'first').map((it) => it.sessionId)).size, 1)
  assert.equal((await meter('run', runId)).cap.tokens, 200_000)
})

test('a team shares slots and a cap, its captain is told once, and only the user raises it', async () => {
  const { model, host } = views
  const captain = await newCaptain(host, workspace())
  await show(captain.session)
  let open = false
  model.script = teamScript(async (request) => {
    await until(() => open, { timeoutMs: 60_000 })
    return memberOf(request) ? costly() : 'Noted.'
  })
  const names = ['a', 'b', 'c']
  await captain.call(
    ['team_budget', { maxConcurrent: 1, maxTotalTokens: 1500, role: 'team_doc', maxTokens: 99 }],
    ['team_create', { name: 'thrift' }],
    ...names.map((name) => ['team_member_add', { name }]),
    ...names.map((name) => ['team_create_task', { subject: name, assignee: name }]),
  )
  await until(async () => (await captain.chat()).records.filter(({ state }) => state.type === 'queued').length === 2)
  assert.deepEqual(await captain.call(['team_budget', { maxConcurrent: 0 }], ['team_budget', {}]), [
    'BAD_ARGS',
    {
      maxConcurrent: 1,
      maxTotalTokens: 1500,
      maxTokens: { team_doc: 99 },
      used: 0,
      remaining: 1500,
      running: 1,
      queued: 2,
    },
  ])
  model.requests.length = 0
  open = true
  await captain.told(/BUDGET_EXCEEDED/)
  assert.equal(model.requests.filter((request) => memberOf(request) === 'c').length, 0)
  await answer(/Stop/)

  const raise = async (choice) => {
    const turn = await host.send(captain.session, JSON.stringify([['team_budget', { maxTotalTokens: 0 }]]))
    await answer(choice)
    return outcome((await turn.ended()).tools[0].text)
  }
  assert.equal(await raise(/Deny/), 'CONFIRM_REQUIRED')
  assert.equal((await raise(/Allow/)).remaining, null)
  await captain.call(['team_status', {}])
  await captain.told(/t3 by c: completed/)
  assert.equal((await captain.notices()).filter((text) => text.includes('BUDGET_EXCEEDED')).length, 1)
})

const PLAN = structured({
  summary: 'Two steps.',
  assignments: [
    { key: 'api', member: '代码', task: 'Write the API' },
    { key: 'docs', member: '代码', task: 'Write the docs', after: ['api'] },
  ],
})

test('a plan waits, is edited in the page for this run only, and starts on a click', async () => {
  const { model, host, page } = views
  const group = await newGroup(host, { kinds: ['codex'], policy: NO_REVIEW })
  await show(group.session)
  await views.tab('Council')
  await views.tab('Rules')
  await page.getByRole('switch', { name: 'Approve plans first' }).click()
  await page.getByRole('status', { name: 'Saved' }).waitFor()
  model.requests.length = 0
  model.script = steps({ plan: PLAN, work: (request) => `${part(request, 'task')} on ${request.model}` })
  const runId = await group.start('Build it')
  const { proposal } = await status(runId, 'waiting')

  const [api, docs] = proposal.tasks
  for (const [body, cause] of [
    [{ assignments: [{ ...api, after: ['docs'] }, docs] }, /api → docs → api/],
    [{ assignments: [{ ...api, member: 'nobody' }] }, /nobody/],
    [{ assignments: [api], members: [{ member: 'ghost', model: 'x' }] }, /ghost/],
    [{ assignments: [] }, /assignments/],
    [{ assignments: [api], revision: 9 }, /刚被改过/],
  ]) {
    assert.match((await host.api('POST', '/runs/plan', { runId, ...body })).body.error, cause)
  }
  assert.deepEqual((await host.get(`/runs/${runId}`)).proposal, proposal)

  await views.tab('Group chat')
  await views.button('Review the plan').first().click()
  const dialog = page.getByRole('dialog')
  await dialog.getByRole('checkbox', { name: /docs/ }).click()
  await dialog.getByText('The dependencies form a cycle: api → docs → api').waitFor()
  await dialog.getByLabel('Member', { exact: true }).selectOption({ label: 'codex · codex' })
  await fill(dialog, 'codex · codex', 'gpt-other')
  await fill(dialog, 'Checks', 'true')
  await dialog.locator('.cc-node', { hasText: 'Write the docs' }).click()
  await views.button('Remove task', dialog).click()
  await views.button('Add task', dialog).click()
  const added = dialog.getByRole('region', { name: 'Task t2' })
  await added.getByRole('checkbox', { name: /api/ }).click()
  await added.getByLabel('What to do').fill('Write the tests')
  assert.deepEqual(model.requests.map(stepOf), ['plan'])
  await views.button('Approve and start', dialog).click()

  const run = await status(runId, 'done')
  assert.deepEqual(
    run.members.map(({ text }) => text),
    ['Write the API on gpt-other', 'Write the tests on gpt-other'],
  )
  const { tasks, records } = await host.get(`/chat?sessionId=${group.session}`)
  assert.deepEqual([tasks[2].after, records.filter(({ step }) => step.type === 'check').length], [[1], 1])
  assert.match(await remarks(group), /Edited and approved the plan/)
  const { members } = (await host.get('/state')).state
  assert.equal(members.find(({ id }) => id === group.members.codex).model, 'gpt-5.5')

  // Stopping at the group's cap leaves another run's plan waiting.
  await host.post('/groups/policy', { id: group.id, budget: { tokens: 1 } })
  const never = [{ member: 'codex', task: 'Never' }]
  const [capped, declined] = [await group.start(never), await group.start(never)]
  await host.post('/runs/approve', { runId: capped })
  await answer(/Stop/)
  await ended(host, capped)
  await host.post('/runs/plan', { runId: declined, assignments: never })
  await host.post('/runs/cancel', { runId: declined })
  assert.deepEqual((await ended(host, declined)).warnings, ['计划没有获得批准，任何任务都没有开始'])
})

test('with nobody to ask, a run ends with a receipt that says why, and no tool lifts the hold', async () => {
  const { model } = views
  const roster = (group) => ({
    'storages/council.json': JSON.stringify({
      members: [{ id: 'm', name: 'm', kind: 'deepseek' }],
      groups: [{ id: 'g', name: 'g', memberIds: ['m'], ...NO_REVIEW, ...group }],
    }),
  })
  for (const [group, why, requests] of [
    [{ runBudget: { tokens: 500 } }, /本轮预算已用完/, [1, 2]],
    [{ approvePlan: true }, /计划还没有得到用户批准/, [0]],
  ]) {
    model.requests.length = 0
    const calls = [
      call('council_policy', { action: 'set', approvePlan: false, runBudget: { tokens: 0 } }),
      call('council_delegate', { assignments: [{ member: 'm', task: 'Go' }] }),
    ]
    model.script = steps({ parent: ({ step, results }) => calls[step] ?? results.at(-1), work: costly(shell('true')) })
    const config = { defaultMode: 'council', defaultGroup: 'g' }
    const { code, stdout } = await headless({ model, task: 'Go', config, files: roster(group) })
    assert.equal(code, 0)
    assert.match(stdout, /⛔ 本次未通过验收/)
    assert.match(stdout, why)
    assert.ok(requests.includes(model.requests.filter((request) => stepOf(request) === 'work').length))
  }
})

test('holds, edits and what was spent survive a restart', async () => {
  const { model, host } = views
  await views.page.goto('about:blank')
  model.script = steps({ work: costly() })
  const group = await newGroup(host, { policy: { ...NO_REVIEW, approvePlan: true, runBudget: { tokens: 500 } } })
  const work = [
    { key: 'a', member: '代码', task: 'a' },
    { member: '代码', task: 'b', after: ['a'] },
  ]
  const [planned, capped] = [await group.start(work), await group.start(work)]
  await host.post('/runs/plan', { runId: planned, members: [{ member: '代码', model: 'deepseek-v4-pro' }] })
  await host.post('/runs/approve', { runId: capped })
  await status(capped, 'waiting')
  await host.restart()
  model.requests.length = 0
  await host.post('/runs/resume', { runId: capped })
  await host.post('/runs/resume', { runId: planned })
  assert.equal((await status(capped, 'waiting')).hold.meter.spent.tokens, 1000)
  assert.equal((await status(planned, 'waiting')).proposal.revision, 2)
  assert.equal(model.requests.length, 0)
  await host.post('/groups/policy', { id: group.id, runBudget: null })
  await status(capped, 'done')
  await host.post('/runs/approve', { runId: planned, revision: 2 })
  await status(planned, 'done')
  assert.equal(model.requests.at(-1).model, 'deepseek-v4-pro')
  assert.equal((await meter('group', group.id)).spent.tokens, 4000)
})
