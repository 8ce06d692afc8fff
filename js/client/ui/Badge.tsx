import type { Status } from '../data/status'
import { Icon } from './Icon'

export function Badge({ status, plain = false }: { status: Status; plain?: boolean }) {
  return (
    <span className="cc-badge" data-tone={status.tone} data-plain={plain}>
      <Icon name={status.icon} />
      {status.label}
    </span>
  )
}
