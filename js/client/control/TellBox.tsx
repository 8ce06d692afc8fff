import { type KeyboardEvent, useId, useRef, useState } from 'react'
import type { RunId } from '../../wire/RunId'
import { useCell } from '../data/cell'
import { useAction } from '../data/requests'
import { useSession } from '../data/session'
import { t } from '../i18n'
import { Avatar } from '../ui/Avatar'
import { Button } from '../ui/Button'
import { Failure } from '../ui/Notice'
import type { Person } from './people'

interface TellBoxProps {
  people: Person[]
  /** Who gets a text that names nobody. */
  to?: Person | undefined
  runId?: RunId
}

const MENTION = /^\s*[@＠]/

/** A message from the user straight to a member. `@` offers their names. */
export function TellBox({ people, to, runId }: TellBoxProps) {
  const session = useSession()
  const id = useId()
  const input = useRef<HTMLTextAreaElement>(null)
  const text = useCell(session.draft)
  const [offering, setOffering] = useState(false)
  const [marked, setMarked] = useState(0)
  const { busy, error, run, dismiss } = useAction()
  if (people.length === 0) return null

  const typed = MENTION.test(text) ? text.replace(MENTION, '').toLowerCase() : undefined
  const offers = offering && typed !== undefined ? people.filter(({ name }) => name.toLowerCase().includes(typed)) : []
  const current = offers[marked % offers.length]
  function write(next: string) {
    session.draft.set(next)
    setMarked(0)
    setOffering(true)
    dismiss()
    input.current?.focus()
  }
  async function send() {
    if (busy || text.trim() === '') return
    const member = typed === undefined ? to?.id : undefined
    const sent = await run(() => session.tell({ text, member, runId }))
    // What was typed meanwhile is the next message.
    if (sent && session.draft.get() === text) session.draft.set('')
  }
  function onKeyDown(event: KeyboardEvent) {
    const { key, shiftKey, nativeEvent } = event
    // Enter and the arrows also choose a word in an input method.
    if (nativeEvent.isComposing || shiftKey) return
    if (current && (key === 'Enter' || key === 'Tab')) write(`@${current.name} `)
    else if (current && key === 'ArrowDown') setMarked(marked + 1)
    else if (current && key === 'ArrowUp') setMarked(marked + offers.length - 1)
    else if (current && key === 'Escape') setOffering(false)
    else if (key === 'Enter') void send()
    else return
    event.preventDefault()
    event.stopPropagation()
  }

  return (
    <div className="cc-tell" data-council-tell>
      {current && (
        <div id={id} className="cc-offers" role="listbox" aria-label={t('member.title')}>
          {offers.map((person) => (
            <button
              key={person.id}
              ref={person === current ? (option) => option?.scrollIntoView({ block: 'nearest' }) : null}
              id={`${id}${person.id}`}
              type="button"
              role="option"
              tabIndex={-1}
              aria-selected={person === current}
              onMouseDown={(event) => event.preventDefault()}
              onClick={() => write(`@${person.name} `)}
            >
              <Avatar face={person} small />
              <span className="cc-clip">{person.name}</span>
            </button>
          ))}
        </div>
      )}
      <div className="cc-line">
        <Button
          look="quiet"
          icon="at"
          label={t('tell.pick')}
          onClick={() => write(typed === undefined ? `@${text}` : text)}
        />
        <textarea
          ref={input}
          rows={1}
          role="combobox"
          aria-label={t('tell.label')}
          aria-expanded={current !== undefined}
          aria-controls={id}
          aria-activedescendant={current && `${id}${current.id}`}
          placeholder={to ? t('tell.to', { name: to.name }) : t('tell.hint')}
          value={text}
          onChange={({ target }) => write(target.value)}
          onKeyDown={onKeyDown}
          onBlur={() => setOffering(false)}
        />
        <Button
          look={text.trim() ? 'primary' : 'quiet'}
          icon="right"
          label={t('tell.send')}
          busy={busy}
          onClick={send}
        />
      </div>
      <Failure error={error} />
    </div>
  )
}
