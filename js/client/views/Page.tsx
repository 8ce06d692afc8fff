import type { ReactNode } from 'react'
import type { StateReply } from '../../wire/StateReply'
import { useCell } from '../data/cell'
import { useSession } from '../data/session'
import { say, t } from '../i18n'
import { ActionButton, Button } from '../ui/Button'
import { Notice, Placeholder } from '../ui/Notice'

/** What keeps the page from being right: files that cannot be used, a lost connection, a state that did not load. */
function Health() {
  const session = useSession()
  const problems = useCell(session.state)?.problems ?? []
  const lost = useCell(session.stream.lost)
  const error = useCell(session.error)
  const reload = (label: string) => <ActionButton action={session.refresh}>{label}</ActionButton>
  return (
    <div className="cc-health" role="alert">
      {problems.map(say).map((problem) => (
        <Notice key={problem} tone="bad" action={reload(t('health.recheck'))}>
          {problem}
        </Notice>
      ))}
      {lost && (
        <Notice tone="warn" action={<Button onClick={() => session.stream.open()}>{t('health.reconnect')}</Button>}>
          {t('health.lost')}
        </Notice>
      )}
      {error && !lost && (
        <Notice tone="bad" action={reload(t('action.retry'))}>
          {error}
        </Notice>
      )}
    </div>
  )
}

export const Loading = () => <Placeholder icon="spinner" title={t('health.loading')} />

/** A whole tab. The attribute makes the host float its composer over the tab and leave the scrolling to it. */
export function Page({ children }: { children(state: StateReply): ReactNode }) {
  const session = useSession()
  const state = useCell(session.state)
  const error = useCell(session.error)
  return (
    <div className="cc-page" data-conversation-composer-overlay="">
      <Health />
      {state ? children(state) : !error && <Loading />}
    </div>
  )
}
