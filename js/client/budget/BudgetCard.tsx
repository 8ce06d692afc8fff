import type { Meter } from '../../wire/Meter'
import { count } from '../format'
import { t } from '../i18n'
import { Card } from '../ui/Card'
import { ConfirmButton } from '../ui/Confirm'
import { Notice } from '../ui/Notice'
import { CapFields } from './CapFields'
import { Gauge } from './Gauge'
import type { Meters } from './useMeters'

/** One budget: what is used, and its cap. */
export function BudgetCard({ meter, change }: { meter: Meter; change: Meters['change'] }) {
  const { account, cap, spent } = meter
  const reset = account.scope !== 'run' && spent.tokens > 0 && (
    <ConfirmButton
      look="quiet"
      icon="refresh"
      label={t('budget.reset')}
      title={t('budget.reset')}
      text={t('budget.reset.text')}
      names={[]}
      confirm={t('budget.reset')}
      action={() => change(account, { reset: true })}
    />
  )
  return (
    <Card title={t(`budget.${account.scope}`)} hint={t(`budget.${account.scope}.hint`)} actions={reset}>
      <Gauge meter={meter} />
      {spent.unpriced > 0 && (spent.usd > 0 || !!cap.usd) && (
        <Notice tone={cap.usd ? 'warn' : 'idle'}>{t('budget.partial', { count: count(spent.unpriced) })}</Notice>
      )}
      <CapFields cap={cap} save={(cap) => change(account, { cap })} />
    </Card>
  )
}
