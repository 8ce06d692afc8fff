import { memo } from 'react'
import type { ToolState } from '../../wire/ToolState'
import type { ToolUse } from '../../wire/ToolUse'
import { useFold } from '../data/folds'
import type { Status } from '../data/status'
import { t } from '../i18n'
import { Badge } from '../ui/Badge'
import { Fold } from '../ui/Fold'
import { Icon } from '../ui/Icon'

const LOOKS: Record<ToolState | 'unfinished', Omit<Status, 'label'>> = {
  running: { tone: 'active', icon: 'spinner' },
  ok: { tone: 'good', icon: 'check' },
  failed: { tone: 'bad', icon: 'cross' },
  denied: { tone: 'warn', icon: 'skip' },
  unfinished: { tone: 'idle', icon: 'stop' },
}

export function toolStatus(tool: ToolUse, live: boolean): Status {
  const state = tool.state === 'running' && !live ? 'unfinished' : tool.state
  return { ...LOOKS[state], label: t(`tools.${state}`) }
}

/** A member's tool calls. Folded, they still show the call in hand and any that went wrong. */
export const Tools = memo(function Tools({ id, tools, live }: { id: string; tools: ToolUse[]; live: boolean }) {
  const fold = useFold(`tools:${id}`)
  if (tools.length === 0) return null
  const shown = fold.open ? tools : live ? tools.slice(-1) : []
  return (
    <div className="cc-tools">
      <Fold {...fold}>
        <Icon name="tool" />
        {t('tools.count', { n: tools.length })}
        {(['failed', 'denied'] as const).map((state) => {
          const n = tools.filter((tool) => tool.state === state).length
          return n > 0 && <Badge key={state} plain status={{ ...LOOKS[state], label: `${n} ${t(`tools.${state}`)}` }} />
        })}
      </Fold>
      {shown.length > 0 && (
        <ol>
          {shown.map((tool) => {
            const { tone, icon, label } = toolStatus(tool, live)
            return (
              <li key={tool.id}>
                <span data-tone={tone} role="img" aria-label={label}>
                  <Icon name={icon} />
                </span>
                <b>{tool.name}</b>
                <code className={fold.open ? undefined : 'cc-clip'}>{tool.detail}</code>
              </li>
            )
          })}
        </ol>
      )}
    </div>
  )
})
