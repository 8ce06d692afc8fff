import type { Confinement } from '../wire/Confinement'
import type { HostRequest } from '../wire/HostRequest'
import { modelCatalog, modelInfo, workspacePaths } from './chain/models'
import type { Context } from './dsh'
import { runJob } from './jobs'
import type { Children } from './member/children'
import type { Serve } from './port'
import { balance, listProviders, providerEndpoint } from './providers'
import { Secrets } from './secrets'
import type { Sessions } from './sessions'

/** Serves each case of `HostRequest` with the reply that its documentation names. */
export function hostRequests(ctx: Context, sessions: Sessions, children: Children): Serve {
  const secrets = new Secrets(ctx)
  return async (request, exchange) => {
    switch (request.type) {
      case 'session':
        return sessions.describe(request.sessionId)
      case 'secret':
        return secrets.stored(request.name)
      case 'userSecret':
        return secrets.ofUser(request.name)
      case 'storeSecret':
        return secrets.store(request.name, request.value)
      case 'providers':
        return listProviders(ctx)
      case 'providerEndpoint':
        return providerEndpoint(ctx, secrets, request.provider)
      case 'balance':
        return balance(ctx)
      case 'registerWorkspace':
        // A profile without the registry has no list of workspaces to show it in.
        await ctx.get('workspaceRegistry')?.create(request.path)
        return null
      case 'ask':
        return sessions.ask(request, exchange.signal)
      case 'card':
        return sessions.card(request.sessionId, request.card, exchange.signal)
      case 'models':
        return modelCatalog(ctx)
      case 'model':
        return modelInfo(ctx, request.provider, request.model)
      case 'workspaces':
        return workspacePaths(ctx)
      case 'wake':
        return sessions.wake(request.sessionId, request.summary, request.text)
      case 'deliver':
        return sessions.deliver(request.sessionId, request.notices)
      case 'idle':
        return sessions.idle(request.sessionId, exchange.signal)
      case 'seesImages': {
        const info = await ctx.llm.resolveModelInfo(request.provider, request.model).catch(() => undefined)
        return Boolean(ctx.get('attachments') && info?.inputModalities?.includes('image'))
      }
      case 'job':
        return runJob(ctx, sessions, request, exchange)
      case 'confine':
        return confine(ctx, request)
      case 'subagent':
        return children.run(request, exchange)
      default:
        return request satisfies never
    }
  }
}

async function confine(ctx: Context, request: Extract<HostRequest, { type: 'confine' }>): Promise<Confinement> {
  const sandbox = ctx.get('sandbox')
  if (!sandbox) throw new Error('this profile has no sandbox service')
  const policy = { mode: request.access, workspaceRoot: request.dir, sessionId: request.sessionId }
  const { argv, denialSignatures } = await sandbox.confine(request.argv, policy)
  return { argv, denialSignatures }
}
