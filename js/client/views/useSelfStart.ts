import { useEffect, useRef } from 'react'
import { useSession } from '../data/session'
import type { SessionProps } from '../host'

/** `/council` switches a session on by itself. A solo session has no stream to say so, and looks after each command. */
export function useSelfStart({ useInput }: SessionProps): void {
  const session = useSession()
  const submitting = useInput((input) => input.phase === 'submitting')
  const before = useRef(submitting)
  useEffect(() => {
    if (before.current && !submitting && session.mode !== 'council') void session.refresh()
    before.current = submitting
  }, [submitting, session])
}
