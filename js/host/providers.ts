// The host's model providers and its DeepSeek account.

import type { HostProvider } from '../wire/HostProvider'
import type { ProviderEndpoint } from '../wire/ProviderEndpoint'
import type { Wallet } from '../wire/Wallet'
import type { Context } from './dsh'
import type { Secrets } from './secrets'

type ProviderSettings = { baseURL?: string; apiKeyEnv?: string; api?: string }

/** What the host's built-in provider falls back on, and does not show in its settings. */
const OFFICIAL = {
  provider: 'deepseek-official',
  baseURLEnv: ['DEEPSEEK_BASE_URL'],
  defaultBaseURL: 'https://api.deepseek.com/anthropic',
  api: 'anthropic-messages',
}

export function listProviders({ llm }: Context): Promise<HostProvider[]> {
  return Promise.all(
    llm.listProviders().map(async ({ id, name }) => {
      // A provider that cannot list its models still takes one by name.
      const models = await llm.listModels(id).catch(() => [])
      return { id, name, models: models.map((model) => model.id) }
    }),
  )
}

export async function providerEndpoint(ctx: Context, secrets: Secrets, id: string): Promise<ProviderEndpoint | null> {
  const listed = ctx.llm.listConfigurableProviders().find(({ provider }) => provider === id)
  if (!listed) return null
  const provider = { ...(id === OFFICIAL.provider ? OFFICIAL : undefined), ...listed }
  const section = ctx
    .get('settings')
    ?.describe()
    .find(({ ns }) => ns === provider.settingsNs)
  const settings = provider.settingsPath.reduce((value, key) => Object(value)[key], section?.value) as
    | ProviderSettings
    | undefined
  const fromEnv = provider.baseURLEnv?.map((name) => process.env[name]).find(Boolean)
  return {
    base: settings?.baseURL ?? fromEnv ?? provider.defaultBaseURL ?? null,
    key: settings?.apiKeyEnv ? await secrets.resolve(settings.apiKeyEnv) : null,
    api: settings?.api ?? provider.api ?? null,
  }
}

export async function balance(ctx: Context): Promise<Wallet[] | null> {
  const client = { version: 'dsh-council', locale: 'en', timezoneOffsetSeconds: -60 * new Date().getTimezoneOffset() }
  const reply = await ctx.get('deepseekAccount')?.getBalance(client)
  if (!reply) return null
  if (reply.status === 'failed') throw new Error('the account service did not give a balance')
  const totals = new Map<string, number>()
  for (const { currency, balance } of [...reply.value, ...reply.bonusWallets]) {
    totals.set(currency, (totals.get(currency) ?? 0) + Number(balance))
  }
  return [...totals].map(([currency, balance]) => ({ currency, balance }))
}
