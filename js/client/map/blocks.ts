export const NODE = { width: 212, height: 72 }
export const GAP = 14

/** From this many on, tasks with the same neighbours are drawn as one grid. In one line they would fit no screen. */
const CROWD = 6

export interface Point {
  x: number
  y: number
}

export interface Link {
  id: number
  after: number[]
}

/** One node for dagre: a task, or a crowd of them in a frame. */
export interface Block {
  width: number
  height: number
  ids: number[]
  /** Where each of `ids` is, from the block's corner. */
  places: Point[]
  after: number[]
}

export function blocksOf(links: Link[], room: number): Block[] {
  const alike = new Map<string, Link[]>()
  for (const link of links) {
    const dependants = links.filter(({ after }) => after.includes(link.id)).map(({ id }) => id)
    const neighbours = `${link.after.toSorted()}>${dependants}`
    alike.set(neighbours, [...(alike.get(neighbours) ?? []), link])
  }
  const groups = [...alike.values()].flatMap((group) => (group.length < CROWD ? group.map((link) => [link]) : [group]))
  return groups.map((group) => grid(group, room))
}

function grid(links: Link[], room: number): Block {
  const margin = links.length > 1 ? GAP : 0
  const pitch = { x: NODE.width + GAP, y: NODE.height + GAP }
  const columns = Math.max(1, Math.min(Math.ceil(Math.sqrt(links.length)), Math.floor((room - GAP) / pitch.x)))
  return {
    width: columns * pitch.x - GAP + 2 * margin,
    height: Math.ceil(links.length / columns) * pitch.y - GAP + 2 * margin,
    ids: links.map(({ id }) => id),
    places: links.map((_, n) => ({
      x: margin + (n % columns) * pitch.x,
      y: margin + Math.floor(n / columns) * pitch.y,
    })),
    after: links[0]?.after ?? [],
  }
}
