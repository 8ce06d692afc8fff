import { useResource } from '../data/requests'
import { catalog, providers } from '../data/resources'
import { t } from '../i18n'
import { ActionButton } from '../ui/Button'
import { Card } from '../ui/Card'
import { Failure, Notice } from '../ui/Notice'
import { TextSetting, useConfigure } from './config'
import { type Council, KINDS } from './council'
import { KeyForm } from './KeyForm'
import { ModelField, ProviderField } from './ModelFields'

export function Connections({ council }: { council: Council }) {
  const { config } = council
  return (
    <div className="cc-cards">
      <Card title={t('connect.openai')} hint={t('connect.openai.hint')}>
        <TextSetting
          name="codexBase"
          config={config}
          placeholder={config.codexBaseFromProfile ?? 'https://api.openai.com'}
        />
        <KeyForm name="codexToken" kind="codex" stored={config.hasCodexToken} />
        <KeyForm name="imageKey" kind="image" stored={config.hasImageKey} />
      </Card>
      <Card title={t('connect.anthropic')} hint={t('connect.anthropic.hint')}>
        <TextSetting
          name="claudeBase"
          config={config}
          placeholder={config.claudeBaseFromProfile ?? 'https://api.anthropic.com'}
        />
        <KeyForm name="claudeKey" kind="claude" stored={config.hasClaudeKey} />
      </Card>
      <HostProviders council={council} />
      <Models council={council} />
      <Card title={t('connect.proxy')}>
        <TextSetting name="proxyUrl" config={config} placeholder="http://127.0.0.1:7897" />
      </Card>
    </div>
  )
}

function HostProviders({ council: { config } }: { council: Council }) {
  const configure = useConfigure()
  const choose = (kind: string, provider: string) => {
    const chosen = Object.entries({ ...config.providerByKind, [kind]: provider }).filter(([, id]) => id)
    return configure({ providerByKind: Object.fromEntries(chosen) })
  }
  return (
    <Card title={t('connect.providers')} hint={t('connect.providers.hint')}>
      <div className="cc-fields">
        {KINDS.map((kind) =>
          kind === 'deepseek' ? (
            <ProviderField
              key={kind}
              label={t('kind.deepseek')}
              none={t('connect.sessionProvider')}
              value={config.providerByKind.deepseek ?? config.deepseekProvider}
              save={(id) => (config.providerByKind.deepseek ? choose(kind, id) : configure({ deepseekProvider: id }))}
            />
          ) : (
            <ProviderField
              key={kind}
              label={t(`kind.${kind}`)}
              none={t('connect.ownKey')}
              value={config.providerByKind[kind]}
              save={(id) => choose(kind, id)}
            />
          ),
        )}
      </div>
      <Failure error={useResource(providers).error} />
    </Card>
  )
}

function Models({ council: { config } }: { council: Council }) {
  const configure = useConfigure()
  const { value, error } = useResource(catalog)
  const refresh = (
    <ActionButton icon="refresh" action={() => Promise.all([catalog.load({ refresh: 1 }), providers.load()])}>
      {t('connect.refreshModels')}
    </ActionButton>
  )
  return (
    <Card title={t('connect.models')} actions={refresh}>
      <div className="cc-tally">
        {KINDS.map((kind) => (
          <span key={kind} className="cc-tag" title={value?.[kind].join('\n')}>
            {t(`kind.${kind}`)} · {value?.[kind].length ?? '…'}
          </span>
        ))}
      </div>
      {value?.error && <Notice>{value.error}</Notice>}
      <Failure error={error} />
      <div className="cc-fields">
        <ModelField
          label={t('setting.deepseekModel')}
          kind="deepseek"
          provider={config.deepseekProvider}
          value={config.deepseekModel}
          save={(deepseekModel) => configure({ deepseekModel })}
        />
        <ModelField
          label={t('setting.codexDefaultModel')}
          kind="codex"
          value={config.codexDefaultModel}
          save={(codexDefaultModel) => configure({ codexDefaultModel })}
        />
      </div>
    </Card>
  )
}
