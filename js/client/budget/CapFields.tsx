import type { Cap } from '../../wire/Cap'
import { t } from '../i18n'
import { TextField } from '../ui/fields'

const UNITS: Record<string, number> = { '': 1, k: 1e3, m: 1e6, 万: 1e4, 亿: 1e8 }

/** Reads an amount as people write one: `200,000`, `200k`, `20万`, `$1.50`. A blank is none. */
function amount(text: string): number | undefined {
  const plain = text.normalize('NFKC').trim().toLowerCase()
  if (plain === '') return undefined
  const [, digits, unit = ''] = /^\$?\s*((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)\s*([km万亿]?)$/.exec(plain) ?? []
  if (digits === undefined) throw new Error(t('field.notANumber'))
  return Number((Number(digits.replaceAll(',', '')) * (UNITS[unit] ?? 1)).toPrecision(15))
}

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
