import type { Proposal } from '../../wire/Proposal'
import type { ProposedTask } from '../../wire/ProposedTask'
import { useAction } from '../data/requests'
import { dotted } from '../format'
import { t } from '../i18n'
import { ActionButton } from '../ui/Button'
import { Card } from '../ui/Card'
import { type Choice, SelectField, TextField } from '../ui/fields'
import { Failure } from '../ui/Notice'
import type { PlanEdit } from './usePlan'

interface Props {
  plan: Proposal
  task: ProposedTask
  edit(change: PlanEdit): Promise<unknown>
}

const without = (keys: string[], key: string) => keys.filter((other) => other !== key)

export function TaskForm({ plan, task, edit }: Props) {
  const linking = useAction()
  const change = (part: (now: ProposedTask) => Partial<ProposedTask>) =>
    edit(({ tasks }) => ({ assignments: tasks.map((one) => (one.key === task.key ? { ...one, ...part(one) } : one)) }))
  // What came after it now comes after what it came after, so that the order holds.
  const bridge = (one: ProposedTask) =>
    one.after.includes(task.key) ? { ...one, after: [...without(one.after, task.key), ...task.after] } : one
  const remove = () => edit(({ tasks }) => ({ assignments: tasks.filter(({ key }) => key !== task.key).map(bridge) }))
  const link = (key: string, on: boolean) =>
    linking.run(() => change(({ after }) => ({ after: on ? [...after, key] : without(after, key) })))
  const others = plan.tasks.filter(({ key }) => key !== task.key)
  const members = [
    ...plan.members.map(({ id, name, kind }): Choice => [id, dotted(name, kind)]),
    ...plan.roles.map((name): Choice => [name, t('plan.newMember', { name })]),
  ]
  const actions = others.length > 0 && (
    <ActionButton look="quiet" icon="cross" action={remove}>
      {t('plan.remove')}
    </ActionButton>
  )
  return (
    <Card title={t('plan.task', { key: task.key })} actions={actions}>
      <TextField label={t('plan.text')} rows={3} value={task.task} save={(text) => change(() => ({ task: text }))} />
      <div className="cc-fields">
        <SelectField
          label={t('plan.member')}
          value={task.member}
          choices={members}
          save={(member) => change(() => ({ member }))}
        />
        <TextField
          label={t('plan.checks')}
          placeholder={t('plan.checks.hint')}
          rows={2}
          value={task.checks.join('\n')}
          // A command of several lines stays whole while none of them is changed.
          save={(text) => change(({ checks }) => ({ checks: commands(text, checks) }))}
        />
      </div>
      {others.length > 0 && (
        <fieldset className="cc-proposal-after">
          <legend>{t('plan.after')}</legend>
          {others.map(({ key, task: text }) => (
            <label key={key} className="cc-line" title={text}>
              <input
                type="checkbox"
                checked={task.after.includes(key)}
                onChange={(event) => link(key, event.target.checked)}
              />
              <span className="cc-clip">{dotted(key, text)}</span>
            </label>
          ))}
        </fieldset>
      )}
      <Failure error={linking.error} />
    </Card>
  )
}

function commands(text: string, before: string[]): string[] {
  const whole = before.find((command) => command.includes('\n') && text.includes(command))
  if (whole === undefined) return text.split('\n')
  const at = text.indexOf(whole)
  return [...commands(text.slice(0, at), before), whole, ...commands(text.slice(at + whole.length), before)]
}
