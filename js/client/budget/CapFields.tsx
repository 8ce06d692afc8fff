import type { Cap } from '../../wire/Cap'
import { amount } from '../format'
import { t } from '../i18n'
import { TextField } from '../ui/fields'

interface Props {
  cap: Cap | undefined
  /** What holds where a field is blank. */
  usual?: Cap
  save(cap: Cap): Promise<unknown>
}

export function CapFields({ cap, usual, save }: Props) {
  return (
    <div className="cc-fields">
      {(['tokens', 'usd'] as const).map((unit) => (
        <TextField
          key={unit}
          label={t(`budget.${unit}`)}
          placeholder={String(usual?.[unit] || t('budget.none'))}
          value={String(cap?.[unit] ?? '')}
          save={async (text) => save({ ...cap, [unit]: amount(text) })}
        />
      ))}
    </div>
  )
}
