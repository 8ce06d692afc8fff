import type { Mode } from '../../wire/Mode'
import { useCell, usePart } from '../data/cell'
import { useAction } from '../data/requests'
import { useMode, useRole, useSession } from '../data/session'
import type { SessionProps } from '../host'
import { t } from '../i18n'
import { Button } from '../ui/Button'
import { Dialog } from '../ui/Dialog'
import { rove } from '../ui/hooks'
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
  const mode = useMode() ?? 'solo'
  const { busy, error, run, dismiss } = useAction()
  const damaged = usePart(session.state, (state) => Boolean(state?.problems.length))
  const unread = useCell(session.error) !== null
  const troubled = damaged || unread
  const choose = (next: Mode) => busy || next === mode || run(() => session.setMode(next))
  const option = (own: 'council' | 'team') => (
    <button
      type="button"
      role="switch"
      aria-checked={mode === own}
      aria-label={t(`mode.${own}`)}
      tabIndex={mode === own ? 0 : -1}
      onKeyDown={rove}
      title={t(mode === own ? 'mode.hintOn' : `mode.${own}.hint`)}
      onClick={() => choose(mode === own ? 'solo' : own)}
    >
      <Icon name={own === 'team' ? 'graph' : 'group'} />
      <span className="cc-toggle-label">{t(`mode.${own}.short`)}</span>
    </button>
  )
  return (
    <div className="cc-toggle">
      <fieldset className="cc-modes" aria-label={t('mode.title')} aria-busy={busy} data-roving>
        <button
          type="button"
          aria-pressed={mode === 'solo'}
          tabIndex={mode === 'solo' ? 0 : -1}
          onKeyDown={rove}
          title={t('mode.solo.hint')}
          onClick={() => choose('solo')}
        >
          <Icon name="person" />
          <span className="cc-toggle-label">{t('mode.solo.short')}</span>
        </button>
        {option('council')}
        {option('team')}
      </fieldset>
      {(mode === 'council' || troubled) && (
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
