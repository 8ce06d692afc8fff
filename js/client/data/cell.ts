import { useSyncExternalStore } from 'react'

/** A value that components can watch one by one. */
export class Cell<T> {
  #value: T
  readonly #listeners = new Set<() => void>()

  constructor(value: T) {
    this.#value = value
  }

  readonly get = (): T => this.#value

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  set(value: T): void {
    if (Object.is(value, this.#value)) return
    this.#value = value
    for (const listener of this.#listeners) listener()
  }
}

export const useCell = <T>(cell: Cell<T>): T => useSyncExternalStore(cell.subscribe, cell.get)

/** Renders again only when the picked part changes. `pick` must not build a new object. */
export const usePart = <T, Part>(cell: Cell<T>, pick: (value: T) => Part): Part =>
  useSyncExternalStore(cell.subscribe, () => pick(cell.get()))
