// Packs what is already built, and installs the tarball the way a user does.

import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, statSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { root } from '../../scripts/lib/project.mjs'
import { remove, scratch, scratchRoot, shared } from './scratch.mjs'
import { cleanEnvironment, toolchain } from './toolchain.mjs'

const UNUSED_MS = 30 * 60_000
const OFFLINE = { npm_config_offline: 'true', npm_config_update_notifier: 'false' }

/** A hash of the files that the package in `directory` publishes. */
export function contentHash(directory = root) {
  if (!existsSync(join(directory, 'index.js'))) throw new Error('The plugin is not built. Run `npm run build` first.')
  const { files } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'))
  const patterns = ['package.json', ...files].map((name) => name.replaceAll('.', '\\.').replaceAll('*', '.*'))
  const published = new RegExp(`^(${patterns.join('|')})$`)
  const hash = createHash('sha256')
  const add = (name) => {
    const path = join(directory, name)
    if (statSync(path).isFile()) hash.update(name).update(readFileSync(path))
    else for (const child of readdirSync(path).sort()) add(join(name, child))
  }
  for (const name of readdirSync(directory).sort()) if (published.test(name)) add(name)
  return hash.digest('hex').slice(0, 16)
}

export function pack(destination, directory = root) {
  const env = { PATH: process.env.PATH, HOME: scratch('npm'), ...OFFLINE }
  const args = ['pack', '--ignore-scripts', '--silent', '--pack-destination', destination]
  return join(destination, execFileSync('npm', args, { cwd: directory, env, encoding: 'utf8' }).trim())
}

/** Runs `dsh plugin` on a profile of the user whose home is `home`. */
export function managePlugin(home, profile, ...args) {
  const options = { cwd: home, env: cleanEnvironment(home, OFFLINE), stdio: 'pipe', encoding: 'utf8' }
  try {
    execFileSync(toolchain().dsh, ['plugin', '--profile', profile, ...args], options)
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`)
  }
}

function removeUnusedTemplates() {
  for (const name of readdirSync(scratchRoot()).filter((name) => name.startsWith('plugin-'))) {
    const path = join(scratchRoot(), name)
    if (Date.now() - statSync(path, { throwIfNoEntry: false })?.mtimeMs > UNUSED_MS) remove(path)
  }
}

const hashes = new Map()

/** A `$DSH_HOME` to copy from, with the plugin installed in `profile`. It is made once for each build. */
export function templateHome(profile, directory = root) {
  if (!hashes.has(directory)) hashes.set(directory, contentHash(directory))
  const build = shared(`plugin-${hashes.get(directory)}`, (path) => pack(path, directory))
  utimesSync(build, new Date(), new Date())
  removeUnusedTemplates()
  const tarball = readdirSync(build).find((name) => name.endsWith('.tgz'))
  const install = (home) => managePlugin(home, profile, 'add', join(build, tarball))
  return join(shared(join(`plugin-${hashes.get(directory)}`, profile), install), '.dsh')
}
