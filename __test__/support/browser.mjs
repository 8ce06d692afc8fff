// The host's page in a real Chromium.

import { findChromium } from '../../scripts/lib/system.mjs'
import { scratch } from './scratch.mjs'
import { toolchain } from './toolchain.mjs'

/** Runs in the page. The host reopens the session that it finds here; a reload keeps whichever the test went on to. */
function selectSession(sessionId) {
  if (location.protocol === 'http:') localStorage['dsh.sessions.current'] ??= JSON.stringify({ sessionId })
}

export async function openPage(host, { session, locale = 'en-US', dark = false, viewport } = {}) {
  const executablePath = findChromium()
  if (!executablePath) throw new Error('Chromium is not on PATH. Install it, or name it in COUNCIL_TEST_CHROMIUM.')
  const { chromium } = await import('playwright-core')
  const browser = await chromium.launch({
    executablePath,
    args: ['--disable-gpu', '--disable-quic'],
    env: { PATH: toolchain().system, HOME: scratch('browser'), LANG: 'C.UTF-8' },
  })
  try {
    const page = await browser.newPage({
      locale,
      colorScheme: dark ? 'dark' : 'light',
      viewport: viewport ?? { width: 1280, height: 860 },
    })
    const errors = []
    page.on('pageerror', (error) => errors.push(error))
    // On a machine with no network but loopback, the page takes itself to be offline and never connects.
    await page.addInitScript(() => Object.defineProperty(navigator, 'onLine', { get: () => true }))
    if (session) await page.addInitScript(selectSession, session)
    await page.goto(host.url)
    const composer = page.locator('[contenteditable=true]').last()
    await (session ? composer : page.getByRole('button').first()).waitFor()
    const send = async (text) => {
      await composer.fill(text)
      await composer.press('Enter')
    }
    return { page, errors, send, close: () => browser.close() }
  } catch (error) {
    await browser.close()
    throw error
  }
}
