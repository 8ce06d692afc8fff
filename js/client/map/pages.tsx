// A large run is drawn a page at a time, so that drawing it costs no more than drawing a small one.

import { useMemo, useState } from 'react'
import type { TaskView } from '../../wire/TaskView'
import { placeOf } from '../data/groups'
import { nameOf } from '../data/status'
import { t } from '../i18n'
import { Graph } from './Graph'
import { Pager, pagesOf } from './Pager'
import type { Picking } from './picking'
import { Timeline } from './Timeline'

const TASKS = 100
const ATTEMPTS = 200

/** The page that was turned to, else `usual`. It turns by itself to the page of what has just been picked. */
function usePage(picked: number | null, pageOfPicked: number | undefined, usual: number, pages: number) {
  const [turned, setTurned] = useState<{ page: number | undefined; picked: number | null }>({
    page: pageOfPicked,
    picked,
  })
  if (turned.picked !== picked) setTurned({ page: pageOfPicked ?? turned.page, picked })
  return [Math.min(turned.page ?? usual, pages - 1), (page: number) => setTurned({ page, picked })] as const
}

export function GraphPages(props: Picking & { zoom: number }) {
  const { round, picked } = props
  const { tasks, ledger } = round
  const [query, setQuery] = useState('')
  const wanted = query.trim().toLowerCase()
  // `tasks` grows in place. A search is not redone at each event.
  const found = useMemo(() => {
    const matches = ({ key, task, member }: TaskView) =>
      key.toLowerCase() === wanted || `${task}\n${nameOf(member)}`.toLowerCase().includes(wanted)
    return wanted ? tasks.filter(matches) : tasks
  }, [tasks, tasks.length, wanted])
  const pageOf = (id: number | null | undefined) => {
    const place = placeOf(found, id ?? -1, (task) => task.id)
    return found[place]?.id === id ? Math.floor(place / TASKS) : undefined
  }
  const [opening] = useState(() => pageOf(ledger.live.values().next().value?.get().task) ?? 0)
  if (wanted && picked !== null && pageOf(picked) === undefined) setQuery('')
  const [page, turn] = usePage(picked, pageOf(picked), opening, pagesOf(found.length, TASKS))
  const shown = found.slice(page * TASKS, (page + 1) * TASKS).map((task) => ledger.byId.get(task.id) ?? task)
  return (
    <>
      {tasks.length > TASKS && (
        <div className="cc-pages cc-field">
          <input
            type="search"
            aria-label={t('map.search')}
            placeholder={t('map.search')}
            value={query}
            onChange={({ target }) => {
              props.onPick(null)
              setQuery(target.value)
              turn(0)
            }}
          />
          <Pager page={page} size={TASKS} total={found.length} onTurn={turn} />
        </div>
      )}
      <Graph key={page} {...props} tasks={shown} />
    </>
  )
}

export function TimelinePages(props: Picking & { zoom: number }) {
  const { round, picked } = props
  const { attempts, attemptsAt } = round.ledger
  const pages = pagesOf(attempts.length, ATTEMPTS)
  const own = picked === null ? undefined : attemptsAt.get(picked)?.at(-1)?.get().attempt
  const place = own === undefined ? undefined : placeOf(attempts, own, (record) => record.get().attempt)
  const [page, turn] = usePage(picked, place && Math.floor(place / ATTEMPTS), pages - 1, pages)
  const records = attempts.slice(page * ATTEMPTS, (page + 1) * ATTEMPTS).map((record) => record.get())
  return (
    <>
      {pages > 1 && (
        <div className="cc-pages">
          <Pager page={page} size={ATTEMPTS} total={attempts.length} onTurn={turn} />
        </div>
      )}
      <Timeline {...props} records={records} />
    </>
  )
}
