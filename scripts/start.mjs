// Builds the plugin and serves it in the real host, under .home/. PORT chooses the port.
// With DEEPSEEK_API_KEY it uses the real model. Without, it plays the demo, in a home of its own so that made-up
// settings never mix with real ones.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { demoScript, STARTING_FILES, setUpDemo } from '../__test__/model/demo.mjs'
import { startModel } from '../__test__/model/index.mjs'
import { connect } from '../__test__/support/client.mjs'
import { scriptedSettings } from '../__test__/support/host.mjs'
import { launchWeb } from '../__test__/support/launch.mjs'
import { writeOverlay } from '../__test__/support/overlay.mjs'
import { contentHash, managePlugin, pack } from '../__test__/support/package.mjs'
import { initRepository, writeFiles } from '../__test__/support/scratch.mjs'
import { cleanEnvironment, toolchain } from '../__test__/support/toolchain.mjs'
import { installHost } from './lib/install.mjs'
import { manifest, quit, root, run } from './lib/project.mjs'
import { installSystemPackages, SANDBOX } from './lib/system.mjs'

/** What real models and members need of the user's environment: keys, proxies, toolchains and the CLIs' own logins. */
const PASSED_ON =
  /^(HOME|USER|SHELL|LANG|LC_ALL|TZ|DEEPSEEK_(API_KEY|BASE_URL)|COUNCIL_\w+_(KEY|BIN)|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|CODEX_HOME|CLAUDE_CONFIG_DIR)$/i

function installPlugin(home) {
  const stamp = join(home, 'installed-build')
  const build = contentHash()
  const isInstalled = existsSync(join(home, '.dsh', 'profiles', 'web', 'node_modules', manifest.name))
  if (isInstalled && existsSync(stamp) && readFileSync(stamp, 'utf8') === build) return
  // The host keeps the old files when a changed tarball has the same name and version.
  if (isInstalled) managePlugin(home, 'web', 'remove', manifest.name)
  managePlugin(home, 'web', 'add', pack(home))
  writeFileSync(stamp, build)
}

async function serve(home, env, rows) {
  mkdirSync(home, { recursive: true, mode: 0o700 })
  installPlugin(home)
  // In a process group of its own, the host gets one orderly request to stop and not also the terminal's.
  const host = await launchWeb(writeOverlay(join(home, 'overlay'), 'web', rows), {
    cwd: home,
    env: cleanEnvironment(home, env),
    port: process.env.PORT,
    detached: true,
    onOutput: (text) => process.stderr.write(text.replace(/^dsh web: .*\n/m, '')),
  })
  host.exited.then(({ code }) => process.exit(code ?? 1))
  return host
}

async function serveReal() {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_ON.test(name)))
  const host = await serve(join(root, '.home', 'real'), {
    ...env,
    PATH: toolchain().bin + delimiter + process.env.PATH,
  })
  const advice =
    'Using the real model, with DEEPSEEK_API_KEY.\nChoose a workspace, switch to council mode (小组模式) and type a request.'
  return { host, advice }
}

async function serveDemo() {
  const home = join(root, '.home', 'demo')
  const model = await startModel(demoScript({ delayMs: 70 }), { title: 'Scripted demo', onError: console.error })
  const { env, config } = scriptedSettings(model)
  const host = await serve(home, env, [{ id: 'council', config: { ...config, defaultMode: 'council' } }])
  const workspace = join(home, 'weather')
  if (!existsSync(workspace)) {
    writeFiles(workspace, STARTING_FILES)
    initRepository(workspace)
  }
  const client = await connect(host.url)
  await setUpDemo(client, await client.newSession(workspace))
  const advice = `DEEPSEEK_API_KEY is not set, so the model is scripted: whatever you ask, the council builds a small weather page.
The host, the Codex and Claude Code CLIs, their sandboxes and the files are real. Nothing is sent to a model service.
Type any request, in English or Chinese, then open the Group chat (群聊) tab.
Accepted work lands as uncommitted edits in the git repository ${workspace}
Undo, at the round's end, takes it back, so that the demo can be played again from the start.`
  return { host, advice }
}

installSystemPackages(SANDBOX)
run(process.execPath, ['scripts/build.mjs'])
installHost()

let started
// Ctrl+C arrives twice, from the terminal and from npm, and only the first counts.
new Promise((resolve) => {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve)
}).then(() => (started ? started.host.stop() : process.exit(1)))
started = await (process.env.DEEPSEEK_API_KEY ? serveReal() : serveDemo()).catch((error) => quit(error.message))
console.log(`\n${started.advice}\n\n  ${started.host.url}\n\nPress Ctrl+C to stop.`)
