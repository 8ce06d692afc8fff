// The run that `npm start` plays without a model key, and that the main end-to-end test checks.
//
//   icon (image) ──┐
//   data (codex) ──┼── page (deepseek)
//   style (claude) ┘   style is rejected once, and reworked
//
// Only the words are scripted. Each verdict on a file follows from a command that the reviewer really runs. For the
// data and the page, the plan proposes that command as a check too. The style's flaw is left for the reviewer to find.

import { CHINESE, ENGLISH } from './demo/lines.mjs'
import { forecast, NARROW_STYLE, page, STARTING_FILES, STYLE } from './demo/site.mjs'
import { call, image, say, shell, structured, write } from './replies.mjs'

export { CHINESE, ENGLISH, STARTING_FILES }

/** Tasks go to roles, so a group that lacks one of these members is staffed with it. */
export const DEMO_ROLES = {
  icon: { name: 'Icon 图标', kind: 'image', model: 'gpt-image-2.6-flare', prompt: 'Draws icons.' },
  data: { name: 'Data 数据', kind: 'codex', model: 'gpt-5.5', prompt: 'Prepares data.' },
  style: { name: 'Style 样式', kind: 'claude', model: 'claude-sonnet-5', prompt: 'Writes style sheets.' },
  page: { name: 'Page 页面', kind: 'deepseek', prompt: 'Assembles web pages.' },
}

const FILES = {
  data: { name: 'forecast.js', content: forecast, check: 'grep -c high: forecast.js | grep -x 5' },
  style: { name: 'style.css', content: () => STYLE, check: 'grep -q @media style.css' },
  page: { name: 'index.html', content: page, check: 'ls index.html forecast.js style.css icon.png' },
}

/** Puts a session in council mode, with a member for each of the demo's roles. `host` has `get` and `post`. */
export async function setUpDemo(host, sessionId) {
  const { state, session } = await host.post('/sessions/mode', { sessionId, mode: 'council' })
  const { memberIds } = state.groups.find(({ id }) => id === session.groupId)
  for (const wanted of Object.values(DEMO_ROLES)) {
    const { name, kind, model } = wanted
    const role = state.roles.find((role) => role.name === name) ?? (await host.post('/roles', wanted)).role
    if (state.members.some(({ id, roleId }) => roleId === role.id && memberIds.includes(id))) continue
    await host.post('/members', { name, kind, model, roleId: role.id, groupId: session.groupId })
  }
  return session.groupId
}

const languageOf = (text) => (/\p{Script=Han}/u.test(text) ? CHINESE : ENGLISH)
const tagged = (text, tag) => new RegExp(`<${tag}>([^]*?)</${tag}>`).exec(text)?.[1]
const heredoc = (redirect, content) => shell(`cat ${redirect} <<'END'\n${content}END`)

/** The task that a text is about, and with it the language. */
function findTask(text) {
  for (const lines of [ENGLISH, CHINESE]) {
    const key = Object.keys(lines.tasks).find((key) => text.includes(lines.tasks[key].task))
    if (key) return { lines, key }
  }
}

function lead({ prompt, step, results, tools }, { lines, speak }) {
  if (!tools.includes('council_delegate')) return speak(lines.solo)
  if (step === 0) return [speak(lines.delegating), call('council_delegate', { request: prompt })]
  return speak(/^(⛔|Error)/.test(results[0]) ? lines.unfinished : lines.finished)
}

function plan(_request, { lines, speak, label }) {
  const assignments = Object.entries(DEMO_ROLES).map(([key, role]) => ({
    key,
    member: role.name,
    task: label(lines.tasks[key].task),
    after: key === 'page' ? ['icon', 'data', 'style'] : [],
    checks: ['data', 'page'].includes(key) ? [FILES[key].check] : [],
  }))
  return [speak(lines.planning), structured({ summary: label(lines.summary), staffing: [], assignments })]
}

function work({ prompt, step, results }, { lines, key, speak }) {
  const { name, content } = FILES[key]
  if (step === 0) return [speak(lines.looking), shell('ls')]
  if (step > 1) return speak(lines.tasks[key].report)
  // File tools refuse to replace a file that they have not read, and the workspace may hold one.
  const text = content(lines.site)
  const replies = [
    speak(lines.tasks[key].writing),
    results[0].includes(name) ? heredoc(`> ${name}`, text) : write(name, text),
  ]
  const icon = key === 'page' && /\/[^\n`]*\/council-images\/[\w-]+\.png/.exec(prompt)?.[0]
  return icon ? [...replies, shell(`cp '${icon.replaceAll("'", "'\\''")}' icon.png`)] : replies
}

function rework(request, scene) {
  const { lines, key, speak } = scene
  if (key !== 'style') return work(request, scene)
  return request.step === 0 ? [speak(lines.reworking), heredoc('>> style.css', NARROW_STYLE)] : speak(lines.reworked)
}

function review({ step, results }, { lines, key, speak, label }) {
  const check = FILES[key]?.check
  if (check && step === 0) return [speak(lines.reviewing), shell(`${check} && echo PASSED || echo FAILED`)]
  const ok = !check || results[0].includes('PASSED')
  return structured({ ok, reason: label(lines.tasks[key][ok ? 'pass' : 'fail']) })
}

const TASK_STEPS = {
  '# Your task': work,
  '# Try again': (request, scene) => (request.schema ? review : work)(request, scene),
  '# Rework': rework,
  '# First review': review,
  '# Final review': review,
}

/** `delayMs` is the pause between pieces of text. */
export function demoScript({ delayMs = 0 } = {}) {
  function scene({ lines, key }) {
    const label = (text) => `${lines.label} ${text}`
    const chunks = (text) => Math.ceil(text.length / (lines === CHINESE ? 1.5 : 4))
    return { lines, key, label, speak: (text) => say(label(text), { chunks: chunks(text), delayMs }) }
  }

  return async (request) => {
    const { via, prompt, prompts } = request
    if (via === 'image') return new Promise((resolve) => setTimeout(resolve, 50 * delayMs, image()))
    const heading = prompt.split('\n', 1)[0]
    const latest = (tag) => prompts.map((text) => tagged(text, tag)).findLast(Boolean)
    const task = findTask(latest('task') ?? '')
    const setting = scene(task ?? { lines: languageOf(latest('request') ?? prompt) })
    if (heading === '# Plan the work') return plan(request, setting)
    if (!Object.hasOwn(TASK_STEPS, heading)) return lead(request, setting)
    return task ? TASK_STEPS[heading](request, setting) : setting.speak(setting.lines.unknown)
  }
}
