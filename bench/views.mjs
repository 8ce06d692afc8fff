// What a team's size costs the page, in the real host and Chromium. Run `npm run build` first.

import { crowdOf, feed, tapStream } from '../__test__/support/crowd.mjs'
import { openPage, startHost, startModel, workspace } from '../__test__/support/index.mjs'
import { newCaptain, teamScript } from '../__test__/support/team.mjs'

const SIZES = [10, 500, 5000]
const ATTEMPTS = 5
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
  const devtools = await page.context().newCDPSession(page)
  // The page's own processor time, which other programs on the machine hardly change.
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' })
  async function busyMs() {
    const { metrics } = await devtools.send('Performance.getMetrics')
    return metrics.find(({ name }) => name === 'TaskDuration').value * 1000
  }
  async function cost(batches) {
    const before = await busyMs()
    await feed(page, batches)
    return Math.round(((await busyMs()) - before) / batches.length)
  }
  const rows = []
  for (const [name, tabs] of Object.entries(VIEWS)) {
    for (const name of tabs) await tab(name)
    // The first pass is for the compiler.
    for (const [pass, size] of [SIZES[0], ...SIZES].entries()) {
      const crowd = crowdOf(real, size)
      const [loadMs, eventMs] = [await cost([crowd.whole]), await cost(crowd.events(ATTEMPTS))]
      if (pass > 0) rows.push({ view: name, tasks: size, records: 2 * size, loadMs, eventMs })
    }
  }
  console.table(rows)
} finally {
  await Promise.all([view?.close(), host.stop(), model.close()])
}
