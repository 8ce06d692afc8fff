import type { ReactNode } from 'react'
import type { TeamView } from '../../wire/TeamView'
import { RunMeter } from '../budget/RunMeter'
import { ExportButton, ResumeButton } from '../control/RunControls'
import { StopButton } from '../control/StopButton'
import { isBusy, runStatus } from '../data/status'
import type { Round } from '../data/transcript'
import { t } from '../i18n'
import { Badge } from '../ui/Badge'

/** Stays above the board and the messages alike. `children` choose between them. */
export function TeamHeader({ round, team, children }: { round: Round; team: TeamView; children: ReactNode }) {
  const { run } = round
  const progress = t('team.completed', { done: team.completed, all: team.tasks })
  return (
    <header className="cc-team-head" data-council-team={run.status}>
      <div className="cc-line">
        <h2 className="cc-clip">{team.name}</h2>
        <Badge status={runStatus(round)} />
        <span className="cc-grow" />
        <ResumeButton run={run} />
        {isBusy(round) && (
          <StopButton look="danger" runId={run.runId} title={t('team.stopHint')}>
            <span className="cc-toggle-label">{t('team.stop')}</span>
          </StopButton>
        )}
        <ExportButton run={run} />
      </div>
      <div className="cc-actions">
        {children}
        <span className="cc-facts">
          <progress value={team.completed} max={Math.max(1, team.tasks)} aria-label={progress} />
          {progress}
        </span>
        <RunMeter run={run} />
      </div>
    </header>
  )
}
