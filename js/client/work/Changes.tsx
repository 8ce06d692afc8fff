import type { ChatRecord } from '../../wire/ChatRecord'
import type { FileChanges } from '../../wire/FileChanges'
import { fileUrl } from '../data/api'
import { baseName } from '../format'
import { t } from '../i18n'
import { Icon } from '../ui/Icon'
import { Notice } from '../ui/Notice'
import { Some } from '../ui/Some'
import { FileLine, LineCounts, type ListedFile } from './FileLine'
import { isEditedTest } from './files'
import { useOpenDiff } from './opened'

const FIRST_FILES = 8

interface ChangesProps {
  record: ChatRecord
  changes: FileChanges
  served: Map<string, string>
}

/** The files that the plugin found changed after an attempt, whatever the member says of them. */
export function Changes({ record, changes, served }: ChangesProps) {
  const { files, ignored, withheld, unlisted, uncertain, overlaps } = changes
  const openDiff = useOpenDiff()
  const tests = files.filter(isEditedTest).length

  const row = (file: ListedFile) => {
    const line = <FileLine file={file} />
    const source = served.get(file.path)
    const label = t('file.download', { path: file.path })
    return (
      <li key={file.path}>
        {changes.hasDiff && 'status' in file ? (
          <button type="button" className="cc-change" onClick={() => openDiff(record, file.path)}>
            {line}
          </button>
        ) : (
          <span className="cc-change">{line}</span>
        )}
        {source && (
          <a href={fileUrl(record, source)} download={baseName(file.path)} aria-label={label} title={label}>
            <Icon name="download" />
          </a>
        )}
      </li>
    )
  }
  const list = (name: 'files' | 'ignored' | 'withheld', items: ListedFile[]) =>
    items.length > 0 && (
      <div data-list={name}>
        {name !== 'files' && <p className="cc-muted">{t(`changes.${name}`)}</p>}
        <Some id={`${name}:${record.runId}:${record.attempt}`} items={items} first={FIRST_FILES} draw={row} />
      </div>
    )

  return (
    <section className="cc-changes" aria-label={t('changes.measured')} data-council-changes>
      <header>
        <Icon name="shield" />
        <b>{t('changes.measured')}</b>
        <span>{files.length > 0 ? t('changes.count', { n: files.length }) : !ignored.length && t('changes.none')}</span>
        {files.length > 0 && record.step.type === 'rework' && <span>{t('changes.sinceStart')}</span>}
        {files.length > 1 && <LineCounts files={files} />}
      </header>
      {list('files', files)}
      {list('ignored', ignored)}
      {list('withheld', withheld)}
      {unlisted > 0 && <p className="cc-muted">{t('changes.unlisted', { n: unlisted })}</p>}
      {tests > 0 && <Notice tone="warn">{t('changes.tests', { n: tests })}</Notice>}
      {overlaps.length > 0 && (
        <Notice tone="warn">
          {overlaps.map(({ path, with: name }) => t('changes.overlap', { path, name })).join('\n')}
        </Notice>
      )}
      {uncertain && <Notice>{t('changes.uncertain')}</Notice>}
    </section>
  )
}
