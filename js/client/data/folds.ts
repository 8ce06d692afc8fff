import { Cell, usePart } from './cell'

const STORAGE_KEY = 'dsh-council.folds'
const REMEMBERED = 500

function restore(): Map<string, boolean> {
  try {
    return new Map(JSON.parse(localStorage.getItem(STORAGE_KEY) ?? '[]'))
  } catch {
    // Storage is blocked or holds something else, which only costs the folds.
    return new Map()
  }
}

/** What the user has opened or closed. It lives outside the rows, which unmount as they scroll away. */
export const folds = new Cell(restore())

export function setOpen(key: string, open: boolean): void {
  const others = [...folds.get()].filter(([other]) => other !== key).slice(1 - REMEMBERED)
  folds.set(new Map([...others, [key, open]]))
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify([...folds.get()]))
  } catch {
    // The fold still holds until the page is reloaded.
  }
}

export function useFold(key: string, initially = false): { open: boolean; onToggle(): void } {
  const open = usePart(folds, (all) => all.get(key) ?? initially)
  return { open, onToggle: () => setOpen(key, !open) }
}
