import type { StateReply } from '../../wire/StateReply'
import { councilOf } from '../group/council'
import { GroupEditor } from '../group/GroupEditor'
import { Page } from './Health'
import { Invitation } from './Invitation'

export function editorFor(state: StateReply) {
  const council = councilOf(state)
  return council ? <GroupEditor council={council} /> : <Invitation />
}

export function CouncilView() {
  return <Page>{(state) => <div className="cc-scroll">{editorFor(state)}</div>}</Page>
}
