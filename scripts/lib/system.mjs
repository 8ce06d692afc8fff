// System packages. They are installed where this user may do so without a password; otherwise the command is printed.

import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { quit, run, which } from './project.mjs'

const MAC_BROWSERS = ['Chromium', 'Google Chrome'].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`)

export const findChromium = () =>
  process.env.COUNCIL_TEST_CHROMIUM ||
  ['chromium', 'chromium-browser', 'google-chrome'].map(which).find(Boolean) ||
  MAC_BROWSERS.find(existsSync)

const linuxOnly = (isThere) => () => process.platform !== 'linux' || isThere()

/** `name` is the package's name for every manager that has no entry of its own. */
export const SANDBOX = [
  { name: 'bubblewrap', isThere: linuxOnly(() => which('bwrap')) },
  { name: 'socat', isThere: linuxOnly(() => which('socat')) },
]

export const TESTING = [
  { name: 'procps', dnf: 'procps-ng', pacman: 'procps-ng', isThere: () => which('ps') },
  { name: 'chromium', brew: 'google-chrome', isThere: findChromium },
  { name: 'fontconfig', isThere: linuxOnly(() => which('fc-list')) },
  {
    name: 'fonts-noto-cjk',
    dnf: 'google-noto-sans-cjk-fonts',
    pacman: 'noto-fonts-cjk',
    isThere: linuxOnly(() => spawnSync('fc-list', [':lang=zh']).stdout?.length),
  },
]

const COMMANDS = {
  'apt-get': (names) => [['update'], ['install', '-y', '--no-install-recommends', ...names]],
  dnf: (names) => [['install', '-y', ...names]],
  pacman: (names) => [['-S', '--needed', '--noconfirm', ...names]],
  brew: (names) => [['install', ...names]],
}

export function installSystemPackages(packages) {
  const missing = packages.filter(({ isThere }) => !isThere())
  if (missing.length === 0) return
  const manager = Object.keys(COMMANDS).find(which)
  const names = missing.map((entry) => entry[manager] ?? entry.name)
  if (!manager) quit(`Install these with your system's package manager, then try again: ${names.join(', ')}`)

  const isRoot = process.getuid() === 0
  const prefix = isRoot || manager === 'brew' ? [] : ['sudo']
  const commands = COMMANDS[manager](names).map((args) => [...prefix, manager, ...args])
  const mayInstall = manager !== 'brew' && (isRoot || spawnSync('sudo', ['-n', 'true']).status === 0)
  if (!mayInstall) quit(`Run this, then try again:\n\n  ${commands.map((words) => words.join(' ')).join(' && ')}\n`)

  console.error(`Installing system packages: ${names.join(', ')}`)
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' }
  for (const [program, ...args] of commands) run(program, args, { env })
}
