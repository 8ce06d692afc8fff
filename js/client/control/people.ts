import type { StateReply } from '../../wire/StateReply'
import type { Round } from '../data/transcript'
import { councilOf, faceOf } from '../group/council'
import type { Face } from '../ui/Avatar'

export type Person = Face & { id: string }

const distinct = (people: Person[]): Person[] => [...new Map(people.map((person) => [person.id, person])).values()]

function councillors(state: StateReply | null): Person[] {
  const council = state && councilOf(state)
  return council ? council.members.map((member) => ({ ...faceOf(member, council), id: member.id })) : []
}

/** Who has a part in a run, or could be given one. The core has the last word. */
export function peopleOf({ run, ledger }: Round, state: StateReply | null): Person[] {
  if (run.team) return run.team.members.filter(({ removed }) => !removed).map(({ author }) => author)
  return distinct([...(run.way === 'council' ? councillors(state) : []), ...ledger.speakers.values()])
}

/** Whom the user can write to: everyone in a run that is going or in the team, and the council. */
export function addressees(rounds: Round[], state: StateReply | null): Person[] {
  const open = rounds.filter(({ run }) => run.status !== 'done' && (run.team || run.status !== 'interrupted'))
  return distinct([...open.flatMap((round) => peopleOf(round, state)), ...councillors(state)])
}
