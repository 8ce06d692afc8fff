import { ResumeButton } from '../control/RunControls'
import { useFold } from '../data/folds'
import { isBusy, runStatus } from '../data/status'
import type { Round } from '../data/transcript'
import { firstLine } from '../format'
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
  const { run, ledger, records } = round
  const busy = isBusy(round)
  const fold = useFold(`${place}:${run.runId}`)
  const rows = fold.open ? rowsOf(round, records.slice(-MOST_ROWS)).filter((row) => row.type !== 'request') : []
  const labelled = run.way === 'roles' || run.way === 'pipeline'
  const title = (labelled && firstLine(run.request)) || t(run.way === 'council' ? `digest.${place}` : 'tab.team')
  return (
    <section className="cc-digest" data-council-digest={place}>
      <Fold {...fold}>
        <span className="cc-faces">
          {[...ledger.speakers.values()].slice(0, MOST_FACES).map((author) => (
            <Avatar key={author.id} face={author} small />
          ))}
        </span>
        <b className="cc-clip">{run.team?.name ?? title}</b>
        <span className="cc-facts cc-grow">
          <span>{t('digest.messages', { n: ledger.spoken.size })}</span>
          <Elapsed from={run.startedAt} to={run.endedAt} live={busy && !run.team} />
        </span>
        <Badge status={runStatus(round)} />
      </Fold>
      {!fold.open && run.status !== 'done' && round.tasks.length > 0 && (
        <div className="cc-line">
          <Tally round={round} />
          <ResumeButton run={run} />
        </div>
      )}
      {fold.open && (
        <div className="cc-digest-body">
          {records.length > MOST_ROWS && <p className="cc-muted">{t('digest.earlier')}</p>}
          {rows.map((row) => (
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
