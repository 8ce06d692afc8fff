import { type ReactNode, useId, useLayoutEffect, useRef } from 'react'
import { createPortal } from 'react-dom'
import { t } from '../i18n'
import { Button } from './Button'

interface DialogProps {
  title: string
  shape: 'prompt' | 'drawer' | 'wide'
  onClose(): void
  children: ReactNode
}

/** Open for as long as it is mounted. The browser traps the focus, handles Escape and gives the focus back. */
export function Dialog({ title, shape, onClose, children }: DialogProps) {
  const ref = useRef<HTMLDialogElement>(null)
  const titleId = useId()
  useLayoutEffect(() => {
    const dialog = ref.current
    dialog?.showModal()
    return () => dialog?.close()
  }, [])
  return createPortal(
    <dialog
      ref={ref}
      className="cc cc-dialog"
      data-shape={shape}
      aria-labelledby={titleId}
      onClose={(event) => event.target === ref.current && onClose()}
      onMouseDown={(event) => event.target === ref.current && ref.current?.close()}
      // The host has its own use for Escape.
      onKeyDown={(event) => event.key === 'Escape' && event.stopPropagation()}
    >
      <header>
        <h2 id={titleId}>{title}</h2>
        <Button look="quiet" icon="cross" label={t('action.close')} onClick={() => ref.current?.close()} />
      </header>
      <div className="cc-dialog-body">{children}</div>
    </dialog>,
    document.body,
  )
}
