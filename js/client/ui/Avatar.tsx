import type { CSSProperties } from 'react'
import { imageUrl } from '../data/api'
import { useResource } from '../data/requests'
import { avatars } from '../data/resources'
import { useBroken } from './hooks'
import { Icon, type IconName } from './Icon'

export interface Face {
  name: string
  kind: string
  color?: string | null | undefined
  avatar?: string | null | undefined
}

const PALETTE = ['#4176e6', '#0e9f8e', '#8b5cf6', '#e0792b', '#db4d8b', '#2f9e55', '#0b93c9']
const KINDS = ['codex', 'claude', 'deepseek', 'image'] as const
const SIGNS: Record<string, IconName> = { plugin: 'shield', parent: 'flag', user: 'person', nobody: 'question' }

/** A model may have chosen the colour, so only a plain one reaches a style. */
export function colorOf({ name, color }: Pick<Face, 'name' | 'color'>): string {
  if (color && /^[#\w]+$/.test(color) && CSS.supports('color', color)) return color
  const sum = [...name].reduce((total, letter) => total + (letter.codePointAt(0) ?? 0), 0)
  return PALETTE[sum % PALETTE.length] as string
}

export const tint = (face: Pick<Face, 'name' | 'color'>) => ({ '--cc-tint': colorOf(face) }) as CSSProperties

/** The member's own picture, else the user's picture for its kind, else its initial with its kind's mark. */
export function Avatar({ face, small = false }: { face: Face; small?: boolean }) {
  const shared = `avatar-${face.kind === 'image' ? 'codex' : face.kind}-small.png`
  const files = useResource(avatars).value?.files
  const file = face.avatar ?? (files?.includes(shared) ? shared : null)
  const [broken, onError] = useBroken(file)
  const kind = KINDS.find((name) => name === face.kind)
  const sign = SIGNS[face.kind]
  return (
    <span className="cc-avatar" data-small={small} style={tint(face)} aria-hidden="true">
      {sign ? (
        <span className="cc-plugin">
          <Icon name={sign} />
        </span>
      ) : file && !broken ? (
        <img src={imageUrl(file)} alt="" draggable={false} onError={onError} />
      ) : (
        <span className="cc-initial" data-initial={[...face.name.trim()][0]?.toUpperCase()} />
      )}
      {kind && !small && (
        <span className="cc-kind" data-kind={kind}>
          <Icon name={kind} />
        </span>
      )}
    </span>
  )
}
