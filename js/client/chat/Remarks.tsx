// What a member's bubble and a step of the plugin have in common.

import type { ChatRecord } from '../../wire/ChatRecord'
import { verdictName } from '../data/status'
import { say, t } from '../i18n'
import { Notice } from '../ui/Notice'

export const recordAttributes = ({ runId, attempt, author, step, state, verdict }: ChatRecord) => ({
  'data-council-record': `${runId}:${attempt}`,
  'data-member': author.name,
  'data-step': step.type,
  'data-state': state.type,
  'data-verdict': verdict ? verdictName(verdict) : undefined,
})

export function Remarks({ record: { state, notes, cut } }: { record: ChatRecord }) {
  return (
    <>
      {[...new Set(notes.map(say))].map((note) => (
        <Notice key={note}>{note}</Notice>
      ))}
      {cut && <Notice>{t('record.cut')}</Notice>}
      {state.type === 'retrying' && <Notice tone="warn">{t('record.retrying', { reason: state.reason })}</Notice>}
      {state.type === 'waiting' && <Notice tone="warn">{say(state.reason)}</Notice>}
      {state.type === 'failed' && <Notice tone="bad">{say(state.error)}</Notice>}
    </>
  )
}
