import { type KeyboardEvent, type RefObject, useLayoutEffect, useState } from 'react'

/** Whether the media at `source` failed to load, and the handler that finds out. */
export function useBroken(source: string | null): [boolean, () => void] {
  const [failed, setFailed] = useState<string | null>()
  return [failed === source, () => setFailed(source)]
}

export function useWidth(ref: RefObject<HTMLElement>): number {
  const [width, setWidth] = useState(0)
  useLayoutEffect(() => {
    const element = ref.current
    if (!element) return
    // The outer width does not change with a scrollbar, so a layout cannot flip between having one and not.
    const observer = new ResizeObserver(() => setWidth(element.offsetWidth))
    observer.observe(element)
    setWidth(element.offsetWidth)
    return () => observer.disconnect()
  }, [ref])
  return width
}

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }

/** For a row of buttons that is one tab stop: the arrow keys, Home and End press a sibling. */
export function rove(event: KeyboardEvent<HTMLElement>): void {
  const items = [...(event.currentTarget.closest('[data-roving]')?.querySelectorAll('button') ?? [])]
  const here = items.indexOf(event.currentTarget as HTMLButtonElement)
  const step = STEPS[event.key]
  const index = step ? (here + step) % items.length : { Home: 0, End: -1 }[event.key]
  if (index === undefined) return
  event.preventDefault()
  items.at(index)?.focus()
  items.at(index)?.click()
}
