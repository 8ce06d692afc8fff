// What the browser tests share: one host and one page per file, and a script that plays a council.

import assert from 'node:assert/strict'
import { after, afterEach, before } from 'node:test'
import { part, steps, useCouncil } from './council.mjs'
import { call, image, openPage, structured, until, weatherIcon, workspace } from './index.mjs'

/** The session's agent delegates, the commander plans `assignments`, and members answer with `work(task, request)`. */
export const council = ({ assignments, work, ...others }) =>
  steps({
    parent: ({ step, prompt }) => (step ? 'Reported.' : call('council_delegate', { request: prompt })),
    plan: structured({ summary: 'A plan.', staffing: [], assignments }),
    work: work && ((request) => work(part(request, 'task'), request)),
    image: image({ bytes: weatherIcon(32) }),
    ...others,
  })

/** Shows `session` in a page that is already open. */
export async function visit(page, session) {
  await page.evaluate(
    (sessionId) => localStorage.setItem('dsh.sessions.current', JSON.stringify({ sessionId })),
    session,
  )
  await page.reload()
  await page.locator('.cc-toggle').waitFor()
}

/** Starts a host and a page for the calling file. Any error in the page fails the test during which it happened. */
export function useViews(options = {}) {
  const rig = useCouncil(options)
  const views = {
    /** Opens a new session, in council mode unless it is `solo`. One that has `spoken` has the host's tabs. */
    async open({ solo = false, spoken = true, dir = workspace() } = {}) {
      const { host, model, page } = views
      const session = await host.newSession(dir)
      model.script = () => 'Hello.'
      if (spoken) await host.prompt(session, 'Hello')
      const body = { sessionId: session, mode: 'council' }
      if (!solo) await host.api('POST', '/sessions/mode', body, { headers: { 'accept-language': 'en' } })
      await visit(page, session)
      return session
    },
    tab: (name) => views.page.getByRole('tab', { name, exact: true }).click(),
    button: (name, within = views.page) => within.getByRole('button', { name, exact: true }),
    state: (session) => views.host.get(`/state?sessionId=${session}`),
  }
  before(async () => {
    const { host, model } = await until(() => rig.host && rig, { timeoutMs: 120_000, what: 'the host' })
    Object.assign(views, { host, model }, await openPage(host))
    views.page.setDefaultTimeout(20_000)
  })
  afterEach(async () => {
    assert.deepEqual(views.errors.splice(0), [])
    assert.equal(await views.page.getByText('This part cannot be shown').count(), 0)
  })
  after(() => views.close?.())
  return views
}
