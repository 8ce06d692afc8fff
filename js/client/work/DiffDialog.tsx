import type { ChatRecord } from '../../wire/ChatRecord'
import { Preview } from '../chat/Media'
import { fileUrl } from '../data/api'
import { useCell } from '../data/cell'
import { useRound } from '../data/session'
import { stepName } from '../data/status'
import { dotted } from '../format'
import { t } from '../i18n'
import { Dialog } from '../ui/Dialog'
import { rove } from '../ui/hooks'
import { Notice } from '../ui/Notice'
import { ApplyButton, DeliveryBadge } from './Delivery'
import { FileLine, fullName, type ListedFile } from './FileLine'
import { isLatest, servedFiles } from './files'
import { openedDiff } from './opened'
import { Patch } from './Patch'

/** A dialog has no layout until it is shown, which is after its content mounts. */
function reveal(element: HTMLElement | null): void {
  requestAnimationFrame(() => element?.scrollIntoView({ block: 'nearest' }))
}

/** One attempt's changes: its files, and the diff of the one that is picked. */
export function DiffDialog() {
  const opened = useCell(openedDiff)
  const round = useRound(opened?.record.runId)
  const changes = opened?.record.evidence.changes
  const task = round?.ledger.byId.get(opened?.record.task ?? -1)
  if (!opened || !changes || !round || !task) return null
  const { record } = opened
  const files = [...changes.files, ...changes.ignored, ...changes.withheld]
  const picked = files.find(({ path }) => path === opened.path) ?? files[0]
  const title = dotted(record.author.name, stepName(record.step), task.task)
  return (
    <Dialog title={title} shape="wide" onClose={() => openedDiff.set(null)}>
      <div className="cc-diff" data-council-diff>
        <nav aria-label={t('diff.files')} data-roving>
          {files.map((file) => (
            <button
              key={file.path}
              ref={file === picked ? reveal : null}
              type="button"
              className="cc-change"
              aria-current={file === picked}
              tabIndex={file === picked ? 0 : -1}
              onClick={() => openedDiff.set({ ...opened, path: file.path })}
              onKeyDown={rove}
            >
              <FileLine file={file} />
            </button>
          ))}
          {changes.unlisted > 0 && <p className="cc-muted">{t('changes.unlisted', { n: changes.unlisted })}</p>}
        </nav>
        {picked && <Pane key={picked.path} record={record} file={picked} />}
        <footer className="cc-actions">
          <span className="cc-muted cc-grow">{t('diff.hint')}</span>
          {isLatest(round, task, record) ? (
            <DeliveryBadge task={task} />
          ) : (
            <span className="cc-tag">{t('diff.earlier')}</span>
          )}
          <ApplyButton round={round} task={task} version={record} />
        </footer>
      </div>
    </Dialog>
  )
}

function Pane({ record, file }: { record: ChatRecord; file: ListedFile }) {
  const served = servedFiles(record).get(file.path)
  const withheld = record.evidence.changes?.withheld.some(({ path }) => path === file.path)
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard scrolls only what can take the focus.
    <section tabIndex={0} aria-label={file.path}>
      <h3>{fullName(file)}</h3>
      {withheld && <Notice tone="warn">{t('changes.withheld')}</Notice>}
      {'status' in file && !file.binary ? (
        <Patch record={record} path={file.path} />
      ) : (
        <>
          <Notice>{t('status' in file ? 'diff.binary' : 'changes.ignored')}</Notice>
          <div className="cc-previews">{served && <Preview source={fileUrl(record, served)} name={file.path} />}</div>
        </>
      )}
    </section>
  )
}
