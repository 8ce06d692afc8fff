import type { Usage } from '../wire/Usage'
import { lang, t } from './i18n'

export function duration(ms: number): string {
  const s = Math.max(0, Math.floor(ms / 1000))
  if (s < 60) return t('time.seconds', { s })
  if (s < 3600) return t('time.minutes', { m: Math.floor(s / 60), s: s % 60 })
  return t('time.hours', { h: Math.floor(s / 3600), m: Math.floor(s / 60) % 60 })
}

/** For what has ended, where "0 s" would read as "did not run". */
export const took = (ms: number): string =>
  ms < 1000 ? t('time.seconds', { s: Math.max(0.1, Math.floor(ms / 100) / 10) }) : duration(ms)

export function moment(at: number): string {
  const date = new Date(at)
  const today = date.toDateString() === new Date().toDateString()
  const day = today ? {} : ({ month: 'short', day: 'numeric' } as const)
  return date.toLocaleString(lang.get(), { ...day, hour: '2-digit', minute: '2-digit', hourCycle: 'h23' })
}

const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 })

export const count = (n: number): string => COMPACT.format(n)

export function bytes(n: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, n)) / 3))
  return `${Number((n / 1000 ** power).toFixed(1))} ${['B', 'kB', 'MB', 'GB'][power]}`
}

export const dollars = (usd: number): string => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`

/** Tokens and cost, or nothing if no model was called. A `total` adds up only the costs that were reported. */
export function spend(usage: Usage, total = false): string[] {
  const tokens = usage.input + usage.output
  if (usage.calls === 0 && tokens === 0) return []
  const cost = usage.costUsd === null ? null : dollars(usage.costUsd)
  return [
    ...(tokens > 0 ? [t('usage.tokens', { count: count(tokens) })] : []),
    cost === null ? t('usage.unknownCost') : total ? t('usage.reportedCost', { cost }) : cost,
  ]
}

export const dotted = (...parts: (string | null | undefined | false)[]): string => parts.filter(Boolean).join(' · ')

export const firstLine = (text: string): string => text.trimStart().split('\n', 1)[0] ?? ''

export const baseName = (path: string): string => path.split(/[\\/]/).at(-1) ?? path

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error))

const UNITS: Record<string, number> = { '': 1, k: 1e3, m: 1e6, 万: 1e4, 亿: 1e8 }

/** Reads an amount as people write one: `200,000`, `200k`, `20万`, `$1.50`. A blank is none. */
export function amount(text: string): number | undefined {
  const plain = text.normalize('NFKC').trim().toLowerCase()
  if (plain === '') return undefined
  const [, digits, unit = ''] = /^\$?\s*((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)\s*([km万亿]?)$/.exec(plain) ?? []
  if (digits === undefined) throw new Error(t('field.notANumber'))
  return Number((Number(digits.replaceAll(',', '')) * (UNITS[unit] ?? 1)).toPrecision(15))
}
