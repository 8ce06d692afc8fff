// A role's preset: the host's own plugins that bring its tools.

import type { RolePreset } from '../../wire/RolePreset'

const PLAN_MODE =
  'You are in plan mode. Read and ask until the plan leaves no decision open, then present it with exit_plan_mode. ' +
  'Dispatch nothing before the user has approved it there.'

const row = (name: string, config?: object) => ({
  id: name,
  name: `@deepseek-ai/dsh-${name}`,
  ...(config && { config }),
})

/** These provide services, of which each preset needs its own. */
const group = (id: string, services: string[], config: object[]) => ({
  id,
  name: 'cordis:group',
  group: true,
  isolate: Object.fromEntries(services.map((name) => [name, true])),
  config,
})

export function presetOf({ role, description, persona, hostTools }: RolePreset, index: number) {
  const has = (tool: string) => hostTools.includes(tool)
  const byTool = {
    bash: row('tool-bash'),
    pwsh: row('tool-pwsh'),
    job_list: row('tool-jobs'),
    web_search: row('tool-web', { fetch: true, searchTimeoutMs: 60_000 }),
    ask_user_question: row('tool-ask-user'),
    present: row('tool-present'),
    exit_plan_mode: group('planning', ['planMode'], [row('plan-mode', { section: PLAN_MODE })]),
  }
  const compaction = ['compaction-basic', 'command-compact', 'compaction-tool-result-pruner'].map((name) => row(name))
  const plugins = [
    row('persona', { prefix: persona }),
    row('agent-instructions', { maxBytes: 65_536 }),
    row('time-context'),
    row('tool-fs', { write: has('write'), edit: has('edit'), readImage: has('read_image') }),
    row('tool-fs-search', { sampleOverCapGlobResults: false }),
    row('tool-todo', { allowParallelInProgress: has('write') }),
    group('compaction', ['compaction', 'toolResultPruner'], compaction),
    ...Object.entries(byTool).flatMap(([tool, plugin]) => (has(tool) ? [plugin] : [])),
  ]
  return { id: role, name: role, description, order: 20 + index, plugins }
}
