import dagre from '@dagrejs/dagre'

export const NODE = { width: 200, height: 58 }
const GAP = { along: 44, across: 14 }

export interface Point {
  x: number
  y: number
}

export interface Link {
  id: number
  after: number[]
}

export interface Layout {
  width: number
  height: number
  /** Each node's top left corner. */
  nodes: Map<number, Point>
  edges: { from: number; to: number; path: string }[]
}

/**
 * Places a graph in a box `width` wide. Tasks with no path between them are laid out apart and packed into rows, so a
 * hundred independent tasks make a grid and not a column. Nodes never shrink: what does not fit scrolls.
 */
export function layOut(links: Link[], width: number): Layout {
  const whole = new dagre.graphlib.Graph()
  for (const { id } of links) whole.setNode(String(id))
  for (const { id, after } of links) {
    for (const before of after) if (whole.hasNode(String(before))) whole.setEdge(String(before), String(id))
  }
  const layout: Layout = { width: 0, height: 0, nodes: new Map(), edges: [] }
  const corner = { x: 0, y: 0 }
  for (const names of dagre.graphlib.alg.components(whole)) {
    const part = links.filter(({ id }) => names.includes(String(id)))
    const piece = fit(part, width)
    if (corner.x > 0 && corner.x + piece.width > width) Object.assign(corner, { x: 0, y: layout.height + GAP.across })
    const shift = ({ x, y }: Point) => ({ x: x + corner.x, y: y + corner.y })
    for (const [id, at] of piece.nodes) layout.nodes.set(id, shift(at))
    for (const { from, to, points } of piece.edges) {
      layout.edges.push({ from, to, path: curve(points.map(shift), piece.sideways) })
    }
    layout.width = Math.max(layout.width, corner.x + piece.width)
    layout.height = Math.max(layout.height, corner.y + piece.height)
    corner.x += piece.width + GAP.across
  }
  return layout
}

/** Left to right, unless that is too wide and top to bottom is narrower. */
function fit(links: Link[], width: number) {
  const sideways = arrange(links, true)
  if (sideways.width <= width) return sideways
  const downwards = arrange(links, false)
  return downwards.width < sideways.width ? downwards : sideways
}

function arrange(links: Link[], sideways: boolean) {
  const graph = new dagre.graphlib.Graph()
  graph.setGraph({
    rankdir: sideways ? 'LR' : 'TB',
    ranksep: sideways ? GAP.along : 30,
    nodesep: GAP.across,
    edgesep: 4,
  })
  for (const { id } of links) graph.setNode(String(id), { ...NODE })
  const pairs = links.flatMap(({ id, after }) =>
    [...new Set(after)].filter((from) => graph.hasNode(String(from))).map((from) => ({ from, to: id })),
  )
  for (const { from, to } of pairs) graph.setEdge(String(from), String(to), {})
  dagre.layout(graph)

  // Dagre is as happy with a drawing as with its mirror image. Readers expect the early tasks first.
  const { width = 0, height = 0 } = graph.graph()
  const [across, breadth] = sideways ? (['y', height] as const) : (['x', width] as const)
  const lean = links.reduce(
    (sum, { id }, index) => sum + (index - (links.length - 1) / 2) * graph.node(String(id))[across],
    0,
  )
  const upright = (point: Point): Point => (lean < 0 ? { ...point, [across]: breadth - point[across] } : point)

  const centre = (id: number) => upright(graph.node(String(id)))
  const port = (id: number, side: 1 | -1): Point => {
    const { x, y } = centre(id)
    return sideways ? { x: x + (side * NODE.width) / 2, y } : { x, y: y + (side * NODE.height) / 2 }
  }
  const edges = pairs.map(({ from, to }) => {
    // Dagre gives a point in each gap and one in each rank that the edge passes. Only the second kind must be met.
    const route: Point[] = graph.edge(String(from), String(to)).points.map(upright)
    const passes = route.slice(1, -1).filter((_, index) => index % 2 === 1)
    const half = sideways ? { x: NODE.width / 2, y: 0 } : { x: 0, y: NODE.height / 2 }
    const lanes = passes.flatMap(({ x, y }) => [-1, 1].map((side) => ({ x: x + side * half.x, y: y + side * half.y })))
    return { from, to, points: [port(from, 1), ...lanes, port(to, -1)] }
  })
  const nodes = links.map(
    ({ id }) => [id, { x: centre(id).x - NODE.width / 2, y: centre(id).y - NODE.height / 2 }] as const,
  )
  return { width, height, sideways, nodes, edges }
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
