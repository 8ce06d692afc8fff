import { MarkdownText } from '@deepseek-ai/dsh-client-ui-primitives'
import { type ClipboardEvent, type MouseEvent, memo, useMemo, useState } from 'react'
import { t } from '../i18n'
import { defuse, IMAGE_MARK, JOINER } from './defuse'
import { Picture } from './Media'

/** A member's text. An image in it is a link, and is fetched when that is pressed. */
export const Markdown = memo(function Markdown({ text, streaming = false }: { text: string; streaming?: boolean }) {
  const [wanted, setWanted] = useState<string[]>([])
  const labels = useMemo(hostLabels, [])
  const Text = MarkdownText
  if (!Text) return <div className="cc-plain">{text}</div>

  const loadImage = (event: MouseEvent) => {
    const link = (event.target as Element).closest('a')
    if (!link?.previousSibling?.textContent?.endsWith(IMAGE_MARK) || !/^https?:$/.test(link.protocol)) return
    event.preventDefault()
    event.stopPropagation()
    setWanted([...new Set([...wanted, link.href])])
  }

  return (
    <div className="cc-markdown" onClickCapture={loadImage} onCopy={copyWithoutJoiners}>
      {defuse(text, { hint: t('media.hint'), untitled: t('media.image') }).map((part, index) => (
        <Text key={index} text={part} streaming={streaming} labels={labels} />
      ))}
      {wanted.map((source) => (
        <Picture key={source} source={source} name={source} />
      ))}
    </div>
  )
})

const hostLabels = () => ({
  code: {
    copyLabel: t('code.copy'),
    copiedLabel: t('code.copied'),
    toolbarLabels: { codeLabel: t('code.title'), wrapLabel: t('code.wrap'), unwrapLabel: t('code.unwrap') },
  },
  footnotes: t('code.footnotes'),
})

function copyWithoutJoiners(event: ClipboardEvent): void {
  const selected = String(getSelection())
  if (!selected.includes(JOINER)) return
  event.preventDefault()
  event.clipboardData.setData('text/plain', selected.replaceAll(JOINER, ''))
}
