import type { StateReply } from '../../wire/StateReply'
import { ChainWelcome, RoundPanel } from '../chain/RoundPanel'
import { Chat } from '../chat/Chat'
import { addressees } from '../control/people'
import { TellBox } from '../control/TellBox'
import { useCell } from '../data/cell'
import { useSession } from '../data/session'
import { hasOlder, type Round } from '../data/transcript'
import { councilOf, faceOf } from '../group/council'
import { t } from '../i18n'
import { Avatar } from '../ui/Avatar'
import { ActionButton, Button } from '../ui/Button'
import { Notice, Placeholder } from '../ui/Notice'
import { Invitation, SwitchOn, TeamWelcome } from './Invitation'
import { Page } from './Page'
import { panel } from './panel'
import { WithRounds } from './WithRounds'

export function CouncilChatView() {
  return <Page>{(state) => <WithRounds>{(rounds) => <Conversation state={state} rounds={rounds} />}</WithRounds>}</Page>
}

function Conversation({ state, rounds }: { state: StateReply; rounds: Round[] }) {
  const session = useSession()
  const round = useCell(session.chain)
  const mode = state.session?.mode ?? 'solo'
  const lead = hasOlder(rounds) && <ActionButton action={() => session.loadHistory()}>{t('chat.older')}</ActionButton>
  const tell = <TellBox people={addressees(rounds, state)} />
  if (state.session?.role) {
    const foot = (
      <>
        <RoundPanel />
        {tell}
      </>
    )
    return rounds.length > 0 || round ? <Chat rounds={rounds} lead={lead} foot={foot} /> : <ChainWelcome />
  }
  if (rounds.length === 0) {
    if (mode === 'team') return <TeamWelcome offered={false} />
    return mode === 'solo' ? <Invitation /> : <Welcome state={state} />
  }
  return (
    <>
      {mode === 'solo' && (
        <div className="cc-health">
          <Notice action={<SwitchOn />}>{t('chat.solo')}</Notice>
        </div>
      )}
      <Chat rounds={rounds} lead={lead} foot={tell} />
    </>
  )
}

function Welcome({ state }: { state: StateReply }) {
  const session = useSession()
  const council = councilOf(state)
  return (
    <Placeholder icon="group" title={t('welcome.title')}>
      <p>{t('welcome.text')}</p>
      <ul className="cc-welcome">
        {council?.members.map((member) => (
          <li key={member.id}>
            <Avatar face={faceOf(member, council)} />
            <span className="cc-clip">{member.name}</span>
          </li>
        ))}
      </ul>
      <Button icon="list" onClick={() => panel.set({ sessionId: session.id, shows: 'roster' })}>
        {t('welcome.edit')}
      </Button>
    </Placeholder>
  )
}
