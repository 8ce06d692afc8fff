import { useEffect, useMemo } from 'react'
import type { Account } from '../../wire/Account'
import type { Cap } from '../../wire/Cap'
import type { Meter } from '../../wire/Meter'
import { post } from '../data/api'
import { useCell } from '../data/cell'
import { Resource } from '../data/requests'
import { useSession } from '../data/session'

const POLL_MS = 1000

export interface Meters {
  all: Meter[]
  change(account: Account, change: { cap: Cap } | { reset: true }): Promise<void>
}

/** The account's meter, after those of the others that pay for it. Other sessions spend too, so a `live` one polls. */
export function useMeters({ scope, id }: Account, live: boolean): Meters {
  const resource = useMemo(() => new Resource<{ meters: Meter[] }>('/budget', { query: { scope, id } }), [scope, id])
  const state = useCell(useSession().state)
  // A new state may hold new caps.
  useEffect(() => {
    void resource.load()
    if (!live) return
    const timer = setInterval(() => document.hidden || resource.cell.get().loading || resource.load(), POLL_MS)
    return () => clearInterval(timer)
  }, [resource, live, state])
  return {
    all: useCell(resource.cell).value?.meters ?? [],
    async change(account, change) {
      await post('/budget', { ...account, ...change })
      await resource.load()
    },
  }
}
