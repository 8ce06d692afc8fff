// What a script answers with. A reply names an intent; each protocol spells it in its caller's own tools.
// A script returns one reply, a string (short for `say`), or an array of texts and tool calls for one message.

/**
 * Text. `chunks` is the number of deltas and `delayMs` the pause before each. `stop: 'max_tokens'` cuts the answer.
 * `usage` is `{input, output, cached}`, where `input` leaves out the cached tokens.
 */
export const say = (text, { chunks = 1, delayMs = 0, stop, usage } = {}) => ({
  type: 'say',
  text,
  chunks,
  delayMs,
  stop,
  usage,
})

/** Runs a command with the caller's shell tool. */
export const shell = (command) => ({ type: 'shell', command })

/** Asks to run a command outside the caller's sandbox. */
export const escalate = (command) => ({ type: 'shell', command, escalated: true })

/** Creates a file with the caller's file tool. Codex's patch format always ends the file with a newline. */
export const write = (path, content) => ({ type: 'write', path, content })

/** Calls a tool by its plain name. A string as `args` is sent as it is, so it can be broken JSON. */
export const call = (name, args = {}) => ({ type: 'call', name, args })

/** A final answer: through the structured-output tool where one is on offer, else as JSON text. */
export const structured = (value) => ({ type: 'structured', value })

/** An HTTP error with the body that both vendors use. */
export const fail = (status, message = 'scripted failure', headers = {}) => ({ type: 'fail', status, message, headers })

/** Sends no headers and keeps the connection open. After `say` in an array, it stalls the stream midway instead. */
export const hang = () => ({ type: 'hang' })

/** Opens the stream and sends only keep-alives, for ever. It can follow `say` in an array. */
export const pings = (everyMs = 100) => ({ type: 'pings', everyMs })

/** An image, `as` `'b64'` or `'url'`. Without `bytes` it is a weather icon. */
export const image = ({ as = 'b64', bytes } = {}) => ({ type: 'image', as, bytes })

/** Hands `(response, request)` to `respond`, where `response` is Node's own. */
export const raw = (respond) => ({ type: 'raw', respond })
