import type { StateReply } from '../../wire/StateReply'
import { ChainWelcome, RoundPanel } from '../chain/RoundPanel'
import { Chat } from '../chat/Chat'
import { useCell } from '../data/cell'
import { useSession } from '../data/session'
import { hasOlder } from '../data/transcript'
import { councilOf, faceOf } from '../group/council'
import { t } from '../i18n'
import { Avatar } from '../ui/Avatar'
import { ActionButton, Button } from '../ui/Button'
import { Notice, Placeholder } from '../ui/Notice'
import { Invitation, SwitchOn } from './Invitation'
import { Loading, Page } from './Page'
import { panel } from './panel'
import { useRounds } from './useRounds'

export function CouncilChatView() {
  return <Page>{(state) => <Conversation state={state} />}</Page>
}

function Conversation({ state }: { state: StateReply }) {
  const session = useSession()
  const { rounds, error } = useRounds()
  const round = useCell(session.chain)
  const solo = state.session?.mode !== 'council'
  const load = (label: string) => <ActionButton action={() => session.loadHistory()}>{label}</ActionButton>
  if (error) {
    return (
      <Placeholder icon="alert" title={t('chat.failed')}>
        <p>{error}</p>
        {load(t('action.retry'))}
      </Placeholder>
    )
  }
  if (!rounds) return <Loading />
  const lead = hasOlder(rounds) && load(t('chat.older'))
  if (state.session?.role)
    return rounds.length > 0 || round ? <Chat rounds={rounds} lead={lead} foot={<RoundPanel />} /> : <ChainWelcome />
  if (rounds.length === 0) return solo ? <Invitation /> : <Welcome state={state} />
  return (
    <>
      {solo && (
        <div className="cc-health">
          <Notice action={<SwitchOn />}>{t('chat.solo')}</Notice>
        </div>
      )}
      <Chat rounds={rounds} lead={lead} />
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
