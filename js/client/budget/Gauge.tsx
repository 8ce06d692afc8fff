import type { Meter } from '../../wire/Meter'
import { count, dollars, dotted } from '../format'
import { t } from '../i18n'

/** How much of the tighter limit is used. Without a limit it is -1. */
export const fullness = ({ cap, spent }: Meter): number =>
  Math.max(cap.tokens ? spent.tokens / cap.tokens : -1, cap.usd ? spent.usd / cap.usd : -1)

function cost({ cap, spent }: Meter): string | false {
  const known = spent.usd > 0 || spent.unpriced === 0
  if (!cap.usd && spent.usd === 0) return false
  const sum = known
    ? spent.unpriced > 0
      ? t('budget.atLeast', { cost: dollars(spent.usd) })
      : dollars(spent.usd)
    : '$?'
  return cap.usd ? `${sum} / ${dollars(cap.usd)}` : sum
}

export function Gauge({ meter }: { meter: Meter }) {
  const { cap, spent, reached, account } = meter
  const tokens = count(spent.tokens) + (cap.tokens ? ` / ${count(cap.tokens)}` : '')
  return (
    <span className="cc-gauge" data-reached={reached} data-council-meter={account.scope}>
      {fullness(meter) >= 0 && (
        <span className="cc-gauge-bar" aria-hidden="true">
          <span style={{ width: `${Math.min(1, fullness(meter)) * 100}%` }} />
        </span>
      )}
      {dotted(t('usage.tokens', { count: tokens }), cost(meter))}
    </span>
  )
}
