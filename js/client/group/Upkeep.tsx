import type { PruneReply } from '../../wire/PruneReply'
import { post } from '../data/api'
import { useSession } from '../data/session'
import { t } from '../i18n'
import { Card } from '../ui/Card'
import type { Council } from './council'
import { Removal } from './Removal'

const KEEP_DAYS = 7

export function Upkeep({ council: { group } }: { council: Council }) {
  const session = useSession()
  const chore = (name: 'members' | 'groups' | 'group', path: string, body: object) => (
    <Card
      title={t(`upkeep.${name}`)}
      hint={t(`upkeep.${name}.hint`, { days: KEEP_DAYS })}
      actions={
        <Removal
          label={t(`upkeep.${name}.action`)}
          text={t(`upkeep.${name}.text`, { name: group.name })}
          {...(name !== 'group' && { nothing: t('upkeep.nothing') })}
          preview={async () => (await post<PruneReply>(path, { ...body, dryRun: true })).removed}
          remove={() => post(path, { ...body, dryRun: false }).then(session.refresh)}
        />
      }
    />
  )
  return (
    <div className="cc-cards">
      {chore('members', '/members/prune', {})}
      {chore('groups', '/groups/prune-archived', { keepDays: KEEP_DAYS })}
      {chore('group', '/groups/delete', { id: group.id })}
    </div>
  )
}
