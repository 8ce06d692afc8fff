import type { ReactNode } from 'react'
import type { Tone } from '../data/status'
import { Icon, type IconName } from './Icon'

interface NoticeProps {
  tone?: Tone
  icon?: IconName
  action?: ReactNode
  children: ReactNode
}

export function Notice({ tone = 'idle', icon, action, children }: NoticeProps) {
  return (
    <div className="cc-notice" data-tone={tone}>
      <Icon name={icon ?? (tone === 'bad' || tone === 'warn' ? 'alert' : 'info')} />
      <div className="cc-notice-text">{children}</div>
      {action}
    </div>
  )
}

export function Failure({ error }: { error: string | null | undefined }) {
  return error ? (
    <span className="cc-failure" role="alert">
      {error}
    </span>
  ) : null
}

/** Fills a view that has nothing else to show. */
export function Placeholder({ icon, title, children }: { icon: IconName; title: string; children?: ReactNode }) {
  return (
    <div className="cc-placeholder">
      <span className="cc-placeholder-icon">
        <Icon name={icon} />
      </span>
      <h3>{title}</h3>
      {children}
    </div>
  )
}
