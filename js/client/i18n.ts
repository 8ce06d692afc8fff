import en from '../../locale/en.json'
import zh from '../../locale/zh.json'
import type { Lang } from '../wire/Lang'
import type { Text } from '../wire/Text'
import { Cell } from './data/cell'

export type Key = keyof typeof zh.views

const WORDS: Record<Lang, Record<Key, string>> = { zh: zh.views, en: en.views }

/** The host's language. Every slot remounts when it changes, so `t` needs no hook. */
export const lang = new Cell<Lang>('zh')

/** An entry written `one|many` is chosen by `n`. Blanks are filled in one pass, so braces in a value stay text. */
export function t(key: Key, values: Record<string, string | number> = {}): string {
  const [one = '', many = one] = WORDS[lang.get()][key].split('|')
  return (values.n === 1 ? one : many).replace(/\{(\w+)\}/g, (blank, name: string) => String(values[name] ?? blank))
}

export const say = (text: Text): string => text[lang.get()]
