import { useFold } from '../data/folds'
import { isPlugin, runStatus } from '../data/status'
import type { Round } from '../data/transcript'
import { openTab } from '../host'
import { t } from '../i18n'
import { Tally } from '../map/Tally'
import { Avatar } from '../ui/Avatar'
import { Badge } from '../ui/Badge'
import { Button } from '../ui/Button'
import { Elapsed } from '../ui/Elapsed'
import { Fold } from '../ui/Fold'
import { ChatRow } from './ChatRow'
import { rowsOf } from './rows'

/** The host's conversation is not virtualised by us, so a digest shows only the end of a long round. */
const MOST_ROWS = 24
const MOST_FACES = 5

/** One round, folded into the host's own conversation. */
export function Digest({ round, place }: { round: Round; place: 'card' | 'tail' }) {
  const { run } = round
  const fold = useFold(`${place}:${run.runId}`)
  const speakers = round.records.map((record) => record.get().author).filter((author) => !isPlugin(author))
  const authors = new Map(speakers.map((author) => [author.id, author]))
  const rows = rowsOf(round).filter((row) => row.type !== 'request')
  return (
    <section className="cc-digest" data-council-digest={place}>
      <Fold {...fold}>
        <span className="cc-faces">
          {[...authors.values()].slice(0, MOST_FACES).map((author) => (
            <Avatar key={author.id} face={author} small />
          ))}
        </span>
        <b>{t(`digest.${place}`)}</b>
        <span className="cc-facts cc-grow">
          <span>{t('digest.messages', { n: speakers.length })}</span>
          <Elapsed from={run.startedAt} to={run.endedAt} live={run.status === 'running'} />
        </span>
        <Badge status={runStatus(run)} />
      </Fold>
      {!fold.open && run.status === 'running' && round.tasks.length > 0 && <Tally round={round} />}
      {fold.open && (
        <div className="cc-digest-body">
          {rows.length > MOST_ROWS && <p className="cc-muted">{t('digest.earlier')}</p>}
          {rows.slice(-MOST_ROWS).map((row) => (
            <ChatRow key={row.key} row={row} />
          ))}
          <Button look="quiet" icon="chat" onClick={() => openTab(t('tab.chat'))}>
            {t('digest.open')}
          </Button>
        </div>
      )}
    </section>
  )
}
