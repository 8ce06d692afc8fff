import { ChainWelcome } from '../chain/RoundPanel'
import { councilOf } from '../group/council'
import { GroupEditor } from '../group/GroupEditor'
import { Invitation } from './Invitation'
import { Page } from './Page'

export function CouncilView() {
  return (
    <Page>
      {(state) => {
        if (state.session?.role) return <ChainWelcome />
        const council = councilOf(state)
        return <div className="cc-scroll">{council ? <GroupEditor council={council} /> : <Invitation />}</div>
      }}
    </Page>
  )
}
