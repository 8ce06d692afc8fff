import { type FormEvent, useId, useRef, useState } from 'react'
import type { ConnectionTest } from '../../wire/ConnectionTest'
import { post } from '../data/api'
import { useAction } from '../data/requests'
import { dotted } from '../format'
import { say, t } from '../i18n'
import { Badge } from '../ui/Badge'
import { ActionButton, Button } from '../ui/Button'
import { Failure, Notice } from '../ui/Notice'
import { type KeyName, useConfigure } from './config'
import { Removal } from './Removal'

interface KeyFormProps {
  name: KeyName
  kind: 'codex' | 'claude' | 'image'
  stored: boolean
}

/** A key can be replaced, tested or cleared, and never read. */
export function KeyForm({ name, kind, stored }: KeyFormProps) {
  const configure = useConfigure()
  const id = useId()
  // Uncontrolled, because React copies a controlled value into the markup.
  const input = useRef<HTMLInputElement>(null)
  const { busy, error, run } = useAction()
  const [result, setResult] = useState<ConnectionTest>()

  const store = async (key: string) => {
    setResult(undefined)
    await configure({ [name]: key })
    input.current?.form?.reset()
  }
  const storeTyped = async () => {
    const key = input.current?.value.trim()
    if (key) await store(key)
  }
  const submit = (event: FormEvent) => {
    event.preventDefault()
    void run(storeTyped)
  }
  const test = async () => {
    setResult(undefined)
    await storeTyped()
    setResult(await post('/config/test', { kind }))
  }

  const label = t(`key.${name}`)
  return (
    <form className="cc-field" aria-label={label} data-council-key={name} onSubmit={submit}>
      <div className="cc-line">
        <label htmlFor={id}>{label}</label>
        <Badge
          plain
          status={
            stored
              ? { tone: 'good', icon: 'check', label: t('key.stored') }
              : { tone: 'idle', icon: 'minus', label: t('key.unset') }
          }
        />
      </div>
      <div className="cc-actions">
        <input
          ref={input}
          id={id}
          type="password"
          autoComplete="new-password"
          placeholder={t(stored ? 'key.keep' : 'key.paste')}
        />
        <Button type="submit" look="primary" busy={busy}>
          {t('action.save')}
        </Button>
        <ActionButton action={test}>{t('key.test')}</ActionButton>
        {stored && (
          <Removal
            label={t('key.clear')}
            text={t('key.clearText')}
            preview={() => [{ id: name, name: label }]}
            remove={() => store('')}
          />
        )}
      </div>
      <Failure error={error} />
      <div role="status">
        {result && (
          <Notice tone={result.ok ? 'good' : 'bad'} icon={result.ok ? 'check' : 'alert'}>
            {dotted(say(result.text), result.ok && `${result.ms} ms`)}
          </Notice>
        )}
      </div>
    </form>
  )
}
