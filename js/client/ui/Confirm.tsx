import { useState } from 'react'
import { useAction } from '../data/requests'
import { t } from '../i18n'
import { Button, type ButtonProps } from './Button'
import { Dialog } from './Dialog'
import { Notice } from './Notice'

interface Question {
  title: string
  warning?: string | undefined
  /** What will happen, above the list of what it happens to. */
  text: string
  names: string[]
  /** The words on the button that goes ahead. Without them there is nothing to do. */
  confirm: string | undefined
  danger?: boolean
  action(): Promise<unknown>
}

/** Asks before acting. A refusal keeps it open, and shows in it. */
export function Confirm(props: Question & { onClose(): void }) {
  const { title, warning, text, names, confirm, danger, action, onClose } = props
  const { busy, error, run } = useAction()
  return (
    <Dialog title={title} shape="prompt" onClose={onClose}>
      {warning && <Notice tone="warn">{warning}</Notice>}
      <p>{text}</p>
      <ul className="cc-tally cc-names">
        {names.map((name, index) => (
          <li key={index} className="cc-tag cc-clip" title={name}>
            {name}
          </li>
        ))}
      </ul>
      {error && (
        <div role="alert">
          <Notice tone="bad">{error}</Notice>
        </div>
      )}
      <footer>
        <Button onClick={onClose}>{t(confirm ? 'action.cancel' : 'action.ok')}</Button>
        {confirm && (
          <Button
            look={danger ? 'danger' : 'primary'}
            busy={busy}
            onClick={async () => (await run(action)) && onClose()}
          >
            {confirm}
          </Button>
        )}
      </footer>
    </Dialog>
  )
}

export function ConfirmButton(props: Question & Pick<ButtonProps, 'look' | 'icon'> & { label: string }) {
  const { label, look = 'plain', icon, ...question } = props
  const [asking, setAsking] = useState(false)
  return (
    <>
      <Button look={look} icon={icon} onClick={() => setAsking(true)}>
        {label}
      </Button>
      {asking && <Confirm {...question} onClose={() => setAsking(false)} />}
    </>
  )
}
