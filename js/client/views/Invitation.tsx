import type { ReactNode } from 'react'
import { useSession } from '../data/session'
import { t } from '../i18n'
import { ActionButton } from '../ui/Button'
import { Placeholder } from '../ui/Notice'

export function SwitchOn() {
  const session = useSession()
  return (
    <ActionButton look="primary" action={() => session.setMode('council')}>
      {t('mode.switchOn')}
    </ActionButton>
  )
}

/** What a solo session shows in place of a council. */
export function Invitation() {
  return (
    <Placeholder icon="group" title={t('invite.title')}>
      <p>{t('invite.text')}</p>
      <SwitchOn />
    </Placeholder>
  )
}

/** What stands in for a team until there is one. Where team mode is `offered`, a button switches to it. */
export function TeamWelcome({ offered, children }: { offered: boolean; children?: ReactNode }) {
  const session = useSession()
  return (
    <Placeholder icon="graph" title={t(offered ? 'team.invite' : 'team.welcome')}>
      <p>{t(offered ? 'team.invite.text' : 'team.welcome.text')}</p>
      {offered && (
        <ActionButton look="primary" action={() => session.setMode('team')}>
          {t('team.switchOn')}
        </ActionButton>
      )}
      {children}
    </Placeholder>
  )
}
