// The role tools, the code pipeline and their support tools, in the real host.

import assert from 'node:assert/strict'
import { chmodSync, readdirSync, readFileSync } from 'node:fs'
import { basename, delimiter, join } from 'node:path'
import { test } from 'node:test'
import { part, useCouncil } from './support/council.mjs'
import {
  call,
  cleanEnvironment,
  fail,
  hang,
  relayRow,
  say,
  shell,
  structured,
  until,
  workspace,
  write,
} from './support/index.mjs'
import { repository } from './support/repository.mjs'
import { memberOf, newCaptain, teamScript } from './support/team.mjs'

/** Stands in for Open Code Review, which needs a model of its own. It fails unless the project has `ocr.json`. */
const tools = workspace({ ocr: '#!/bin/sh\ntest "$1" = version && exec echo 1.2.3\nexec cat ocr.json\n' })
chmodSync(join(tools, 'ocr'), 0o755)
const rig = useCouncil((model) => ({
  rows: [relayRow(model)],
  env: { PATH: tools + delimiter + cleanEnvironment('').PATH },
}))

const roleOf = (request) => /You are team_(\w+), a subagent/.exec(request.system)?.[1]
const of = (role) => rig.model.requests.filter((request) => roleOf(request) === role)
const asked = (matches, what) => until(() => rig.model.requests.find(matches), { timeoutMs: 60_000, what })
const job = (prompt, more) => ({ description: 'label', prompt, ...more })
const finding = { id: 'F1', severity: 'high', path: 'add.js', line: 1, text: '把减号改成加号' }

function play(roles) {
  const rest = teamScript(roles.member)
  rig.model.script = (request) => (roleOf(request) ? (roles[roleOf(request)] ?? roles.any)(request) : rest(request))
  rig.model.requests.length = 0
}

test('each role has only its own tools and its own maxTokens, and can be switched off', async (t) => {
  play({ any: () => 'Done.', code_review: () => structured({ verdict: 'pass', findings: [finding] }) })
  const captain = await newCaptain(rig.host, workspace())
  const [READ, WRITE] = ['glob grep read team_note', 'edit write']
  const others =
    'team_read team_code_read team_vision team_write team_code_write team_doc team_code_fix team_code_review'
  const expected = {
    read: [`${READ} web_fetch web_search`, 8192],
    code_read: [READ, 8192],
    vision: ['glob read read_image team_note', 4096],
    write: [`${READ} ${WRITE}`, 16384],
    code_write: [`${READ} ${WRITE} bash`, 32768],
    doc: [`${READ} ${WRITE}`, 16384],
    code_fix: [`${READ} ${WRITE} bash`, 32768],
    code_review: [`${READ} structured_output`, 16384],
    lead: [`${READ} ${others} team_run team_budget`, 16384],
  }
  const [{ results }] = await captain.call([
    'team_run',
    { tasks: Object.keys(expected).map((role) => ({ role, prompt: role })) },
  ])
  for (const [role, [names, most]] of Object.entries(expected)) {
    assert.deepEqual([of(role)[0].tools.toSorted(), of(role)[0].body.max_tokens], [names.split(' ').sort(), most], role)
  }
  assert.deepEqual(
    results.map((row) => [row.role, row.ok, 'error' in row]),
    Object.keys(expected).map((role) => [`team_${role}`, true, false]),
  )
  assert.equal(results[7].verdict, 'fail', 'an open high finding outweighs the word "pass"')
  assert.deepEqual(
    results.map((row) => basename(row.trace ?? '-').split('-')[0]),
    ['', '', '', 'change', 'change', 'change', 'change', 'review', ''],
  )

  const teamRoles = {
    team_doc: { enabled: false },
    team_vision: { provider: 'relay', model: 'relay-1' },
    team_read: { model: 'deepseek-v4-pro', maxTokens: 500 },
  }
  await rig.configure(t, { teamRoles, teamMaxDepth: 1 })
  const replies = await captain.call(
    ['team_read', job('again')],
    ['team_vision', job('look')],
    ['team_lead', job('lead')],
    ['team_run', { tasks: [{ role: 'doc', prompt: 'x' }] }],
    ['team_run', { pipeline: 'code' }],
    ['team_stat', { role: 'read' }],
    ['team_env', {}],
    ['team_budget', { maxTotalTokens: 1 }],
    ['team_read', job('over')],
  )
  assert.deepEqual(
    [replies[0].kind, replies[0].output, of('read')[1].model, of('read')[1].body.max_tokens],
    ['foreground', 'Done.', 'deepseek-v4-pro', 500],
  )
  assert.deepEqual(
    [...replies.slice(1, 5), replies[8]],
    ['VISION_UNAVAILABLE', 'DEPTH_EXCEEDED', 'BAD_ARGS', 'BAD_ARGS', 'BUDGET_EXCEEDED'],
  )
  assert.deepEqual([replies[5].roles[0].runs, replies[6].ocr.version], [2, '1.2.3'])
  assert.deepEqual(
    replies[6].checks.filter(({ status }) => status !== 'ok').map(({ id }) => id),
    ['team_vision', 'team_lead'],
  )
  assert.equal(rig.model.requests.at(-1).tools.includes('team_doc'), false)
})

test('the pipeline: Codex writes, Claude fails it and then passes it, and a built-in agent documents', async (t) => {
  const comments = [{ path: 'add.js', content: 'Subtracts', start_line: 1, end_line: 1 }]
  const repo = repository({
    'ocr.json': { status: 'success', comments },
    '.dsh/council.json': { checks: ['test -f add.js'] },
  })
  const codex = { kind: 'codex', model: 'gpt-5.5' }
  await rig.configure(t, {
    teamRoles: { team_code_write: codex, team_code_review: { kind: 'claude', model: 'claude-sonnet-5' } },
  })
  play({
    code_write: ({ step }) => (step ? '写好了' : shell('echo "a - b" > add.js')),
    code_fix: ({ step }) => (step ? '修好了' : shell('echo "a + b" > add.js')),
    code_review(request) {
      const mended = part(request, 'diff').includes('a + b')
      return structured({
        verdict: mended ? 'pass' : 'fail',
        scope: ['add.js'],
        findings: [{ ...finding, status: mended ? 'resolved' : 'open' }],
      })
    },
    doc: ({ step }) => (step ? '文档好了' : write('README.md', '# 加法')),
  })
  const captain = await newCaptain(rig.host, repo.dir)
  const [{ outcome, results, runId }] = await captain.call(['team_run', { pipeline: 'code', prompt: '写加法' }])
  const steps = ['code_write true', 'code_review false', 'code_fix true', 'code_review true', 'doc true']
  assert.deepEqual([outcome, results.map((row) => `${row.role.slice(5)} ${row.ok}`)], ['passed', steps])
  assert.deepEqual([repo.status(), repo.read('add.js')], [['?? README.md', '?? add.js'], 'a + b\n'])
  assert.deepEqual(
    ['code_write', 'code_review', 'doc'].map((role) => of(role)[0].via),
    ['codex', 'claude', 'host'],
  )
  assert.match(part(of('code_fix')[0], 'findings'), /F1 \[high\] add.js:1: 把减号改成加号/)
  const second = of('code_review').at(-1)
  assert.deepEqual([second.prompts.length, part(second, 'leads').trim()], [1, 'add.js:1 [unrated]: Subtracts'])

  const traces = results.map((row) => readFileSync(row.trace, 'utf8'))
  assert.match(basename(results[0].trace), new RegExp(`^change-\\d{8}-\\d{6}-${runId}\\.md$`))
  assert.match(traces[0], /A add.js \+1 -0[\s\S]*\[exit 0\] echo "a - b" > add.js[\s\S]*Self-report[\s\S]*写好了/)
  assert.match(
    traces[3],
    new RegExp(
      `verdict: pass\\nengine: ocr\\ntree: \\w{40}[\\s\\S]*${basename(results[2].trace)}[\\s\\S]*F1 \\[high, resolved\\]`,
    ),
  )
  assert.equal(readdirSync(join(repo.dir, '.dsh/team/trace')).filter((name) => name.endsWith('.md')).length, 5)
})

test('a pipeline that is killed resumes at its review, and work that never passes is kept out of the workspace', async () => {
  const repo = repository({ 'README.md': '# Hi\n' })
  let killed = false
  const edit = ({ step }) => (step ? '好了' : shell('echo x >> add.js'))
  play({ any: edit, code_review: () => (killed ? structured({ verdict: 'fail', findings: [finding] }) : hang()) })
  const captain = await newCaptain(rig.host, repo.dir)
  const [{ runId }] = await captain.call([
    'team_run',
    { pipeline: 'code', prompt: '写', maxFixes: 1, run_in_background: true },
  ])
  await asked((request) => roleOf(request) === 'code_review', 'the review')
  await rig.host.kill('SIGKILL')
  killed = true
  await rig.host.restart()
  await rig.host.post('/runs/resume', { runId })
  const { outcome, open, delivery, results } = JSON.parse(part({ prompt: await captain.told(/has ended/) }, 'result'))
  assert.deepEqual([outcome, open[0].text, delivery, repo.status()], ['needs_attention', finding.text, 'kept', []])
  assert.deepEqual([of('code_write').length, of('doc').length], [2, 0])
  assert.match(readFileSync(results.at(-1).trace, 'utf8'), /engine: builtin \(ocr failed/)
})

test('M5: a continuable role notifies once for each turn, by either way of continuing it, and a job can be read and killed', async () => {
  const repo = repository({ 'README.md': '# Hi\n' })
  play({
    code_write: (request) => (request.step ? `第 ${request.prompts.length} 轮` : shell('echo x >> a.txt')),
    code_fix: (request) =>
      request.text.includes('收尾') ? '收好了' : request.step ? hang() : shell('echo half > half.txt'),
    read: (request) => (part(request, 'task') === 'stall' ? hang() : '读完了'),
    code_read: ({ step }) => (step ? fail(400, 'no such model') : [say('找到一半'), call('glob', { pattern: '*' })]),
  })
  const captain = await newCaptain(rig.host, repo.dir)
  const raw = async (...calls) =>
    (await rig.host.prompt(captain.session, JSON.stringify(calls))).tools.map(({ text }) => text)
  const [{ kind, subagentId }] = await captain.call(['team_code_write', job('write')])
  await captain.told(/第 1 轮/)
  await captain.call(['team_send', { to: subagentId, content: '再来' }])
  await captain.told(/第 2 轮/)
  assert.match((await raw(['send_message', { agent_id: subagentId, message: '再来' }]))[0], /delivered/)
  await captain.told(/第 3 轮/)
  assert.deepEqual([kind, (await captain.notices()).length, repo.read('a.txt')], ['continuable', 3, 'x\nx\nx\n'])

  const [second] = await captain.call(['team_code_fix', job('stall')])
  await asked((request) => roleOf(request) === 'code_fix' && request.step === 1, 'the stall')
  await raw(['interrupt_agent', { agent_id: second.subagentId }])
  await captain.told(/Its changes are kept/)
  await captain.call(['team_send', { to: second.subagentId, content: '收尾' }])
  await captain.told(/收好了/)
  assert.equal(repo.read('half.txt'), 'half\n', 'a role that is continued still has its files')

  const background = (prompt) => ['team_read', job(prompt, { run_in_background: true })]
  const [quick, stalled] = await captain.call(background('quick'), background('stall'))
  await until(async () => (await rig.host.get(`/runs/${quick.runId}`)).status === 'done', { what: 'the job' })
  const [output, , failed] = await raw(
    ['job_output', { job_id: quick.jobId }],
    ['job_kill', { job_id: stalled.jobId }],
    ['team_code_read', job('x')],
  )
  assert.match(output, /读完了/)
  assert.match(failed, /ROLE_FAILED: .*找到一半.*no such model/)
  await until(async () => (await rig.host.get(`/runs/${stalled.runId}`)).members[0].acceptance === 'cancelled', {
    what: 'the kill',
  })
  assert.equal((await captain.notices()).length, 5)
})

test('a lead with one slot gets its children’s results, and a teammate takes a role’s tools and traces', async () => {
  const repo = repository({ 'README.md': '# Hi\n' })
  const note = (text) => call('team_note', { action: 'add', key: '端口', text })
  play({
    lead: ({ step, results }) =>
      [call('team_run', { tasks: [{ role: 'read', prompt: 'a' }] }), call('team_doc', job('b')), results.join('\n')][
        step
      ],
    read: ({ step }) => (step ? '记下了' : note('8080  端口')),
    doc: ({ step }) => (step ? '写了' : write('b.md', 'b')),
    member: ({ step }) => (step ? '好了' : write('c.md', 'c')),
  })
  const captain = await newCaptain(rig.host, repo.dir)
  const [, lead, again, list] = await captain.call(
    ['team_budget', { maxConcurrent: 1 }],
    ['team_lead', job('go', { run_in_background: false })],
    ['team_note', { action: 'add', text: '8080 端口\n' }],
    ['team_note', { action: 'list' }],
    ['team_create', { name: 't' }],
    ['team_member_add', { name: '文档', role: 'doc' }],
    ['team_create_task', { subject: 'c' }],
  )
  assert.match(lead.output, /记下了[\s\S]*"delivery":"landed"/)
  assert.deepEqual(
    [again.duplicate, list.notes.map(({ key, author }) => [key, author])],
    [true, [['端口', 'team_read']]],
  )
  await captain.told(/Nothing is running/)
  const [, twin] = await captain.call(
    ['team_note', { action: 'add', key: 'b', text: '8080 端口' }],
    ['team_note', { action: 'get', key: 'b' }],
  )
  assert.equal(twin.key, 'b')
  const { tools } = rig.model.requests.find(memberOf)
  assert.deepEqual(
    ['bash', 'write', 'team_send', 'team_note'].map((name) => tools.includes(name)),
    [false, true, true, true],
  )
  const { trace } = (await captain.chat()).records.find((record) => record.author.name === '文档')
  assert.match(readFileSync(trace, 'utf8'), /A c.md/)
})
