import type { GroupEdit } from '../../wire/GroupEdit'
import type { PolicyEdit } from '../../wire/PolicyEdit'
import { useSession } from '../data/session'
import { t } from '../i18n'
import { Card } from '../ui/Card'
import { type Choice, SelectField, SwitchField, TextField } from '../ui/fields'
import type { Council } from './council'

/** What belongs to this group alone. */
export function Policy({ council: { group, members } }: { council: Council }) {
  const session = useSession()
  const policy = (change: PolicyEdit) => session.write('/groups/policy', { id: group.id, ...change })
  const edit = (change: GroupEdit) => session.write('/groups', { id: group.id, ...change })
  const flag = (key: 'requirePrelim' | 'requireCommander' | 'autoPrune') => (
    <SwitchField
      label={t(`policy.${key}`)}
      hint={t(`policy.${key}.hint`)}
      value={group[key] ?? true}
      save={(on) => policy({ [key]: on })}
    />
  )
  const prose = (key: 'standard' | 'commanderPrompt') => (
    <TextField
      label={t(`policy.${key}`)}
      placeholder={t(`policy.${key}.hint`)}
      rows={3}
      value={group[key] ?? ''}
      save={(text) => policy({ [key]: text })}
    />
  )
  return (
    <div className="cc-cards">
      <Card title={t('policy.review')}>
        {flag('requirePrelim')}
        {flag('requireCommander')}
        <SelectField
          label={t('policy.maxRework')}
          value={String(group.maxRework ?? 1)}
          choices={[0, 1, 2].map(
            (n): Choice => [String(n), n === 0 ? t('policy.noRework') : t('policy.reworks', { n })],
          )}
          save={(n) => policy({ maxRework: Number(n) })}
        />
        {prose('standard')}
      </Card>
      <Card title={t('policy.work')}>
        <SwitchField
          label={t('policy.approvePlan')}
          hint={t('policy.approvePlan.hint')}
          value={group.approvePlan ?? false}
          save={(approvePlan) => policy({ approvePlan })}
        />
        {flag('autoPrune')}
        <TextField
          label={t('policy.workspace')}
          placeholder={t('policy.workspaceDefault')}
          value={group.workspacePath ?? ''}
          save={(workspacePath) => edit({ workspacePath })}
        />
        {prose('commanderPrompt')}
      </Card>
      <Card title={t('policy.images')}>
        <TextField
          label={t('policy.style')}
          placeholder={t('policy.style.hint')}
          rows={3}
          value={group.style ?? ''}
          save={(style) => edit({ style })}
        />
        <SelectField
          label={t('policy.imageReviewer')}
          value={group.reviewerId ?? ''}
          choices={[['', t('field.default')], ...members.map(({ id, name }): Choice => [id, name])]}
          save={(reviewerId) => edit({ reviewerId })}
        />
      </Card>
    </div>
  )
}
