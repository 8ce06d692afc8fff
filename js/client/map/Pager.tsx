import { t } from '../i18n'
import { Button } from '../ui/Button'

export const pagesOf = (total: number, size: number): number => Math.max(1, Math.ceil(total / size))

interface PagerProps {
  page: number
  size: number
  total: number
  onTurn(page: number): void
}

export function Pager({ page, size, total, onTurn }: PagerProps) {
  const last = pagesOf(total, size) - 1
  const turn = (icon: 'first' | 'previous' | 'next' | 'last', to: number) => (
    <Button
      look="quiet"
      icon={icon === 'next' ? 'chevron' : icon}
      label={t(`page.${icon}`)}
      aria-disabled={to === page}
      onClick={() => onTurn(to)}
    />
  )
  const range = { from: Math.min(total, page * size + 1), to: Math.min(total, (page + 1) * size), total }
  return (
    <span className="cc-pager">
      {turn('first', 0)}
      {turn('previous', Math.max(0, page - 1))}
      <span role="status">{t('page.range', range)}</span>
      {turn('next', Math.min(last, page + 1))}
      {turn('last', last)}
    </span>
  )
}
