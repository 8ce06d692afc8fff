import { Digest } from '../chat/Digest'
import { LongText } from '../chat/LongText'
import { Markdown } from '../chat/Markdown'
import type { ToolCardProps } from '../host'
import { t } from '../i18n'
import { Badge } from '../ui/Badge'
import { Notice } from '../ui/Notice'
import { useRounds } from './useRounds'

/** A call of `council_delegate`, a role tool or `team_run`: its round, or else what the call replied. */
export function ToolCard({ callId, phase, block }: ToolCardProps) {
  const round = useRounds().rounds?.findLast(({ run }) =>
    block.meta?.runId ? run.runId === block.meta.runId : run.toolCallId === callId,
  )
  if (round) return <Digest round={round} place="card" />
  if (phase !== 'result')
    return <Badge plain status={{ tone: 'active', icon: 'spinner', label: t('digest.starting') }} />
  const reply = block.content?.map((part) => part.text ?? '').join('\n') ?? ''
  if (block.isError) return <Notice tone="bad">{reply}</Notice>
  return (
    <div className="cc-bubble">
      <LongText id={callId} text={reply}>
        {(text) => <Markdown text={text} />}
      </LongText>
    </div>
  )
}
