import type { RunId } from '../../wire/RunId'
import type { RunView } from '../../wire/RunView'
import type { TaskId } from '../../wire/TaskId'
import { Cell } from '../data/cell'
import { useSession } from '../data/session'

export type TaskControl = 'retry' | 'reassign' | 'pass' | 'reject'

type Question = { about: 'export' } | { about: TaskControl; task: TaskId }

/** The control whose dialog is open. It outlives the row that opened it, which may scroll away. */
export const asked = new Cell<(Question & { sessionId: string; runId: RunId }) | null>(null)

export function useAsk({ runId }: RunView): (question: Question) => void {
  const session = useSession()
  return (question) => asked.set({ ...question, sessionId: session.id, runId })
}
