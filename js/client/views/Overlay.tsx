import { Cell, useCell } from '../data/cell'
import { t } from '../i18n'
import { enlarged, MapDialog } from '../map/MapCard'
import { Dialog } from '../ui/Dialog'
import { editorFor } from './CouncilView'
import { Frame } from './frame'
import { Health, WithState } from './Health'

/** The id of the session whose roster is open. */
export const rosterShown = new Cell<string | null>(null)

/** The whole editor, because a blank session has no tabs and its keys must be set somewhere. */
function RosterPanel() {
  return (
    <Dialog title={t('roster.title')} shape="drawer" onClose={() => rosterShown.set(null)}>
      <Health />
      <WithState>{editorFor}</WithState>
    </Dialog>
  )
}

/** What floats above the page. Its slot belongs to no session, so whoever opens something names one. */
export function Overlay() {
  const roster = useCell(rosterShown)
  const sessionId = useCell(enlarged)?.session.id ?? roster
  if (!sessionId) return null
  return <Frame sessionId={sessionId}>{roster ? <RosterPanel /> : <MapDialog />}</Frame>
}
