import type { TeamView } from '../../wire/TeamView'
import { Letter } from '../chat/Letter'
import { LongText } from '../chat/LongText'
import { isArchived } from '../data/status'
import type { Round } from '../data/transcript'
import { t } from '../i18n'
import { MapCard } from '../map/MapCard'
import { Card } from '../ui/Card'
import { Notice } from '../ui/Notice'
import { MateCard } from './MateCard'

const PREVIEWED = 5

/** A team at a glance: its goal, its members, the captain's mail and the tasks. */
export function Board({ round, team, onRead }: { round: Round; team: TeamView; onRead(name: string): void }) {
  const { run, ledger, tasks } = round
  const archived = isArchived(run)
  const mates = team.members.filter(({ removed }) => archived || !removed)
  const unread = [...ledger.unread.get('parent')]
  return (
    <>
      {archived && <Notice icon="box">{t('team.readOnly')}</Notice>}
      {run.status === 'interrupted' && <Notice tone="warn">{t('team.interrupted')}</Notice>}
      {run.request.trim() !== '' && (
        <LongText id={`${run.runId}:goal`} text={run.request}>
          {(text) => <p className="cc-plain cc-goal">{text}</p>}
        </LongText>
      )}
      {mates.length === 0 && <p className="cc-muted">{t('team.noMembers')}</p>}
      <ul className="cc-mates" aria-label={t('member.title')}>
        {mates.map((mate) => (
          <MateCard key={mate.seat} round={round} mate={mate} onRead={() => onRead(mate.author.name)} />
        ))}
      </ul>
      {unread.length > 0 && (
        <Card title={t('team.inbox', { n: unread.length })}>
          {unread.slice(-PREVIEWED).map((record) => (
            <Letter key={record.get().attempt} record={record} />
          ))}
        </Card>
      )}
      {tasks.length > 0 ? <MapCard round={round} /> : <p className="cc-muted">{t('team.noTasks')}</p>}
    </>
  )
}
