// Every check, the cheapest first. It stops at the first that fails.

import { readdirSync, readFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { join } from 'node:path'
import { scratch } from '../__test__/support/scratch.mjs'
import { installHost, installNodePackages } from './lib/install.mjs'
import { quit, root, run } from './lib/project.mjs'
import { installSystemPackages, SANDBOX, TESTING } from './lib/system.mjs'

const FILE_TIMEOUT_MS = 10 * 60_000

const tool = (name) => join(root, 'node_modules', '.bin', name)

function step(title, work) {
  console.error(`\n== ${title}`)
  const start = Date.now()
  work()
  console.error(`== ${title}: ${Math.round((Date.now() - start) / 1000)} s`)
}

function readTypes(directory) {
  const names = readdirSync(directory, { recursive: true }).filter((name) => name.endsWith('.ts'))
  return new Map(names.map((name) => [name, readFileSync(join(directory, name), 'utf8')]))
}

/** The types are generated into an empty directory, so that a file whose Rust type is gone counts as drift too. */
function testRust() {
  const generated = scratch('wire')
  run('cargo', ['test', '--locked', '--features', 'node', '--lib', '--tests'], {
    env: { ...process.env, TS_RS_EXPORT_DIR: generated },
  })
  const [fresh, committed] = [generated, join(root, 'js', 'wire')].map(readTypes)
  const names = new Set([...fresh.keys(), ...committed.keys()])
  const drifted = [...names].filter((name) => fresh.get(name) !== committed.get(name))
  if (drifted.length) {
    quit(`js/wire differs from the Rust types: ${drifted.join(', ')}\nRun: rm -r js/wire && cargo test --lib`)
  }
}

function testEndToEnd() {
  const files = readdirSync(join(root, '__test__')).filter((name) => name.endsWith('.test.mjs'))
  // A file mostly waits for its host, so two fit on two cores.
  const concurrency = Math.max(2, availableParallelism() >> 1)
  const flags = ['--test-reporter=spec', `--test-concurrency=${concurrency}`, `--test-timeout=${FILE_TIMEOUT_MS}`]
  run(process.execPath, ['--test', ...flags, ...files.map((name) => join('__test__', name))])
}

// What the test processes share among themselves then goes when this one ends.
process.env.COUNCIL_TEST_DIR = scratch('all')

step('Tools', () => {
  installSystemPackages([...SANDBOX, ...TESTING])
  installNodePackages()
  installHost()
})
step('Rust format', () => run('cargo', ['fmt', '--check']))
step('JavaScript format and lints', () => run(tool('biome'), ['ci', '--error-on-warnings']))
step('TypeScript', () => {
  for (const half of ['host', 'client']) run(tool('tsc'), ['--project', `tsconfig.${half}.json`])
})
step('Clippy', () => run('cargo', ['clippy', '--locked', '--all-targets', '--all-features', '--', '-D', 'warnings']))
// Optimising takes longer than all the Rust tests. COUNCIL_BUILD=release tests the build that ships.
process.env.COUNCIL_BUILD ||= 'debug'
step('Build', () =>
  run(process.execPath, ['scripts/build.mjs', ...(process.env.COUNCIL_BUILD === 'debug' ? ['--with-tests'] : [])]),
)
step('Rust tests', testRust)
step('End-to-end tests', testEndToEnd)
