import type { Kind } from '../../wire/Kind'
import { useResource } from '../data/requests'
import { catalog, providers } from '../data/resources'
import { t } from '../i18n'
import { type Choice, SelectField, TextField } from '../ui/fields'

interface Props {
  label: string
  value: string | null | undefined
  save(value: string): Promise<unknown>
}

/** Free text with suggestions, because relays serve models that they do not list. */
export function ModelField({
  kind,
  provider,
  value,
  ...field
}: Props & { kind: Kind; provider?: string | null | undefined }) {
  const ofProvider = useResource(providers).value?.providers.find(({ id }) => id === provider)?.models
  const ofKinds = useResource(catalog).value
  const suggestions = ofProvider ?? (kind === 'acp' || kind === 'gemini' ? [] : ofKinds?.[kind])
  return <TextField {...field} value={value ?? ''} placeholder={t('field.default')} suggestions={suggestions} />
}

export function ProviderField({ value, none, ...field }: Props & { none: string }) {
  const choices = useResource(providers).value?.providers.map(({ id, name }): Choice => [id, name]) ?? []
  return <SelectField {...field} value={value ?? ''} choices={[['', none], ...choices]} />
}
