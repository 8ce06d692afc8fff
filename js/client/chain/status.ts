// How a round and its records are worded and coloured.

import type { GateRecord } from '../../wire/GateRecord'
import type { Proof } from '../../wire/Proof'
import type { RoundView } from '../../wire/RoundView'
import type { Status } from '../data/status'
import { t } from '../i18n'

export const STEPS = [1, 2, 3, 4, 5, 6] as const

const good = (label: string): Status => ({ tone: 'good', icon: 'check', label })
const warn = (label: string): Status => ({ tone: 'warn', icon: 'question', label })
const bad = (label: string): Status => ({ tone: 'bad', icon: 'cross', label })

export function roundStatus({ round: { closeout }, asking, blocking, step }: RoundView): Status {
  if (closeout)
    return { delivered: good, partial: warn, blocked: bad }[closeout.result](t(`chain.result.${closeout.result}`))
  if (asking.length > 0) return warn(t('chain.asking'))
  if (blocking.length > 0) return { tone: 'bad', icon: 'alert', label: t('chain.exceeded') }
  return { tone: 'active', icon: 'link', label: `${step}/6 ${t(`chain.step.${STEPS[step - 1] ?? 1}`)}` }
}

export function proofStatus({ layer, payload, verified }: Proof): Status {
  if (layer === 'self-report') return { tone: 'idle', icon: 'chat', label: t('chain.claimed') }
  if (layer === 'review') {
    const { verdict } = payload
    return verdict === 'pass'
      ? good(t('verdict.pass'))
      : verdict === 'fail'
        ? bad(t('verdict.fail'))
        : warn(t('chain.partial'))
  }
  if (!verified) return warn(t('chain.unverified'))
  if (layer === 'artifact') return good(t('chain.hashed'))
  return (payload.exitCode === 0 ? good : bad)(t('chain.exit', { code: String(payload.exitCode) }))
}

export function proofText({ layer, payload }: Proof): string {
  if (layer !== 'review') return String(payload.command ?? payload.path ?? payload.text)
  const list = (items: unknown) => [items].flat().join(', ')
  return t('chain.scope', { scope: list(payload.scope), uncovered: list(payload.uncovered) })
}

export const gateStatus = ({ approved }: GateRecord): Status =>
  approved ? good(t('chain.approved')) : bad(t('chain.notApproved'))
