import { useCell } from '../data/cell'
import { useNow } from '../data/clock'
import { useSession } from '../data/session'
import { isLive, recordStatus } from '../data/status'
import type { LiveRecord } from '../data/transcript'
import { Badge } from '../ui/Badge'

/** How an attempt stands at this moment. */
export function RecordBadge({ record: cell, plain = false }: { record: LiveRecord; plain?: boolean }) {
  const record = useCell(cell)
  const lost = useCell(useSession().stream.lost)
  const now = useNow(isLive(record))
  return <Badge plain={plain} status={recordStatus(record, lost ? undefined : now)} />
}
