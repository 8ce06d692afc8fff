// Keeps the roles that are only ever dispatched out of the new-session menu. The host has no hook for that, so its own
// component is drawn again with fewer options. If that cannot be done, the whole list shows.

import { type ComponentType, useMemo } from 'react'
import { useResource } from '../data/requests'
import type { ClientContext, SlotEntry } from '../host'
import { chainState } from './table'

const SLOT = 'conversation.hero.agentPreset'
const DISPATCHED = ['work', 'code', 'review']

type Seat = { current: string; options: { id: string }[] }
type Props = { useAgentPresetSeat<T>(select: (seat: Seat) => T): T }

function filtered(Menu: ComponentType<Props>): ComponentType<Props> {
  return function FilteredMenu(props) {
    const seat = props.useAgentPresetSeat((whole) => whole)
    const off = Boolean(useResource(chainState).value?.off)
    const shown = useMemo(() => {
      // With the chain off, presets of these names are another plugin's.
      const isShown = ({ id }: { id: string }) => off || id === seat.current || !DISPATCHED.includes(id)
      return Array.isArray(seat.options) ? { ...seat, options: seat.options.filter(isShown) } : seat
    }, [seat, off])
    return <Menu {...props} useAgentPresetSeat={(select) => select(shown)} />
  }
}

export function filterMenu({ slots }: ClientContext): () => void {
  let wanted = true
  let attached: { to: SlotEntry; detach(): void } | undefined
  const attach = () => {
    try {
      const entry = wanted ? slots.entries(SLOT).find(({ options }) => !options?.priority) : undefined
      if (entry === attached?.to) return
      const before = attached
      // Set first: registering calls this again.
      const next = entry && { to: entry, detach: () => {} }
      attached = next
      before?.detach()
      if (!next) return
      const options = { name: SLOT, priority: -1, locale: next.to.locale, inject: next.to.inject }
      next.detach = slots.register(options, filtered(next.to.component as ComponentType<Props>))
    } catch (error) {
      console.error('dsh-council: the preset menu is not filtered', error)
    }
  }
  attach()
  const unsubscribe = slots.subscribe(SLOT, attach)
  return () => {
    unsubscribe()
    wanted = false
    attach()
  }
}
