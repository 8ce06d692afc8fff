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
