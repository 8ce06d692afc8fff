import type { ReactNode } from 'react'
import { useFold } from '../data/folds'
import { t } from '../i18n'
import { Fold } from './Fold'

interface SomeProps<Item> {
  id: string
  items: Item[]
  first: number
  draw(item: Item): ReactNode
}

/** A list that shows its first items, and the rest when asked. */
export function Some<Item>({ id, items, first, draw }: SomeProps<Item>) {
  const fold = useFold(`some:${id}`)
  const rest = items.length - first
  return (
    <>
      <ul>{(fold.open ? items : items.slice(0, first)).map(draw)}</ul>
      {rest > 0 && <Fold {...fold}>{fold.open ? t('text.less') : t('list.more', { n: rest })}</Fold>}
    </>
  )
}
