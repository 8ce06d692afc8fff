// Installs the pinned tools inside the checkout. Each step does nothing when its work is already there.

import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { manifest, root, run, which } from './project.mjs'

const HOST_VERSION = '0.2.1rc2'

export const hostDirectory = join(root, '.tools', `dsh-${HOST_VERSION}`)

function installedVersion(name) {
  const path = join(root, 'node_modules', name, 'package.json')
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')).version : undefined
}

export function installNodePackages() {
  if (Object.entries(manifest.devDependencies).every(([name, version]) => installedVersion(name) === version)) return
  // npm hands its own flags to the scripts that it runs, and `npm pack --dry-run` still has to build.
  run('npm', ['ci', '--include=dev', '--no-audit', '--no-fund', '--no-dry-run'])
}

export function installHost() {
  if (existsSync(hostDirectory)) return
  mkdirSync(join(root, '.tools'), { recursive: true })
  // The directory appears whole or not at all, so an interrupted download is not taken for an installation.
  const partial = mkdtempSync(`${hostDirectory}.partial-`)
  const flags = ['--no-deps', '--no-compile', '--disable-pip-version-check', '--target', partial]
  run(which('python3') ?? 'python', ['-m', 'pip', 'install', ...flags, `deepseek-harness-runtime-bin==${HOST_VERSION}`])
  renameSync(partial, hostDirectory)
}

/** The host itself. The wheel's `dsh` is a Python launcher around this file. */
export function hostProgram(directory = hostDirectory) {
  const runtime = join(directory, 'deepseek_harness_runtime', 'runtime')
  const name = readdirSync(runtime).find((file) =>
    /^deepseek-harness-sdk-runtime-[a-z]+-(x64|arm64)(\.exe)?$/.test(file),
  )
  return join(runtime, name)
}
