import type { ChatRecord } from '../../wire/ChatRecord'
import type { ErrorReply } from '../../wire/ErrorReply'
import { lang, t } from '../i18n'

export const API = '/council/api'

export type Query = Record<string, string | number | undefined>

export function url(path: string, query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]))
  return API + path + (pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : '')
}

export const imageUrl = (name: string): string => url(`/image/${encodeURIComponent(name)}`)

/** One of `record.files`. In git it is served as that attempt left it. */
export const fileUrl = ({ runId, attempt }: ChatRecord, path: string): string => url('/file', { runId, attempt, path })

export const get = <Reply>(path: string, query?: Query): Promise<Reply> => send(url(path, query), {})

export const post = <Reply>(path: string, body: object, query?: Query): Promise<Reply> =>
  send(url(path, query), { method: 'POST', body: JSON.stringify(body) })

/** Rejects with an error whose message can be shown as it is. */
export async function send<Reply>(address: string, init: RequestInit, more: object = {}): Promise<Reply> {
  const headers = { 'accept-language': lang.get(), 'content-type': 'application/json', ...more }
  const response = await fetch(address, { ...init, headers }).catch(() => {
    throw new Error(t('error.unreachable'))
  })
  // The host's own refusals have no JSON body.
  const reply: unknown = await response.json().catch(() => null)
  if (response.ok && reply !== null) return reply as Reply
  if (response.status === 401) throw new Error(t('error.signedOut'))
  throw new Error((reply as ErrorReply | null)?.error ?? t('error.status', { status: response.status }))
}
