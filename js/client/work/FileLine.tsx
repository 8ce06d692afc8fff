import type { ReactNode } from 'react'
import type { FileChange } from '../../wire/FileChange'
import type { IgnoredFile } from '../../wire/IgnoredFile'
import type { Tone } from '../data/status'
import { baseName, bytes } from '../format'
import { t } from '../i18n'
import { isEditedTest } from './files'

export type ListedFile = FileChange | IgnoredFile

const MARKS = {
  added: ['A', 'good'],
  modified: ['M', 'active'],
  deleted: ['D', 'bad'],
  renamed: ['R', 'review'],
  ignored: ['I', 'idle'],
} satisfies Record<string, [string, Tone]>

export const fullName = (file: ListedFile): string =>
  'oldPath' in file && file.oldPath ? `${file.oldPath} → ${file.path}` : file.path

export function LineCounts({ files }: { files: FileChange[] }) {
  const sum = (side: 'added' | 'removed') => files.reduce((total, file) => total + file[side], 0)
  return (
    <span className="cc-counts">
      {sum('added') > 0 && <span data-tone="good">+{sum('added')}</span>}
      {sum('removed') > 0 && <span data-tone="bad">−{sum('removed')}</span>}
    </span>
  )
}

const Remark = ({ tone, children }: { tone: Tone; children: ReactNode }) => (
  <span className="cc-remark" data-tone={tone}>
    {children}
  </span>
)

/** What happened to one file. Where room is short, its folders give way before its name does. */
export function FileLine({ file }: { file: ListedFile }) {
  const status = 'status' in file ? file.status : 'ignored'
  const [letter, tone] = MARKS[status]
  const name = baseName(file.path)
  return (
    <>
      <span
        className="cc-mark"
        data-tone={tone}
        role="img"
        aria-label={t(`file.${status}`)}
        title={t(`file.${status}`)}
      >
        {letter}
      </span>
      <span className="cc-path" title={fullName(file)}>
        <span className="cc-clip">{fullName(file).slice(0, -name.length)}</span>
        <span className="cc-clip">{name}</span>
      </span>
      {'status' in file ? (
        <>
          {isEditedTest(file) && <Remark tone="warn">{t('file.test')}</Remark>}
          {file.binary ? <span className="cc-counts">{t('file.binary')}</span> : <LineCounts files={[file]} />}
        </>
      ) : (
        <>
          {!file.kept && <Remark tone="warn">{t('file.notKept')}</Remark>}
          <span className="cc-counts">{bytes(file.bytes)}</span>
        </>
      )}
    </>
  )
}
