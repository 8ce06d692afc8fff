// The council page and the roster panel, in the real host.

import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { fail, until, weatherIcon } from './support/index.mjs'
import { council, useViews, visit } from './support/views.mjs'

const views = useViews({ env: { COUNCIL_IMAGE_KEY: undefined } })
const { button, tab } = views

const card = (name) => views.page.locator(`[data-council-member="${name}"]`)
const role = (name) => views.page.locator(`[data-council-role="${name}"]`)
const field = (label, within = views.page) => within.getByLabel(label, { exact: true })
const dialog = (name) => views.page.getByRole('dialog', { name, exact: true })

async function type(input, text) {
  await input.fill(text)
  await input.press('Enter')
}

/** The session's group, as the core has it. */
async function stored(session) {
  const { state, session: own, config } = await views.state(session)
  const group = state.groups.find(({ id }) => id === own.groupId)
  const members = state.members.filter(({ id }) => group?.memberIds.includes(id))
  const roleOf = (name) => state.roles.find(({ id }) => id === members.find((member) => member.name === name)?.roleId)
  return { group, members, config, roleOf, mode: own.mode }
}

test('E7: a member and its key are set up before the first message, a blank field keeps the key, and no reply holds it', async (t) => {
  const { page, model } = views
  const KEY = 'sk-typed-in-the-page'
  const replies = []
  const note = (response) => /\/council\/api\/(state|config)/.test(response.url()) && replies.push(response.text())
  const session = await views.open({ spoken: false })
  page.on('response', note)
  t.after(() => page.off('response', note))

  await button('Roster').click()
  await button('Add member').click()
  await type(field('Name', card('Member 1')), 'Painter')
  await field('Framework', card('Painter')).selectOption('image')
  await type(field('Model', card('Painter')), 'gpt-image-2.6-flare')

  await tab('Keys and models')
  const form = page.locator('[data-council-key=imageKey]')
  await form.getByText('Not set').waitFor()
  await field('Image key', form).and(page.locator('input')).fill(KEY)
  assert.ok(!(await page.content()).includes(KEY))
  await button('Save', form).click()
  await form.getByText('Set', { exact: true }).waitFor()
  await until(async () => (await form.locator('input').inputValue()) === '')
  await button('Save', form).click()
  await button('Test connection', form).click()
  await form.locator('.cc-notice[data-tone=good]').waitFor()
  const { models } = model
  model.models = fail(401, 'revoked')
  await button('Test connection', form).click()
  await form.locator('.cc-notice[data-tone=bad]').waitFor()
  model.models = models
  await page.keyboard.press('Escape')

  model.script = council({ assignments: [{ member: 'Painter', task: 'Paint' }] })
  await views.send('Paint something')
  await tab('Group chat')
  await page.getByRole('img', { name: 'Generated image' }).waitFor()
  const { key, model: name } = model.requests.findLast(({ via }) => via === 'image')
  assert.deepEqual([key, name], [KEY, 'gpt-image-2.6-flare'])
  assert.ok(![await page.content(), ...(await Promise.all(replies))].join().includes(KEY))

  await tab('Council')
  await tab('Keys and models')
  await button('Clear', form).click()
  await button('Delete', dialog('Clear')).click()
  await form.getByText('Not set').waitFor()
  assert.equal((await stored(session)).config.hasImageKey, false)
})

test('a member is dragged onto a role and given a picture', async () => {
  const session = await views.open()
  await tab('Council')
  await role('Coder').getByTitle('Drag onto a role').dragTo(role('Full-stack'))
  await role('Full-stack').getByText('Coder').waitFor()
  assert.equal((await stored(session)).roleOf('Coder').name, 'Full-stack')

  await button('More', card('Coder')).click()
  const choose = (buffer) =>
    card('Coder').locator('[type=file]').setInputFiles({ name: 'me.png', mimeType: 'image/png', buffer })
  await choose(Buffer.from('not a picture'))
  await card('Coder').getByText('cannot be read as a picture').waitFor()
  await choose(weatherIcon(64))
  await until(() =>
    card('Coder')
      .locator('img')
      .evaluate((image) => image.naturalWidth === 192),
  )
})

test('the toggle, the roster panel and a role are worked by keyboard alone', async () => {
  const { page } = views
  const session = await views.open({ solo: true })
  const hasFocus = (target) => target.evaluate((element) => element === document.activeElement)
  await page.getByRole('switch', { name: 'Council mode' }).press('Space')
  await button('Roster').waitFor()
  await page.keyboard.press('Tab')
  await page.keyboard.press('Enter')
  const select = field('Role', card('Coder'))
  await until(() => page.keyboard.press('Tab').then(() => hasFocus(select)))
  await page.keyboard.press('ArrowDown')
  await until(async () => (await stored(session)).roleOf('Coder').name === 'Full-stack')

  await dialog('Roster').getByRole('tab', { name: 'Roster' }).press('ArrowRight')
  await page.keyboard.press('Tab')
  await page.keyboard.press('Space')
  await until(async () => (await stored(session)).group.requirePrelim === false)

  await page.keyboard.press('Escape')
  await dialog('Roster').waitFor({ state: 'detached' })
  assert.ok(await hasFocus(button('Roster')))
})

test('a refused setting says why, stays to be corrected, and changes nothing', async () => {
  const session = await views.open()
  await tab('Council')
  await tab('Settings')
  const input = field('Attempts at once')
  await type(input, '0')
  await views.page.getByText('maxConcurrent must be above 0').waitFor()
  assert.deepEqual([await input.inputValue(), (await stored(session)).config.maxConcurrent], ['0', 6])
  await type(input, '3')
  await until(async () => (await stored(session)).config.maxConcurrent === 3)
  await type(input, '')
  await until(async () => (await input.inputValue()) === '6')
})

test('choosing to work in place is stored, and says what it gives up', async (t) => {
  const session = await views.open()
  t.after(() => views.host.post('/config', { isolation: '' }))
  await tab('Council')
  await tab('Settings')
  await field('Where members edit').selectOption('shared')
  await views.page.getByText('there is no undo').waitFor()
  assert.equal((await stored(session)).config.isolation, 'shared')
})

test('fallbacks are added in order and removed, and the default mode and autoResume are stored', async (t) => {
  const session = await views.open()
  t.after(() => views.host.post('/config', { defaultMode: '', autoResume: '' }))
  await tab('Council')
  await button('More', card('Coder')).click()
  for (const label of ['Reviewer', 'Commander']) {
    await field('Fallbacks', card('Coder')).selectOption({ label })
    await button(`Remove the fallback ${label}`).waitFor()
  }
  const fallbacks = async () => {
    const { members } = await stored(session)
    const ids = members.find(({ name }) => name === 'Coder').fallbacks
    return ids.map((id) => members.find((member) => member.id === id).name).join()
  }
  assert.equal(await fallbacks(), 'Reviewer,Commander')
  await button('Remove the fallback Reviewer').click()
  await until(async () => (await fallbacks()) === 'Commander')

  await tab('Settings')
  await field('Mode of new sessions').selectOption('team')
  await views.page.getByRole('switch', { name: 'Resume by itself after a restart' }).click()
  await until(async () => {
    const { config } = await stored(session)
    return config.defaultMode === 'team' && config.autoResume
  })
})

test('deleting a group lists its members first, and cancelling keeps them', async () => {
  const session = await views.open()
  await tab('Council')
  await tab('Clean-up')
  await button('Delete group').click()
  await dialog('Delete group').waitFor()
  const listed = await dialog('Delete group').getByRole('listitem').allInnerTexts()
  assert.deepEqual(listed, ['Commander', 'Reviewer', 'Coder'])
  await button('Cancel').click()
  assert.equal((await stored(session)).members.length, 3)

  await button('Delete group').click()
  await button('Delete', dialog('Delete group')).click()
  await button('Turn on council mode').waitFor()
  const { mode, group } = await stored(session)
  assert.deepEqual({ mode, group }, { mode: 'solo', group: undefined })
})

test('D2: a damaged council.json is reported by name and line, left alone, and picked up once mended', async () => {
  const { page, host } = views
  const session = await views.open()
  const path = join(host.home, 'storages', 'council.json')
  const [whole, damaged] = [readFileSync(path), '{\n  "roles": [oops\n']
  await host.stop()
  writeFileSync(path, damaged)
  await host.restart()
  await page.goto(host.url)
  await visit(page, session)

  await button('Council problem').waitFor()
  await tab('Council')
  const report = page.locator('.cc-health').getByText(/council\.json/)
  assert.match(await report.innerText(), /line 2/)
  assert.equal(readFileSync(path, 'utf8'), damaged)

  writeFileSync(path, whole)
  await until(async () => (await views.state(session)).problems.length === 0)
  await page.reload()
  await card('Coder').waitFor()
  assert.equal(await report.count(), 0)
})
