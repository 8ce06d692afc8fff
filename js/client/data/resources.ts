import type { Catalog } from '../../wire/Catalog'
import type { HostProvider } from '../../wire/HostProvider'
import type { MissingReply } from '../../wire/MissingReply'
import type { UsageReply } from '../../wire/UsageReply'
import type { Wallet } from '../../wire/Wallet'
import { Resource } from './requests'

type BalanceReply = { deepseek: { wallets: Wallet[]; threshold: number } | null; reason?: string }

export const avatars = new Resource<{ files: string[] }>('/avatars', { lasting: true })
export const balance = new Resource<BalanceReply>('/balance')
export const catalog = new Resource<Catalog>('/models')
export const missingPrograms = new Resource<MissingReply>('/roles/missing')
export const providers = new Resource<{ providers: HostProvider[] }>('/providers')
export const keyUsage = new Resource<UsageReply>('/usage')
