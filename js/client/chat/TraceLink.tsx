import type { ChatRecord } from '../../wire/ChatRecord'
import { fileUrl } from '../data/api'
import { baseName } from '../format'
import { t } from '../i18n'
import { Icon } from '../ui/Icon'

/** The file in which the plugin wrote down what a role changed or found. */
export function TraceLink({ record }: { record: ChatRecord }) {
  const { trace } = record
  if (!trace) return null
  return (
    <a className="cc-trace" href={fileUrl(record, trace)} download={baseName(trace)} title={trace}>
      <Icon name="download" />
      {t('roles.trace')}
    </a>
  )
}
