import dagre from '@dagrejs/dagre'
import { type Block, GAP, type Point } from './blocks'

/** Blocks that are connected, drawn in one direction. */
export interface Piece {
  width: number
  height: number
  sideways: boolean
  blocks: (Block & Point)[]
  edges: { from: number[]; to: number[]; points: Point[] }[]
}

export function arrange(blocks: Block[], sideways: boolean): Piece {
  const graph = new dagre.graphlib.Graph()
  graph.setGraph({ rankdir: sideways ? 'LR' : 'TB', ranksep: sideways ? 44 : 30, nodesep: GAP, edgesep: 4 })
  const name = (block: Block) => String(block.ids[0])
  const holder = new Map(blocks.flatMap((block) => block.ids.map((id) => [id, block] as const)))
  const pairs = blocks.flatMap((to) =>
    [...new Set(to.after.flatMap((id) => holder.get(id) ?? []))].map((from) => ({ from, to })),
  )
  for (const block of blocks) graph.setNode(name(block), { width: block.width, height: block.height })
  for (const { from, to } of pairs) graph.setEdge(name(from), name(to), {})
  dagre.layout(graph)

  const { width = 0, height = 0 } = graph.graph()
  const [along, across, length, breadth] = sideways
    ? (['x', 'y', 'width', height] as const)
    : (['y', 'x', 'height', width] as const)
  // Dagre is as happy with a drawing as with its mirror image. Readers expect the early tasks first.
  const lean = blocks.reduce(
    (sum, block, n) => sum + (n - (blocks.length - 1) / 2) * graph.node(name(block))[across],
    0,
  )
  const upright = (point: Point): Point => (lean < 0 ? { ...point, [across]: breadth - point[across] } : point)
  const centre = (block: Block) => upright(graph.node(name(block)))
  const moved = (point: Point, by: number): Point => ({ ...point, [along]: point[along] + by })

  const thickness = new Map<number, number>()
  for (const block of blocks) {
    const rank = centre(block)[along]
    thickness.set(rank, Math.max(thickness.get(rank) ?? 0, block[length]))
  }
  const face = (point: Point, side: number) => moved(point, (side * (thickness.get(point[along]) ?? 0)) / 2)

  // An edge runs straight through each rank that it meets, and bends only in the gaps.
  const edges = pairs.map(({ from, to }) => {
    const route: Point[] = graph.edge(name(from), name(to)).points.map(upright)
    const passes = route.slice(1, -1).filter((point) => thickness.has(point[along]))
    const points = [
      moved(centre(from), from[length] / 2),
      face(centre(from), 1),
      ...passes.flatMap((point) => [face(point, -1), face(point, 1)]),
      face(centre(to), -1),
      moved(centre(to), -to[length] / 2),
    ]
    return { from: from.ids, to: to.ids, points }
  })
  const corner = (block: Block) => ({ x: centre(block).x - block.width / 2, y: centre(block).y - block.height / 2 })
  return { width, height, sideways, blocks: blocks.map((block) => ({ ...block, ...corner(block) })), edges }
}
