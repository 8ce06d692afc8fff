import type { ConfigView } from '../../wire/ConfigView'
import type { Group } from '../../wire/Group'
import type { Kind } from '../../wire/Kind'
import type { Member } from '../../wire/Member'
import type { Role } from '../../wire/Role'
import type { State } from '../../wire/State'
import type { StateReply } from '../../wire/StateReply'
import { t } from '../i18n'
import type { Face } from '../ui/Avatar'
import type { Choice } from '../ui/fields'

/** The state as one session's group sees it. */
export interface Council {
  group: Group
  members: Member[]
  state: State
  config: ConfigView
}

export function councilOf({ state, config, session }: StateReply): Council | undefined {
  const group = session?.mode === 'council' && state.groups.find(({ id }) => id === session.groupId)
  if (!group) return undefined
  const members = group.memberIds.flatMap((id) => state.members.find((member) => member.id === id) ?? [])
  return { group, members, state, config }
}

export const roleOf = (member: Member, { state }: Council): Role | undefined =>
  state.roles.find(({ id }) => id === member.roleId)

export const faceOf = (member: Member, council: Council): Face => ({ ...member, color: roleOf(member, council)?.color })

export const KINDS = ['deepseek', 'codex', 'claude', 'image'] as const

export const kindChoices = (): Choice<Kind>[] => KINDS.map((kind) => [kind, t(`kind.${kind}`)])

/** `base` with the first number that no one has yet. */
export function freshName(base: string, taken: { name: string }[]): string {
  const names = new Set(taken.map(({ name }) => name))
  let n = 1
  while (names.has(`${base} ${n}`)) n++
  return `${base} ${n}`
}
