import { useLayoutEffect, useRef } from 'react'
import type { CheckRun } from '../../wire/CheckRun'
import type { ToolUse } from '../../wire/ToolUse'
import { useFold } from '../data/folds'
import type { Status } from '../data/status'
import { took } from '../format'
import { t } from '../i18n'
import { Badge } from '../ui/Badge'
import { Fold } from '../ui/Fold'

/** A terminal's colours and cursor moves, which some programs print even into a pipe. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: the escape character is what is being looked for.
const ESCAPES = /\x1b\[[\d;?]*[a-z]/gi

function result({ ok, timedOut, exitCode }: CheckRun): Status {
  if (ok) return { tone: 'good', icon: 'check', label: t('check.ok') }
  if (timedOut) return { tone: 'bad', icon: 'clock', label: t('check.timedOut') }
  return { tone: 'bad', icon: 'cross', label: exitCode === null ? t('check.killed') : t('check.exit', { exitCode }) }
}

/** A check that has ended. Its output starts open if it failed. */
export function CheckLine({ id, check }: { id: string; check: CheckRun }) {
  const fold = useFold(`check:${id}`, !check.ok)
  return (
    <li data-council-check={check.ok ? 'ok' : 'failed'}>
      <Fold {...fold}>
        <code className={fold.open ? 'cc-plain' : 'cc-clip'}>{check.command}</code>
        <span className="cc-facts">
          <span>{t(`check.${check.source}`)}</span>
          <Badge plain status={result(check)} />
          <span>{took(check.ms)}</span>
        </span>
      </Fold>
      {check.failedBefore && <Badge plain status={{ tone: 'warn', icon: 'info', label: t('check.failedBefore') }} />}
      {fold.open && <Output text={check.output.replace(ESCAPES, '').trimEnd()} />}
    </li>
  )
}

/** Opens at its end, where test runners sum up. */
function Output({ text }: { text: string }) {
  const box = useRef<HTMLPreElement>(null)
  useLayoutEffect(() => {
    box.current?.scrollTo({ top: box.current.scrollHeight })
  }, [])
  if (!text) return <p className="cc-muted">{t('check.noOutput')}</p>
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls only what can take the focus.
    <pre ref={box} tabIndex={0}>
      {text}
    </pre>
  )
}

/** A check of a step that has no results yet, or was cut short. */
export function PendingCheck({ tool, status }: { tool: ToolUse; status: Status }) {
  return (
    <li data-council-check="pending">
      <div className="cc-fold">
        <code className="cc-clip">{tool.detail}</code>
        <span className="cc-facts">
          {tool.name === 'baseline' && <span>{t('check.baseline')}</span>}
          <Badge plain status={status} />
        </span>
      </div>
    </li>
  )
}
