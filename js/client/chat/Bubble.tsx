import { memo, useMemo } from 'react'
import type { TaskView } from '../../wire/TaskView'
import { useCell } from '../data/cell'
import { isLive, isMember, nameOf, stepName, verdictStatus } from '../data/status'
import type { LiveRecord } from '../data/transcript'
import { count, dotted, firstLine, moment, spend } from '../format'
import { t } from '../i18n'
import { Avatar } from '../ui/Avatar'
import { Badge } from '../ui/Badge'
import { Elapsed } from '../ui/Elapsed'
import { Changes } from '../work/Changes'
import { servedFiles } from '../work/files'
import { LongText } from './LongText'
import { Markdown } from './Markdown'
import { Media } from './Media'
import { RecordBadge } from './RecordBadge'
import { Remarks, recordAttributes } from './Remarks'
import { Tools } from './Tools'
import { TraceLink } from './TraceLink'

interface BubbleProps {
  record: LiveRecord
  task: TaskView | undefined
  /** In a team, everyone speaks of a task by its key. */
  keyed: boolean
}

/** One attempt: who, on what, what they said and did, and how it stands. */
export const Bubble = memo(function Bubble({ record: cell, task, keyed }: BubbleProps) {
  const record = useCell(cell)
  const { author, step, state, verdict, usage } = record
  const id = `${record.runId}:${record.attempt}`
  const live = isLive(record)
  const { changes } = record.evidence
  const served = useMemo(() => servedFiles(record), [record])
  const spoke = record.text.trim() !== ''
  return (
    <article className="cc-message" aria-label={dotted(nameOf(author), stepName(step))} {...recordAttributes(record)}>
      <Avatar face={author} />
      <header>
        <b className="cc-clip">{nameOf(author)}</b>
        {author.role && author.role !== author.name && <span className="cc-tag cc-clip">{author.role}</span>}
        <span className="cc-muted cc-clip" title={author.provider ?? undefined}>
          {isMember(author) && dotted(author.kind, author.model)}
        </span>
      </header>
      <div className="cc-bubble">
        <div className="cc-subject" title={task?.task}>
          <b>{dotted(stepName(step), record.again && t('step.again'))}</b>
          {task && step.type === 'review' && <span className="cc-mention cc-clip">@{task.member.name}</span>}
          {task && <span className="cc-clip">{keyed ? dotted(task.key, firstLine(task.task)) : task.task}</span>}
        </div>
        <Tools id={id} tools={record.tools} live={live} />
        {spoke && changes && <p className="cc-muted cc-claim">{t('changes.claim')}</p>}
        {spoke && (
          <LongText id={id} text={record.text} live={live}>
            {(text) => <Markdown text={text} streaming={live} />}
          </LongText>
        )}
        <Media record={record} listed={[...served.values()]} />
        {changes && <Changes record={record} changes={changes} served={served} />}
        {verdict && (
          <div className="cc-verdict">
            <Badge status={verdictStatus(verdict)} />
            <LongText id={`${id}:verdict`} text={verdict.reason}>
              {(text) => <span className="cc-plain">{text}</span>}
            </LongText>
          </div>
        )}
        <Remarks record={record} />
      </div>
      <footer className="cc-facts">
        {state.type !== 'done' && <RecordBadge record={cell} plain />}
        <time>{moment(record.startedAt)}</time>
        <Elapsed from={record.startedAt} to={record.endedAt} live={live} />
        {spend(usage).map((fact) => (
          <span key={fact} title={t('usage.split', { input: count(usage.input), output: count(usage.output) })}>
            {fact}
          </span>
        ))}
        <TraceLink record={record} />
      </footer>
    </article>
  )
})
