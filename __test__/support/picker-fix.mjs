// A host row that repairs the single-file build of the host. Its workspace controller imports a package that the
// executable holds only inside another one, so this row redirects the import and then starts the controller.

import * as module from 'node:module'

const PICKER = '@deepseek-ai/dsh-host-directory-picker'
const NEIGHBOUR = `file:///snapshot/node/node_modules/@deepseek-ai/dsh/node_modules/${PICKER}-browse/lib/index.js`

module.registerHooks({
  resolve: (specifier, context, next) =>
    next(specifier, specifier === PICKER ? { ...context, parentURL: NEIGHBOUR } : context),
})

export const inject = ['loader']

export async function apply(ctx) {
  await ctx.loader.create({ name: '@deepseek-ai/dsh-api-workspace-controller' })
}
