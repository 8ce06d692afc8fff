import { useState } from 'react'
import type { ChatRecord } from '../../wire/ChatRecord'
import { API, fileUrl } from '../data/api'
import { baseName } from '../format'
import { t } from '../i18n'
import { Button } from '../ui/Button'
import { Dialog } from '../ui/Dialog'
import { useBroken } from '../ui/hooks'
import { Icon } from '../ui/Icon'

const FIRST_FILES = 8
const IMAGE = /\.(png|jpe?g|gif|webp|avif|bmp|svg)$/i
const AUDIO = /\.(mp3|wav|ogg|oga|flac|m4a|aac|opus)$/i
const VIDEO = /\.(mp4|webm|mov|m4v|ogv)$/i

interface Source {
  source: string
  name: string
}

export function Picture({ source, name }: Source) {
  const [broken, onError] = useBroken(source)
  const [enlarged, setEnlarged] = useState(false)
  if (broken) return <span className="cc-muted">{t('media.broken', { name })}</span>
  const image = <img src={source} alt={name} referrerPolicy="no-referrer" onError={onError} />
  return (
    <>
      <button type="button" className="cc-picture" title={t('media.enlarge')} onClick={() => setEnlarged(true)}>
        {image}
      </button>
      {enlarged && (
        <Dialog title={name} shape="wide" onClose={() => setEnlarged(false)}>
          <div className="cc-enlarged">{image}</div>
        </Dialog>
      )}
    </>
  )
}

/** What the browser cannot play is left to the download beside it. */
export function Preview({ source, name }: Source) {
  const [broken, onError] = useBroken(source)
  if (IMAGE.test(name)) return <Picture source={source} name={name} />
  const Player = AUDIO.test(name) ? 'audio' : VIDEO.test(name) ? 'video' : null
  if (!Player || broken) return null
  return <Player src={source} aria-label={name} controls preload="metadata" onError={onError} />
}

/** Imported history may name an image on another server. */
function Generated({ source }: { source: string }) {
  const [wanted, setWanted] = useState(source.startsWith(`${API}/`))
  if (wanted) return <Picture source={source} name={t('media.generated')} />
  return (
    <Button icon="image" title={source} onClick={() => setWanted(true)}>
      {t('media.load')}
    </Button>
  )
}

/** Previews of what a member made, and downloads for the files that are not `listed` elsewhere in its bubble. */
export function Media({ record, listed }: { record: ChatRecord; listed: string[] }) {
  const { image } = record
  const [all, setAll] = useState(false)
  const hasPreview = (path: string) => AUDIO.test(path) || VIDEO.test(path) || (IMAGE.test(path) && !image)
  const files = record.files.filter((path) => hasPreview(path) || !listed.includes(path))
  if (!image && files.length === 0) return null
  const shown = (all ? files : files.slice(0, FIRST_FILES)).map((path) => ({
    path,
    name: baseName(path),
    source: fileUrl(record, path),
  }))
  return (
    <>
      <div className="cc-previews">
        {image && <Generated source={image} />}
        {shown.map(({ path, ...file }) => hasPreview(path) && <Preview key={path} {...file} />)}
      </div>
      <div className="cc-files">
        {shown
          .filter(({ path }) => !listed.includes(path))
          .map(({ path, name, source }) => (
            <a key={path} className="cc-file" href={source} download={name} title={path}>
              <Icon name="download" />
              <span className="cc-clip">{name}</span>
            </a>
          ))}
        {shown.length < files.length && (
          <Button look="quiet" onClick={() => setAll(true)}>
            {t('media.more', { n: files.length - shown.length })}
          </Button>
        )}
      </div>
    </>
  )
}
