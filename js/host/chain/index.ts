// The role chain registers on its own: if any of its names is taken, all of it stays off and the rest works.

import type { Context, Handler, Optional, Undo } from '../dsh'
import type { Engine } from '../engine'
import { log, messageOf } from '../errors'
import { presetOf } from './presets'
import { Roles } from './roles'

export function registerChain(ctx: Context, engine: Engine, handler: Handler): void {
  ctx.inject(['agentPresets'], (web) => {
    web.effect(() => {
      const undos: Undo[] = []
      let wanted = true
      const undo = async () => {
        for (const step of undos.splice(0).reverse()) await step()
      }
      // Going last lets another plugin keep a name that we share, instead of failing on it.
      const registered = Promise.resolve(ctx.get('loader')?.await())
        .catch(log)
        .then(() => (wanted ? register(web, engine, handler, undos) : undefined))
        .catch(async (error) => {
          await undo()
          await engine.call({ type: 'chainOff', cause: messageOf(error) })
        })
        .catch(log)
      return async () => {
        wanted = false
        // Before anything has been registered, the loader may itself be waiting for this unloading.
        if (undos.length > 0) await registered
        await undo()
      }
    })
  })
}

async function register(
  ctx: Context & Pick<Optional, 'agentPresets'>,
  engine: Engine,
  handler: Handler,
  undos: Undo[],
) {
  const { presets, reserved } = engine.query({ type: 'chain' })
  const tool = reserved.find((name) => ctx.tools.get(name))
  if (tool) throw new Error(`another plugin has the tool ${tool}`)
  const route = ctx.get('webServer')?.register({ kind: 'prefix', path: '/role-chain/api', handler })
  if (route) undos.push(route)
  // Filled only when all four are ours, so that another plugin's sessions are never taken for ours.
  const own = new Set<string>()
  const roles = new Roles(ctx, engine, own)
  undos.push(...roles.listen())
  const outcomes = await Promise.allSettled(
    presets.map(async (preset, index) => undos.push(await ctx.agentPresets.register(presetOf(preset, index)))),
  )
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason
  for (const { role } of presets) own.add(role)
  roles.refreshAll()
}
