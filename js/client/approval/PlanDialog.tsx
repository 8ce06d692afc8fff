import { useEffect, useState } from 'react'
import type { Author } from '../../wire/Author'
import type { Kind } from '../../wire/Kind'
import type { Proposal } from '../../wire/Proposal'
import type { RunId } from '../../wire/RunId'
import type { TaskView } from '../../wire/TaskView'
import { post } from '../data/api'
import { Cell, useCell } from '../data/cell'
import { useRound } from '../data/session'
import type { Round } from '../data/transcript'
import { dotted } from '../format'
import { ModelField } from '../group/ModelFields'
import { t } from '../i18n'
import { Graph } from '../map/Graph'
import { ActionButton } from '../ui/Button'
import { Card } from '../ui/Card'
import { Dialog } from '../ui/Dialog'
import { TaskForm } from './TaskForm'
import { usePlan } from './usePlan'

/** The run whose plan is open. It outlives the row that opened it, which goes when an edit takes the run up. */
export const reviewed = new Cell<{ sessionId: string; runId: RunId } | null>(null)

const close = () => reviewed.set(null)

const stranger = (name: string): Author => ({
  ...{ id: name, name, kind: 'unknown' },
  ...{ model: null, provider: null, role: null, color: null, avatar: null },
})

/** The tasks as they would begin. */
function preview(round: Round, { tasks, members }: Proposal): TaskView[] {
  const places = new Map(tasks.map(({ key }, place) => [key, place]))
  return tasks.map(
    ({ key, task, member, after }, id): TaskView => ({
      ...{ runId: round.run.runId, since: round.run.startedAt, planning: false, aside: false, delivery: null },
      ...{ id, key, task },
      member: members.find((one) => one.id === member) ?? stranger(member),
      after: after.flatMap((key) => places.get(key) ?? []),
      stage: after.length > 0 ? { type: 'blocked' } : { type: 'queued', step: { type: 'work' } },
    }),
  )
}

function withNewTask({ tasks, members }: Proposal) {
  let number = tasks.length + 1
  while (tasks.some(({ key }) => key === `t${number}`)) number++
  const member = (members.find(({ id }) => id === tasks.at(-1)?.member) ?? members[0])?.id ?? ''
  const task = { key: `t${number}`, member, task: t('plan.newTask'), after: [], checks: [] }
  return { assignments: [...tasks, { ...task, style: null, reference: null }] }
}

export function PlanDialog() {
  const round = useRound(useCell(reviewed)?.runId)
  const settled = round !== undefined && !round.run.proposal
  useEffect(() => {
    if (settled) close()
  }, [settled])
  return round?.run.proposal && <Review key={round.run.runId} round={round} proposal={round.run.proposal} />
}

function Review({ round, proposal }: { round: Round; proposal: Proposal }) {
  const { runId, request } = round.run
  const { plan, edit, start } = usePlan(runId, proposal)
  const [key, setKey] = useState<string>()
  const picked = Math.max(
    0,
    plan.tasks.findIndex((task) => task.key === key),
  )
  const task = plan.tasks[picked]
  const pick = (id: number | null) => id !== null && setKey(plan.tasks[id]?.key)
  // An interrupted run has nothing to stop until it is taken up.
  const stop = () => post('/runs/resume', { runId }).then(() => post('/runs/cancel', { runId }))
  return (
    <Dialog title={dotted(t('plan.title'), request)} shape="wide" onClose={close}>
      <div className="cc-proposal">
        <Graph round={round} tasks={preview(round, plan)} picked={picked} onPick={pick} zoom={1} />
        <div className="cc-proposal-parts">
          {task && <TaskForm key={task.key} plan={plan} task={task} edit={edit} />}
          <Card title={t('plan.models')} hint={t('plan.models.hint')}>
            {plan.members.map(({ name, kind, provider, model }, seat) => (
              <ModelField
                key={seat}
                label={dotted(name, kind)}
                kind={kind as Kind}
                provider={provider}
                value={model}
                save={(model) => edit(({ members }) => ({ members: [{ member: members[seat]?.id, model }] }))}
              />
            ))}
          </Card>
        </div>
      </div>
      <div className="cc-line cc-proposal-end">
        <ActionButton icon="plus" action={async () => setKey((await edit(withNewTask)).tasks.at(-1)?.key)}>
          {t('plan.add')}
        </ActionButton>
        <span className="cc-grow" />
        <ActionButton look="danger" icon="stop" action={stop}>
          {t('plan.stop')}
        </ActionButton>
        <ActionButton look="primary" icon="check" action={start}>
          {t('plan.start')}
        </ActionButton>
      </div>
    </Dialog>
  )
}
