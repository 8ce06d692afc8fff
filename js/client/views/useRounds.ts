import { useEffect } from 'react'
import { useCell } from '../data/cell'
import { useAction } from '../data/requests'
import { useMode, useSession } from '../data/session'

/** The session's rounds. A solo session has no stream, so its past is fetched, once. */
export function useRounds() {
  const session = useSession()
  const rounds = useCell(session.transcript.rounds)
  const { run, error } = useAction()
  const unfetched = useMode() === 'solo' && rounds === null
  useEffect(() => {
    if (unfetched) void run(() => session.loadHistory())
  }, [unfetched, run, session])
  return { rounds, error: unfetched ? error : null }
}
