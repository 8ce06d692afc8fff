import { spawnSync } from 'node:child_process'
import { accessSync, constants, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const root = fileURLToPath(new URL('../..', import.meta.url)).replace(/[\\/]$/, '')
export const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))

/** Ends a command-line script with a message and no stack. */
export function quit(message) {
  console.error(`\n${message}`)
  process.exit(1)
}

/** Runs a program in the checkout, or quits. Its output goes to stderr, because `npm pack` owns stdout. */
export function run(program, args, options) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: ['ignore', 2, 2], ...options })
  if (error?.code === 'ENOENT') quit(`${program} is not on PATH. This project needs Rust, Node 20+, Python and git.`)
  if (status !== 0) quit(`Failed: ${[program, ...args].join(' ')}${error ? ` (${error.message})` : ''}`)
}

export function which(program) {
  const candidates = (process.env.PATH ?? '').split(delimiter).map((directory) => join(directory, program))
  return candidates.find((path) => {
    try {
      accessSync(path, constants.X_OK)
      return true
    } catch {
      return false
    }
  })
}
