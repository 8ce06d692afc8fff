import { useState } from 'react'
import type { Removed } from '../../wire/Removed'
import { useAction } from '../data/requests'
import { t } from '../i18n'
import { ActionButton, Button } from '../ui/Button'
import { Dialog } from '../ui/Dialog'
import { Failure } from '../ui/Notice'

interface RemovalProps {
  label: string
  /** What will happen, above the list. */
  text: string
  /** Said in place of `text` when the list is empty and so nothing would happen. */
  nothing?: string
  preview(): Promise<Removed[]> | Removed[]
  remove(): Promise<unknown>
}

/** A button that deletes, after showing what that touches. */
export function Removal({ label, text, nothing, preview, remove }: RemovalProps) {
  const [listed, setListed] = useState<Removed[] | null>(null)
  const { busy, error, run, dismiss } = useAction()
  const close = () => {
    setListed(null)
    dismiss()
  }
  const idle = nothing !== undefined && listed?.length === 0
  return (
    <>
      <ActionButton look="danger" icon="trash" action={async () => setListed(await preview())}>
        {label}
      </ActionButton>
      {listed && (
        <Dialog title={label} shape="prompt" onClose={close}>
          <p>{idle ? nothing : text}</p>
          <ul className="cc-tally">
            {listed.map(({ id, name }) => (
              <li key={id} className="cc-tag">
                {name}
              </li>
            ))}
          </ul>
          <Failure error={error} />
          <footer>
            <Button onClick={close}>{t(idle ? 'action.ok' : 'action.cancel')}</Button>
            {!idle && (
              <Button look="danger" busy={busy} onClick={async () => (await run(remove)) && close()}>
                {t('action.delete')}
              </Button>
            )}
          </footer>
        </Dialog>
      )}
    </>
  )
}
