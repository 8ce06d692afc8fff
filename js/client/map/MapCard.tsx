import { useState } from 'react'
import type { RunId } from '../../wire/RunId'
import { Cell, useCell } from '../data/cell'
import { useRound, useSession } from '../data/session'
import { isGoing, titleOf } from '../data/status'
import type { Round } from '../data/transcript'
import { dotted } from '../format'
import { t } from '../i18n'
import { Button } from '../ui/Button'
import { Dialog } from '../ui/Dialog'
import { type Drawing, RunMap } from './RunMap'

/** The round whose map fills the page. It outlives the row or strip that opened it. */
export const enlarged = new Cell<{ sessionId: string; runId: RunId; drawing: Drawing } | null>(null)

function useEnlarge({ run }: Round, drawing: Drawing) {
  const session = useSession()
  return () => enlarged.set({ sessionId: session.id, runId: run.runId, drawing })
}

export function MapCard({ round }: { round: Round }) {
  const [drawing, setDrawing] = useState<Drawing>('graph')
  const action = <Button look="quiet" icon="expand" label={t('map.enlarge')} onClick={useEnlarge(round, drawing)} />
  return (
    <div className="cc-map-card">
      <RunMap round={round} drawing={drawing} onDraw={setDrawing} action={action} />
    </div>
  )
}

export function MapButton({ round }: { round: Round }) {
  const drawing = isGoing(round.run) ? 'graph' : 'timeline'
  return (
    <Button look="quiet" icon={drawing} onClick={useEnlarge(round, drawing)}>
      {t(`map.${drawing}`)}
    </Button>
  )
}

export function MapDialog() {
  const shown = useCell(enlarged)
  const round = useRound(shown?.runId)
  if (!shown || !round) return null
  const title = dotted(titleOf(round.run), round.run.request)
  return (
    <Dialog title={title} shape="wide" onClose={() => enlarged.set(null)}>
      <RunMap round={round} drawing={shown.drawing} onDraw={(drawing) => enlarged.set({ ...shown, drawing })} />
    </Dialog>
  )
}
