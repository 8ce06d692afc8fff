import { useCallback, useEffect, useState } from 'react'
import { messageOf } from '../format'
import { get, type Query } from './api'
import { Cell, useCell } from './cell'

export interface Action {
  busy: boolean
  error: string | null
  /** Resolves to whether the work succeeded, and never rejects. */
  run(work: () => Promise<unknown>): Promise<boolean>
  dismiss(): void
}

/** Something the user sets off, with its failure kept for showing. */
export function useAction(): Action {
  const [status, setStatus] = useState<Pick<Action, 'busy' | 'error'>>({ busy: false, error: null })
  const run = useCallback(async (work: () => Promise<unknown>) => {
    setStatus({ busy: true, error: null })
    const error = await work().then(() => null, messageOf)
    setStatus({ busy: false, error })
    return error === null
  }, [])
  return { ...status, run, dismiss: () => setStatus({ ...status, error: null }) }
}

export interface Loaded<T> {
  value?: T | undefined
  error?: string
  loading: boolean
}

/** The reply of a GET route, shared by all who show it. It is read when the first of them appears. */
export class Resource<T> {
  readonly cell = new Cell<Loaded<T>>({ loading: true })
  #viewers = 0

  /** A `lasting` reply is read once for the life of the page. */
  constructor(
    private readonly path: string,
    private readonly options: { lasting?: boolean; query?: Query } = {},
  ) {}

  async load(query = this.options.query): Promise<void> {
    const { value } = this.cell.get()
    this.cell.set({ value, loading: true })
    try {
      this.cell.set({ value: await get<T>(this.path, query), loading: false })
    } catch (error) {
      this.cell.set({ value, error: messageOf(error), loading: false })
    }
  }

  watch(): () => void {
    if (this.#viewers++ === 0 && !(this.options.lasting && this.cell.get().value)) void this.load()
    return () => this.#viewers--
  }
}

export function useResource<T>(resource: Resource<T>): Loaded<T> {
  useEffect(() => resource.watch(), [resource])
  return useCell(resource.cell)
}
