import { type RefObject, useCallback, useLayoutEffect, useRef, useState } from 'react'

const NEAR_END_PX = 48

const measure = ({ scrollTop, scrollHeight, clientHeight }: HTMLElement) => ({
  top: scrollTop,
  end: scrollHeight - clientHeight,
})

/** Keeps `scroller` at its end as `content` grows, until the reader scrolls up or opens something. */
export function useFollow(scroller: RefObject<HTMLElement>, content: RefObject<HTMLElement>) {
  const following = useRef(true)
  const last = useRef({ top: 0, end: 0 })
  const [away, setAway] = useState(false)

  const toEnd = useCallback(() => {
    const outer = scroller.current
    if (!outer) return
    outer.scrollTo({ top: outer.scrollHeight })
    last.current = measure(outer)
    following.current = true
    setAway(false)
  }, [scroller])

  useLayoutEffect(() => {
    const [outer, inner] = [scroller.current, content.current]
    if (!outer || !inner) return
    const leave = () => {
      following.current = false
    }
    const onScroll = () => {
      const [before, { top, end }] = [last.current, measure(outer)]
      last.current = { top, end }
      // A change of size moves the position too, and that is not the reader's doing.
      if (top < before.top && end === before.end) leave()
      if (end - top < (top > before.top ? NEAR_END_PX : 2)) following.current = true
      setAway(!following.current && end - top > NEAR_END_PX)
    }
    // The browser animates these jumps, and gives up at the first row that is measured on the way.
    const onKeyDown = (event: KeyboardEvent) => {
      if (event.target !== outer || (event.key !== 'Home' && event.key !== 'End')) return
      event.preventDefault()
      if (event.key === 'End') return toEnd()
      leave()
      outer.scrollTo({ top: 0 })
    }
    const onClick = ({ target }: Event) => (target as Element).closest('[aria-expanded=false], .cc-map') && leave()

    const observer = new ResizeObserver(() => (following.current ? toEnd() : onScroll()))
    observer.observe(inner, { box: 'border-box' })
    observer.observe(outer)
    // Capturing puts these ahead of the virtual list, which changes the size as soon as it hears of a scroll.
    const listening = new AbortController()
    const options = { signal: listening.signal, capture: true }
    outer.addEventListener('scroll', onScroll, options)
    outer.addEventListener('wheel', ({ deltaY }) => deltaY < 0 && outer.scrollTop > 0 && leave(), {
      ...options,
      passive: true,
    })
    outer.addEventListener('click', onClick, options)
    outer.addEventListener('keydown', onKeyDown, options)
    return () => {
      observer.disconnect()
      listening.abort()
    }
  }, [scroller, content, toEnd])

  return { away, toEnd }
}
