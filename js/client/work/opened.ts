import type { ChatRecord } from '../../wire/ChatRecord'
import { Cell } from '../data/cell'
import { useSession } from '../data/session'

/** The attempt whose diff fills the page. It outlives the row that opened it, which may scroll away. */
export const openedDiff = new Cell<{ sessionId: string; record: ChatRecord; path: string | undefined } | null>(null)

export function useOpenDiff() {
  const session = useSession()
  return (record: ChatRecord, path?: string) => openedDiff.set({ sessionId: session.id, record, path })
}
