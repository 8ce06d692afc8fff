import { useCallback, useEffect, useRef, useState } from 'react'
import type { Account } from '../../wire/Account'
import type { Cap } from '../../wire/Cap'
import type { Meter } from '../../wire/Meter'
import { get, post } from '../data/api'
import { useCell } from '../data/cell'
import { accountKey, useSession } from '../data/session'

export interface Meters {
  all: Meter[]
  change(account: Account, change: { cap: Cap } | { reset: true }): Promise<void>
}

/** The account's meter, after those of the others that pay for it. They are read once, and the stream does the rest. */
export function useMeters({ scope, id }: Account): Meters {
  const session = useSession()
  const [state, streamed] = [useCell(session.state), useCell(session.meters)]
  const [read, setRead] = useState({ meters: [] as Meter[], before: streamed })
  const asked = useRef(0)
  const load = useCallback(async () => {
    const [turn, before] = [++asked.current, session.meters.get()]
    const { meters } = await get<{ meters: Meter[] }>('/budget', { scope, id })
    if (turn === asked.current) setRead({ meters, before })
  }, [session, scope, id])
  // A new state may hold new caps, and follows every gap in the stream. The page reports a lost host elsewhere.
  useEffect(() => {
    if (state) load().catch(() => {})
  }, [load, state])
  return {
    // What has been streamed since the request was made outranks its reply.
    all: read.meters.map((meter) => {
      const key = accountKey(meter.account)
      const latest = streamed.get(key)
      return latest && latest !== read.before.get(key) ? latest : meter
    }),
    async change(account, change) {
      await post('/budget', { ...account, ...change })
      await load()
    },
  }
}
