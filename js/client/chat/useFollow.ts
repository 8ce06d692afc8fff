import { type RefObject, useCallback, useLayoutEffect, useRef, useState } from 'react'

const NEAR_END_PX = 48

/** Keeps `scroller` at its end as `content` grows, until the reader scrolls up or opens something. */
export function useFollow(scroller: RefObject<HTMLElement>, content: RefObject<HTMLElement>) {
  const following = useRef(true)
  const [away, setAway] = useState(false)

  const toEnd = useCallback(() => {
    following.current = true
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight })
    setAway(false)
  }, [scroller])

  useLayoutEffect(() => {
    const [outer, inner] = [scroller.current, content.current]
    if (!outer || !inner) return
    let last = { top: 0, height: 0 }

    const onScroll = () => {
      const { scrollTop: top, scrollHeight: height } = outer
      const rest = height - top - outer.clientHeight
      // Rows that turn out smaller than their estimate also move the position up, but they change the height too.
      const movedUp = last.top - top > Math.max(0, last.height - height)
      const arrived = rest < (top > last.top ? NEAR_END_PX : 2)
      last = { top, height }
      following.current = arrived || (following.current && !movedUp)
      setAway(!following.current && rest > NEAR_END_PX)
    }
    // The browser animates these jumps, and gives up at the first row that is measured on the way.
    const onKeyDown = (event: KeyboardEvent) => {
      if (event.target !== outer || (event.key !== 'Home' && event.key !== 'End')) return
      event.preventDefault()
      following.current = false
      if (event.key === 'End') toEnd()
      else outer.scrollTo({ top: 0 })
    }
    const onClick = (event: Event) => {
      if ((event.target as Element).closest('[aria-expanded=false], [data-roving]')) following.current = false
    }
    const observer = new ResizeObserver(() => (following.current ? toEnd() : onScroll()))

    observer.observe(inner, { box: 'border-box' })
    observer.observe(outer)
    const listening = new AbortController()
    const { signal } = listening
    outer.addEventListener('scroll', onScroll, { signal })
    outer.addEventListener('click', onClick, { signal })
    outer.addEventListener('keydown', onKeyDown, { signal })
    return () => {
      observer.disconnect()
      listening.abort()
    }
  }, [scroller, content, toEnd])

  return { away, toEnd }
}
