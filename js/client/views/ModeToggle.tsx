import { useCell, usePart } from '../data/cell'
import { useAction } from '../data/requests'
import { useMode, useRole, useSession } from '../data/session'
import type { SessionProps } from '../host'
import { t } from '../i18n'
import { Button } from '../ui/Button'
import { Dialog } from '../ui/Dialog'
import { Icon } from '../ui/Icon'
import { Notice } from '../ui/Notice'
import { panel } from './panel'

export function ModeToggle(props: SessionProps) {
  // A subagent's session, such as a member's own, has no council. Nor has one of the role chain.
  const role = useRole()
  return props.useSession((session) => session.subagent) || role ? null : <Toggle />
}

function Toggle() {
  const session = useSession()
  const on = useMode() === 'council'
  const { busy, error, run, dismiss } = useAction()
  const damaged = usePart(session.state, (state) => Boolean(state?.problems.length))
  const unread = useCell(session.error) !== null
  const troubled = damaged || unread
  return (
    <div className="cc-toggle">
      <button
        type="button"
        role="switch"
        aria-checked={on}
        aria-busy={busy}
        title={t(on ? 'mode.hintOn' : 'mode.hintOff')}
        onClick={() => busy || run(() => session.setMode(on ? 'solo' : 'council'))}
      >
        <Icon name="group" />
        <span className="cc-toggle-label">{t('mode.council')}</span>
        <span className="cc-switch" />
      </button>
      {(on || troubled) && (
        <Button
          look={troubled ? 'danger' : 'quiet'}
          icon={troubled ? 'alert' : 'list'}
          onClick={() => panel.set({ sessionId: session.id, shows: 'roster' })}
        >
          <span className="cc-toggle-label">{t(troubled ? 'health.trouble' : 'roster.title')}</span>
        </Button>
      )}
      {error && (
        <Dialog title={t('mode.failed')} shape="prompt" onClose={dismiss}>
          <Notice tone="bad">{error}</Notice>
        </Dialog>
      )}
    </div>
  )
}
