import { t } from '../i18n'
import { Card } from '../ui/Card'
import { SelectField, SwitchField } from '../ui/fields'
import { Notice } from '../ui/Notice'
import { NumberSetting, SwitchSetting, TextSetting, useConfigure } from './config'
import type { Council } from './council'

export function Preferences({ council: { config } }: { council: Council }) {
  const configure = useConfigure()
  return (
    <div className="cc-cards">
      <Card title={t('settings.behaviour')} hint={t('settings.shared')}>
        <SelectField
          label={t('setting.defaultMode')}
          hint={t('setting.defaultMode.hint')}
          choices={(['solo', 'council', 'team'] as const).map((mode) => [mode, t(`mode.${mode}.short`)])}
          value={config.defaultMode}
          save={(defaultMode) => configure({ defaultMode })}
        />
        <SwitchSetting name="autoResume" config={config} />
        <SwitchSetting name="permissionCards" config={config} />
        <SwitchSetting name="strictDelegate" config={config} />
        <SwitchSetting name="backgroundDelegations" config={config} />
        <SwitchSetting name="reuseAgents" config={config} />
        <SwitchSetting name="memoryInject" config={config} />
        <SwitchField
          label={t('setting.authoritativeReviewer')}
          hint={t('setting.authoritativeReviewer.hint')}
          value={config.authoritativeReviewer === 'commander'}
          save={(on) => configure({ authoritativeReviewer: on ? 'commander' : 'any' })}
        />
        <SwitchSetting name="failOnRejectedAcceptance" config={config} />
      </Card>
      <Card title={t('settings.verify')} hint={t('settings.verify.hint')}>
        <div className="cc-fields">
          <SelectField
            label={t('setting.isolation')}
            hint={t(`setting.isolation.${config.isolation}.hint`)}
            choices={(['worktree', 'shared'] as const).map((value) => [value, t(`setting.isolation.${value}`)])}
            value={config.isolation}
            save={(isolation) => configure({ isolation })}
          />
          <NumberSetting name="checkTimeoutMinutes" config={config} />
        </div>
        <Notice>{t('settings.project')}</Notice>
      </Card>
      <Card title={t('settings.limits')} hint={t('settings.blank')}>
        <div className="cc-fields">
          <NumberSetting name="maxConcurrent" config={config} />
          <NumberSetting name="memberIdleMinutes" config={config} />
          <NumberSetting name="memberHardLimitMinutes" config={config} />
          <NumberSetting name="endpointWaitMinutes" config={config} />
          <NumberSetting name="reviewTimeoutSeconds" config={config} />
          <NumberSetting name="imageTimeoutSeconds" config={config} />
          <NumberSetting name="lowBalanceThreshold" config={config} />
        </div>
      </Card>
      <Card title={t('settings.advanced')}>
        <TextSetting name="defaultWorkspace" config={config} />
        <div className="cc-fields">
          <TextSetting name="codexHome" config={config} placeholder="~/.codex" />
          <TextSetting name="codexWireApi" config={config} />
        </div>
      </Card>
    </div>
  )
}
