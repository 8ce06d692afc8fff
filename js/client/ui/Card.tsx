import type { ReactNode } from 'react'

interface CardProps {
  title: string
  hint?: string
  actions?: ReactNode
  /** For content that has borders of its own. */
  open?: boolean
  children?: ReactNode
}

export function Card({ title, hint, actions, open = false, children }: CardProps) {
  return (
    <section className="cc-card" data-open={open} aria-label={title}>
      <header>
        <h3>{title}</h3>
        {actions && <div className="cc-line">{actions}</div>}
        {hint && <p className="cc-muted">{hint}</p>}
      </header>
      {children}
    </section>
  )
}
