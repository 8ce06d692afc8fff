// The host's Markdown loads remote images at once, which would tell a stranger's server what a member put in the URL.
// Every form of image starts with `![`. So that pair reaches the host only inside a fence that is written here, and
// the promise holds even where this file and the host's parser read a text differently.

/** Invisible. It stands right before a link that was an image. */
export const IMAGE_MARK = '\u2063'

/** Invisible. It parts the pair inside inline code, where a backslash would show. */
export const JOINER = '\u2060'

const FENCE = /^([ \t]*)(`{3,}(?=[^`\n]*$)|~{3,})[ \t]*([\w+#-]*).*\n([\s\S]*?)(?:^[ \t]*\2[`~]*[ \t]*$|(?![\s\S]))/gm
const CODE_OR_OPENER = /(`{1,8})[^`\n]+\1|(\\?)!\[(?:([^[\]\n]*)\](?=([([])?))?/g

export interface Wording {
  /** Goes before the link that replaces an image. */
  hint: string
  /** The link's text, if the image has none. */
  untitled: string
}

/** Cuts `markdown` into documents that hold no image, to be drawn one after another. */
export function defuse(markdown: string, wording: Wording): string[] {
  if (!markdown.includes('![')) return [markdown]
  const text = markdown.replace(/\r\n?/g, '\n')
  const parts: string[] = []
  let done = 0
  for (const { 0: block, 1: indent = '', 3: language, 4: code = '', index } of text.matchAll(FENCE)) {
    if (!code.includes('![')) continue
    parts.push(prose(text.slice(done, index), wording), fenced(code, indent, language))
    done = index + block.length
  }
  return [...parts, prose(text.slice(done), wording)].filter((part) => part.trim() !== '')
}

function fenced(code: string, indent: string, language = ''): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2)
  const fence = '`'.repeat(longest + 1)
  const lines = code.split('\n').map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line))
  return `${fence}${language}\n${lines.join('\n').trimEnd()}\n${fence}`
}

function prose(text: string, { hint, untitled }: Wording): string {
  const lower = text.toLowerCase()
  const rewrite = (match: string, ticks?: string, escaped?: string, label?: string, target?: string) => {
    if (ticks) return match
    const image = !escaped && label !== undefined && (target || lower.includes(`[${label.toLowerCase()}]:`))
    return image ? `${hint}${IMAGE_MARK}[${label || untitled}]` : match.replace('![', '!\\[')
  }
  return text.replace(CODE_OR_OPENER, rewrite).replaceAll('![', `!${JOINER}[`)
}
