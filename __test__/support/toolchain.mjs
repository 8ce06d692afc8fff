// The pinned host and CLIs, and the only environment that they are ever given.

import { createHash } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { hostDirectory, hostProgram, installHost } from '../../scripts/lib/install.mjs'
import { root, which } from '../../scripts/lib/project.mjs'
import { copyTree, isInTemp, shared } from './scratch.mjs'

/** Made-up keys. Each is different, so a test can tell who sent a request and search for leaks. */
export const KEYS = {
  host: 'sk-scripted-host-0001',
  codex: 'sk-scripted-codex-0002',
  claude: 'sk-scripted-claude-0003',
  image: 'sk-scripted-image-0004',
  relay: 'sk-scripted-relay-0005',
}

/** Sandboxed commands start helpers from these directories, so they cannot stay in the temp directory. */
function outsideTemp(name, directory) {
  if (!isInTemp(directory)) return directory
  const version = createHash('sha256')
    .update(directory)
    .update(readFileSync(join(root, 'package-lock.json')))
  const copy = shared(`tools-${name}-${version.digest('hex').slice(0, 12)}`, (to) =>
    copyTree(directory, join(to, name)),
  )
  return join(copy, name)
}

/** The folder that holds `codex`, `claude` and `pnpm`. */
export const cliDirectory = () => join(outsideTemp('node_modules', join(root, 'node_modules')), '.bin')

let found

/** `dsh` is the host, `bin` holds `codex`, `claude` and `pnpm`, and `system` is a PATH without them. */
export function toolchain() {
  if (found) return found
  installHost()
  const needed = ['git', 'bwrap', 'socat'].flatMap((name) => which(name) ?? [])
  const system = new Set([...[process.execPath, ...needed].map(dirname), '/usr/local/bin', '/usr/bin', '/bin'])
  found = {
    dsh: hostProgram(outsideTemp('host', hostDirectory)),
    bin: cliDirectory(),
    system: [...system].join(delimiter),
  }
  return found
}

/** An environment that takes nothing from this process. A variable set to `undefined` in `extra` is left out. */
export function cleanEnvironment(home, extra = {}) {
  const { bin, system } = toolchain()
  return {
    PATH: [bin, system].join(delimiter),
    HOME: home,
    DSH_HOME: join(home, '.dsh'),
    LANG: 'C.UTF-8',
    DSH_TELEMETRY_DISABLED: '1',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    ...extra,
  }
}
