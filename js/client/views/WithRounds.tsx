import type { ReactNode } from 'react'
import { useSession } from '../data/session'
import type { Round } from '../data/transcript'
import { t } from '../i18n'
import { ActionButton } from '../ui/Button'
import { Placeholder } from '../ui/Notice'
import { Loading } from './Page'
import { useRounds } from './useRounds'

/** Stands in for a view until the session's rounds are there. */
export function WithRounds({ children }: { children(rounds: Round[]): ReactNode }) {
  const session = useSession()
  const { rounds, error } = useRounds()
  if (!error) return rounds ? children(rounds) : <Loading />
  return (
    <Placeholder icon="alert" title={t('chat.failed')}>
      <p>{error}</p>
      <ActionButton action={() => session.loadHistory()}>{t('action.retry')}</ActionButton>
    </Placeholder>
  )
}
