import { useState } from 'react'
import type { RunId } from '../../wire/RunId'
import type { StateReply } from '../../wire/StateReply'
import { useMode, useRole, useSession } from '../data/session'
import { isArchived } from '../data/status'
import { hasOlder, type Round } from '../data/transcript'
import { t } from '../i18n'
import { Archives } from '../team/Archives'
import { Board } from '../team/Board'
import { Calls } from '../team/Calls'
import { Messages } from '../team/Messages'
import { RoleTools } from '../team/RoleTools'
import { TeamHeader } from '../team/TeamHeader'
import { ActionButton, Button } from '../ui/Button'
import { Tabs } from '../ui/Tabs'
import { TeamWelcome } from './Invitation'
import { Page } from './Page'
import { WithRounds } from './WithRounds'

/** The Subagents tab. */
export function TeamView() {
  return <Page>{(state) => <WithRounds>{(rounds) => <Subagents rounds={rounds} state={state} />}</WithRounds>}</Page>
}

function Subagents({ rounds, state }: { rounds: Round[]; state: StateReply }) {
  const session = useSession()
  const [opened, open] = useState<RunId>()
  const [section, setSection] = useState<'board' | 'messages'>('board')
  const [name, setName] = useState<string | null>(null)
  const [inChain, mode] = [useRole() !== undefined, useMode()]
  const teams = rounds.filter(({ run }) => run.team)
  const archives = teams.filter(({ run }) => isArchived(run))
  const calls = rounds.filter(({ run }) => run.way !== 'council' && !run.team)
  const round = teams.findLast(({ run }) => (opened ? run.runId === opened : !isArchived(run)))
  const team = round?.run.team
  const older = hasOlder(rounds) && <ActionButton action={() => session.loadHistory()}>{t('chat.older')}</ActionButton>
  if (teams.length + calls.length === 0) {
    if (mode !== 'team') return <TeamWelcome offered={!inChain}>{older}</TeamWelcome>
    return (
      <div className="cc-scroll">
        <div className="cc-group cc-team">
          <TeamWelcome offered={false}>{older}</TeamWelcome>
          <RoleTools state={state} alone />
        </div>
      </div>
    )
  }

  const show = (next: typeof section, member: string | null = null) => {
    setSection(next)
    setName(member)
  }
  const turnTo = (runId: RunId | undefined) => {
    open(runId)
    show('board')
  }
  const tabs = [
    { id: 'board', icon: 'graph', label: t('team.board') },
    { id: 'messages', icon: 'chat', label: t('team.messages') },
  ] as const
  return (
    <>
      {team && (
        <TeamHeader round={round} team={team}>
          {opened && (
            <Button icon="previous" onClick={() => turnTo(undefined)}>
              {t('team.back')}
            </Button>
          )}
          <Tabs label={team.name} tabs={[...tabs]} value={section} onChange={show} />
        </TeamHeader>
      )}
      {team && section === 'messages' ? (
        <Messages round={round} team={team} name={name} onNarrow={setName} />
      ) : (
        <div key={round?.run.runId} className="cc-scroll">
          <div className="cc-group cc-team">
            {team && <Board round={round} team={team} onRead={(member) => show('messages', member)} />}
            {!opened && calls.length > 0 && <Calls rounds={calls} />}
            {!opened && archives.length > 0 && <Archives rounds={archives} onOpen={turnTo} />}
            {!opened && older}
            {!opened && mode === 'team' && <RoleTools state={state} />}
          </div>
        </div>
      )}
    </>
  )
}
