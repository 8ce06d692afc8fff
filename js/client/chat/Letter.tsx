import { memo } from 'react'
import type { Envelope } from '../../wire/Envelope'
import { useCell } from '../data/cell'
import { useFold } from '../data/folds'
import { isPlugin, nameOf, postage, recipientOf } from '../data/status'
import type { LiveRecord } from '../data/transcript'
import { dotted, firstLine, moment } from '../format'
import { t } from '../i18n'
import { Avatar } from '../ui/Avatar'
import { Badge } from '../ui/Badge'
import { Fold } from '../ui/Fold'
import { Icon } from '../ui/Icon'
import { LongText } from './LongText'
import { Markdown } from './Markdown'
import { Remarks, recordAttributes } from './Remarks'

const plain = (text: string) => <div className="cc-plain">{text}</div>

const Recipient = ({ envelope }: { envelope: Envelope }) => (
  <span className="cc-mention cc-clip">@{recipientOf(envelope)}</span>
)

/** A message or a note: words that are no attempt at a task. */
export const Letter = memo(function Letter({ record: cell }: { record: LiveRecord }) {
  const record = useCell(cell)
  const { author, envelope, text } = record
  const id = `${record.runId}:${record.attempt}`
  const fold = useFold(`letter:${id}`)
  const attributes = {
    ...recordAttributes(record),
    'aria-label': dotted(nameOf(author), t(envelope ? 'step.message' : 'step.note')),
    'data-postage': envelope?.state.type,
  }
  if (!envelope) {
    return (
      <article className="cc-note" {...attributes}>
        <Avatar face={author} small />
        <b className="cc-clip">{nameOf(author)}</b>
        <LongText id={id} text={text}>
          {plain}
        </LongText>
        <Remarks record={record} />
      </article>
    )
  }
  const state = <Badge plain status={postage(envelope)} />
  // The plugin writes these for a model, so they start folded.
  if (isPlugin(author)) {
    return (
      <article className="cc-step" {...attributes}>
        <Icon name="mail" />
        <header>
          <b>{nameOf(author)}</b>
          <Recipient envelope={envelope} />
          <Fold {...fold}>
            <span className="cc-clip">{firstLine(text)}</span>
          </Fold>
          {state}
        </header>
        {fold.open && <div className="cc-bubble cc-plain">{text}</div>}
      </article>
    )
  }
  const own = author.kind === 'user'
  return (
    <article className="cc-message cc-letter" data-own={own} {...attributes}>
      {!own && <Avatar face={author} />}
      <header>
        <b className="cc-clip">{nameOf(author)}</b>
        <Icon name="right" />
        <Recipient envelope={envelope} />
        {envelope.asks && <span className="cc-tag cc-clip">{t('mail.asks')}</span>}
      </header>
      <div className="cc-bubble">
        <LongText id={id} text={text}>
          {own ? plain : (text) => <Markdown text={text} />}
        </LongText>
        <Remarks record={record} />
      </div>
      <footer className="cc-facts">
        {state}
        <time>{moment(record.startedAt)}</time>
      </footer>
    </article>
  )
})
