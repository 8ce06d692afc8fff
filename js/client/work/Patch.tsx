import { useMemo, useState } from 'react'
import { Decoration, Diff, Hunk, type HunkData, markEdits, parseDiff, tokenize } from 'react-diff-view'
import type { ChatRecord } from '../../wire/ChatRecord'
import type { DiffReply } from '../../wire/DiffReply'
import { Resource, useResource } from '../data/requests'
import { t } from '../i18n'
import { Button } from '../ui/Button'
import { Notice, Placeholder } from '../ui/Notice'

const PAGE_LINES = 1000
const LONGEST_LINE = 5000

/** Finding the changed words takes quadratic time, so only a diff of up to this many characters has them marked. */
const MARKED = 30_000

/** The diff of one file, as an attempt left it. */
export function Patch({ record: { runId, task, attempt }, path }: { record: ChatRecord; path: string }) {
  const resource = useMemo(
    () => new Resource<DiffReply>('/diff', { query: { runId, task: task ?? undefined, attempt, path } }),
    [runId, task, attempt, path],
  )
  const { value, error } = useResource(resource)
  if (value) return <Lines {...value} />
  if (!error) return <Placeholder icon="spinner" title={t('health.loading')} />
  return (
    <Notice tone="bad" action={<Button onClick={() => resource.load()}>{t('action.retry')}</Button>}>
      {error}
    </Notice>
  )
}

function firstLines(hunks: HunkData[], most: number): HunkData[] {
  let room = most
  return hunks.flatMap((hunk) => {
    const changes = hunk.changes.slice(0, room).map((change) => {
      const over = change.content.length - LONGEST_LINE
      if (over <= 0) return change
      return { ...change, content: change.content.slice(0, LONGEST_LINE) + t('diff.longLine', { n: over }) }
    })
    room -= changes.length
    return changes.length > 0 ? { ...hunk, changes } : []
  })
}

function Lines({ diff, cut }: DiffReply) {
  const [most, setMost] = useState(PAGE_LINES)
  // A file that became a link is two entries of the diff.
  const all = useMemo(() => parseDiff(diff).flatMap((file) => file.hunks), [diff])
  const hunks = useMemo(() => firstLines(all, most), [all, most])
  const tokens = useMemo(
    () => (diff.length > MARKED ? null : tokenize(hunks, { enhancers: [markEdits(hunks, { type: 'line' })] })),
    [diff, hunks],
  )
  const hidden = all.reduce((lines, hunk) => lines + hunk.changes.length, 0) - most
  return (
    <>
      {cut && <Notice tone="warn">{t('diff.cut')}</Notice>}
      {all.length === 0 && !cut && <Notice>{t('diff.same')}</Notice>}
      <Diff viewType="unified" diffType="modify" hunks={hunks} tokens={tokens}>
        {(hunks) =>
          hunks.flatMap((hunk) => [
            <Decoration key={`above ${hunk.content}`}>{hunk.content}</Decoration>,
            <Hunk key={hunk.content} hunk={hunk} />,
          ])
        }
      </Diff>
      {hidden > 0 && <Button onClick={() => setMost(most + PAGE_LINES)}>{t('diff.more', { n: hidden })}</Button>}
    </>
  )
}
