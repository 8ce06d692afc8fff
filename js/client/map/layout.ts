import dagre from '@dagrejs/dagre'
import { arrange, type Piece } from './arrange'
import { blocksOf, GAP, type Link, type Point } from './blocks'

export interface Layout {
  width: number
  height: number
  /** Each task's top left corner. */
  nodes: Map<number, Point>
  /** Around tasks that share their edges. */
  frames: (Point & { width: number; height: number })[]
  edges: { from: number[]; to: number[]; path: string }[]
}

/**
 * Places a graph in a box `room` wide. Tasks with no path between them are laid out apart and packed into rows, so a
 * hundred independent tasks make a grid and not a column. What does not fit scrolls.
 */
export function layOut(links: Link[], room: number): Layout {
  const layout: Layout = { width: 0, height: 0, nodes: new Map(), frames: [], edges: [] }
  let corner = { x: 0, y: 0 }
  for (const part of connected(links)) {
    const piece = fit(part, room)
    if (corner.x > 0 && corner.x + piece.width > room) corner = { x: 0, y: layout.height + GAP }
    for (const { ids, places, width, height, ...block } of piece.blocks) {
      const at = sum(corner, block)
      for (const [n, id] of ids.entries()) layout.nodes.set(id, sum(at, places[n] as Point))
      if (ids.length > 1) layout.frames.push({ ...at, width, height })
    }
    for (const { from, to, points } of piece.edges) {
      const route = points.map((point) => sum(corner, point))
      layout.edges.push({ from, to, path: curve(route, piece.sideways) })
    }
    layout.width = Math.max(layout.width, corner.x + piece.width)
    layout.height = Math.max(layout.height, corner.y + piece.height)
    corner.x += piece.width + GAP
  }
  return layout
}

const sum = (a: Point, b: Point): Point => ({ x: a.x + b.x, y: a.y + b.y })

function connected(links: Link[]): Link[][] {
  const graph = new dagre.graphlib.Graph()
  for (const link of links) graph.setNode(String(link.id), link)
  for (const { id, after } of links) {
    for (const before of after) if (graph.hasNode(String(before))) graph.setEdge(String(before), String(id))
  }
  const parts = dagre.graphlib.alg.components(graph)
  return parts.map((names) => names.map((name): Link => graph.node(name)).sort((a, b) => a.id - b.id))
}

/** Left to right, unless that is too wide and top to bottom is narrower. */
function fit(links: Link[], room: number): Piece {
  const blocks = blocksOf(links, room)
  const sideways = arrange(blocks, true)
  if (sideways.width <= room) return sideways
  const downwards = arrange(blocks, false)
  return downwards.width < sideways.width ? downwards : sideways
}

function curve(points: Point[], sideways: boolean): string {
  const segments = points.map((to, index) => {
    const from = points[index - 1]
    if (!from) return `M${to.x} ${to.y}`
    const [x, y] = [(from.x + to.x) / 2, (from.y + to.y) / 2]
    return `C${sideways ? `${x} ${from.y} ${x} ${to.y}` : `${from.x} ${y} ${to.x} ${y}`} ${to.x} ${to.y}`
  })
  const { x, y } = points.at(-1) as Point
  return (
    segments.join('') + (sideways ? `M${x - 5} ${y - 3.5}l4.5 3.5-4.5 3.5` : `M${x - 3.5} ${y - 5}l3.5 4.5 3.5-4.5`)
  )
}
