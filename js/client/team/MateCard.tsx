import type { Mate } from '../../wire/Mate'
import { StopButton } from '../control/StopButton'
import { partyKey } from '../data/ledger'
import { useSession } from '../data/session'
import { isGoing, runStatus, type Status, taskStatus } from '../data/status'
import type { Round } from '../data/transcript'
import { dotted, firstLine } from '../format'
import { openSubagent } from '../host'
import { t } from '../i18n'
import { TaskBadge } from '../map/TaskBadge'
import { Avatar } from '../ui/Avatar'
import { Badge } from '../ui/Badge'
import { Button } from '../ui/Button'
import { Icon } from '../ui/Icon'

function atRest({ removed, benched }: Mate, round: Round): Status {
  if (removed) return { tone: 'idle', icon: 'skip', label: t('mate.removed') }
  if (!isGoing(round.run)) return runStatus(round)
  if (benched) return { tone: 'bad', icon: 'alert', label: t('mate.benched') }
  return { tone: 'idle', icon: 'pause', label: t('state.idle') }
}

export function MateCard({ round, mate, onRead }: { round: Round; mate: Mate; onRead(): void }) {
  const session = useSession()
  const { run, ledger } = round
  const { author } = mate
  const task = ledger.byId.get(ledger.held.get(author.id).values().next().value ?? -1)
  const unread = ledger.unread.get(partyKey({ seat: mate.seat })).size
  const own = author.kind === 'deepseek' ? ledger.conversations.get(author.id) : undefined
  const subject = task && (task.aside ? t('mate.reading') : dotted(task.key, firstLine(task.task)))
  const counts = { done: ledger.accepted.get(author.id).size, all: ledger.owned.get(author.id).size }
  return (
    <li
      className="cc-mate"
      data-council-mate={author.name}
      data-removed={mate.removed}
      data-tone={task ? taskStatus(task, round).tone : 'idle'}
    >
      <div className="cc-line">
        <button
          type="button"
          className="cc-mate-who"
          title={t(own ? 'mate.open' : 'mate.read', { name: author.name })}
          onClick={() => (own && openSubagent(session.id, own)) || onRead()}
        >
          <Avatar face={author} />
          <span className="cc-line">
            <b className="cc-clip">{author.name}</b>
            {author.role && <span className="cc-tag cc-clip">{author.role}</span>}
            {own && <Icon name="outward" />}
          </span>
          <span className="cc-muted cc-clip">{dotted(author.kind, author.model)}</span>
        </button>
        <Button look="quiet" icon="chat" label={t('mate.read', { name: author.name })} onClick={onRead} />
        {task && (
          <StopButton
            look="quiet"
            label={t('stop.member', { name: author.name })}
            runId={run.runId}
            only={{ member: author.id }}
          />
        )}
      </div>
      <div className="cc-line">
        {task ? <TaskBadge round={round} task={task} /> : <Badge plain status={atRest(mate, round)} />}
        <span className="cc-muted cc-clip cc-grow" title={subject}>
          {subject}
        </span>
      </div>
      <div className="cc-facts">
        <progress value={counts.done} max={Math.max(1, counts.all)} aria-label={t('team.completed', counts)} />
        <span>{t('team.completed', counts)}</span>
        {unread > 0 && <Badge plain status={{ tone: 'warn', icon: 'mail', label: t('mail.unread', { n: unread }) }} />}
      </div>
    </li>
  )
}
