import { useRef, useState } from 'react'
import type { Proposal } from '../../wire/Proposal'
import type { ProposedTask } from '../../wire/ProposedTask'
import type { RunId } from '../../wire/RunId'
import { post } from '../data/api'

export type PlanEdit = (plan: Proposal) => { assignments: ProposedTask[] } | { members: object[] }

/** Edits go one after another, each on the result of the last, and the start goes after them all. */
export function usePlan(runId: RunId, streamed: Proposal) {
  const [replied, setReplied] = useState(streamed)
  const plan = replied.revision > streamed.revision ? replied : streamed
  const latest = useRef(plan)
  if (plan.revision > latest.current.revision) latest.current = plan
  const pending = useRef<Promise<unknown> | null>(null)

  function edit(change: PlanEdit): Promise<Proposal> {
    const send = async () => {
      const body = { runId, revision: latest.current.revision, ...change(latest.current) }
      latest.current = (await post<{ proposal: Proposal }>('/runs/plan', body)).proposal
      setReplied(latest.current)
      return latest.current
    }
    const sent = (pending.current ?? Promise.resolve()).then(send, send)
    pending.current = sent
    return sent.finally(() => {
      if (pending.current === sent) pending.current = null
    })
  }

  /** Pressing Start also saves the field that is being left. If that is refused, nothing starts. */
  async function start(): Promise<void> {
    await pending.current
    await post('/runs/approve', { runId, revision: latest.current.revision })
  }

  return { plan, edit, start }
}
