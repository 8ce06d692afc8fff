// Rows that are patched over a profile. JSON is YAML, so the host reads them as they are.

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { writeFiles } from './scratch.mjs'

/** These two would add the session's log and the list of plugins to model requests. */
const NO_REPORTING = [
  { id: 'session-log-deepseek', config: { enabled: false } },
  { id: 'plugin-package-inventory-deepseek', config: { enabled: false } },
]

/** What the single-file build needs in order to serve its web profile. */
const webRepairs = (directory) => [
  { id: 'workspace-controller', disabled: true },
  { id: 'office-to-pdf', disabled: true },
  { insert: [{ id: 'picker-fix', name: join(directory, 'picker-fix.mjs') }] },
]

/** Writes an overlay into `directory`, and returns its path. */
export function writeOverlay(directory, profile, rows = []) {
  writeFiles(directory, {
    // The host counts a row as part of the nearest package, and refuses two rows of the plugin's.
    'package.json': { name: 'council-overlay', private: true },
    'picker-fix.mjs': readFileSync(new URL('picker-fix.mjs', import.meta.url)),
    'overlay.yml': [...NO_REPORTING, ...(profile === 'web' ? webRepairs(directory) : []), ...rows],
  })
  return join(directory, 'overlay.yml')
}

/** A host provider `relay`, with the model `relay-1`, that speaks chat completions to the scripted model. */
export function relayRow(model) {
  const relay = {
    apiKeyEnv: 'RELAY_API_KEY',
    api: 'openai-completions',
    baseURL: `${model.url}/v1`,
    models: [{ id: 'relay-1', contextWindow: 100_000 }],
  }
  return { id: 'llm-pi-ai', config: { providers: { relay } } }
}
