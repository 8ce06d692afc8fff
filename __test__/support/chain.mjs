// Root sessions of the role chain, and a script that makes them call tools.

import assert from 'node:assert/strict'
import { call, shell } from '../model/index.mjs'
import { repository } from './repository.mjs'

export const APPROVE = '批准 Approve'
export const REJECT = '拒绝 Reject'

/** A project whose test passes when `answer.txt` holds 42. */
export const FILES = { 'answer.txt': '41\n', 'test.sh': 'grep -q 42 answer.txt\n', 'README.md': '# Answer\n' }
export const TEST = 'sh test.sh'

export const bash = (command, more) => call('bash', { command, description: 'Run it', ...more })
export const evidence = (layer, payload) => call('chain_record_evidence', { layer, payload })
export const ran = (command = TEST, exitCode = 0) => evidence('command', { command, exitCode })
export const verdict = (verdict, scope = ['answer.txt']) => evidence('review', { verdict, scope, uncovered: ['none'] })
export const close = (result = 'delivered', more = {}, outer = {}) =>
  call('chain_close_round', {
    closeout: { version: { commit: 'HEAD' }, result, uncovered: ['none'], servicesStopped: true, ...more },
    ...outer,
  })

/** A tool's result as data where it is JSON, be it an answer or a refusal. */
export function parsed(text) {
  const json = text.replace(/^Error: /, '')
  return json.startsWith('{') ? JSON.parse(json) : text
}

export function assertRefused(result, ...problems) {
  assert.equal(result.code, 'CLOSEOUT_REJECTED', JSON.stringify(result))
  assert.equal(result.problems.length, problems.length, result.problems.join('\n'))
  for (const [at, pattern] of problems.entries()) assert.match(result.problems[at], pattern)
}

/** Like `deepEqual`, but objects may have more keys than `expected` names. */
export function assertHas(actual, expected) {
  const named = (value, like) =>
    value && like && typeof like === 'object' && !Array.isArray(like)
      ? Object.fromEntries(Object.keys(like).map((key) => [key, named(value[key], like[key])]))
      : Array.isArray(value)
        ? value.map((item, at) => named(item, like?.[at]))
        : value
  assert.deepEqual(named(actual, expected), expected)
}

const orders = new Map()

/** Answers a prompt from `session()`, one call a step. Anything else goes to `others`. */
export const obey = (others) => (request) => {
  const calls = orders.get(request.prompt)
  return calls ? (calls[request.step] ?? 'Done.') : others?.(request)
}

/** A function that makes a new root session call tools, and gives their results. `start` does not wait for them. */
export async function session(host, dir, agentPreset) {
  const id = await host.newSession(dir, { agentPreset })
  const start = async (...calls) => {
    const prompt = `Step ${orders.size + 1}`
    orders.set(prompt, calls)
    const turn = await host.send(id, prompt)
    return async () => (await turn.ended()).tools.map(({ text }) => parsed(text))
  }
  return Object.assign(async (...calls) => (await start(...calls))(), { id, start })
}

/** A project with a root session for each role, and a round with its T0. */
export async function project(host, { repo = repository(FILES), budget, open = true } = {}) {
  const roles = {}
  for (const role of ['plan', 'work', 'code', 'review']) roles[role] = await session(host, repo.dir, role)
  if (!open) return { repo, ...roles }
  const [{ roundId }] = await roles.plan(call('chain_open_round', { goal: 'Make the answer 42', budget }))
  const [{ baseline }] = await roles.work(call('chain_freeze_baseline'))
  return { repo, roundId, baseline, ...roles }
}

export const roleOf = ({ system }) => /You are `(\w+)` in a chain/.exec(system)?.[1]
export const dispatch = (role, task, more) => call('chain_dispatch', { role, task, ...more })

/**
 * A script from each role's turns, in order. A turn is a list of replies, one a step, and a reply may be a function.
 * `turns` gets `{role, prompt, results, request}` for each turn that was played.
 */
export function play(parts) {
  const turns = []
  const script = obey((request) => {
    const role = roleOf(request)
    if (request.step === 0) turns.push({ role, prompt: request.prompt, replies: parts[role]?.shift() ?? ['Noted.'] })
    const turn = turns.findLast((turn) => turn.role === role)
    Object.assign(turn, { request, results: request.results.map(parsed) })
    const reply = turn.replies[request.step] ?? 'Done.'
    return typeof reply === 'function' ? reply(request) : reply
  })
  return { script, turns, of: (role) => turns.filter((turn) => turn.role === role) }
}

const LINES = {
  en: {
    goal: 'Make the answer 42',
    gate: 'Change only answer.txt?',
    work: 'Make sh test.sh pass. Change answer.txt only.',
    code: 'Put 42 in answer.txt.',
    review: 'Judge the change to answer.txt.',
    sent: ['Handed to work.', 'T0 is frozen, and code has the change.', 'The test passes here too. Review is next.'],
    coded: 'answer.txt now holds 42. The test failed before, and passes now.',
    judged: 'Pass. I read answer.txt.',
    report: 'The test passes, and the review passed.',
    done: 'Delivered.',
  },
  zh: {
    goal: '把答案改成 42',
    gate: '只改 answer.txt，可以吗？',
    work: '让 sh test.sh 通过，只改 answer.txt。',
    code: '把 answer.txt 改成 42。',
    review: '审核 answer.txt 的改动。',
    sent: ['已交给 work。', 'T0 已冻结，改动已交给 code。', '我这边测试也通过了，接下来终审。'],
    coded: 'answer.txt 现在是 42。测试改前失败，改后通过。',
    judged: '通过。已读 answer.txt。',
    report: '测试通过，终审通过。',
    done: '已交付。',
  },
}

/** One whole round, from `plan` to its close. The review waits for `beforeVerdict`. */
export function wholeRound(lang = 'en', beforeVerdict = () => {}) {
  const { goal, gate, work, code, review, sent, coded, judged, report, done } = LINES[lang]
  const judge = async () => (await beforeVerdict()) ?? verdict('pass')
  const round = play({
    plan: [
      [
        call('chain_open_round', { goal }),
        call('chain_gate', { kind: 'scope', question: gate }),
        dispatch('work', work),
        sent[0],
      ],
      [close(), done],
    ],
    work: [
      [call('chain_freeze_baseline'), dispatch('code', code), sent[1]],
      [bash(TEST), ran(), dispatch('review', review), sent[2]],
      [report],
    ],
    code: [[shell(TEST), shell('echo 42 > answer.txt'), shell(TEST), ran(), coded]],
    review: [[call('chain_check_baseline'), judge, judged]],
  })
  return { ...round, goal, done }
}
