import type { MemberId } from '../../wire/MemberId'
import type { RunId } from '../../wire/RunId'
import type { TaskId } from '../../wire/TaskId'
import { post } from '../data/api'
import { ActionButton, type ButtonProps } from '../ui/Button'

/** Stops a run, or one member or one task of it. */
export function StopButton({
  runId,
  only,
  ...button
}: ButtonProps & { runId: RunId; only?: { member: MemberId } | { task: TaskId } }) {
  return <ActionButton icon="stop" {...button} action={() => post('/runs/cancel', { callId: runId, ...only })} />
}
