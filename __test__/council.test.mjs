// One request through every layer: the packed plugin, the real host, both real CLIs, and a real browser.

import assert from 'node:assert/strict'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { CHINESE, DEMO_ROLES, demoScript, STARTING_FILES, setUpDemo } from './model/demo.mjs'
import { pass, stepOf, steps, useCouncil } from './support/council.mjs'
import { call, headless, KEYS, openPage, structured, until, weatherIcon, write } from './support/index.mjs'
import { repository } from './support/repository.mjs'

const REQUEST = '做一个五日天气预报网页，要有图标'
const rig = useCouncil()

function assertSite(dir, hidden = []) {
  const read = (name) => readFileSync(join(dir, name))
  assert.deepEqual(readdirSync(dir).sort(), [...hidden, 'forecast.js', 'icon.png', 'index.html', 'style.css'])
  assert.match(String(read('style.css')), /@media/, 'the rework reached the file')
  assert.deepEqual(read('icon.png'), Buffer.from(weatherIcon()))
}

test('a request is planned, worked by four kinds of member, rejected once, reworked and shown in order', async (t) => {
  const { host, model } = rig
  const { dir, status } = repository(STARTING_FILES)
  const session = await host.newSession(dir)
  const { page, errors, send, close } = await openPage(host, { session, locale: 'zh-CN' })
  t.after(close)

  // The three first tasks answer only when all three have asked, so they must be running at once.
  const demo = demoScript({ delayMs: 5 })
  const asking = new Set()
  const watching = {}
  const watched = new Promise((resolve) => Object.assign(watching, { resolve }))
  model.script = async (request) => {
    if (['work', 'image'].includes(stepOf(request))) {
      asking.add(request.via)
      await until(() => asking.size >= 3)
      await watched
    }
    return demo(request)
  }
  await page.getByRole('switch', { name: '小组模式' }).first().click()
  await until(async () => (await host.get(`/state?sessionId=${session}`)).session.mode === 'council')
  await setUpDemo(host, session)
  await send(REQUEST)
  await page.getByRole('tab', { name: '群聊' }).click()

  const chat = page.locator('[data-council-chat]')
  await until(async () => (await chat.locator('[data-step=work][data-state=running]').count()) === 3)
  watching.resolve()
  const [receipt] = await until(
    async () => {
      const results = await host.toolResults(session)
      return results.length && results
    },
    { timeoutMs: 90_000 },
  )
  assert.match(receipt.text, /^## 拆解\n[\s\S]*4 个任务中 4 个通过审核/)
  assertSite(dir, ['.dsh', '.git'])
  assert.deepEqual(status(), [' M index.html', '?? forecast.js', '?? icon.png', '?? style.css'])

  const { records, tasks } = await host.get(`/chat?sessionId=${session}`)
  const story = (key) => records.filter(({ task }) => tasks[task].key === key)
  const told = (key) =>
    story(key).map(({ author, step, verdict }) => [author.name, step.type, verdict?.ok].join(' ').trim())
  const reviews = ['审校 review true', '指挥 review true']
  const [check, land] = ['dsh-council check', 'dsh-council land']
  const { icon, data, style, page: site } = DEMO_ROLES
  assert.deepEqual(['plan', 'icon', 'data', 'style', 'page'].map(told), [
    ['指挥 plan'],
    [`${icon.name} work`, ...reviews],
    [`${data.name} work`, check, ...reviews, land],
    [`${style.name} work`, '审校 review false', `${style.name} rework`, ...reviews, land],
    [`${site.name} work`, check, ...reviews, land],
  ])
  const inputs = ['icon', 'data', 'style'].flatMap(story)
  assert.ok(
    inputs.every(({ endedAt }) => endedAt <= story('page')[0].startedAt),
    'the page waited for its inputs',
  )
  for (const key of ['data', 'style', 'page']) {
    const [{ tools, usage, text }] = story(key)
    assert.ok(tools.length >= 2 && usage.input > 0 && usage.output > 0 && text.includes(CHINESE.tasks[key].report), key)
  }
  assert.ok(
    rig.requests('rework')[0].text.includes(CHINESE.tasks.style.task) && rig.requests('rework')[0].prompts.length === 2,
  )
  const looked = model.requests.filter(({ images, via }) => via === 'host' && images.length)
  assert.deepEqual(looked.map(stepOf), ['first', 'final'], 'both reviewers were shown the picture')
  const keys = Object.fromEntries(model.requests.map(({ via, key }) => [via, key]))
  assert.deepEqual(keys, { host: KEYS.host, codex: KEYS.codex, claude: KEYS.claude, image: KEYS.image })

  await until(() => chat.evaluate((box) => box.scrollHeight - box.clientHeight - box.scrollTop < 2), {
    what: 'the chat to have followed its end',
    timeoutMs: 5000,
  })
  // The list is virtual, so give it the height to show every bubble.
  await page.setViewportSize({ width: 1280, height: 6000 })
  const expected = records.map(
    ({ step, verdict }) => `${step.type} done ${verdict ? (verdict.ok ? 'pass' : 'fail') : ''}`,
  )
  const shown = () =>
    chat
      .locator('[data-council-record]')
      .evaluateAll((all) => all.map(({ dataset }) => `${dataset.step} ${dataset.state} ${dataset.verdict ?? ''}`))
  await until(
    async () => (await shown()).length === expected.length && !(await shown()).some((one) => one.includes('running')),
  )
  assert.deepEqual(await shown(), expected)
  assert.deepEqual(errors, [])
})

test('the same request works under dsh headless', async () => {
  rig.model.script = demoScript()
  const roles = Object.entries(DEMO_ROLES).map(([id, role]) => ({ id, ...role }))
  const files = { 'storages/council.json': { version: 1, roles } }
  const { code, stdout, cwd } = await headless({
    model: rig.model,
    task: REQUEST,
    config: { defaultMode: 'council' },
    files,
  })
  assert.deepEqual([code, stdout.includes(CHINESE.finished)], [0, true], stdout)
  assertSite(cwd)
})

test('a fresh install works with nothing but the host’s own model', async () => {
  rig.model.requests.length = 0
  rig.model.script = steps({
    parent: ({ step, results }) => (step ? results[0] : call('council_delegate', { request: '写个问候' })),
    plan: structured({ assignments: [{ member: '全栈', task: '写 hello.txt' }] }),
    work: ({ step }) => (step ? '写好了' : write('hello.txt', '你好')),
    final: pass('符合需求'),
  })
  const env = { COUNCIL_CODEX_KEY: undefined, COUNCIL_CLAUDE_KEY: undefined, COUNCIL_IMAGE_KEY: undefined }
  const { stdout, cwd } = await headless({
    model: rig.model,
    task: '写个问候',
    config: { defaultMode: 'council' },
    env,
  })
  assert.match(
    stdout,
    /## 全栈（deepseek \/ deepseek-official \/ deepseek-flash）\n写好了\n实测：改动 1 个文件（A hello\.txt）.*\n审校：通过（fine） · 指挥审核：通过（符合需求）/,
  )
  assert.equal(readFileSync(join(cwd, 'hello.txt'), 'utf8'), '你好')
  assert.deepEqual(rig.model.requests.map(stepOf), ['parent', 'plan', 'work', 'work', 'first', 'final', 'parent'])
})
