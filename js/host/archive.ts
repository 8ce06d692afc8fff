import type { Context } from './dsh'
import type { Engine } from './engine'
import { log } from './errors'

/** Keeps a busy session from being archived unawares, and tells the engine which sessions are archived. */
export function watchArchive(ctx: Context, engine: Engine, started: Promise<unknown>): void {
  ctx.on('workspace/session-activity', async ({ sessionId }, next) => {
    const others = await next()
    return engine.query({ type: 'session', sessionId }).busy ? [...others, { kind: 'council' }] : others
  })
  ctx.on('workspace/session-stop', ({ sessionId }) => engine.call({ type: 'sessionStopped', sessionId }).catch(log))

  // Calls run side by side, so each list waits for the one before it.
  let told = started
  let last: string | undefined
  const tell = (sessionIds: string[]) => {
    // The host announces every change to its workspaces this way.
    if (last === sessionIds.join()) return
    last = sessionIds.join()
    told = told.then(() => engine.call({ type: 'archived', sessionIds })).catch(log)
  }
  ctx.inject(['workspaceRegistry'], ({ workspaceRegistry }) => tell(workspaceRegistry.archivedSessionIds))
  ctx.on('domain/changed', ({ domain, table, value }) => {
    if (domain === 'workspace' && table === '' && value?.archivedSessionIds) tell(value.archivedSessionIds)
  })
}
