// How the core's states are worded and coloured, the same way in every view.

import type { Acceptance } from '../../wire/Acceptance'
import type { Author } from '../../wire/Author'
import type { ChatRecord } from '../../wire/ChatRecord'
import type { Envelope } from '../../wire/Envelope'
import type { RunView } from '../../wire/RunView'
import type { Step } from '../../wire/Step'
import type { TaskView } from '../../wire/TaskView'
import type { Verdict } from '../../wire/Verdict'
import { duration } from '../format'
import { t } from '../i18n'
import type { IconName } from '../ui/Icon'
import type { Round } from './transcript'

export type Tone = 'idle' | 'active' | 'review' | 'good' | 'warn' | 'bad'

export interface Status {
  tone: Tone
  icon: IconName
  label: string
}

const SILENT_AFTER_MS = 3 * 60_000

const ENDINGS: Record<Acceptance, Omit<Status, 'label'>> = {
  passed: { tone: 'good', icon: 'check' },
  none: { tone: 'good', icon: 'dot' },
  unverified: { tone: 'warn', icon: 'question' },
  rejected: { tone: 'bad', icon: 'cross' },
  'rework-failed': { tone: 'bad', icon: 'alert' },
  skipped: { tone: 'idle', icon: 'skip' },
  cancelled: { tone: 'idle', icon: 'stop' },
}

const ending = (acceptance: Acceptance): Status => ({ ...ENDINGS[acceptance], label: t(`acceptance.${acceptance}`) })
const interrupted = (): Status => ({ tone: 'warn', icon: 'alert', label: t('state.interrupted') })
const queued = (): Status => ({ tone: 'idle', icon: 'clock', label: t('state.queued') })
const waiting = (): Status => ({ tone: 'warn', icon: 'clock', label: t('state.waiting') })
const failed = (): Status => ({ tone: 'bad', icon: 'alert', label: t('state.failed') })
const completed = (): Status => ({ ...ENDINGS.passed, label: t('state.completed') })

/** Only in a council is a review the rule, and its absence worth a word. */
const endingIn = ({ way }: RunView, acceptance: Acceptance): Status =>
  acceptance === 'none' && way !== 'council' ? completed() : ending(acceptance)

export function stepName(step: Step): string {
  if (step.type === 'review') return t(`step.${step.gate}`)
  return step.type === 'rework' ? t('step.rework', { n: step.round }) : t(`step.${step.type}`)
}

const doing = (step: Step): Status => ({
  tone: step.type === 'review' || step.type === 'check' ? 'review' : 'active',
  icon: 'spinner',
  label: t(
    `doing.${step.type === 'review' ? step.gate : step.type === 'message' || step.type === 'note' ? 'work' : step.type}`,
  ),
})

export const isLive = ({ state }: ChatRecord): boolean =>
  ['queued', 'waiting', 'running', 'retrying'].includes(state.type)

export const isPlugin = ({ kind }: Pick<Author, 'kind'>): boolean => kind === 'plugin'

/** Not the plugin, the session's agent or the user, nor a place that nobody fills. */
export const isMember = ({ kind }: Pick<Author, 'kind'>): boolean =>
  !['plugin', 'parent', 'user', 'nobody'].includes(kind)

export const isAttempt = ({ step }: ChatRecord): boolean => step.type !== 'message' && step.type !== 'note'

export function nameOf({ kind, name }: Pick<Author, 'kind' | 'name'>): string {
  if (kind === 'parent') return t(name === 'captain' ? 'party.captain' : 'party.parent')
  if (kind === 'user' || kind === 'nobody') return t(`party.${kind}`)
  return kind === 'plugin' ? t('plugin.name') : name
}

export const recipientOf = ({ to, toName }: Envelope): string =>
  typeof to === 'string' ? nameOf({ kind: to, name: toName }) : toName

const POSTAGE: Record<Envelope['state']['type'], Omit<Status, 'label'>> = {
  waiting: { tone: 'warn', icon: 'clock' },
  carried: { tone: 'active', icon: 'mail' },
  delivered: { tone: 'idle', icon: 'check' },
  returned: { tone: 'bad', icon: 'undo' },
}

export const postage = ({ state }: Envelope): Status => ({ ...POSTAGE[state.type], label: t(`mail.${state.type}`) })

const failedChecks = ({ evidence }: ChatRecord) => evidence.checks.filter(({ ok }) => !ok).length

/** Whether a landing met other work that it does not fit with. */
export const isSentBack = (record: ChatRecord): boolean =>
  record.step.type === 'land' && record.evidence.conflicts.length + failedChecks(record) > 0

function finished(record: ChatRecord): Status {
  if (record.verdict) return verdictStatus(record.verdict)
  if (isSentBack(record)) return { tone: 'warn', icon: 'undo', label: t('land.sentBack') }
  if (record.step.type === 'land') return { tone: 'good', icon: 'check', label: t('land.done') }
  if (record.step.type !== 'check') return { tone: 'active', icon: 'check', label: t('state.done') }
  const n = failedChecks(record)
  return n > 0 ? { ...ENDINGS.rejected, label: t('check.failed', { n }) } : { ...ENDINGS.passed, label: t('check.ok') }
}

export const verdictName = ({ ok }: Verdict) => (ok === null ? 'unverified' : ok ? 'pass' : 'fail')

export function verdictStatus(verdict: Verdict): Status {
  const name = verdictName(verdict)
  const like = ({ pass: 'passed', fail: 'rejected', unverified: 'unverified' } as const)[name]
  return { ...ENDINGS[like], label: t(`verdict.${name}`) }
}

/** Without `now`, silence is not judged: a page that has lost its connection cannot tell. */
export function recordStatus(record: ChatRecord, now?: number): Status {
  switch (record.state.type) {
    case 'queued':
      return record.step.type === 'land' ? { ...queued(), label: t('land.queued') } : queued()
    case 'waiting':
      return waiting()
    case 'running': {
      const silence = (now ?? 0) - record.activeAt
      if (silence < SILENT_AFTER_MS) return doing(record.step)
      return { tone: 'warn', icon: 'clock', label: t('state.silent', { time: duration(silence) }) }
    }
    case 'retrying':
      return { tone: 'warn', icon: 'refresh', label: t('state.retrying') }
    case 'done':
      return finished(record)
    case 'failed':
      return failed()
    case 'stopped':
      return ending('cancelled')
    case 'interrupted':
      return interrupted()
  }
}

/** A team speaks of tasks as completed, failed or cancelled, and skips none. */
function teamEnding(acceptance: Acceptance): Status {
  if (acceptance === 'cancelled') return { ...ENDINGS.cancelled, label: t('state.cancelled') }
  return ENDINGS[acceptance].tone === 'good' ? completed() : failed()
}

export function taskStatus({ id, stage, member }: TaskView, { run, ledger }: Round): Status {
  switch (stage.type) {
    case 'blocked':
      return { tone: 'idle', icon: 'link', label: t(run.team ? 'state.held' : 'state.blocked') }
    case 'queued':
      return run.team ? { tone: 'idle', icon: 'ring', label: t('state.open') } : queued()
    case 'active':
      return doing(stage.step)
    case 'parked':
      return { tone: 'warn', icon: 'pause', label: t('state.parked') }
    case 'claimed':
      return { tone: 'active', icon: 'dot', label: t('state.claimed') }
    case 'ended':
      if (run.team) return teamEnding(stage.acceptance)
      // The core says `skipped` of any task without a result, but one that was tried or had nobody to try it has failed.
      if (stage.acceptance === 'skipped' && (ledger.attemptsAt.has(id) || member.kind === 'unknown')) return failed()
      return endingIn(run, stage.acceptance)
    case 'interrupted':
      return interrupted()
  }
}

export const isAccepted = ({ stage }: TaskView): boolean =>
  stage.type === 'ended' && ENDINGS[stage.acceptance].tone === 'good'

export const isOpen = ({ stage }: TaskView): boolean => stage.type !== 'ended' && stage.type !== 'interrupted'

export const isGoing = ({ status }: RunView): boolean => status === 'running' || status === 'waiting'

/** A team stays open with nothing to do. */
export const isBusy = ({ run, ledger }: Round): boolean =>
  run.status === 'waiting' || (run.status === 'running' && (!run.team || ledger.live.size > 0))

export const isArchived = ({ team, status }: RunView): boolean => team !== null && status === 'done'

export const titleOf = ({ team, way, number }: RunView): string =>
  team?.name ?? t(way === 'chain' ? 'chain.run' : 'round.number', { n: number })

export function runStatus(round: Round): Status {
  const { run } = round
  if (run.status === 'waiting') return waiting()
  if (run.status === 'interrupted') return interrupted()
  if (isBusy(round)) return { tone: 'active', icon: 'spinner', label: t('state.running') }
  if (run.status === 'running') return { tone: 'idle', icon: 'pause', label: t('state.idle') }
  if (isArchived(run)) return { tone: 'idle', icon: 'box', label: t('state.archived') }
  return endingIn(run, run.cancelled ? 'cancelled' : (run.acceptanceStatus ?? 'none'))
}
