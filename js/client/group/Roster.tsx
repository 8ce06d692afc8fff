import { missingPrograms } from '../data/resources'
import { useSession } from '../data/session'
import { t } from '../i18n'
import { ActionButton } from '../ui/Button'
import { Card } from '../ui/Card'
import { type Council, freshName } from './council'
import { MemberCard } from './MemberCard'
import { NoRole, RoleCard } from './RoleCard'

export function Roster({ council }: { council: Council }) {
  const session = useSession()
  const { group, members, state } = council
  const addMember = () =>
    session.write('/members', { name: freshName(t('member.new'), members), kind: 'deepseek', groupId: group.id })
  const addRole = () => session.write('/roles', { name: freshName(t('role.new'), state.roles) })
  const addPresets = () => session.write('/roles/presets', {}).then(() => missingPrograms.load())
  return (
    <div className="cc-roster">
      <Card
        open
        title={t('member.title')}
        hint={t('member.hint')}
        actions={
          <ActionButton icon="plus" action={addMember}>
            {t('member.add')}
          </ActionButton>
        }
      >
        <ul>
          {members.map((member) => (
            <MemberCard key={member.id} member={member} council={council} />
          ))}
        </ul>
      </Card>
      <Card
        open
        title={t('role.title')}
        hint={t('role.hint')}
        actions={
          <>
            <ActionButton look="quiet" action={addPresets}>
              {t('role.presets')}
            </ActionButton>
            <ActionButton icon="plus" action={addRole}>
              {t('role.add')}
            </ActionButton>
          </>
        }
      >
        <ul>
          {state.roles.map((role) => (
            <RoleCard key={role.id} role={role} council={council} />
          ))}
          <NoRole council={council} />
        </ul>
      </Card>
    </div>
  )
}
