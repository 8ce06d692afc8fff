import { Digest } from '../chat/Digest'
import { useCell } from '../data/cell'
import { useMode, useSession } from '../data/session'
import type { TurnTailProps } from '../host'

/** The rounds that a turn started, under its answer. */
export function TurnTail({ turn }: TurnTailProps) {
  const rounds = useCell(useSession().transcript.rounds) ?? []
  if ((useMode() ?? 'solo') === 'solo') return null
  return rounds.map(
    (round) => round.run.turn === turn.turn && <Digest key={round.run.runId} round={round} place="tail" />,
  )
}
