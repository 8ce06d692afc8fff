import { useRef } from 'react'
import type { RoleSetting } from '../../wire/RoleSetting'
import type { StateReply } from '../../wire/StateReply'
import { useFold } from '../data/folds'
import { useSession } from '../data/session'
import { NumberSetting, useConfigure } from '../group/config'
import { t } from '../i18n'
import { Card } from '../ui/Card'
import { Fold } from '../ui/Fold'
import { SwitchField } from '../ui/fields'
import { type RoleChange, RoleRow } from './RoleRow'
import { ROLE_TOOLS, type RoleTool } from './roles'

/** The setting is stored whole, so edits go one after another, each on the result of the last. */
function useRoleEdit() {
  const [session, configure] = [useSession(), useConfigure()]
  const last = useRef<Promise<unknown>>(Promise.resolve())
  return (tool: RoleTool, change: RoleChange) => {
    const send = () => {
      const roles: Partial<Record<string, RoleSetting>> = session.state.get()?.config.teamRoles ?? {}
      return configure({ teamRoles: { ...roles, [tool]: { ...roles[tool], ...change } } })
    }
    last.current = last.current.then(send, send)
    return last.current
  }
}

/** Who takes each role tool. It starts open on a page that has nothing else. */
export function RoleTools({ state: { config, state }, alone = false }: { state: StateReply; alone?: boolean }) {
  const [configure, edit] = [useConfigure(), useRoleEdit()]
  const fold = useFold('role-tools', alone)
  const on = ROLE_TOOLS.filter((tool) => config.teamRoles[tool]?.enabled !== false).length
  const actions = <Fold {...fold}>{t('roles.count', { n: on, all: ROLE_TOOLS.length })}</Fold>
  return (
    <Card title={t('roles.title')} hint={t('roles.hint')} actions={actions}>
      {fold.open && (
        <>
          <div className="cc-role-tools">
            {ROLE_TOOLS.map((tool) => (
              <RoleRow
                key={tool}
                tool={tool}
                setting={config.teamRoles[tool] ?? {}}
                members={state.members}
                edit={(change) => edit(tool, change)}
              />
            ))}
          </div>
          <div className="cc-fields cc-role-rules">
            <NumberSetting name="teamMaxDepth" config={config} />
            <SwitchField
              label={t('setting.ocr')}
              hint={t('setting.ocr.hint')}
              value={config.ocr === 'auto'}
              save={(auto) => configure({ ocr: auto ? 'auto' : 'off' })}
            />
          </div>
        </>
      )}
    </Card>
  )
}
