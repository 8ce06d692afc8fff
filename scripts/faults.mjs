// The long fault test. See docs/reliability.md.

import { execFileSync } from 'node:child_process'
import { randomInt } from 'node:crypto'
import { parseArgs } from 'node:util'
import { campaign } from '../__test__/faults/campaign.mjs'
import { scratch } from '../__test__/support/scratch.mjs'
import { quit } from './lib/project.mjs'

const FAULTS = { core: 500, disk: 50, host: 25 }
const DISK_BYTES = 48 << 20
const USAGE = 'Usage: npm run faults -- [--seed N] [--core KILLS] [--disk FILLS] [--host KILLS] [--size TASKS]'

function readOptions() {
  const options = Object.fromEntries(['seed', 'size', ...Object.keys(FAULTS)].map((name) => [name, { type: 'string' }]))
  try {
    const given = Object.entries(parseArgs({ options }).values)
    const wrong = given.find(([name, value]) => !/^\d+$/.test(value) || (name === 'size' && Number(value) === 0))
    if (wrong) throw new Error(`--${wrong[0]} cannot be "${wrong[1]}"`)
    return Object.fromEntries(given.map(([name, value]) => [name, Number(value)]))
  } catch (error) {
    quit(`${error.message}\n${USAGE}`)
  }
}

if (process.platform !== 'linux') quit('The fault test needs Linux.')
const { seed = randomInt(1e6), size, ...chosen } = readOptions()
for (const [stage, faults] of Object.entries(Object.keys(chosen).length ? chosen : FAULTS)) {
  if (stage === 'disk' && !process.env.COUNCIL_SMALL_DISK) {
    const disk = scratch('disk')
    const mounts = ['--die-with-parent', '--dev-bind', '/', '/', '--size', String(DISK_BYTES), '--tmpfs', disk]
    const again = [process.execPath, process.argv[1], `--seed=${seed}`, `--disk=${faults}`]
    const env = { PATH: process.env.PATH, COUNCIL_TEST_DIR: disk, COUNCIL_SMALL_DISK: '1' }
    execFileSync('bwrap', [...mounts, ...again, ...(size ? [`--size=${size}`] : [])], { env, stdio: 'inherit' })
  } else {
    console.log(JSON.stringify({ stage, seed, ...(await inLanes(stage, faults)) }))
  }
}

/** A life mostly waits for git and the disk, so long stages run several homes side by side. */
async function inLanes(stage, faults) {
  const [lanes, began] = [stage === 'core' ? Math.min(5, Math.ceil(faults / 100)) : 1, Date.now()]
  const run = (_, lane) => {
    const share = Math.floor((faults + lane) / lanes)
    const progress = (figures) => console.error(`${stage}, seed ${seed}.${lane}: ${figures.faults} of ${share} faults`)
    return campaign(stage, { seed: `${seed}.${lane}`, faults: share, size, progress })
  }
  const sum = {}
  for (const figures of await Promise.all(Array.from({ length: lanes }, run))) {
    for (const [name, count] of Object.entries(figures)) sum[name] = (sum[name] ?? 0) + count
  }
  return { ...sum, seconds: Math.round((Date.now() - began) / 1000) }
}
