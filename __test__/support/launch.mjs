// One process of the host.

import { spawn } from 'node:child_process'
import { toolchain } from './toolchain.mjs'
import { until } from './until.mjs'

const STOP_MS = 20_000
const live = new Set()

// It goes first, so that no host still writes while its home is being removed.
process.prependListener('exit', () => {
  for (const child of live) child.kill('SIGKILL')
})

export function launch(args, { cwd, env, onOutput, detached }) {
  const child = spawn(toolchain().dsh, args, { cwd, env, detached, stdio: ['ignore', 'pipe', 'pipe'] })
  live.add(child)
  const host = { pid: child.pid, stdout: '', stderr: '', output: '', exit: undefined }
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      host[name] += text
      host.output += text
      onOutput?.(text)
    })
  }
  host.exited = new Promise((resolve, reject) => {
    child.on('error', reject).on('close', (code, signal) => {
      live.delete(child)
      host.exit = { code, signal }
      resolve(host.exit)
    })
    // A process that outlives the host may hold its pipes open.
    child.on('exit', () => setTimeout(() => [child.stdout.destroy(), child.stderr.destroy()], 1000).unref())
  })
  host.kill = (signal = 'SIGKILL') => {
    child.kill(signal)
    return host.exited
  }
  host.stop = async () => {
    const timer = setTimeout(host.kill, STOP_MS)
    const exit = await host.kill('SIGTERM')
    clearTimeout(timer)
    return exit
  }
  return host
}

/** The host only prints a line about a plugin that fails to load, and carries on without it. */
export function assertActivated({ output }) {
  if (output.includes('did not activate')) throw new Error(`A plugin did not activate:\n${output}`)
}

/** Starts the web profile, and returns once it serves. `url` carries the login token. */
export async function launchWeb(overlay, { port = 0, ...options }) {
  const host = launch(['web', '--patch', overlay, '--port', String(port), '--no-open'], options)
  const printedUrl = () => {
    if (host.exit) throw new Error(`The host ended at its start:\n${host.output}`)
    return /^dsh web: (\S+)\s/m.exec(host.output)?.[1]
  }
  try {
    host.url = await until(printedUrl, { timeoutMs: 90_000, what: () => `the host's URL:\n${host.output}` })
    assertActivated(host)
    return host
  } catch (error) {
    await host.kill()
    throw error
  }
}
