// A run of ours as one of the host's jobs.

import type { HostRequest } from '../wire/HostRequest'
import type { JobEnd } from '../wire/JobEnd'
import type { JobReport } from '../wire/JobReport'
import type { Context } from './dsh'
import type { Exchange } from './port'
import type { Sessions } from './sessions'

export async function runJob(
  ctx: Context,
  sessions: Sessions,
  { sessionId, label }: Extract<HostRequest, { type: 'job' }>,
  exchange: Exchange,
): Promise<void> {
  const report: (report: JobReport) => void = exchange.report
  const done = new Promise<JobEnd>((end) => {
    exchange.onMessage = (message) => end(message as JobEnd)
    // A job outlives the plugin unless it is ended.
    exchange.signal.addEventListener('abort', () => end({ status: 'failed', result: 'The plugin was unloaded.' }))
  })
  const [jobs, { id: owner }] = [ctx.get('jobs'), await sessions.require(sessionId)]
  if (!jobs) throw new Error('this profile has no jobs')
  const run = () => ({ cancel: () => report({ type: 'killed' }), done })
  report({ type: 'started', id: jobs.start({ kind: 'subagent', label, owner, run }) })
  await done
}
