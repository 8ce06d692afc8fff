import type { Member } from '../../wire/Member'
import type { RoleSetting } from '../../wire/RoleSetting'
import { amount, dotted } from '../format'
import { ModelField, ProviderField } from '../group/ModelFields'
import { t } from '../i18n'
import { type Choice, SelectField, SwitchField, TextField } from '../ui/fields'
import type { RoleTool } from './roles'

/** `undefined` restores a default. */
export type RoleChange = { [Name in keyof RoleSetting]?: RoleSetting[Name] | undefined }

const KINDS = ['deepseek', 'codex', 'claude'] as const
/** Tells a member from a kind of the same name. */
const MEMBER = 'member:'

interface Props {
  tool: RoleTool
  setting: RoleSetting
  members: Member[]
  edit(change: RoleChange): Promise<unknown>
}

function tokensOf(text: string): number | undefined {
  const tokens = amount(text)
  if (tokens === undefined || (Number.isInteger(tokens) && tokens > 0)) return tokens
  throw new Error(t('roles.notWhole'))
}

export function RoleRow({ tool, setting, members, edit }: Props) {
  const { member, provider, model, maxTokens } = setting
  const [kind, enabled] = [setting.kind ?? 'deepseek', setting.enabled !== false]
  const able = members.filter((one) => one.kind !== 'image' && (!one.ephemeral || one.id === member))
  const takers: Choice[] = [
    ...KINDS.map((own): Choice => [own, t(`kind.${own}`)]),
    ...able.map(({ id, name }): Choice => [MEMBER + id, t('roles.member', { name })]),
  ]
  const chosen = able.find(({ id }) => id === member)
  // One agent's provider, model and effort mean nothing to another.
  const hand = (taker: string) =>
    edit({
      kind: KINDS.find((own) => own === taker),
      member: able.find(({ id }) => MEMBER + id === taker)?.id,
      provider: undefined,
      model: undefined,
      reasoningEffort: undefined,
    })
  return (
    <fieldset className="cc-role-tool" aria-label={tool} data-enabled={enabled}>
      <SwitchField label={t(`roles.${tool}`)} hint={tool} value={enabled} save={(on) => edit({ enabled: on })} />
      <SelectField label={t('member.kind')} value={member ? MEMBER + member : kind} choices={takers} save={hand} />
      {member ? (
        <p className="cc-muted cc-clip">
          {chosen ? dotted(chosen.kind, provider || chosen.provider, model || chosen.model) : t('roles.memberGone')}
        </p>
      ) : (
        <>
          <ProviderField
            label={t('member.provider')}
            none={t('field.default')}
            value={provider}
            save={(id) => edit({ provider: id || undefined })}
          />
          <ModelField
            label={t('member.model')}
            kind={kind}
            provider={provider}
            value={model}
            save={(name) => edit({ model: name.trim() || undefined })}
          />
        </>
      )}
      <TextField
        label={t('roles.maxTokens')}
        placeholder={t('field.default')}
        value={String(maxTokens ?? '')}
        save={async (text) => edit({ maxTokens: tokensOf(text) })}
      />
    </fieldset>
  )
}
