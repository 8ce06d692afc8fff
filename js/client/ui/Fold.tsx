import type { ReactNode } from 'react'
import { Icon } from './Icon'

/** The button that opens and closes something. */
export function Fold({ open, onToggle, children }: { open: boolean; onToggle(): void; children: ReactNode }) {
  return (
    <button type="button" className="cc-fold" aria-expanded={open} onClick={onToggle}>
      {children}
      <Icon name="chevron" />
    </button>
  )
}
