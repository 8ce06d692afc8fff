import type { ButtonHTMLAttributes } from 'react'
import { useAction } from '../data/requests'
import { Icon, type IconName } from './Icon'
import { Failure } from './Notice'

export interface ButtonProps extends ButtonHTMLAttributes<HTMLButtonElement> {
  icon?: IconName | undefined
  /** The name of a button that shows only its icon. */
  label?: string
  look?: 'plain' | 'quiet' | 'primary' | 'danger'
  busy?: boolean
}

/** A busy button ignores presses without being disabled, which would drop the keyboard's focus. */
export function Button({ icon, label, look = 'plain', busy = false, children, onClick, ...rest }: ButtonProps) {
  const shown = busy ? 'spinner' : icon
  return (
    <button
      type="button"
      className="cc-button"
      data-look={look}
      data-square={!children}
      aria-label={label}
      title={label}
      aria-busy={busy}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {shown && <Icon name={shown} />}
      {children}
    </button>
  )
}

/** A button for a request, which shows the wait and any failure beside itself. */
export function ActionButton({ action, ...rest }: ButtonProps & { action(): Promise<unknown> }) {
  const { busy, error, run } = useAction()
  return (
    <>
      <Button {...rest} busy={busy} onClick={() => run(action)} />
      <Failure error={error} />
    </>
  )
}
