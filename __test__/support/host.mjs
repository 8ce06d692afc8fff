// The real host, in a home of its own, with the packed plugin installed and the scripted model behind it.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { connect } from './client.mjs'
import { assertActivated, launch, launchWeb } from './launch.mjs'
import { writeOverlay } from './overlay.mjs'
import { templateHome } from './package.mjs'
import { copyTree, scratch, workspace, writeFiles } from './scratch.mjs'
import { cleanEnvironment, KEYS } from './toolchain.mjs'

/** What the host stores when its first-launch dialog is dismissed. The value goes with the pinned host. */
const WELCOME_SEEN = { id: 'ui-settings-general', config: { welcomeNoticeVersion: '2026-09-28.1' } }

/** The environment and plugin settings that point the host and every kind of member at `model`. */
export const scriptedSettings = (model) => ({
  env: {
    DEEPSEEK_BASE_URL: model.url,
    DEEPSEEK_API_KEY: KEYS.host,
    RELAY_API_KEY: KEYS.relay,
    COUNCIL_CODEX_KEY: KEYS.codex,
    COUNCIL_CLAUDE_KEY: KEYS.claude,
    COUNCIL_IMAGE_KEY: KEYS.image,
  },
  config: { codexBaseUrl: model.url, claudeBaseUrl: model.url },
})

function prepare(profile, { model, userHome = scratch('home'), config, env, files = {}, rows = [], plugin }) {
  const scripted = scriptedSettings(model)
  const home = join(userHome, '.dsh')
  if (!existsSync(home)) copyTree(templateHome(profile, plugin), home)
  const profilePath = join('profiles', profile)
  if (!existsSync(join(home, profilePath))) {
    copyTree(join(templateHome(profile, plugin), profilePath), join(home, profilePath))
  }
  writeFiles(home, {
    [join(profilePath, 'cordis.patch.yml')]: [
      { id: 'council', config: { ...scripted.config, ...config } },
      ...(profile === 'web' ? [WELCOME_SEEN] : []),
    ],
    ...files,
  })
  const overlay = writeOverlay(scratch('overlay'), profile, rows)
  return { userHome, home, overlay, env: cleanEnvironment(userHome, { ...scripted.env, ...env }) }
}

export async function startHost(options) {
  let current
  const host = {
    model: options.model,
    get pid() {
      return current.pid
    },
    get output() {
      return current.output
    },
    get exit() {
      return current.exit
    },
    stop: () => current.stop(),
    kill: (signal) => current.kill(signal),
    /** Starts again on the same home, at a new port. `changes` replace the first start's options, one by one. */
    async restart(changes) {
      await current.stop()
      await start({ ...options, userHome: host.userHome, files: {}, ...changes })
    },
  }

  async function start(settings) {
    const { userHome, home, overlay, env } = prepare('web', settings)
    current = await launchWeb(overlay, { cwd: userHome, env })
    Object.assign(host, { userHome, home, url: current.url }, await connect(current.url))
  }

  await start(options)
  return host
}

export async function headless({ task, cwd = workspace(), timeoutMs = 120_000, ...options }) {
  const { userHome, home, overlay, env } = prepare('headless', options)
  const host = launch(['headless', '--patch', overlay, task], { cwd, env })
  const timer = setTimeout(host.kill, timeoutMs)
  const { code, signal } = await host.exited
  clearTimeout(timer)
  if (signal) throw new Error(`dsh headless did not end by itself within ${timeoutMs} ms (${signal}):\n${host.output}`)
  assertActivated(host)
  return { code, stdout: host.stdout, stderr: host.stderr, cwd, home, userHome }
}
