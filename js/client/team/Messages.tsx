import { useMemo } from 'react'
import type { TeamView } from '../../wire/TeamView'
import { Chat } from '../chat/Chat'
import { peopleOf } from '../control/people'
import { TellBox } from '../control/TellBox'
import { isArchived } from '../data/status'
import type { Round } from '../data/transcript'
import { t } from '../i18n'
import { Avatar } from '../ui/Avatar'

interface MessagesProps {
  round: Round
  team: TeamView
  /** The member to whom the chat is narrowed. */
  name: string | null
  onNarrow(name: string | null): void
}

export function Messages({ round, team, name, onNarrow }: MessagesProps) {
  const rounds = useMemo(() => [round], [round])
  const only = useMemo(() => ({ name }), [name])
  const people = isArchived(round.run) ? [] : peopleOf(round, null)
  const empty = name === null ? round.records.length === 0 : !round.ledger.involving.has(name)
  const foot = (
    <>
      {empty && <p className="cc-muted cc-lead">{t('team.noMessages')}</p>}
      <TellBox people={people} to={people.find((person) => person.name === name)} runId={round.run.runId} />
    </>
  )
  return (
    <>
      <div className="cc-chips">
        <button type="button" aria-pressed={name === null} onClick={() => onNarrow(null)}>
          {t('team.everyone')}
        </button>
        {team.members.map(({ seat, author }) => (
          <button key={seat} type="button" aria-pressed={name === author.name} onClick={() => onNarrow(author.name)}>
            <Avatar face={author} small />
            <span className="cc-clip">{author.name}</span>
          </button>
        ))}
      </div>
      <Chat key={name} rounds={rounds} only={only} foot={foot} />
    </>
  )
}
