// Form fields that save themselves, and show the wait, the success or the core's refusal in place.

import { type InputHTMLAttributes, type KeyboardEvent, type ReactNode, useId, useState } from 'react'
import { useAction } from '../data/requests'
import { t } from '../i18n'
import { Icon } from './Icon'
import { Failure } from './Notice'

interface FieldProps<Value> {
  label: string
  hint?: string | undefined
  /** Leaves the label to screen readers. */
  bare?: boolean
  value: Value
  save(value: Value): Promise<unknown>
}

/** The draft outranks the stored value, so that news from the stream never overwrites what is being typed. */
function useField<Value>({ value, save, label, hint, bare }: FieldProps<Value>) {
  const id = useId()
  const [draft, setDraft] = useState<Value>()
  const [saves, setSaves] = useState(0)
  const { error, run, dismiss } = useAction()
  const revert = () => {
    setDraft(undefined)
    dismiss()
  }
  return {
    shown: draft ?? value,
    dirty: draft !== undefined,
    setDraft,
    revert,
    /** Text that was refused stays, to be corrected. A refused choice goes back. */
    async commit(next: Value, keepRefused: boolean) {
      if (next === value) return revert()
      setDraft(next)
      const saved = await run(() => save(next))
      if (saved) setSaves(saves + 1)
      if (saved || !keepRefused) setDraft((current) => (current === next ? undefined : current))
    },
    control: { id, 'aria-invalid': error !== null, 'aria-describedby': hint && `${id}hint` },
    wrap: (control: ReactNode, shape = 'stack') => (
      <div className="cc-field" data-shape={bare ? 'bare' : shape}>
        <label htmlFor={id}>{label}</label>
        {saves > 0 && !error && (
          <span key={saves} className="cc-saved" role="status" aria-label={t('field.saved')}>
            <Icon name="check" />
          </span>
        )}
        {control}
        {hint && <small id={`${id}hint`}>{hint}</small>}
        <Failure error={error} />
      </div>
    ),
  }
}

interface TextProps
  extends FieldProps<string>,
    Pick<InputHTMLAttributes<HTMLElement>, 'placeholder' | 'type' | 'inputMode'> {
  rows?: number
  suggestions?: string[] | undefined
}

/** Saves when it is left, or on Enter. Escape takes an edit back. */
export function TextField(props: TextProps) {
  const { rows, suggestions, placeholder, type, inputMode } = props
  const field = useField(props)
  const commit = () => field.commit(field.shown, true)
  const common = {
    ...field.control,
    value: field.shown,
    placeholder,
    spellCheck: false,
    onChange: (event: { target: { value: string } }) => field.setDraft(event.target.value),
    onBlur: commit,
    onKeyDown(event: KeyboardEvent) {
      // These keys also confirm and cancel a word in an input method.
      if (event.nativeEvent.isComposing) return
      if (event.key === 'Enter' && !rows) void commit()
      if (event.key === 'Escape' && field.dirty) {
        event.preventDefault()
        field.revert()
      }
    },
  }
  if (rows) return field.wrap(<textarea {...common} rows={rows} />)
  const list = suggestions && `${field.control.id}list`
  return field.wrap(
    <>
      <input {...common} type={type} inputMode={inputMode} list={list} autoComplete="off" />
      {suggestions && (
        <datalist id={list}>
          {[...new Set(suggestions)].map((suggestion) => (
            <option key={suggestion} value={suggestion} />
          ))}
        </datalist>
      )}
    </>,
  )
}

export type Choice<Value extends string = string> = [value: Value, label: string]

export function SelectField<Value extends string>(props: FieldProps<Value> & { choices: Choice<Value>[] }) {
  const field = useField(props)
  const { choices } = props
  // A stored value that is no longer on offer is still the truth.
  const all = choices.some(([value]) => value === field.shown) ? choices : [...choices, [field.shown, field.shown]]
  return field.wrap(
    <select
      {...field.control}
      value={field.shown}
      onChange={(event) => field.commit(event.target.value as Value, false)}
    >
      {all.map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>,
  )
}

export function SwitchField(props: FieldProps<boolean>) {
  const field = useField(props)
  return field.wrap(
    <button
      {...field.control}
      type="button"
      role="switch"
      aria-checked={field.shown}
      onClick={() => field.commit(!field.shown, false)}
    >
      <span className="cc-switch" />
    </button>,
    'row',
  )
}
