// Fields for the settings, which all groups share.

import type { ConfigView } from '../../wire/ConfigView'
import type { Settings } from '../../wire/Settings'
import { post } from '../data/api'
import { useSession } from '../data/session'
import { t } from '../i18n'
import { SwitchField, TextField } from '../ui/fields'

export type KeyName = 'codexToken' | 'claudeKey' | 'imageKey'

type Of<Value> = { [Name in keyof Settings]: Settings[Name] extends Value ? Name : never }[keyof Settings]

/** A blank value deletes what was set in the page. */
export function useConfigure() {
  const session = useSession()
  return async (change: Partial<Record<keyof Settings | KeyName, unknown>>) => {
    await post('/config', change)
    await session.refresh()
  }
}

export function SwitchSetting({ name, config }: { name: Of<boolean>; config: ConfigView }) {
  const configure = useConfigure()
  return (
    <SwitchField
      label={t(`setting.${name}`)}
      hint={t(`setting.${name}.hint`)}
      value={config[name]}
      save={(on) => configure({ [name]: on })}
    />
  )
}

export function NumberSetting({ name, config }: { name: Of<number>; config: ConfigView }) {
  const configure = useConfigure()
  const save = async (text: string) => {
    if (!Number.isFinite(Number(text))) throw new Error(t('field.notANumber'))
    await configure({ [name]: text.trim() === '' ? null : Number(text) })
  }
  return (
    <TextField
      label={t(`setting.${name}`)}
      hint={t(`setting.${name}.hint`)}
      inputMode="decimal"
      value={String(config[name])}
      save={save}
    />
  )
}

interface TextSettingProps {
  name: 'defaultWorkspace' | 'claudeBase' | 'codexBase' | 'codexHome' | 'codexWireApi' | 'proxyUrl'
  config: ConfigView
  placeholder?: string
}

export function TextSetting({ name, config, placeholder }: TextSettingProps) {
  const configure = useConfigure()
  return (
    <TextField
      label={t(`setting.${name}`)}
      hint={t(`setting.${name}.hint`)}
      placeholder={placeholder}
      value={config[name] ?? ''}
      save={(text) => configure({ [name]: text })}
    />
  )
}
