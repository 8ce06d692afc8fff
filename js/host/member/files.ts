// The host's `write` and `edit` always take the parent's workspace and mode as their bounds. These are the same tools
// on the same file service, bounded by the member's directory, which may lie elsewhere.

import type { ChildTurn } from '../../wire/ChildTurn'
import type { JsonValue } from '../../wire/serde_json/JsonValue'
import type { Agent, Context, Execution, FileOutcome, FileTarget, Tool } from '../dsh'

type Change = (args: JsonValue, target: FileTarget, intent: unknown, exec: Execution) => Promise<FileOutcome>

export function rootedFileTools(ctx: Context, agent: Agent, { dir, access }: ChildTurn): Tool[] {
  const { fs } = ctx
  const policy = { mode: access, workspaceRoot: dir }
  const changes: Record<string, Change> = {
    write: (args, target, intent, { signal }) => fs.writeText(target, field(args, 'content'), intent, signal, policy),
    edit: (args, target, intent, { signal }) => {
      const [oldString, newString] = [field(args, 'old_string'), field(args, 'new_string')]
      const replaceAll = Object(args).replace_all === true
      return fs.editText(target, { oldString, newString, replaceAll }, intent, signal, policy)
    },
  }
  return Object.entries(changes).flatMap(([name, change]) => {
    const tool = ctx.tools.get(name, agent)
    if (!tool) return []
    // A member has nobody to ask for wider permissions.
    const { sandbox_permissions: _wider, justification: _why, ...properties } = Object(tool.parameters).properties
    const execute = async (args: JsonValue, exec: Execution) => {
      const target = await fs.resolve(field(args, 'file_path'), { cwd: dir, signal: exec.signal })
      const intent = await ctx.waterfall(`fs/${name}-intent`, target, exec, () => undefined)
      const { version, ...outcome } = await change(args, target, intent, exec)
      ctx.emit('fs/observed', target, { kind: 'present', version }, exec)
      return { path: fs.processPath(target), ...outcome }
    }
    return { ...tool, parameters: { ...Object(tool.parameters), properties }, execute }
  })
}

function field(args: JsonValue, name: string): string {
  const value = Object(args)[name]
  if (typeof value !== 'string') throw new Error(`${name} must be a string`)
  return value
}
