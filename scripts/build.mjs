// Builds the addon, index.js and client.js. COUNCIL_BUILD=debug skips optimisation, and --js-only skips the addon.
// --with-tests builds the Rust tests in the same pass, so that nothing is compiled twice.

import { copyFileSync, renameSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { installNodePackages } from './lib/install.mjs'
import { manifest, quit, root, run } from './lib/project.mjs'

const LIBRARY = { darwin: 'libdsh_council.dylib', win32: 'dsh_council.dll' }[process.platform] ?? 'libdsh_council.so'

/** The page gets these from the host, through the `require` that its factory is given. */
const HOST_MODULES = [
  'react',
  'react/jsx-runtime',
  'react-dom',
  'react-dom/client',
  'zod',
  '@tanstack/react-virtual',
  '@deepseek-ai/cordis',
  ...['store', 'ui-slots', 'ui-primitives', 'ui-dockkit'].map((name) => `@deepseek-ai/dsh-client-${name}`),
]

/** A running host may have the old file mapped, so it is replaced and never written over. */
function replace(name, write) {
  const partial = join(root, `.${process.pid}.${name}`)
  write(partial)
  renameSync(partial, join(root, name))
}

function buildAddon() {
  const profile = process.env.COUNCIL_BUILD || 'release'
  if (profile !== 'release' && profile !== 'debug') quit(`COUNCIL_BUILD is "${profile}". Use "release" or "debug".`)
  const more = [
    ...(profile === 'release' ? ['--release'] : []),
    ...(process.argv.includes('--with-tests') ? ['--tests'] : []),
  ]
  run('cargo', ['build', '--locked', '--lib', '--features', 'node', ...more])
  const library = resolve(root, process.env.CARGO_TARGET_DIR ?? 'target', profile, LIBRARY)
  replace(`council.${process.platform}-${process.arch}.node`, (path) => copyFileSync(library, path))
}

async function bundle(name, options) {
  const { build } = await import('esbuild')
  const common = { absWorkingDir: root, bundle: true, write: false, charset: 'utf8', logLevel: 'warning' }
  const { outputFiles } = await build({ ...common, ...options }).catch(() => quit(`Failed to build ${name}.`))
  replace(name, (path) => writeFileSync(path, outputFiles[0].contents))
}

installNodePackages()
if (!process.argv.includes('--js-only')) buildAddon()
await bundle('index.js', { entryPoints: ['js/host/index.ts'], format: 'esm', platform: 'node', target: 'node20' })
await bundle('client.js', {
  entryPoints: ['js/client/index.tsx'],
  format: 'cjs',
  target: 'es2022',
  jsx: 'automatic',
  loader: { '.css': 'text' },
  external: HOST_MODULES,
  minify: true,
  banner: {
    js: `window.__ModuleLoader__.load({id:'${manifest.name}',factory:require=>{const module={exports:{}},exports=module.exports;`,
  },
  footer: { js: 'return module.exports}})' },
})
