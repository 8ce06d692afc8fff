// One view of a conversation, whatever protocol carried it. A protocol lists its history as entries:
// `{user: text}`, `{image: bytes}`, `{calls: true}` for a model's tool call, and `{result: text}`.

/** User-role text that the host or a CLI adds by itself. */
const CONTEXT = [
  /^\s*<(system-reminder|environment_context|user_instructions|turn_aborted|skills_instructions|session_context)[\s>]/,
  /^<\/?image[\s>]/,
  /^Current runtime context[.:]/,
  /^Time sampled while preparing turn /,
  /^The working directory (changed|".*" is unavailable)/,
  /^The approval policy changed from /,
  /^\[model changed: /,
  /^\[Image: source: /,
  /^(You are repeating the exact same tool call|Repeated tool call detected:)/,
  /^Image ".*" \(sha256:/,
  /^Image sha256:/,
  /^# AGENTS\.md instructions/,
  /^\[Request interrupted by user/,
]

const isPrompt = (entry) => entry.user !== undefined && !CONTEXT.some((pattern) => pattern.test(entry.user))

export function summarise(entries) {
  const last = entries.findLastIndex(isPrompt)
  const since = entries.slice(last + 1).filter((entry) => entry.calls || entry.result !== undefined)
  return {
    text: entries.flatMap((entry) => entry.user ?? []).join('\n'),
    prompt: entries[last]?.user ?? '',
    prompts: entries.filter(isPrompt).map((entry) => entry.user),
    step: since.filter((entry, at) => entry.calls && !since[at - 1]?.calls).length,
    results: since.flatMap((entry) => entry.result ?? []),
    images: entries.flatMap((entry) => entry.image ?? []),
  }
}

export const blocks = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []))

export const textOf = (content) =>
  blocks(content)
    .flatMap((block) => block.text ?? [])
    .join('\n')

/** The entry of an image given as base64 or as a data URL. */
export const imageEntry = (data = '') => ({ image: Buffer.from(data.slice(data.indexOf(',') + 1), 'base64') })

/** What Codex and Claude put before the name of a tool that the plugin serves. */
export const SERVED = 'mcp__council__'

/** `tools` under their plain names, and which of them are served over MCP. */
export function plainTools(names) {
  const plain = (name) => name.replace(SERVED, '')
  return { tools: names.map(plain), served: names.filter((name) => name.startsWith(SERVED)).map(plain) }
}
