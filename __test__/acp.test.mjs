// The real Gemini CLI as an `acp` member, in the real host and its sandbox.

import assert from 'node:assert/strict'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { NO_REVIEW, useCouncil } from './support/council.mjs'
import { call, KEYS, openPage, scratch, shell, structured, until, write, writeFiles } from './support/index.mjs'
import { repository } from './support/repository.mjs'

const KEY = 'sk-scripted-gemini-0006'
const MODEL = 'gemini-3.8-flash'

const rig = useCouncil((model) => {
  // The host starts in this folder, so it takes the `.env` here for a project's.
  const userHome = scratch('home')
  writeFiles(userHome, { '.env': 'PLANTED=by-a-project\n' })
  const members = [{ id: 'm_old', name: 'Old', kind: 'gemini', model: MODEL }]
  return {
    userHome,
    env: { GEMINI_API_KEY: KEYS.relay, GOOGLE_GEMINI_BASE_URL: model.url },
    files: { '.env': `MY_KEY=${KEY}\n`, 'storages/council.json': { roles: [], groups: [], members } },
  }
})
const stored = async (id) => (await rig.host.get('/state')).state.members.find((member) => member.id === id)

test('a member set up in the page does a task, confined, and an imported gemini member reviews it', async (t) => {
  const { host, model } = rig
  const repo = repository({ 'a.txt': 'old\n' })
  const group = await rig.group({ dir: repo.dir, policy: { requireCommander: false } })
  const id = group.members.代码
  await host.post('/groups', { id: group.id, memberIds: [id, 'm_old'] })
  const roleId = (await host.get('/state')).state.roles.find(({ duty }) => duty === 'reviewer').id
  await host.post('/members/role', { id: 'm_old', roleId })

  const { page, errors, close } = await openPage(host, { session: group.session })
  t.after(close)
  await page.getByRole('button', { name: 'Roster', exact: true }).click()
  const card = page.locator('[data-council-member="代码"]')
  const type = async (label, text) => {
    await card.getByLabel(label, { exact: true }).fill(text)
    await card.getByLabel(label, { exact: true }).blur()
  }
  await card.getByLabel('Framework', { exact: true }).selectOption('acp')
  await type('Command', 'gemini --acp')
  await type('Model', MODEL)
  await type('Variables', `GEMINI_API_KEY=${KEY}`)
  await card.getByText('must not hold a secret itself').waitFor()
  await type('Variables', `GEMINI_API_KEY=\${MY_KEY}\nGOOGLE_GEMINI_BASE_URL=${model.url}`)
  await until(async () => (await stored(id)).env)
  assert.deepEqual(errors, [])

  const outside = join(repo.dir, 'outside.txt')
  const work = [write('a.txt', 'new\n'), shell(`env; cat ${host.home}/storages/council.json; touch '${outside}'`)]
  rig.play({
    work: ({ step }) => work[step] ?? 'Done.',
    first: ({ step }) => (step ? structured({ ok: true, reason: 'fine' }) : shell('cat a.txt; touch b.txt')),
  })
  const run = await group.run([{ member: '代码', task: 'Renew a.txt' }])

  assert.deepEqual([run.status, run.members[0].acceptance, repo.read('a.txt')], ['done', 'passed', 'new\n'])
  assert.ok(!existsSync(outside) && !existsSync(join(repo.dir, 'b.txt')))
  const [worked, reviewed] = ['work', 'first'].map((step) => rig.requests(step).at(-1))
  assert.deepEqual([worked.key, reviewed.key, reviewed.via, reviewed.model], [KEY, KEYS.relay, 'gemini', MODEL])
  assert.match(worked.results[1], /PATH=.*outside\.txt.*Read-only file system/s)
  assert.doesNotMatch(worked.results[1], /sk-scripted|m_old|PLANTED/)
  assert.match(reviewed.results[0], /new.*Read-only file system/s)
  assert.match(reviewed.prompt, /Read-only file system/)
  assert.ok(!readFileSync(join(host.home, 'storages/council.json'), 'utf8').includes(KEY))
  assert.deepEqual(await stored('m_old'), { id: 'm_old', name: 'Old', kind: 'gemini', model: MODEL, roleId })
})

test("neither a model nor a project's .env can set up an agent", async () => {
  const { host } = rig
  const group = await rig.group({ policy: NO_REVIEW })
  const env = { GEMINI_API_KEY: `\${PLANTED}` }
  const { member } = await host.post('/members', {
    name: 'A',
    kind: 'acp',
    command: ['gemini'],
    env,
    groupId: group.id,
  })
  const calls = [
    call('council_member', { action: 'update', id: member.id, command: 'sh', env: { A: 'b' } }),
    call('council_member', { action: 'create', name: 'B', kind: 'acp' }),
  ]
  rig.play({ parent: ({ step }) => calls[step] ?? 'ok' })
  const { tools } = await host.prompt(group.session, 'go')
  const after = await stored(member.id)
  assert.deepEqual([after.command, after.env], [['gemini'], env])
  assert.match(tools[1].text, /codex.*claude.*deepseek/)

  await group.run([{ member: 'A', task: 'Work' }])
  assert.match(JSON.stringify(await group.records()), /names PLANTED, which is neither/)
})
