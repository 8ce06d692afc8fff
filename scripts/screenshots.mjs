// Plays the demo in the real host and photographs it. Run `npm run build` first.
//
//   node scripts/screenshots.mjs         the README's pictures, into docs/images
//   node scripts/screenshots.mjs DIR     also every other view, in both themes and at phone width, into DIR
//
// With --team it plays only the team.

import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { CHINESE, DEMO_ROLES, demoScript, ENGLISH, STARTING_FILES, setUpDemo } from '../__test__/model/demo.mjs'
import { teamDemo } from '../__test__/model/team-demo.mjs'
import { part, stepOf } from '../__test__/support/council.mjs'
import { openPage, scratch, startHost, startModel, writeFiles } from '../__test__/support/index.mjs'
import { initRepository } from '../__test__/support/scratch.mjs'
import { newCaptain } from '../__test__/support/team.mjs'
import en from '../locale/en.json' with { type: 'json' }
import zh from '../locale/zh.json' with { type: 'json' }
import { root } from './lib/project.mjs'

const { values, positionals } = parseArgs({ options: { team: { type: 'boolean' } }, allowPositionals: true })
const [gallery] = positionals
const DESKTOP = { width: 1200, height: 960 }
const PHONE = { width: 390, height: 844 }

const LANGUAGES = {
  zh: {
    locale: 'zh-CN',
    title: '天气页面（脚本演示）',
    words: zh.views,
    request: '做一个本周天气的网页，要有图标，手机上也要好看。',
    names: ['画师', '数据', '样式', '代码'],
  },
  en: {
    locale: 'en-US',
    title: 'Scripted demo',
    words: en.views,
    request: 'Build a page for this week’s weather, with an icon. It has to work on a phone.',
    names: ['Artist', 'Data', 'Stylist', 'Coder'],
  },
}

function demoProject() {
  const directory = join(scratch('demo'), 'weather')
  writeFiles(directory, STARTING_FILES)
  initRepository(directory)
  return directory
}

async function openDemo(host, lang) {
  const session = await host.newSession(demoProject())
  const headers = { 'accept-language': lang }
  await host.api('POST', '/sessions/mode', { sessionId: session, mode: 'council' }, { headers })
  for (const [index, role] of Object.values(DEMO_ROLES).entries()) role.name = LANGUAGES[lang].names[index]
  await setUpDemo(host, session)
  return openPage(host, { session, locale: LANGUAGES[lang].locale, viewport: DESKTOP })
}

/** The demo, held in the middle of its rework and of the data's last review, so that each take shows the same moment. */
function heldDemo() {
  const play = demoScript({ delayMs: 30 })
  const demo = {}
  const released = new Promise((resolve) => {
    demo.release = resolve
  })
  demo.script = async (request) => {
    const lastOfData = stepOf(request) === 'final' && part(request, 'task').includes('`forecast`')
    if (request.step === 1 && (stepOf(request) === 'rework' || lastOfData)) await released
    return play(request)
  }
  return demo
}

function camera(page, lang) {
  const { words } = LANGUAGES[lang]
  const tab = (key) => page.getByRole('tab', { name: words[key], exact: true }).last().click()
  const press = (key) => page.getByRole('button', { name: words[key], exact: true }).last().click()

  async function shoot(directory, name, colorScheme) {
    await page.emulateMedia({ colorScheme })
    await page.mouse.move(0, 0)
    await page.evaluate(() => document.querySelector('[data-council-chat]')?.blur())
    await page.waitForTimeout(250)
    await page.screenshot({ path: join(directory, `${name}-${lang}.png`) })
  }
  const publish = (name, theme = 'light') => shoot(join(root, 'docs', 'images'), name, theme)
  async function review(name) {
    if (!gallery) return
    await shoot(gallery, `${name}-dark`, 'dark')
    await shoot(gallery, `${name}-light`, 'light')
    await page.setViewportSize(PHONE)
    await shoot(gallery, `${name}-phone`, 'light')
    await page.setViewportSize(DESKTOP)
  }

  page.setDefaultTimeout(120_000)
  return { tab, press, shoot, publish, review }
}

async function tour({ page, send }, lang, release) {
  const { words, request } = LANGUAGES[lang]
  const { tab, press, shoot, publish, review } = camera(page, lang)
  await review('blank')
  await press('roster.title')
  await review('panel')
  await page.keyboard.press('Escape')

  await send(request)
  await page.locator('[data-council-progress] li').nth(1).waitFor()
  if (gallery) await shoot(gallery, 'card', 'light')
  await tab('tab.chat')
  for (const step of [words['step.final'], words['step.rework'].replace('{n}', '1')]) {
    await page.locator('[data-state=running]', { hasText: step }).locator('.cc-tools [data-icon=check]').waitFor()
  }
  await publish('chat')
  await page.locator('[data-council-chat]').press('Home')
  await publish('plan')
  await page.locator('[data-council-chat]').press('End')
  await review('running')
  release()

  await page.locator('[data-council-outcome]').waitFor()
  await publish('landed')
  await review('ended')
  await press('work.view')
  await page.locator('[data-council-diff] nav').getByText('index.html').click()
  await page.locator('.diff-code').first().waitFor()
  await publish('diff')
  await review('diff')
  await page.keyboard.press('Escape')
  await press('undo.action')
  await review('undo')
  await press('action.cancel')
  await press('map.timeline')
  await review('timeline')
  await page.keyboard.press('Escape')

  await page.getByRole('tab').first().click()
  await page.locator('[data-council-digest=tail] > button').click()
  await review('tail')

  await tab('tab.group')
  await publish('group', 'dark')
  for (const section of ['roster', 'policy', 'connections', 'settings', 'usage', 'upkeep']) {
    await tab(`section.${section}`)
    await review(section)
  }
  await tab('section.settings')
  await page.getByText(words['settings.limits'], { exact: true }).scrollIntoViewIfNeeded()
  await review('isolation')
  await tab('section.upkeep')
  await press('upkeep.group.action')
  await review('removal')
  await press('action.cancel')
  await tab('section.roster')
  for (const card of ['member', 'role']) await page.locator(`[data-council-${card}] [aria-expanded]`).first().click()
  await review('cards')
}

async function teamTour({ page }, lang, captain, demo) {
  const { tab, press, publish, review } = camera(page, lang)
  await tab('tab.team')
  await review('team-welcome')
  await captain.call(...demo.calls)
  await page.locator('.cc-node[data-stage=parked]').waitFor()
  await page.locator('.cc-node[data-tone=bad]').waitFor()
  await captain.call(demo.mail)
  await publish('team')
  await page.locator('.cc-node[data-tone=bad]').click()
  await review('team')
  await press('control.reassign')
  await review('team-reassign')
  await press('action.cancel')
  await tab('team.messages')
  await press('tell.pick')
  await review('team-messages')
  await press('team.stop')
  await tab('tab.chat')
  await review('team-interrupted')
  await press('control.export')
  await review('export')
}

// The session's title says that the model is scripted, so that each line need not.
for (const lines of [CHINESE, ENGLISH]) lines.label = ''

for (const lang of Object.keys(LANGUAGES)) {
  const demo = heldDemo()
  const model = await startModel(demo.script, { title: LANGUAGES[lang].title })
  const host = await startHost({ model })
  let view
  try {
    if (!values.team) {
      view = await openDemo(host, lang)
      await tour(view, lang, demo.release)
      await view.close()
    }
    const team = teamDemo(lang)
    model.script = team.script
    const captain = await newCaptain(host, demoProject())
    await host.prompt(captain.session, LANGUAGES[lang].request)
    view = await openPage(host, { session: captain.session, locale: LANGUAGES[lang].locale, viewport: DESKTOP })
    await teamTour(view, lang, captain, team)
  } finally {
    await Promise.all([view?.close(), host.stop(), model.close()])
  }
}
