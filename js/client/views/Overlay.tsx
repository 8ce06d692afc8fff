import { PlanDialog, reviewed } from '../approval/PlanDialog'
import { asked } from '../control/asked'
import { ControlDialog } from '../control/ControlDialog'
import { useCell } from '../data/cell'
import { t } from '../i18n'
import { enlarged, MapDialog } from '../map/MapCard'
import { Dialog } from '../ui/Dialog'
import { DiffDialog } from '../work/DiffDialog'
import { openedDiff } from '../work/opened'
import { CouncilChatView } from './CouncilChatView'
import { Strips } from './CouncilProgress'
import { CouncilView } from './CouncilView'
import { Frame } from './frame'
import { panel } from './panel'

const close = () => panel.set(null)

const RosterPanel = () => (
  <Dialog title={t('roster.title')} shape="drawer" onClose={close}>
    <CouncilView />
  </Dialog>
)

const ChatPanel = () => (
  <Dialog title={t('tab.chat')} shape="drawer" onClose={close}>
    <CouncilChatView />
    <Strips inChat />
  </Dialog>
)

/** What floats above the page. Its slot belongs to no session, so whoever opens something names one. */
export function Overlay() {
  const open = useCell(panel)
  const diff = useCell(openedDiff)
  const question = useCell(asked)
  const plan = useCell(reviewed)
  const sessionId = (useCell(enlarged) ?? plan ?? diff ?? question ?? open)?.sessionId
  if (!sessionId) return null
  return (
    <Frame sessionId={sessionId}>
      {open && (open.shows === 'roster' ? <RosterPanel /> : <ChatPanel />)}
      <MapDialog />
      <DiffDialog />
      <PlanDialog />
      <ControlDialog />
    </Frame>
  )
}
