import { useRef } from 'react'
import type { Member } from '../../wire/Member'
import { useAction } from '../data/requests'
import { useSession } from '../data/session'
import { t } from '../i18n'
import { ActionButton, Button } from '../ui/Button'
import { Failure } from '../ui/Notice'

const SIDE = 192

/** The middle square of a picture, as base64 PNG. A photo from a phone is far over the core's limit as it is. */
async function thumbnail(file: File): Promise<string> {
  const picture = await createImageBitmap(file).catch(() => {
    throw new Error(t('member.notAnImage'))
  })
  const side = Math.min(picture.width, picture.height)
  const [left, top] = [(picture.width - side) / 2, (picture.height - side) / 2]
  const canvas = Object.assign(document.createElement('canvas'), { width: SIDE, height: SIDE })
  const context = Object.assign(canvas.getContext('2d') as CanvasRenderingContext2D, { imageSmoothingQuality: 'high' })
  context.drawImage(picture, left, top, side, side, 0, 0, SIDE, SIDE)
  return canvas.toDataURL('image/png').replace(/^.*,/, '')
}

export function AvatarPicker({ member: { id, avatar } }: { member: Member }) {
  const session = useSession()
  const input = useRef<HTMLInputElement>(null)
  const { busy, error, run } = useAction()
  const upload = ({ target }: { target: HTMLInputElement }) => {
    const file = target.files?.[0]
    if (file) void run(async () => session.write('/members/avatar', { id, data: await thumbnail(file) }))
    target.value = ''
  }
  return (
    <>
      <input ref={input} type="file" accept="image/*" hidden onChange={upload} />
      <Button icon="image" busy={busy} onClick={() => input.current?.click()}>
        {t('member.avatar')}
      </Button>
      {avatar && (
        <ActionButton look="quiet" action={() => session.write('/members', { id, avatar: null })}>
          {t('member.avatarReset')}
        </ActionButton>
      )}
      <Failure error={error} />
    </>
  )
}
