// Tells the engine what a root session spends, and what the host's own shell runs for it.

import type { Ran } from '../../wire/Ran'
import { type Agent, type Context, type Job, tokensOf, type Undo } from '../dsh'
import type { Tell } from './roles'

const SHELLS = ['bash', 'pwsh']
const KEPT_OUTPUT = 2000

/** The value of the host's shell tool. A command that outlasts its timeout becomes a job. */
interface Outcome {
  cwd?: string
  jobId?: string
  exitCode?: number | null
  timedOut?: boolean
  stopped?: string
  stdout?: { text: string }
  stderr?: { text: string }
}

export function watchUsage(agent: Agent, tell: Tell): Undo {
  return agent.ctx.on('session/event', (session, { type, data }) => {
    if (session === agent.session && type === 'assistant/message') void tell({ what: 'spent', ...tokensOf(data.usage) })
  })
}

export function* watchCommands(ctx: Context, agent: Agent, tell: Tell, hostTools: string[]): Iterable<Undo> {
  const shell = SHELLS.find((name) => hostTools.includes(name))
  if (!shell) return
  const jobs = ctx.get('jobs')
  const background = new Map<string, { id: string; cwd: string | null }>()
  const settle = (job: Job | undefined) => {
    const call = job && background.get(job.id)
    if (!call || job.status === 'running' || job.status === 'stopping') return
    background.delete(job.id)
    const code = /^exit code: (-?\d+)/.exec(job.detail ?? '')?.[1]
    void tell({ what: 'ended', id: call.id, ran: code ? { exitCode: Number(code), output: '', cwd: call.cwd } : null })
  }
  if (jobs) yield jobs.events.subscribe({ owner: agent.id }, ({ job }) => settle(job))

  yield agent.ctx.on('tools/execute', async ({ name, callId: id, arguments: args }, next) => {
    const { command } = Object(args)
    if (name !== shell || typeof command !== 'string') return next()
    await tell({ what: 'began', id, command })
    let outcome: Outcome | undefined
    try {
      const result = await next()
      outcome = result.isError ? undefined : (result.value as Outcome)
      return result
    } finally {
      if (outcome?.jobId && jobs) {
        background.set(outcome.jobId, { id, cwd: outcome.cwd ?? null })
        settle(jobs.list(agent.id).find((job) => job.id === outcome?.jobId))
      } else await tell({ what: 'ended', id, ran: ranOf(outcome) })
    }
  })
}

function ranOf(outcome: Outcome | undefined): Ran | null {
  if (!outcome || outcome.stopped !== undefined) return null
  const { exitCode = null, timedOut, stdout, stderr, cwd = null } = outcome
  const output = [stdout, stderr].map((stream) => stream?.text.slice(-KEPT_OUTPUT) ?? '').join('\n')
  return { exitCode: timedOut ? null : exitCode, output, cwd }
}
