import type { ChainRole } from '../../wire/ChainRole'
import type { RoleRoute } from '../../wire/RoleRoute'
import type { TableReply } from '../../wire/TableReply'
import type { Text } from '../../wire/Text'
import { send } from '../data/api'
import { Resource } from '../data/requests'

const TABLE = '/role-chain/api/table'

export const ROLES: ChainRole[] = ['plan', 'work', 'code', 'review']

export const chainState = new Resource<{ off: Text | null; protocol: boolean }>('/chain')

/** What the user has changed and not saved. A role's empty route clears it. */
export type Draft = { enabled?: boolean; roles: Partial<Record<ChainRole, RoleRoute>> }

export const isCli = ({ kind }: RoleRoute): boolean => kind === 'codex' || kind === 'claude'

export const readTable = (cwd = ''): Promise<TableReply> => send(`${TABLE}?${new URLSearchParams({ cwd })}`, {})

export function saveTable(cwd: string, { enabled, roles }: Draft): Promise<TableReply> {
  const isSet = ([, route]: [string, RoleRoute]) => isCli(route) || route.provider !== undefined
  const changed = Object.entries(roles)
  const set = Object.fromEntries(changed.filter(isSet))
  const clear = changed.filter((entry) => !isSet(entry)).map(([role]) => role)
  const body = JSON.stringify({ cwd, enabled, set, clear })
  return send(TABLE, { method: 'POST', body }, { 'x-role-chain': '1' })
}
