import type { RunId } from '../../wire/RunId'
import type { Round } from '../data/transcript'
import { moment } from '../format'
import { t } from '../i18n'
import { Card } from '../ui/Card'
import { Icon } from '../ui/Icon'

export function Archives({ rounds, onOpen }: { rounds: Round[]; onOpen(runId: RunId): void }) {
  return (
    <Card title={t('team.archives')} open>
      {rounds.toReversed().map(({ run: { runId, team, startedAt } }) => (
        <button key={runId} type="button" className="cc-choice" onClick={() => onOpen(runId)}>
          <Icon name="box" />
          <b className="cc-clip cc-grow">{team?.name}</b>
          <span className="cc-facts">
            <span>{t('team.completed', { done: team?.completed ?? 0, all: team?.tasks ?? 0 })}</span>
            <time>{moment(startedAt)}</time>
          </span>
        </button>
      ))}
    </Card>
  )
}
