import { useEffect, useRef } from 'react'
import { ROLES } from '../chain/table'
import { useSession } from '../data/session'
import type { SessionProps } from '../host'

/** `/council` or `/team` switches a session on by itself. A solo session has no stream to say so, and looks after each command. */
export function useSelfStart({ useInput, useSessions }: SessionProps): void {
  const session = useSession()
  const submitting = useInput((input) => input.phase === 'submitting')
  const before = useRef(submitting)
  useEffect(() => {
    if (before.current && !submitting && (session.mode ?? 'solo') === 'solo') void session.refresh()
    before.current = submitting
  }, [submitting, session])

  // So does a blank session that the user moves into the role chain, or out of it.
  const preset = useSessions((all) => all.byId[session.id]?.projectionValues?.agentPreset)
  const known = useRef(preset)
  useEffect(() => {
    if ([known.current, preset].some((id) => ROLES.some((role) => role === id)) && known.current !== preset)
      void session.refresh()
    known.current = preset
  }, [preset, session])
}
