// The Subagents tab and the user's controls, by click, in the real host.

import assert from 'node:assert/strict'
import { text } from 'node:stream/consumers'
import { test } from 'node:test'
import { part, reject, steps } from './support/council.mjs'
import { crowdOf, feed, tapStream } from './support/crowd.mjs'
import { call, fail, hang, say, shell, structured, until, workspace, writeFiles } from './support/index.mjs'
import { repository } from './support/repository.mjs'
import { memberOf, newCaptain, teamScript } from './support/team.mjs'
import { useViews, visit } from './support/views.mjs'

const views = useViews()
const { button, tab } = views

const subject = (request) => part(request, 'task')?.split('\n')[0]
const task = (subject, more) => ['team_create_task', { subject, ...more }]
const node = (key) => views.page.locator('.cc-node', { hasText: new RegExp(`^${key} `) })
const stands = (key, label) => node(key).getByText(label, { exact: true }).waitFor({ timeout: 60_000 })
const mate = (name) => views.page.locator(`[data-council-mate=${name}]`)
const header = () => views.page.locator('[data-council-team]')
const records = (filter) => views.page.locator(`[data-council-chat] [data-council-record]${filter}`)

async function openTeam(member, ...calls) {
  views.model.script = teamScript(member)
  const captain = await newCaptain(views.host, workspace())
  await captain.call(['team_create', { name: 'Crew <b>', description: 'Ship {n} things' }], ...calls)
  await visit(views.page, captain.session)
  await tab('Subagents')
  return captain
}

/** Presses a control of the picked task, and confirms it. */
async function control(name, reason, within = views.page.locator('.cc-detail')) {
  await button(name, within).click()
  const dialog = views.page.getByRole('dialog', { name })
  await dialog.getByRole('textbox').fill(reason)
  await button(name, dialog).click()
  await dialog.waitFor({ state: 'detached' })
}

test('roles are set in the page, and a pipeline shows its steps, traces and card', async (t) => {
  const { host, model, page } = views
  t.after(() => host.post('/config', { teamRoles: '', teamMaxDepth: '', ocr: '' }))
  const roleOf = ({ system }) => /You are team_(\w+), a subagent/.exec(system)?.[1]
  const roles = {
    code_write: ({ step }) => (step ? 'Written.' : shell('echo "a + b" > add.js')),
    code_review: () => structured({ verdict: 'pass', scope: ['add.js'] }),
  }
  model.script = (request) => (roles[roleOf(request)] ?? teamScript())(request)
  await host.post('/members', { name: 'Judge', kind: 'deepseek', model: 'deepseek-v4-pro' })
  const captain = await newCaptain(host, repository({ 'README.md': '# Hi\n' }).dir)
  await host.prompt(captain.session, 'Hello')
  await visit(page, captain.session)
  await tab('Subagents')

  const field = (role, label) => page.getByRole('group', { name: role, exact: true }).getByLabel(label, { exact: true })
  // The click saves the field that it leaves too, and neither edit may undo the other.
  await field('team_code_write', 'Max tokens').fill('2k')
  await field('team_doc', 'Write docs').click()
  await field('team_code_review', 'Framework').selectOption({ label: 'Member: Judge' })
  await page.getByRole('switch', { name: 'Use ocr in reviews' }).click()
  await page.getByText('deepseek · deepseek-v4-pro').waitFor()
  await until(async () => (await views.state(captain.session)).config.ocr === 'off')
  await page.getByText('8 of 9 on').waitFor()
  await field('team_read', 'Max tokens').fill('0')
  await field('team_read', 'Max tokens').blur()
  await page.getByRole('alert').getByText('above 0').waitFor()

  model.requests.length = 0
  await captain.call(['team_run', { pipeline: 'code', prompt: 'Add numbers' }])
  const [first, last] = [model.requests.find(roleOf), model.requests.findLast(roleOf)]
  assert.deepEqual([first.body.max_tokens, roleOf(last), last.model], [2000, 'code_review', 'deepseek-v4-pro'])
  const traces = (within) => within.getByRole('link', { name: 'Trace' })
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    traces(page.locator('[data-council-call=done]')).nth(1).click(),
  ])
  assert.match(download.suggestedFilename(), /^review-.*\.md$/)
  assert.match(await text(await download.createReadStream()), /verdict: pass/)

  await tab('Chat')
  const digest = (place) => page.locator(`[data-council-digest=${place}]`, { hasText: 'Add numbers' })
  await digest('tail').getByRole('button').first().click()
  await traces(digest('tail')).nth(1).waitFor()
  await page
    .getByText(/^Completed in/)
    .last()
    .click()
  await digest('card').waitFor({ state: 'attached' })
})

test('the toggle offers three modes, and team mode has its own welcome', async () => {
  const { page } = views
  const session = await views.open({ solo: true })
  const becomes = (mode) => until(async () => (await views.state(session)).session.mode === mode)
  await tab('Subagents')
  await button('Turn on team mode').click()
  await page.getByText('No subagents yet').waitFor()
  assert.ok(await page.getByRole('switch', { name: 'Team mode' }).isChecked())
  await page.getByRole('switch', { name: 'Council mode' }).click()
  await button('Roster').waitFor()
  await page.getByRole('switch', { name: 'Team mode' }).click()
  await becomes('team')
  await button('Roster').waitFor({ state: 'detached' })
  await button('Solo').click()
  await becomes('solo')
})

test('a team shows live, and is stopped, retried, reassigned, answered and archived', async () => {
  const { page, model } = views
  const captain = await openTeam(
    (request) => {
      if (memberOf(request) === 'asker') {
        if (request.text.includes('blue')) return 'Painted.'
        return request.step ? 'Waiting.' : call('team_send', { to: 'captain', content: 'Which **colour**?' })
      }
      if (subject(request) === 'refused' && memberOf(request) === 'bo') return fail(401, 'bad key')
      const handover = part(request, 'handover')
      return subject(request) === 'slow' && !handover
        ? [say('Halfway'), hang()]
        : `Done. ${handover?.split('\n').at(-1)}`
    },
    ...['ann', 'bo', 'asker'].map((name) => ['team_member_add', { name, role: `${name}’s role` }]),
    task('slow', { assignee: 'ann' }),
    task('refused', { assignee: 'bo' }),
    task('paint', { assignee: 'asker' }),
    task('last', { assignee: 'ann', dependencies: ['t1', 't2'] }),
    task('next', { assignee: 'ann' }),
  )
  const labels = { t1: 'Working', t2: 'Failed', t3: 'Parked', t4: 'Blocked', t5: 'Open' }
  for (const [key, label] of Object.entries(labels)) await stands(key, label)
  assert.match(await header().innerText(), /^Crew <b>\s+Running.*0\/5 completed/s)
  assert.match(await mate('ann').innerText(), /ann’s role.*deepseek · deepseek-flash.*Working\s+t1 · slow.*0\/3/s)
  await page.getByText('Ship {n} things').waitFor()

  await captain.call(['team_send', { to: 'ann', content: 'For later', wait_for_reply: false }])
  await mate('ann').getByText('1 unread').waitFor()
  await button('Messages of ann').click()
  assert.match(await records('[data-postage=waiting]').innerText(), /Captain\s+@ann\s+For later\s+Not delivered yet/)
  assert.equal(await records('[data-member=asker]').count(), 0)
  await tab('Board')
  await mate('ann').getByText('1 unread').waitFor()

  await button('Stop ann', mate('ann')).click()
  await stands('t1', 'Cancelled')
  await stands('t5', 'Completed')
  await header().getByText('Idle').waitFor()
  assert.equal(await page.locator('[data-council-progress]').count(), 0, 'an idle team is not working')
  await node('t1').click()
  await control('Retry', 'once more')
  await stands('t1', 'Completed')
  await node('t2').click()
  await control('Reassign', 'bo has no key')
  await stands('t4', 'Completed')
  assert.match(await node('t2').innerText(), /ann\s+Completed/)

  await button('Messages of asker').click()
  assert.equal(await records('[data-postage=delivered] strong').innerText(), 'colour')
  await page.getByRole('combobox', { name: 'Message a member' }).fill('blue')
  await page.keyboard.press('Enter')
  await header().getByText('5/5 completed').waitFor()
  await button('Everyone').click()
  for (const reason of ['once more', 'bo has no key']) await records('').getByText(`Done. ${reason}`).waitFor()

  await captain.told(/"completed":5/)
  await captain.call(['team_member_remove', { name: 'bo' }])
  await tab('Board')
  await mate('bo').waitFor({ state: 'detached' })
  await mate('ann').getByTitle('Open the session of ann').click()
  await header().waitFor({ state: 'detached' })
  await page.getByText('Done. bo has no key').first().waitFor()

  await captain.call(['team_delete', { confirm: true }])
  model.requests.length = 0
  await visit(page, captain.session)
  await tab('Subagents')
  await page.getByRole('button', { name: /^Crew <b>/ }).click()
  await mate('bo').getByText('Removed').waitFor()
  await node('t1').click()
  assert.equal(await page.locator('.cc-controls button').count(), 0)
  assert.deepEqual(model.requests.filter(memberOf), [])
})

test('a team and a council run that were killed each go on at a click', async () => {
  const { page, host, model } = views
  const session = await views.open()
  let killed = false
  const work = () => (killed ? 'Finished.' : [say('Halfway'), hang()])
  const captain = await openTeam(work, ['team_member_add', { name: 'ann' }], task('slow'))
  const [team, council] = [model.script, steps({ work, continue: work, parent: 'Noted.' })]
  model.script = (request) => (memberOf(request) ? team : council)(request)
  const id = (await views.state(session)).session.groupId
  await host.post('/confirm', { id, sessionId: session, assignments: [{ member: 'Coder', task: 'wait' }] })
  await stands('t1', 'Working')
  await button('Stop the team').click()
  await stands('t1', 'Interrupted')
  await button('Resume', header()).click()
  await stands('t1', 'Working')

  await page.goto('about:blank')
  await host.kill('SIGKILL')
  killed = true
  await host.restart()
  await page.goto(host.url)
  await visit(page, captain.session)
  await tab('Subagents')
  await stands('t1', 'Interrupted')
  await button('Resume', header()).click()
  await stands('t1', 'Completed')

  await visit(page, session)
  await tab('Group chat')
  await button('Resume', page.locator('[data-council-outcome=interrupted]')).click()
  await page.locator('[data-council-outcome=done]').getByText('Accepted').waitFor()
})

test('@member steers a running Codex, a rejection is overruled, and the run is exported', async () => {
  const { page, host, model } = views
  const repo = repository({ 'README.md': '# Hi\n' })
  const session = await views.open({ dir: repo.dir })
  const id = (await views.state(session)).session.groupId
  await host.post('/members', { name: 'Cody', kind: 'codex', model: 'gpt-5.5', groupId: id })
  await host.post('/groups/policy', { id, requireCommander: false, maxRework: 0 })
  const wait = shell(`until test -f ${repo.dir}/.git/go; do sleep 0.1; done; echo hi > a.txt`)
  model.script = steps({
    work: wait,
    message: (it) => `Heard: ${part(it, 'message')}`,
    first: reject('Too short'),
    parent: 'Noted.',
  })
  await host.post('/confirm', { id, sessionId: session, assignments: [{ member: 'Cody', task: 'write' }] })
  await tab('Group chat')
  await records('[data-state=running] .cc-tools').waitFor({ timeout: 60_000 })

  const box = page.getByRole('combobox', { name: 'Message a member' })
  await box.fill('@nobody hello')
  await box.press('Enter')
  await page
    .locator('[data-council-tell]')
    .getByText(/Name one of the members/)
    .waitFor()
  await box.fill('@cod')
  assert.deepEqual((await page.getByRole('option').allInnerTexts()).sort(), ['Coder', 'Cody'])
  await box.pressSequentially('y')
  await box.press('Enter')
  await box.pressSequentially('use <i>tabs</i>')
  await box.press('Enter')
  await records('[data-step=message]').getByText('use <i>tabs</i>').waitFor()
  writeFiles(repo.dir, { '.git/go': '' })
  await records('[data-step=work]').getByText('Heard: use <i>tabs</i>').waitFor()
  await records('[data-postage=delivered]').waitFor()

  const outcome = page.locator('[data-council-outcome=done]')
  await outcome.waitFor()
  assert.equal(repo.read('a.txt'), null)
  await control('Pass it anyway', 'Short is fine', page)
  await outcome.locator('[data-council-delivery=landed]').waitFor()
  assert.equal(repo.read('a.txt'), 'hi\n')
  assert.match(await records('[data-verdict=pass]').innerText(), /^You.*overruled.*Short is fine/s)

  await button('Export', outcome).click()
  async function download(name) {
    const [file] = await Promise.all([page.waitForEvent('download'), page.getByRole('link', { name }).click()])
    return text(await file.createReadStream())
  }
  assert.match(await download('Markdown'), /Short is fine/)
  assert.equal(JSON.parse(await download('JSON')).run.sessionId, session)
  await page.keyboard.press('Escape')
})

test('a team of 5,000 tasks is drawn a page at a time, and any task or message can be reached', async () => {
  const { page } = views
  await page.addInitScript(tapStream)
  const captain = await openTeam(() => 'Done.', ['team_member_add', { name: 'ann' }], task('one'))
  await captain.told(/Nothing is running/)
  await until(async () => (await captain.chat()).records.at(-1).envelope.state.type === 'delivered')
  await stands('t1', 'Completed')
  const real = await captain.chat()
  const crowd = crowdOf(real, 5000)
  await feed(page, [crowd.whole, ...crowd.events(3)])
  assert.equal(await page.locator('.cc-node').count(), 100)
  await button('Last page').click()
  await node('t5000').waitFor()
  await page.getByRole('searchbox').fill('job 4201')
  await node('t4201').click()
  await page.getByRole('tab', { name: 'Timeline' }).click()
  await page.getByText('8401–8600 of 10003').waitFor()
  assert.equal(await page.locator('.cc-bar').count(), 200)

  await tab('Messages')
  await records('').getByText('Result 10002').waitFor()
  await page.locator('[data-council-chat]').press('Home')
  await button('Show earlier messages (9750 more)').click()
  await records('').getByText('Result 9749').waitFor()

  const notice = real.records.at(-1)
  const envelope = { ...notice.envelope, state: { type: 'waiting' } }
  const mail = [...'abcdefg'].map((text, n) => ({ ...notice, attempt: 20_000 + n, text, envelope }))
  await feed(page, [{ ...crowd.whole, reset: false, tasks: [], records: mail }])
  await tab('Board')
  const inbox = page.getByRole('region', { name: '7 messages the captain has not read' })
  assert.deepEqual(await inbox.locator('.cc-fold').allInnerTexts(), [...'cdefg'])
})

test('a team still shows under more than a page of later runs', async () => {
  const { page, host } = views
  const { session } = await openTeam(() => 'Done.', ['team_member_add', { name: 'ann' }])
  const id = (await host.post('/sessions/mode', { sessionId: session, mode: 'council' })).session.groupId
  for (let n = 2; n <= 23; n++) {
    await host.post('/confirm', { id, text: `Request ${n}.`, assignments: [{ member: 'nobody', task: 'x' }] })
  }
  await page.reload()
  await mate('ann').waitFor()
  await button('Load earlier rounds').click()
  await button('Load earlier rounds').waitFor({ state: 'detached' })
  await tab('Group chat')
  await page.getByText('Request 23.').first().waitFor()
  await page.locator('[data-council-chat]').press('Home')
  await page.getByText('Request 2.').first().waitFor()
})
