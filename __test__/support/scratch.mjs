// Directories for tests. They are outside the system's temp directory, which a sandboxed command sees empty, and
// outside the checkout, so that no workspace is part of its git repository.

import { execFileSync } from 'node:child_process'
import * as fs from 'node:fs'
import { tmpdir, userInfo } from 'node:os'
import { dirname, join, sep } from 'node:path'

const LARGE_FILE = 1 << 20

export function scratchRoot() {
  const path = process.env.COUNCIL_TEST_DIR ?? join('/var/tmp', `dsh-council-${userInfo().uid}`)
  fs.mkdirSync(path, { recursive: true, mode: 0o700 })
  return fs.realpathSync(path)
}

export const remove = (path) => fs.rmSync(path, { recursive: true, force: true, maxRetries: 5 })

let own

/** A new directory that goes when this process ends, unless COUNCIL_TEST_KEEP is set. */
export function scratch(name = 'dir') {
  if (!own) {
    own = fs.mkdtempSync(join(scratchRoot(), 'run-'))
    process.on('exit', () => (process.env.COUNCIL_TEST_KEEP ? console.error(`Kept ${own}`) : remove(own)))
  }
  return fs.mkdtempSync(join(own, `${name}-`))
}

/** Writes `{relative path: text, bytes or a JSON value}`. A text that starts with `#!` is executable. */
export function writeFiles(directory, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(directory, name)
    const data = typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content, null, 2)
    fs.mkdirSync(dirname(path), { recursive: true })
    fs.writeFileSync(path, data, { mode: typeof data === 'string' && data.startsWith('#!') ? 0o700 : 0o600 })
  }
}

/** Makes `path` a git repository with one commit of whatever it holds. */
export function initRepository(path) {
  fs.mkdirSync(path, { recursive: true })
  const git = (...args) =>
    execFileSync('git', args, { cwd: path, env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' } })
  git('init', '-qb', 'main')
  git('add', '.')
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', 'commit', '--allow-empty', '-qm', 'Start')
}

export function workspace(files = {}, { git = false } = {}) {
  const path = scratch('workspace')
  writeFiles(path, files)
  if (git) initRepository(path)
  return path
}

/** Copies a tree. Large files are programs that nobody edits, so they are linked where the file system allows. */
export function copyTree(from, to) {
  const stats = fs.lstatSync(from)
  if (stats.isSymbolicLink()) return fs.symlinkSync(fs.readlinkSync(from), to)
  if (stats.isDirectory()) {
    fs.mkdirSync(to, { recursive: true })
    for (const name of fs.readdirSync(from)) copyTree(join(from, name), join(to, name))
    return
  }
  try {
    if (stats.size > LARGE_FILE) return fs.linkSync(from, to)
  } catch (error) {
    if (error.code !== 'EXDEV' && error.code !== 'EPERM') throw error
  }
  fs.copyFileSync(from, to)
}

/** A directory that test processes share. `fill` works in private and the first to finish wins, so none sees half. */
export function shared(name, fill) {
  const path = join(scratchRoot(), name)
  if (fs.existsSync(path)) return path
  const partial = scratch('partial')
  fill(partial)
  try {
    fs.renameSync(partial, path)
  } catch (error) {
    if (!fs.existsSync(path)) throw error
  }
  return path
}

export const isInTemp = (path) =>
  [tmpdir(), '/tmp'].some((temp) => fs.realpathSync(path).startsWith(fs.realpathSync(temp) + sep))
