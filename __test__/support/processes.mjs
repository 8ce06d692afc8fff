// What the system says is running. A zombie is not.

import { execFileSync } from 'node:child_process'

export function processes() {
  const table = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,stat=,args='], {
    encoding: 'utf8',
    maxBuffer: 1 << 26,
  })
  return [...table.matchAll(/^\s*(\d+)\s+(\d+)\s+([^Z\s]\S*)\s+(.*)$/gm)].map(([, pid, parent, , command]) => ({
    pid: Number(pid),
    parent: Number(parent),
    command,
  }))
}

export const isAlive = (pid) => processes().some((process) => process.pid === pid)

/** Processes whose command line holds `marker`. A pid from inside a sandbox means nothing outside; a marker does. */
export const running = (marker) => processes().filter(({ command }) => command.includes(marker))

export function descendants(pid, table = processes()) {
  return table.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...descendants(child.pid, table)])
}
