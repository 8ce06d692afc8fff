// What members of every kind share: permission cards, the back-off and the user's MCP servers. In the real host.

import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { fileURLToPath } from 'node:url'
import { ended, NO_REVIEW, newGroup, part, pass, stepOf, steps } from './support/council.mjs'
import { call, escalate, fail, scratch, shell, until } from './support/index.mjs'
import { useViews, visit } from './support/views.mjs'

const TOKEN = 'made-up-docs-token'
const views = useViews({ env: { MY_DOCS_TOKEN: TOKEN } })

/** A group whose session the page shows. */
async function shownGroup(options) {
  const group = await newGroup(views.host, options)
  views.model.script = () => 'Hello.'
  await views.host.prompt(group.session, 'Hello')
  await visit(views.page, group.session)
  return group
}

const states = async (group) => (await group.records()).map(({ state }) => state)

test('E10: cards for Codex and Claude are answered by a click while others go on, and Stop withdraws one', async () => {
  const { page, model, host } = views
  const group = await shownGroup({ kinds: ['codex', 'claude'], policy: NO_REVIEW })
  const outside = scratch('outside')
  const command = (name) => `touch ${join(outside, name)} # **not bold** \`\`\``
  model.script = steps({
    work: (request) => (request.step || request.via === 'host' ? 'Done.' : escalate(command(part(request, 'task')))),
  })
  const assign = (names) => Object.entries(names).map(([name, task]) => ({ member: group.members[name], task }))
  const waiting = async () => (await states(group)).filter(({ type }) => type === 'waiting').length
  const card = page.getByText(/(codex|claude) wants to run a command/).last()
  const answer = async (choice, names) => {
    const name = /(codex|claude) wants/.exec(await card.textContent())[1]
    await page.locator('pre').getByText(command(names[name]), { exact: true }).waitFor()
    await page.getByRole('radio', { name: choice }).click()
    await views.button('Submit').click()
    await page.getByText(`${name} wants to run a command`).waitFor({ state: 'detached' })
  }

  for (const [choice, allowed] of [
    [/Allow once/, true],
    [/Deny/, false],
  ]) {
    const names = { codex: `codex-${allowed}`, claude: `claude-${allowed}` }
    const runId = await group.start(assign({ ...names, 代码: 'no card' }))
    await until(async () => (await waiting()) === 2)
    await until(async () => (await host.get(`/runs/${runId}`)).members.some(({ text }) => text === 'Done.'))
    await answer(choice, names)
    await answer(choice, names)
    await ended(host, runId)
    for (const name of Object.values(names)) assert.equal(existsSync(join(outside, name)), allowed)
  }
  const notes = (await group.records()).flatMap((record) => record.notes).map(({ en }) => en)
  assert.equal(notes.filter((note) => note.includes('the user denied this')).length, 2)

  const runId = await group.start(assign({ codex: 'stopped' }))
  await card.waitFor()
  await host.post('/runs/cancel', { callId: runId })
  await card.waitFor({ state: 'detached' })
  assert.equal(existsSync(join(outside, 'stopped')), false)
})

test('E2: five members that get a 429 share one visible wait until its reset, and spend no retry on it', async () => {
  const { model, host } = views
  const group = await newGroup(host, { policy: NO_REVIEW })
  const tasks = ['a', 'b', 'c', 'd', 'e']
  const limited = new Map()
  let reset
  model.script = async (request) => {
    if (request.prompt.startsWith('# Continue')) {
      return Date.now() < reset ? fail(400, 'too early') : `Finished ${limited.get(request.sessionId)}.`
    }
    if (stepOf(request) !== 'work') return 'Noted.'
    if (request.step === 0) return shell('true')
    if (limited.has(request.sessionId)) return fail(400, 'asked again')
    limited.set(request.sessionId, part(request, 'task'))
    await until(() => limited.size === tasks.length)
    reset ??= Date.now() + 3900
    return fail(429, 'slow down', { 'retry-after': '4' })
  }
  const runId = await group.start(tasks.map((task) => ({ member: group.members.代码, task })))
  await until(async () => {
    const reasons = (await states(group)).map(({ reason }) => reason?.en)
    return reasons.length === 5 && new Set(reasons).size === 1 && /until \d\d:\d\d:\d\d.*slow down/.test(reasons[0])
  })
  const run = await ended(host, runId)

  assert.deepEqual(
    run.members.map(({ text }) => text),
    tasks.map((task) => `Finished ${task}.`),
  )
  assert.equal((await group.records()).length, 5)
})

test('a server chosen on the member card serves its work and not its review, and no reply shows its definition', async () => {
  const { page, model, host } = views
  const program = fileURLToPath(new URL('fixtures/mcp-server.mjs', import.meta.url))
  const define = (DOCS_TOKEN) => ({
    mcpServers: { docs: { command: process.execPath, args: [program, 'me'], env: { DOCS_TOKEN } } },
  })
  const refused = await host.api('POST', '/config', define(TOKEN))
  assert.equal(refused.status, 400)
  const replies = [refused, await host.post('/config', define('${'.concat('MY_DOCS_TOKEN}'))), await host.get('/state')]
  assert.doesNotMatch(JSON.stringify(replies), /made-up-docs|mcp-server\.mjs/)

  const group = await shownGroup({ policy: { requirePrelim: true, requireCommander: false } })
  await views.tab('Council')
  for (const name of Object.keys(group.members)) {
    const card = page.locator(`[data-council-member="${name}"]`)
    await views.button('More', card).click()
    await card.getByRole('switch', { name: 'MCP server docs' }).click()
    await card.getByRole('status').waitFor()
  }
  model.script = steps({
    work: ({ step, results }) => (step ? results[0] : call('docs__look_up', { query: 'tides' })),
    first: ({ tools }) => pass(`server: ${tools.includes('docs__look_up')}`),
  })
  const run = await group.run([{ member: group.members.代码, task: 'Look it up' }])
  assert.match(run.members[0].text, /^tides: token of 18, for me\n.*picture/)
  assert.match(JSON.stringify(run), /server: false/)
})
