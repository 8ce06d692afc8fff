import type { Member } from '../../wire/Member'
import { t } from '../i18n'
import { SwitchField } from '../ui/fields'

interface Props {
  member: Member
  /** The names in the `mcpServers` setting. */
  defined: string[]
  save(names: string[] | null): Promise<unknown>
}

/** A switch for each MCP server, and for any that the member still names though it is gone. */
export function ServerFields({ member, defined, save }: Props) {
  const chosen = member.mcp ?? []
  const names = [...new Set([...defined, ...chosen])]
  if (member.kind === 'image') return null
  if (names.length === 0) return <small className="cc-muted">{t('member.mcpNone')}</small>
  const choose = (name: string, on: boolean) => {
    const next = names.filter((other) => (other === name ? on : chosen.includes(other)))
    return save(next.length > 0 ? next : null)
  }
  return names.map((name) => (
    <SwitchField
      key={name}
      label={t('member.mcp', { name })}
      hint={t(defined.includes(name) ? 'member.mcpHint' : 'member.mcpGone')}
      value={chosen.includes(name)}
      save={(on) => choose(name, on)}
    />
  ))
}
