import { useState } from 'react'
import type { Removed } from '../../wire/Removed'
import { t } from '../i18n'
import { ActionButton } from '../ui/Button'
import { Confirm } from '../ui/Confirm'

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
  const idle = nothing !== undefined && listed?.length === 0
  return (
    <>
      <ActionButton look="danger" icon="trash" action={async () => setListed(await preview())}>
        {label}
      </ActionButton>
      {listed && (
        <Confirm
          title={label}
          text={idle ? nothing : text}
          names={listed.map(({ name }) => name)}
          confirm={idle ? undefined : t('action.delete')}
          danger
          action={remove}
          onClose={() => setListed(null)}
        />
      )}
    </>
  )
}
