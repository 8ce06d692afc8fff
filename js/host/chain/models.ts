// The host's models with their efforts, and its workspaces.

import type { ModelCatalog } from '../../wire/ModelCatalog'
import type { ModelInfo } from '../../wire/ModelInfo'
import type { Context } from '../dsh'
import { messageOf } from '../errors'

export async function modelInfo({ llm }: Context, provider: string, id: string): Promise<ModelInfo> {
  const { name = id, reasoning } = await llm.resolveModelInfo(provider, id)
  const efforts = reasoning && { efforts: reasoning.efforts.map((effort) => effort.id) }
  return { id, name, ...efforts, ...(reasoning?.defaultEffort && { defaultEffort: reasoning.defaultEffort }) }
}

export async function modelCatalog(ctx: Context): Promise<ModelCatalog> {
  const catalogErrors: string[] = []
  const failed = (what: string) => (error: unknown) => {
    catalogErrors.push(`${what}: ${messageOf(error)}`)
    return []
  }
  const providers = ctx.llm.listProviders().map(async ({ id: provider, name }) => {
    const listed = await ctx.llm.listModels(provider).catch(failed(provider))
    const models = listed.map(({ id }) => modelInfo(ctx, provider, id).catch(failed(`${provider}/${id}`)))
    return { provider, name, models: (await Promise.all(models)).flat() }
  })
  return { providers: await Promise.all(providers), catalogErrors }
}

export function workspacePaths(ctx: Context): string[] {
  const workspaces = ctx.get('workspaceRegistry')?.list() ?? []
  return workspaces.toSorted((a, b) => b.updatedAt.localeCompare(a.updatedAt)).map(({ path }) => path)
}
