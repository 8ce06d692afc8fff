// What a team's size costs the page, in the real host and Chromium. Run `npm run build` first.

import { crowdOf, feed, tapStream } from '../__test__/support/crowd.mjs'
import { openPage, startHost, startModel, workspace } from '../__test__/support/index.mjs'
import { newCaptain, teamScript } from '../__test__/support/team.mjs'

const SIZES = [10, 500, 5000]
const ATTEMPTS = 30
const VIEWS = { graph: ['Board', 'Graph'], timeline: ['Board', 'Timeline'], chat: ['Messages'] }

const model = await startModel(teamScript(() => 'Done.'))
const host = await startHost({ model })
let view
try {
  const captain = await newCaptain(host, workspace())
  const members = ['a', 'b', 'c'].map((name) => ['team_member_add', { name }])
  await captain.call(['team_create', { name: 'crowd' }], ...members, ['team_create_task', { subject: 'x' }])
  await captain.told(/Nothing is running/)
  const real = await captain.chat()
  view = await openPage(host, { session: captain.session })
  const { page } = view
  await page.addInitScript(tapStream)
  await page.reload()
  const tab = (name) => page.getByRole('tab', { name, exact: true }).click()
  await tab('Subagents')
  const rows = []
  for (const [name, tabs] of Object.entries(VIEWS)) {
    for (const name of tabs) await tab(name)
    // The first pass is for the compiler.
    for (const [pass, size] of [SIZES[0], ...SIZES].entries()) {
      const crowd = crowdOf(real, size)
      const [load] = await feed(page, [crowd.whole])
      const times = (await feed(page, crowd.events(ATTEMPTS))).sort((a, b) => a - b)
      const [loadMs, eventMs] = [load, times[times.length >> 1]].map((ms) => Number(ms.toFixed(1)))
      if (pass > 0) rows.push({ view: name, tasks: size, records: 2 * size, loadMs, eventMs })
    }
  }
  console.table(rows)
} finally {
  await Promise.all([view?.close(), host.stop(), model.close()])
}
