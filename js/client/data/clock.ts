import { useEffect, useReducer } from 'react'

let ahead = 0

/** Times are the server's, and the browser may be on another machine. */
export function setServerTime(at: number): void {
  ahead = at - Date.now()
}

export const now = (): number => Date.now() + ahead

/** The server's time. While `ticking`, the component renders again each second. */
export function useNow(ticking: boolean): number {
  const [, tick] = useReducer((n: number) => n + 1, 0)
  useEffect(() => {
    if (!ticking) return
    const timer = setInterval(tick, 1000)
    return () => clearInterval(timer)
  }, [ticking])
  return now()
}
