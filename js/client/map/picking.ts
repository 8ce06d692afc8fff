import type { Round } from '../data/transcript'

/** The task that is picked, shared by the ways of drawing a round. */
export interface Picking {
  round: Round
  picked: number | null
  onPick(task: number | null): void
}
