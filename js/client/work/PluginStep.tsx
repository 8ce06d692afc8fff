import { memo } from 'react'
import type { TaskView } from '../../wire/TaskView'
import { RecordBadge } from '../chat/RecordBadge'
import { Remarks, recordAttributes } from '../chat/Remarks'
import { toolStatus } from '../chat/Tools'
import { useCell } from '../data/cell'
import { isLive, isSentBack, stepName } from '../data/status'
import type { LiveRecord } from '../data/transcript'
import { dotted } from '../format'
import { t } from '../i18n'
import { Icon } from '../ui/Icon'
import { Notice } from '../ui/Notice'
import { CheckLine, PendingCheck } from './Checks'

/** A step that the plugin took itself, checking or landing. Nobody speaks in it. */
export const PluginStep = memo(function PluginStep(props: { record: LiveRecord; task: TaskView | undefined }) {
  const { task } = props
  const record = useCell(props.record)
  const { step, tools, evidence } = record
  const id = `${record.runId}:${record.attempt}`
  const conflicts = evidence.conflicts.map(({ path, kind }) => t('conflict.line', { path, why: t(`conflict.${kind}`) }))
  const sentBack = t(conflicts.length > 0 ? 'land.conflicts' : 'land.failedTogether')
  // Results come all at once, with the step's end. Until then, and past them if it was cut short, the tools stand in.
  const pending = record.state.type === 'done' ? [] : tools.slice(evidence.checks.length)
  return (
    <article className="cc-step" aria-label={dotted(t('plugin.name'), stepName(step))} {...recordAttributes(record)}>
      <Icon name={step.type === 'land' ? 'merge' : 'shield'} />
      <header title={task?.task}>
        <b>{t(step.type === 'land' ? 'plugin.land' : 'plugin.check')}</b>
        <RecordBadge record={props.record} plain />
        {task && <span className="cc-mention cc-clip">@{task.member.name}</span>}
        {task && <span className="cc-clip cc-grow">{task.task}</span>}
      </header>
      {isSentBack(record) && <Notice tone="warn">{[sentBack, ...conflicts].join('\n')}</Notice>}
      {evidence.checks.length + pending.length > 0 && (
        <ul className="cc-checks">
          {evidence.checks.map((check, index) => (
            <CheckLine key={index} id={`${id}:${index}`} check={check} />
          ))}
          {pending.map((tool) => (
            <PendingCheck key={tool.id} tool={tool} status={toolStatus(tool, isLive(record))} />
          ))}
        </ul>
      )}
      <Remarks record={record} />
    </article>
  )
})
