const RING = 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2z'

const PATHS = {
  alert: 'M8 2.5 14 13H2zM8 6.8v2.4M8 11.2v.01',
  at: 'M8 5.6a2.4 2.4 0 1 0 0 4.8 2.4 2.4 0 0 0 0-4.8zM10.4 5.6v3.2c0 2.2 3.6 2.2 3.6-.8a6 6 0 1 0-2.8 5.1',
  box: 'M2 3h12v3H2zM3 6v7h10V6M6.5 8.7h3',
  chat: 'M2.5 3h11v8H7l-3 2.5V11H2.5z',
  check: 'm3.5 8.5 3 3 6-7',
  chevron: 'm6 4 4 4-4 4',
  claude: 'M8 2.5v11M2.5 8h11M4.1 4.1l7.8 7.8M11.9 4.1l-7.8 7.8',
  clock: `${RING}M8 5v3l2 1.5`,
  codex: 'm3 4.5 3.5 3.5L3 11.5M8.5 11.5H13',
  cross: 'm4 4 8 8M12 4l-8 8',
  deepseek: 'M2 6c2-2.7 4-2.7 6 0s4 2.7 6 0M2 10.5c2-2.7 4-2.7 6 0s4 2.7 6 0',
  dot: `${RING}m-2.3 6.2 1.6 1.6 3-3.4`,
  down: 'M8 3v10M4 9l4 4 4-4',
  download: 'M8 2.5v8M5 7.5l3 3 3-3M3 13.5h10',
  expand: 'M9.5 2.5h4v4M6.5 13.5h-4v-4M13.5 2.5l-4 4M2.5 13.5l4-4',
  first: 'm11.5 4-4 4 4 4M4.5 4v8',
  flag: 'M4 14V2.5M4 3h8.5l-2 3 2 3H4',
  graph: 'M1.5 6.5h4v3h-4zM10.5 2.5h4v3h-4zM10.5 10.5h4v3h-4zM5.5 8H8M10.5 4H8v8h2.5',
  grip: 'M6 4v.01M10 4v.01M6 8v.01M10 8v.01M6 12v.01M10 12v.01',
  group:
    'M6 3a2.3 2.3 0 1 0 0 4.6A2.3 2.3 0 0 0 6 3zM1.5 13.2c.4-4.4 8.6-4.4 9 0M10.5 3.2a2.3 2.3 0 0 1 0 4.2M12.3 10.2c1.2.5 2 1.5 2.2 3',
  image: 'M2.5 3h11v10h-11zM2.5 11.5 6 8l3 3 1.5-1.5 3 2.5M10.5 6v.01',
  info: `${RING}M8 7.5V11M8 5.2v.01`,
  last: 'm4.5 4 4 4-4 4M11.5 4v8',
  link: 'M4.5 2.5h7M4.5 13.5h7M5.3 2.5c0 4 5.4 7 5.4 11M10.7 2.5c0 4-5.4 7-5.4 11',
  list: 'M6 4h7.5M6 8h7.5M6 12h7.5M2.7 4v.01M2.7 8v.01M2.7 12v.01',
  mail: 'M2 3.5h12v9H2zM2 4.5 8 9l6-4.5',
  merge:
    'M4.5 2a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3zM4.5 5v9M12 8a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3zM4.5 5c.5 3 3 4.5 6 4.5',
  minus: 'M3.5 8h9',
  outward: 'M6 4h6v6M12 4l-8 8',
  pause: 'M5.5 4v8M10.5 4v8',
  pencil: 'm2.5 13.5.7-3.2 7.6-7.6 2.5 2.5-7.6 7.6zM9.2 4.3l2.5 2.5',
  person: 'M8 2.7a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM3 13.5c.5-4.7 9.5-4.7 10 0',
  play: 'M5 3.2v9.6L12.5 8z',
  plus: 'M8 3.5v9M3.5 8h9',
  previous: 'm10 4-4 4 4 4',
  question: 'M5.5 5.7C5.5 2.5 10.5 2.5 10.5 5.7 10.5 7.7 8 7.5 8 9.8M8 12.5v.01',
  refresh: 'M13 8a5 5 0 1 1-1.6-3.7L13 5.8M13 2.8v3h-3',
  right: 'M3 8h10M9 4l4 4-4 4',
  ring: RING,
  shield: 'M8 2 3 3.8v4c0 3 2 5 5 6.2 3-1.2 5-3.2 5-6.2v-4z',
  skip: `${RING}M4 12l8-8`,
  spinner: 'M8 2.5A5.5 5.5 0 1 1 2.5 8',
  stop: 'M4.5 4.5h7v7h-7z',
  timeline: 'M2.5 4h6M5.5 8h8M4 12h5',
  tool: 'M2 3h12v10H2zM4.7 6.3 6.5 8 4.7 9.7M8.5 10h2.5',
  trash: 'M3 4.5h10M6.3 4.5v-2h3.4v2M4.3 4.5l.6 9h6.2l.6-9',
  undo: 'M5.5 3 2.5 6l3 3M2.5 6h7.2a3.5 3.5 0 0 1 0 7H6',
}

export type IconName = keyof typeof PATHS

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="cc-icon" data-icon={name} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  )
}
