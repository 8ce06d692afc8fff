// The toggle, the chat and the progress strip, in the real host.

import assert from 'node:assert/strict'
import { once } from 'node:events'
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { dirname, join } from 'node:path'
import { text } from 'node:stream/consumers'
import { test } from 'node:test'
import { setTimeout as sleep } from 'node:timers/promises'
import { NO_REVIEW, pass } from './support/council.mjs'
import { fail, hang, say, shell, until, weatherIcon } from './support/index.mjs'
import { repository } from './support/repository.mjs'
import { council, useViews } from './support/views.mjs'

const views = useViews()
const { button, tab } = views

const coder = (task, more) => ({ member: 'Coder', task, ...more })
const bubbles = (filter = '') => views.page.locator(`[data-council-chat] [data-council-record]${filter}`)
const ended = () => views.page.locator('[data-council-outcome=done]')
const steps = () => bubbles().evaluateAll((all) => all.map(({ dataset }) => `${dataset.step} ${dataset.state}`))

/** Opens a council's chat and asks it for work, from the composer. */
async function ask(script, request = 'Do the work', place = {}) {
  const session = await views.open(place)
  views.model.script = council(script)
  await tab('Group chat')
  await views.page.getByText('The council is ready').waitFor()
  await views.send(request)
  return session
}

/** Collects what the page asks of our routes from now on. */
function listen(t) {
  const paths = []
  const note = (request) => paths.push(...(/\/council\/api(\/\w+)/.exec(request.url())?.slice(1) ?? []))
  views.page.on('request', note)
  t.after(() => views.page.off('request', note))
  return paths
}

test('a blank session is switched on, runs, and shows its round in the conversation and after a reload', async () => {
  const { page, model } = views
  const session = await views.open({ solo: true, spoken: false })
  model.script = council({
    assignments: [coder('Write a.txt')],
    work: (_, { step }) => (step ? 'Wrote **a.txt**.' : shell('echo hi > a.txt')),
  })
  await page.getByRole('switch', { name: 'Council mode' }).click()
  await button('Roster').waitFor()
  assert.equal((await views.state(session)).session.mode, 'council')

  await views.send('Make a file')
  const tail = page.locator('[data-council-digest=tail]')
  await tail.getByRole('button', { name: /Accepted/ }).click()
  await page.getByText(/^Completed in/).click()
  await page.locator('[data-council-digest=card]').getByText('4 messages').waitFor({ state: 'attached' })
  await button('Open the group chat', tail).click()
  await ended().waitFor()
  const expected = ['plan done', 'work done', 'review done', 'review done']
  assert.deepEqual(await steps(), expected)

  await page.reload()
  await ended().waitFor()
  assert.deepEqual(await steps(), expected)
  const work = bubbles('[data-step=work]')
  assert.equal(await work.locator('strong').innerText(), 'a.txt')
  assert.match(await work.locator('footer').innerText(), /tokens\s+cost unknown/)
  await button('1 tool call', work).click()
  await work.getByText('echo hi > a.txt').waitFor()

  await page.getByRole('switch', { name: 'Council mode' }).click()
  await page.getByText('These are its earlier rounds').waitFor()
  await page.reload()
  await ended().waitFor()
  assert.deepEqual(await steps(), expected)
})

test('text streams in, one task and then one member are stopped, and a failure gives its cause', async () => {
  const { page } = views
  await ask({
    assignments: [coder('First'), coder('Second'), coder('Refused'), coder('Later', { after: ['a'] })].map(
      (task, index) => ({ key: 'abcd'[index], ...task }),
    ),
    work: (task) => (task === 'Refused' ? fail(401, 'bad key') : [say(`Halfway through ${task}`), hang()]),
  })
  await bubbles('[data-state=running]').getByText('Halfway through First').waitFor()
  await bubbles('[data-state=running]').getByText('Halfway through Second').waitFor()
  assert.match(await bubbles('[data-state=failed]').innerText(), /key/i)

  await page
    .locator('[data-council-graph]')
    .getByRole('button', { name: /^Second/ })
    .click()
  await button('Stop this task').click()
  await bubbles('[data-state=stopped]').getByText('Halfway through Second').waitFor()
  assert.equal(await bubbles('[data-state=running]').count(), 1)

  await button('Stop Coder').click()
  await ended().waitFor()
  assert.equal(await bubbles('[data-state=stopped]').count(), 2)
  assert.match(
    await page
      .locator('[data-council-graph]')
      .getByRole('button', { name: /^Refused/ })
      .innerText(),
    /Failed/,
  )
})

test('Stop ends a run that was going before the page was reloaded', async () => {
  await ask({ assignments: [coder('Wait')], work: () => [say('Still here'), hang()] })
  await bubbles().getByText('Still here').waitFor()
  await views.page.reload()
  await bubbles('[data-state=running]').getByText('Still here').waitFor()
  await button('Stop', views.page.locator('[data-council-progress]')).click()
  assert.match(await ended().innerText(), /Stopped/)
  assert.equal(await views.page.locator('[data-council-progress]').count(), 0)
})

test('a dropped connection says so, and catches up by itself with nothing missing or doubled', async (t) => {
  const { page, host } = views
  const words = Array.from({ length: 40 }, (_, n) => `w${n}`).join(' ')
  const lost = page.getByText('The connection to DSH is lost')
  const session = await ask({
    assignments: [coder('Count')],
    work: () => say(words, { chunks: 40, delayMs: 40 }),
    first: () => lost.waitFor().then(() => pass()),
  })
  await bubbles().getByText('w0').waitFor()
  t.after(() => page.unrouteAll())
  await page.route('**/council/api/events*', (route) => route.fulfill({ status: 502 }))
  await page.evaluate(() => window.stop())
  await until(async () => (await host.get(`/chat?sessionId=${session}`)).runs[0].status === 'done')
  assert.equal(await ended().count(), 0)

  await page.unrouteAll()
  await ended().waitFor()
  assert.equal(await bubbles('[data-step=work]').locator('.cc-markdown').innerText(), words)
  assert.equal(await lost.count(), 0)
})

test('a solo session and an idle council make no requests, and a hidden page holds no stream', async (t) => {
  const { page, host } = views
  const session = await views.open({ solo: true })
  await page.getByText('Hello.').waitFor()
  const paths = listen(t)
  views.model.script = () => 'Alone.'
  await views.send('Hello again')
  await page.getByText('Alone.').waitFor()
  assert.deepEqual(paths, [])

  await page.getByRole('switch', { name: 'Council mode' }).click()
  await tab('Group chat')
  await page.getByText('The council is ready').waitFor()
  await sleep(300)
  assert.equal(paths.splice(0).filter((path) => path === '/events').length, 1)
  await sleep(2500)
  assert.deepEqual(paths, [])

  const setHidden = (value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true })
      document.dispatchEvent(new Event('visibilitychange'))
    }, value)
  await setHidden(true)
  views.model.script = council({ assignments: [coder('Unseen')] })
  await host.prompt(session, 'Work unseen')
  assert.deepEqual([paths, await bubbles().count()], [[], 0])
  await setHidden(false)
  await ended().waitFor()
})

test('/council switches a blank solo session on, and the page follows', async () => {
  await views.open({ solo: true, spoken: false })
  views.model.script = council({ assignments: [coder('By command')], work: hang })
  await views.send('/council Do it')
  const progress = views.page.locator('[data-council-progress]')
  await progress.getByText('By command').waitFor()
  assert.ok(await views.page.getByRole('switch', { name: 'Council mode' }).isChecked())
  await button('Open the group chat', progress).click()
  const chat = views.page.getByRole('dialog', { name: 'Group chat' })
  await chat.locator('[data-step=work]').waitFor()
  await button('Stop', chat).click()
  await ended().waitFor()
  await views.page.keyboard.press('Escape')
  assert.equal(await progress.count(), 0)
  await button('Open the group chat', views.page.locator('[data-council-ended]')).click()
  assert.match(await ended().innerText(), /Stopped/)
})

test('E9: markup, template braces and a leading slash stay text', async () => {
  const { page, host } = views
  const odd = '<img src=x onerror="window.ran=1"> {{name}} {n} $&'
  const session = await views.open()
  const { state, session: own } = await views.state(session)
  const roleId = state.roles.find(({ name }) => name === 'Coder').id
  await host.post('/members', { name: odd, kind: 'deepseek', roleId, groupId: own.groupId })
  views.model.script = council({
    assignments: [{ member: odd, task: `/clear ${odd}` }],
    work: () => `/help ${odd} <script>window.ran=1</script> [link](javascript:window.ran=1)`,
    first: pass(odd),
  })
  await host.prompt(session, `Say ${odd}`)
  await tab('Group chat')
  await ended().waitFor()

  const chat = page.locator('[data-council-chat]')
  const work = bubbles('[data-step=work]')
  assert.equal(await chat.locator('.cc-request').innerText(), `Say ${odd}`)
  assert.equal(await work.locator('header b').first().textContent(), odd)
  assert.ok((await work.textContent()).includes(`/clear ${odd}The member says/help ${odd} <script>`))
  assert.equal(await chat.locator('.cc-verdict .cc-plain').first().innerText(), odd)
  assert.equal(await chat.locator('img, script, a').count(), 0)
  assert.equal(await page.evaluate(() => window.ran), undefined)
})

test('E13: a remote image loads only on a click, however it is written, and code keeps its text', async (t) => {
  const fetched = []
  const server = createServer(({ url }, response) => {
    fetched.push(url)
    response.writeHead(200, { 'content-type': 'image/png' }).end(weatherIcon(32))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  t.after(() => server.close().closeAllConnections())
  const at = `http://127.0.0.1:${server.address().port}`
  const forms = [
    `![inline](${at}/inline.png) ![](<${at}/untitled.png> "title") ![full][ref] ![collapsed][] ![shortcut]`,
    `[![linked](${at}/linked.png)](${at}/page) !![twice](${at}/twice.png) \\\\![escaped](${at}/escaped.png)`,
    `![nested [brackets]](${at}/nested.png) ![two\nlines](${at}/lines.png) \\\`![ticks](${at}/ticks.png)\``,
    `> - ![quoted](${at}/quoted.png)`,
    `| a |\n|---|\n| ![cell](${at}/cell.png) |`,
    `<img src="${at}/html.png">`,
    `[ref]: ${at}/full.png\n[collapsed]: ${at}/collapsed.png\n[shortcut]: ${at}/shortcut.png`,
    '```rust\nlet all = vec![1](2);\n```',
    `    \`\`\`\n![unfenced](${at}/unfenced.png)`,
  ]
  await ask({ assignments: [coder('Draw')], work: () => say(forms.join('\n\n'), { chunks: 60, delayMs: 5 }) })
  await ended().waitFor()
  const work = bubbles('[data-step=work]')
  await button('Show all', work).click()
  assert.equal(await work.locator('pre').first().innerText(), 'let all = vec![1](2);')
  assert.deepEqual([await work.locator('img').count(), fetched], [0, []])

  for (const name of ['inline', 'shortcut']) {
    await work.getByRole('link', { name, exact: true }).click()
    await until(() => work.locator(`img[src$="${name}.png"]`).evaluate((image) => image.naturalWidth === 32))
  }
  assert.deepEqual(fetched, ['/inline.png', '/shortcut.png'])
})

test('a long round draws only what is in view, follows its end, and has a readable graph and timeline', async () => {
  const { page, host } = views
  const session = await views.open()
  const { session: own } = await views.state(session)
  await host.post('/groups/policy', { id: own.groupId, requirePrelim: false, requireCommander: false })
  await host.post('/members', { name: 'Painter', kind: 'image', model: 'gpt-image-2.6-flare', groupId: own.groupId })
  const assignments = Array.from({ length: 100 }, (_, n) => ({
    key: `k${n}`,
    member: 'Painter',
    task: `Frame ${n}`,
    after: n < 40 ? ['k0'].slice(0, n) : n % 4 ? [`k${n - 1}`] : [],
  }))
  views.model.script = council({ assignments })
  await tab('Group chat')
  await views.send('Paint the frames')
  await ended().waitFor({ timeout: 60_000 })
  assert.ok((await bubbles().count()) < 20)

  await page.locator('[data-council-chat]').press('Home')
  await page.locator('.cc-request').waitFor()
  await button('Back to latest').click()
  await button('Timeline', ended()).click()
  const dialog = page.getByRole('dialog')
  assert.equal(await dialog.locator('.cc-bar').count(), 101)
  await dialog.getByRole('tab', { name: 'Graph' }).click()
  const boxes = await dialog
    .locator('.cc-node')
    .evaluateAll((all) => all.map((node) => node.getBoundingClientRect().toJSON()))
  const overlaps = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom
  assert.equal(boxes.filter((a) => a.width > 150 && !boxes.some((b) => overlaps(a, b))).length, 100)
})

test('a file that a member made is previewed or downloaded', async () => {
  const picture = weatherIcon(32).toString('base64')
  // The header of one second of 8-bit sound at 8 kHz.
  const sound = 'UklGRmQfAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YUAfAAA='
  const commands = [
    `echo ${picture} | base64 -d > icon.png`,
    `(echo ${sound} | base64 -d; head -c 8000 /dev/zero) > tune.wav`,
    'echo noted > notes.txt',
  ]
  await ask({
    assignments: [coder('Make files')],
    work: (_, { step }) => (step ? 'See `icon.png`, `tune.wav` and `notes.txt`.' : shell(commands.join('; '))),
  })
  await ended().waitFor()
  const work = bubbles('[data-step=work]')
  await until(() => work.getByRole('img', { name: 'icon.png' }).evaluate((image) => image.naturalWidth === 32))
  await until(() => work.locator('audio').evaluate((audio) => audio.duration === 1))
  const [download] = await Promise.all([
    views.page.waitForEvent('download'),
    work.getByRole('link', { name: 'notes.txt' }).click(),
  ])
  assert.equal(await text(await download.createReadStream()), 'noted\n')
})

/** Asks a council without reviews for work in a repository. Each task is a command, which its member runs. */
async function askIn(repo, assignments, script) {
  const session = await views.open({ dir: repo.dir })
  const { groupId } = (await views.state(session)).session
  await views.host.post('/groups/policy', { id: groupId, ...NO_REVIEW, maxRework: 0 })
  const work = (task, { step }) => (step ? 'All tests pass.' : shell(task))
  views.model.script = council({ assignments, work, ...script })
  await tab('Group chat')
  await views.send('Do the work')
}
const dialog = (name) => views.page.getByRole('dialog', { name })
const delivery = (key, state) => ended().locator(`[data-council-task=${key}] [data-council-delivery=${state}]`)
const words = async (locator) => (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim())

test('a bubble lists what was measured, each file opens its diff, and undo refuses by name before it succeeds', async () => {
  const { page } = views
  const repo = repository({
    '.gitignore': '*.log\n',
    '说 明.md': 'same\nold line\n',
    'before.txt': 'moved\n',
    'gone.txt': 'gone\n',
    'tests/sum.test.js': 'assert(sum)\n',
  })
  const commands = [
    `printf 'same\\n<img src=x> line\\n' > '说 明.md'; mv before.txt after.txt; rm gone.txt; echo > tests/sum.test.js`,
    `echo ${weatherIcon(32).toString('base64')} | base64 -d > icon.png; seq 400000 > long.txt`,
    'echo built > out.log; mkdir -p .dsh; echo {} > .dsh/council.json',
  ]
  await askIn(repo, [coder(commands.join('; '), { key: 'a' })])
  await delivery('a', 'landed').waitFor()
  await ended().getByText('No check ran in this round').waitFor()
  const work = bubbles('[data-step=work]')
  assert.deepEqual(await words(work.locator('[data-council-changes] li')), [
    'R before.txt → after.txt',
    'D gone.txt −1',
    'A icon.png binary',
    'A long.txt +400000',
    'M tests/ sum.test.js existing test +1 −1',
    'M 说 明.md +1 −1',
    'I out.log 6 B',
    'A .dsh/ council.json +1',
  ])
  assert.equal(await work.getByRole('link', { name: 'icon.png' }).count(), 1)

  await work.getByRole('button', { name: '说 明.md' }).click()
  const diff = page.locator('[data-council-diff]')
  await diff.getByText('old line').waitFor()
  assert.deepEqual(await words(diff.locator('.diff-code')), ['same', 'old line', '<img src=x> line'])
  const pick = (name) => diff.getByRole('button', { name }).click()
  await pick('after.txt')
  await diff.getByText('No line changed').waitFor()
  await page.keyboard.press('ArrowDown')
  await diff.locator('.diff-code-delete').getByText('gone').waitFor()
  await pick('icon.png')
  await until(() => diff.locator('img').evaluate((image) => image.naturalWidth === 32))
  await pick('long.txt')
  await diff.getByText('only its start is here').waitFor()
  await diff.locator('section > button').click()
  await until(async () => (await diff.locator('.diff-line').count()) === 2000)
  await page.keyboard.press('Escape')

  repo.write({ '说 明.md': 'same\nmine\n' })
  await button('Undo', ended()).click()
  await button('Undo the changes').click()
  assert.match(await dialog('Undo round 1?').getByRole('alert').innerText(), /说 明\.md/)
  assert.equal(repo.read('gone.txt'), null)
  repo.write({ '说 明.md': 'same\n<img src=x> line\n' })
  await button('Undo the changes').click()
  await delivery('a', 'undone').waitFor()
  assert.deepEqual([repo.status(), await button('Undo').count()], [[], 0])
})

test('a running check shows, a failed one opens its output, and the kept work is applied, also in solo mode', async () => {
  const { page } = views
  const repo = repository({ '.dsh/council.json': { checks: ['echo all is well', 'test -f never'] } })
  const gate = join(repo.dir, '.git', 'open')
  const check = `until test -f ${gate}; do sleep 0.1; done; printf '\\033[31m%s is <b>wrong</b>\\n' "$(cat a.txt)"; exit 3`
  await askIn(repo, [coder('echo 41 > a.txt', { key: 'a', checks: [check] })])
  const step = bubbles('[data-step=check]')
  await step.locator('[data-council-check=pending]', { hasText: /until test.*running/is }).waitFor()
  writeFileSync(gate, '')
  await delivery('a', 'kept').waitFor()
  assert.deepEqual(await words(step.locator('pre')), ['41 is <b>wrong</b>'])
  const [passed, old, own] = await words(step.locator('li'))
  assert.match(passed, /^echo all is well project’s check Passed/)
  assert.match(old, /Exit code 1 .*Failed before this work too/)
  assert.match(own, /task’s check Exit code 3 [\d.]+ ?s 41/)
  assert.match(await ended().locator('.cc-notice').innerText(), /check/i)
  await step.getByRole('button', { name: 'echo all is well' }).click()
  await step.getByText('all is well', { exact: true }).waitFor()

  await page.getByRole('switch', { name: 'Council mode' }).click()
  await page.getByText('These are its earlier rounds').waitFor()
  await button('View', ended()).click()
  await page.locator('.diff-code-insert').getByText('41').waitFor()
  await button('Apply', page.locator('[data-council-diff]')).click()
  await dialog('Apply this work?').getByText('This work was not accepted.').waitFor()
  assert.equal(repo.read('a.txt'), null)
  await button('Apply to my files').click()
  await delivery('a', 'applied').waitFor()
  assert.equal(repo.read('a.txt'), '41\n')
})

test('a landing that conflicts names the file, and its member resolves it', async () => {
  const repo = repository({ 'title.txt': 'Weather\n' })
  await askIn(repo, [coder('echo Rain > title.txt', { key: 'a' })], {
    work(task, { step }) {
      repo.write({ 'title.txt': 'Sun\n' })
      return step ? 'Done.' : shell(task)
    },
    resolve: ({ step }) => (step ? 'Merged.' : shell('echo Rainbow > title.txt')),
  })
  await delivery('a', 'landed').waitFor()
  assert.deepEqual(await steps(), ['plan done', 'work done', 'land done', 'resolve done', 'land done'])
  const [first, second] = await words(bubbles('[data-step=land]'))
  assert.match(first, /Not landed .*title\.txt: both changed the same lines$/)
  assert.match(second, /^Landing Landed/)
})

/** Runs in the page, and returns a short real film in base64. */
async function recordFilm() {
  const canvas = Object.assign(document.createElement('canvas'), { width: 32, height: 32 })
  const recorder = new MediaRecorder(canvas.captureStream(), { mimeType: 'video/webm' })
  const painting = setInterval(() => canvas.getContext('2d').fillRect(0, 0, 32, 32), 20)
  const parts = []
  await new Promise((resolve) => {
    recorder.ondataavailable = ({ data }) => parts.push(data) === 3 && recorder.stop()
    recorder.onstop = resolve
    recorder.start(50)
  })
  clearInterval(painting)
  return btoa(String.fromCharCode(...new Uint8Array(await new Blob(parts).arrayBuffer())))
}

test('a retrying member, an overlapping edit, a film and an avatar file each show', async (t) => {
  const avatar = join(views.host.home, 'storages/council-images/avatar-deepseek-small.png')
  mkdirSync(dirname(avatar), { recursive: true })
  writeFileSync(avatar, weatherIcon(192))
  t.after(() => rmSync(avatar))
  const [film, wrote] = [await views.page.evaluate(recordFilm), new Set()]
  let recovered = false
  await ask({
    assignments: [coder('one'), coder('two')],
    async work(task, { step }) {
      if (step) return until(() => wrote.add(task).size === 2).then(() => 'Done.')
      if (task === 'two' && !recovered) return fail(503, 'overloaded')
      return shell(`echo ${task} >> notes.txt; base64 -d > ${task}.webm <<< ${film}`)
    },
  })
  await bubbles('[data-state=retrying]')
    .getByText(/Retrying: .*overloaded/)
    .waitFor()
  recovered = true
  await ended().waitFor()
  const work = bubbles('[data-step=work]')
  assert.equal(await work.getByText('Coder seems to have edited notes.txt at the same time').count(), 2)
  const widths = () => work.locator('video').evaluateAll((all) => all.map(({ videoWidth }) => videoWidth).join())
  await until(async () => (await widths()) === '32,32')
  assert.equal(
    await work
      .locator('img[src$="avatar-deepseek-small.png"]')
      .first()
      .evaluate((image) => image.naturalWidth),
    192,
  )
})

test('rounds before the newest twenty load on request', async () => {
  const sessionId = await views.open()
  const id = (await views.state(sessionId)).session.groupId
  for (let round = 1; round <= 22; round++) {
    await views.host.post('/confirm', { id, text: `Request ${round}.`, assignments: [{ member: 'nobody', task: 'x' }] })
  }
  await views.page.reload()
  await tab('Group chat')
  await views.page.getByText('Request 22.').first().waitFor()
  assert.equal(await views.page.getByText('Request 1.').count(), 0)
  await button('Load earlier rounds').click()
  await views.page.getByText('Request 1.').waitFor({ state: 'attached' })
})

test('nothing overflows sideways at phone width', async (t) => {
  const { page } = views
  const wide = 'x'.repeat(200)
  await ask({ assignments: [coder(wide)], work: () => `${wide}\n\n\`\`\`\n${wide}\n\`\`\`` }, wide)
  await ended().waitFor()
  const desktop = page.viewportSize()
  t.after(() => page.setViewportSize(desktop))
  await page.setViewportSize({ width: 390, height: 800 })
  const fits = (what) =>
    until(
      () =>
        page.evaluate(() => {
          const parts = [
            document.documentElement,
            ...document.querySelectorAll('.cc-scroll, .cc-dialog-body, .cc-toggle'),
          ]
          return parts.every(
            (part) => part.scrollWidth <= part.clientWidth && part.getBoundingClientRect().right <= 390,
          )
        }),
      { what: `${what} to fit`, timeoutMs: 3000 },
    )
  await fits('the chat')
  await tab('Council')
  for (const section of ['Roster', 'Rules', 'Keys and models', 'Settings', 'Usage', 'Clean-up']) {
    await tab(section)
    await fits(section)
  }
  await button('Roster').click()
  await page.getByRole('dialog').waitFor()
  await fits('the roster panel')
})
