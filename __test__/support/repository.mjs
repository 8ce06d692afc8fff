// A real git repository to work in.

import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { workspace, writeFiles } from './scratch.mjs'

/** Commits `files`. */
export function repository(files) {
  const dir = workspace(files)
  const env = { PATH: process.env.PATH, HOME: dir, GIT_CONFIG_NOSYSTEM: '1', GIT_OPTIONAL_LOCKS: '0' }
  const settings = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', '-c', 'core.quotePath=false']
  const git = (...args) => execFileSync('git', [...settings, ...args], { cwd: dir, env, encoding: 'utf8' })
  git('init', '--quiet', '--initial-branch=main')
  git('add', '--all')
  git('commit', '--quiet', '--message=start')
  return {
    dir,
    git,
    write: (files) => writeFiles(dir, files),
    /** `null` for a file that is not there. */
    read: (name) => (existsSync(join(dir, name)) ? readFileSync(join(dir, name), 'utf8') : null),
    status: () => git('status', '--porcelain', '--untracked-files=all').split('\n').filter(Boolean),
    /** All that is the user's own in git. */
    own: () => [readFileSync(join(dir, '.git/index')), git('for-each-ref'), git('stash', 'list'), git('reflog')],
  }
}
