import { until } from './until.mjs'

export function parseFrame(frame) {
  const values = (name) => [...frame.matchAll(new RegExp(`^${name}: ?([^\\n]*)`, 'gm'))].map((match) => match[1])
  const data = values('data')
  return data.length ? [{ id: values('id')[0], event: values('event')[0], data: JSON.parse(data.join('\n')) }] : []
}

/** Collects server-sent events, as `{id, event, data}` with `data` parsed, until `close()` or the stream's end. */
export async function readEvents(open) {
  const abort = new AbortController()
  const response = await open(abort.signal)
  if (!response.ok) throw new Error(`The event stream was refused: ${response.status} ${await response.text()}`)
  const stream = {
    events: [],
    ended: false,
    find: (matches, options) => until(() => stream.events.find(matches), { what: `an event ${matches}`, ...options }),
    close: () => abort.abort(),
  }
  const collect = async () => {
    let rest = ''
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      const frames = (rest + text).split('\n\n')
      rest = frames.pop()
      stream.events.push(...frames.flatMap(parseFrame))
    }
  }
  collect()
    .catch((error) => {
      // Closing the stream or ending the host breaks the connection. Only an event that is not JSON is a fault.
      if (error instanceof SyntaxError) throw error
    })
    .finally(() => {
      stream.ended = true
    })
  return stream
}
