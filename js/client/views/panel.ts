import { Cell } from '../data/cell'

/** What is open beside the conversation. A blank session has no tabs, so there this is the only way in. */
export const panel = new Cell<{ sessionId: string; shows: 'roster' | 'chat' } | null>(null)
