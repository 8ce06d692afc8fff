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
    const atEnd = () => outer.scrollHeight - outer.scrollTop - outer.clientHeight < NEAR_END_PX
    let last = { top: 0, height: 0 }

    const onScroll = () => {
      // Rows that turn out smaller than their estimate also move the position up, but they change the height too.
      const movedUp = last.top - outer.scrollTop > Math.max(0, last.height - outer.scrollHeight) + 1
      last = { top: outer.scrollTop, height: outer.scrollHeight }
      following.current = atEnd() || (following.current && !movedUp)
      setAway(!following.current)
    }
    const onClick = (event: Event) => {
      if ((event.target as Element).closest('[aria-expanded=false], [data-roving]')) following.current = false
    }
    const observer = new ResizeObserver(() => (following.current ? toEnd() : onScroll()))

    observer.observe(inner, { box: 'border-box' })
    observer.observe(outer)
    outer.addEventListener('scroll', onScroll, { passive: true })
    outer.addEventListener('click', onClick)
    return () => {
      observer.disconnect()
      outer.removeEventListener('scroll', onScroll)
      outer.removeEventListener('click', onClick)
    }
  }, [scroller, content, toEnd])

  return { away, toEnd }
}
