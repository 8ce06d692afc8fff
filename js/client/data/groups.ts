const NONE: ReadonlySet<never> = new Set()

/** Items filed under one key each. Moving one costs the same however many there are. */
export class Groups<Item> {
  readonly #groups = new Map<string, Set<Item>>()
  readonly #keys = new Map<Item, string>()

  /** Without a key the item is taken out. */
  file(item: Item, key: string | undefined): void {
    const before = this.#keys.get(item)
    if (before === key) return
    if (before !== undefined) this.#groups.get(before)?.delete(item)
    if (key === undefined) {
      this.#keys.delete(item)
    } else {
      this.#keys.set(item, key)
      this.#groups.set(key, (this.#groups.get(key) ?? new Set<Item>()).add(item))
    }
  }

  get(key: string): ReadonlySet<Item> {
    return this.#groups.get(key) ?? NONE
  }

  all(): ReadonlySet<Item>[] {
    return [...this.#groups.values()].filter((group) => group.size > 0)
  }
}

/** Where `id` is, or belongs, in a list that is in order of id. */
export function placeOf<Item>(list: readonly Item[], id: number, idOf: (item: Item) => number): number {
  let [low, high] = [0, list.length]
  while (low < high) {
    const middle = (low + high) >> 1
    if (idOf(list[middle] as Item) < id) low = middle + 1
    else high = middle
  }
  return low
}

/** Adds `item` in order, or replaces the one with its id. */
export function put<Item>(list: Item[], item: Item, idOf: (item: Item) => number): void {
  const place = placeOf(list, idOf(item), idOf)
  const there = list[place]
  list.splice(place, there !== undefined && idOf(there) === idOf(item) ? 1 : 0, item)
}
