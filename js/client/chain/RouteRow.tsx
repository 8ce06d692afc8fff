import { useId } from 'react'
import type { ChainRole } from '../../wire/ChainRole'
import type { ProviderModels } from '../../wire/ProviderModels'
import type { RoleRoute } from '../../wire/RoleRoute'
import { t } from '../i18n'
import type { Choice } from '../ui/fields'
import { isCli } from './table'

const CLIS = ['codex', 'claude'] as const
/** Tells a CLI from a provider of the same name. */
const CLI = 'cli:'

interface PickProps {
  label: string
  value: string | undefined
  /** Without them it is a text box. */
  choices?: Choice[]
  disabled?: boolean
  onChange(value: string): void
}

/** A field that, unlike the others, waits for a Save button. */
export function Pick({ label, value = '', choices, disabled, onChange }: PickProps) {
  const id = useId()
  const control = {
    id,
    value,
    disabled,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  }
  // A stored value that is no longer on offer is still the truth.
  const all = choices && (choices.some(([own]) => own === value) ? choices : [...choices, [value, value] as Choice])
  return (
    <div className="cc-field" data-shape="stack">
      <label htmlFor={id}>{label}</label>
      {all ? (
        <select {...control}>
          {all.map(([own, name]) => (
            <option key={own} value={own}>
              {name}
            </option>
          ))}
        </select>
      ) : (
        <input {...control} placeholder={t('chain.default')} spellCheck={false} />
      )}
    </div>
  )
}

interface RouteRowProps {
  name: ChainRole
  route: RoleRoute
  providers: ProviderModels[]
  onChange(route: RoleRoute): void
}

export function RouteRow({ name, route, providers, onChange }: RouteRowProps) {
  const cli = isCli(route)
  const models = providers.find(({ provider }) => provider === route.provider)?.models ?? []
  const efforts = models.find(({ id }) => id === route.model)?.efforts ?? []
  const sources: Choice[] = [
    ['', t('chain.inherit')],
    ...providers.map(({ provider, name }): Choice => [provider, name]),
    ...(name === 'code' || name === 'review' ? CLIS : []).map((kind): Choice => [CLI + kind, t(`kind.${kind}`)]),
  ]
  const pickSource = (value: string) => {
    const kind = CLIS.find((own) => CLI + own === value)
    onChange(kind ? { kind } : value ? { provider: value } : {})
  }
  const { reasoningEffort, ...effortless } = route
  return (
    <fieldset className="cc-route" aria-label={name}>
      <div>
        <b>{name}</b>
        <span className="cc-muted">{t(`chain.role.${name}`)}</span>
      </div>
      <Pick
        label={t('chain.provider')}
        value={cli ? CLI + route.kind : route.provider}
        choices={sources}
        onChange={pickSource}
      />
      <Pick
        label={t('chain.model')}
        value={route.model}
        disabled={!cli && !route.provider}
        {...(!cli && { choices: [['', '–'], ...models.map(({ id, name }): Choice => [id, name])] })}
        onChange={(model) => onChange({ ...(cli ? route : effortless), model })}
      />
      <Pick
        label={t('chain.effort')}
        value={reasoningEffort}
        disabled={!cli && !route.model}
        {...(!cli && { choices: [['', t('chain.default')], ...efforts.map((id): Choice => [id, id])] })}
        onChange={(effort) => onChange({ ...route, reasoningEffort: effort })}
      />
    </fieldset>
  )
}
