import type { Member } from '../../wire/Member'
import type { MemberEdit } from '../../wire/MemberEdit'
import { t } from '../i18n'
import { TextField } from '../ui/fields'

const quoted = (word: string) => (/^[^\s'"]+$/.test(word) ? word : `"${word.replaceAll('"', `"'"'"`)}"`)

function variables(text: string): Record<string, string> | null {
  const lines = text.split('\n').filter((line) => line.trim())
  const pairs = lines.map((line) => line.split('=')).map(([name = '', ...rest]) => [name.trim(), rest.join('=').trim()])
  return pairs.length ? Object.fromEntries(pairs) : null
}

/** How an ACP agent is started. */
export function LaunchFields({ member, edit }: { member: Member; edit(change: MemberEdit): Promise<unknown> }) {
  const { command = '', env = {}, kind } = member
  return (
    <>
      <TextField
        label={t('member.command')}
        hint={t('member.command.hint')}
        placeholder={kind === 'gemini' ? 'gemini --acp' : t('member.command.example')}
        value={Array.isArray(command) ? command.map(quoted).join(' ') : command}
        save={(command) => edit({ command })}
      />
      <TextField
        label={t('member.env')}
        hint={t('member.env.hint')}
        rows={2}
        value={Object.entries(env)
          .map(([name, value]) => `${name}=${value}`)
          .join('\n')}
        save={(text) => edit({ env: variables(text) })}
      />
    </>
  )
}
