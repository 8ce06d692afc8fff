// The host's page in a real Chromium.

import { existsSync } from 'node:fs'
import { findChromium } from '../../scripts/lib/system.mjs'
import { scratch } from './scratch.mjs'
import { toolchain } from './toolchain.mjs'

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
    await page.goto(host.url)
    return { page, errors, close: () => browser.close() }
  } catch (error) {
    await browser.close()
    throw error
  }
}
