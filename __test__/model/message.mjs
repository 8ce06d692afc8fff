// Turns a script's replies into one message in the caller's own tools.

import { randomUUID } from 'node:crypto'
import { SERVED } from './conversation.mjs'
import { say } from './replies.mjs'

const STRUCTURED_TOOLS = ['structured_output', 'StructuredOutput']
const ESCALATED = { sandbox_permissions: 'require_escalated', justification: 'It needs more.' }
const USAGE = { input: 100, output: 20, cached: 0 }

export const newId = (prefix) => `${prefix}_${randomUUID().replaceAll('-', '')}`

export const structuredTool = (tools) => tools.find((name) => STRUCTURED_TOOLS.includes(name))

function addFilePatch(path, content) {
  const lines = content.replace(/\n$/, '').split('\n')
  return ['*** Begin Patch', `*** Add File: ${path}`, ...lines.map((line) => `+${line}`), '*** End Patch', ''].join(
    '\n',
  )
}

const hostTools = {
  shell: (command) => ['bash', { command, description: 'Run a command' }],
  write: (path, content) => ['write', { file_path: path, content }],
}

const TOOLS = {
  host: hostTools,
  chat: hostTools,
  claude: {
    shell: (command, escalated) => ['Bash', { command, dangerouslyDisableSandbox: escalated }],
    write: (path, content) => ['Write', { file_path: path, content }],
  },
  gemini: {
    shell: (command) => ['run_shell_command', { command }],
    write: (path, content) => ['write_file', { file_path: path, content }],
  },
  codex: {
    shell: (cmd, escalated) => ['exec_command', { cmd, ...(escalated && ESCALATED) }],
    // Codex offers its patch tool only to models that it knows, but takes a patch through the shell from any.
    write: (path, content, { tools, codeMode }) =>
      codeMode || tools.includes('apply_patch')
        ? ['apply_patch', addFilePatch(path, content)]
        : ['exec_command', { cmd: `apply_patch <<'END_OF_PATCH'\n${addFilePatch(path, content)}END_OF_PATCH` }],
  },
}

function toolCall(name, args) {
  return { type: 'call', id: newId('call'), name, args, json: typeof args === 'string' ? args : JSON.stringify(args) }
}

function part(reply, request) {
  switch (reply.type) {
    case 'say':
      return reply
    case 'call':
      return toolCall(request.served?.includes(reply.name) ? SERVED + reply.name : reply.name, reply.args)
    case 'shell':
      return toolCall(...TOOLS[request.via].shell(reply.command, reply.escalated))
    case 'write':
      return toolCall(...TOOLS[request.via].write(reply.path, reply.content, request))
    case 'structured': {
      const tool = structuredTool(request.tools)
      return tool ? toolCall(tool, reply.value) : say(JSON.stringify(reply.value))
    }
    default:
      throw new Error(`${JSON.stringify(reply)} cannot be part of a message to ${request.via}`)
  }
}

export function compose(replies, request) {
  const stall = ['hang', 'pings'].includes(replies.at(-1)?.type) ? replies.at(-1) : undefined
  const parts = replies.slice(0, stall && -1).map((reply) => part(reply, request))
  const calls = parts.some(({ type }) => type === 'call')
  return {
    parts,
    stall,
    stop: parts.find(({ stop }) => stop)?.stop ?? (calls ? 'tool_use' : 'end_turn'),
    usage: { ...USAGE, ...parts.find(({ usage }) => usage)?.usage },
  }
}
