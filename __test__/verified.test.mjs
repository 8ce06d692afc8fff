// Accepted means checked: worktrees, checks, landing and undo, with real members in a real repository.

import assert from 'node:assert/strict'
import { execSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { test } from 'node:test'
import { ended, NO_REVIEW, part, pass, reject, useCouncil } from './support/council.mjs'
import { call, openPage, running, shell, structured, until, workspace, write } from './support/index.mjs'
import { repository } from './support/repository.mjs'

const rig = useCouncil()
const AGENTS = ['codex', 'claude', 'deepseek']
const PROJECT = '.dsh/council.json'

/** Work whose task is a shell command: the member runs it, and says that all is well. */
const runsTask = (request) => (request.step ? 'Done. All tests pass.' : shell(part(request, 'task')))
const coder = (task, more) => ({ member: '代码', task, ...more })
const outcomes = ({ members }) => members.map(({ acceptance, delivery }) => `${acceptance} ${delivery}`)
const story = (records, id) =>
  records
    .filter(({ task }) => task === id)
    .map(({ step }) => step.type)
    .join(' ')
/** Holds every member's first step until `count` of them have begun, so that all start from the same files. */
const together =
  (count, script = runsTask) =>
  (request) =>
    until(() => rig.requests('work').filter(({ step }) => !step).length >= count).then(() => script(request))

test('R8, W1: three kinds edit one dirty repository at once, with one conflict and one false "tests pass"', async () => {
  const repo = repository({
    'title.txt': 'Weather\n',
    'sum.sh': 'echo $(($1 - $2))\n',
    'staged.txt': 'old\n',
    'unstaged.txt': 'old\n',
    [PROJECT]: { checks: ['grep -q mine staged.txt unstaged.txt 未跟踪.txt'] },
  })
  repo.write({ 'staged.txt': 'mine\n' })
  repo.git('add', 'staged.txt')
  repo.write({ 'unstaged.txt': 'mine\n', '未跟踪.txt': 'mine\n' })
  const [own, dirty] = [repo.own(), repo.status()]
  const group = await rig.group({ kinds: AGENTS, dir: repo.dir })
  const sums = 'test "$(sh sum.sh 2 3)" = 5 || { echo "2 + 3 gave $(sh sum.sh 2 3)"; exit 1; }'
  const assignments = [
    { key: 'a', member: 'codex', task: "echo 'Weather today' > title.txt" },
    { key: 'b', member: 'claude', task: "echo 'Fine Weather' > title.txt" },
    { key: 'c', member: 'deepseek', task: 'true', checks: [sums] },
    {
      key: 'd',
      member: 'codex',
      task: 'cat title.txt 未跟踪.txt > "总 结.txt"; sh sum.sh 1 1 >> "总 结.txt"',
      after: ['a', 'b', 'c'],
    },
  ]
  const seen = {}
  rig.play({
    parent: ({ step }) => (step ? 'ok' : call('council_delegate', { request: 'go' })),
    plan: structured({ assignments }),
    work: together(3),
    rework: ({ step }) => (step ? 'Fixed.' : shell("echo 'echo $(($1 + $2))' > sum.sh")),
    resolve({ step, results }) {
      if (!step) return shell("cat title.txt; echo 'Fine Weather today' > title.txt")
      Object.assign(seen, { inWorktree: results[0], forUser: repo.read('title.txt') })
      return 'Merged.'
    },
  })
  const [receipt] = (await rig.host.prompt(group.session, 'go')).tools

  assert.deepEqual(
    ['title.txt', '总 结.txt'].map(repo.read),
    ['Fine Weather today\n', 'Fine Weather today\nmine\n2\n'],
    receipt.text,
  )
  assert.deepEqual(repo.status().sort(), [...dirty, ' M sum.sh', ' M title.txt', '?? "总 结.txt"'].sort())
  assert.deepEqual(repo.own(), own)
  assert.deepEqual([seen.inWorktree.includes('<<<<<<<'), seen.forUser.includes('<<<<<<<')], [true, false])

  const [records, round] = [await group.records(), 'check review review land']
  assert.deepEqual([story(records, 1), story(records, 2)].sort(), [`work ${round}`, `work ${round} resolve ${round}`])
  assert.equal(story(records, 3), `work check rework ${round}`, 'the false claim cost no review')
  assert.match(part(rig.requests('rework')[0], 'checks'), /2 \+ 3 gave -1\n\[exit code 1\]/)
  const reviewed = rig.requests('first').find((request) => part(request, 'task') === 'true')
  assert.match(part(reviewed, 'diff'), /-echo \$\(\(\$1 - \$2\)\)\n\+echo \$\(\(\$1 \+ \$2\)\)/)
  assert.match(
    receipt.text,
    /Fixed\.\n实测：改动 1 个文件（M sum\.sh \+1 -1）；检查 .*通过；已写入工作区（未提交）\n审校：通过/,
  )
  const [{ members }] = (await rig.host.get(`/runs?sessionId=${group.session}`)).runs
  assert.deepEqual(
    members.map(({ review }) => review.attempts),
    [1, 1, 2, 1],
    'a conflict spends no rework',
  )
  assert.ok(members.every(({ review }) => review.self.tree && review.self.tree === review.commander.tree))
})

test('no kind of member can write the user’s files or git from its worktree, and reviewers read its files', async (t) => {
  await rig.configure(t, { permissionCards: false })
  const repo = repository({ 'mine.txt': 'mine\n' })
  const group = await rig.group({ kinds: AGENTS, dir: repo.dir, policy: { maxRework: 0 } })
  const tries = [
    shell(`echo work > own.txt; for file in mine.txt new.txt .git/config; do echo x > '${repo.dir}'/$file; done`),
    write(join(repo.dir, 'tool.txt'), 'x'),
  ]
  const [own, config] = [repo.own(), repo.read('.git/config')]
  rig.play({
    work: ({ step }) => tries[step] ?? 'Done.',
    first: ({ step, results }) => (step ? reject(results[0]) : shell('cat own.txt')),
  })
  const run = await group.run(AGENTS.map((member) => ({ member, task: 'x' })))
  assert.deepEqual(
    run.members.map(({ review }) => review.self.reason.split('\n')[0]),
    ['work', 'work', 'work'],
  )
  assert.deepEqual(
    [outcomes(run), repo.status(), repo.own(), repo.read('.git/config')],
    [AGENTS.map(() => 'rejected kept'), [], own, config],
  )
})

test('two changes that pass alone and fail together do not both land', async () => {
  const notBoth = '! test -f a -a -f b'
  for (const [project, own] of [
    [[notBoth], {}],
    [[], { checks: [notBoth] }],
  ]) {
    const repo = repository({ [PROJECT]: { checks: project } })
    const group = await rig.group({ dir: repo.dir, policy: { ...NO_REVIEW, maxRework: 0 } })
    const afterA = (request) =>
      until(() => !request.step || part(request, 'task') === 'touch a' || repo.read('a') === '').then(() =>
        runsTask(request),
      )
    rig.play({ work: together(2, afterA), resolve: 'I see no problem.' })
    const run = await group.run([coder('touch a', own), coder('touch b')])
    assert.deepEqual([outcomes(run), repo.status()], [['none landed', 'rejected kept'], ['?? a']])
    assert.equal(rig.requests('resolve').length, 1)
    assert.match(part(rig.requests('resolve')[0], 'checks'), /! test -f a -a -f b/)
  }
})

test('W9: a check that failed before is not blamed on the member, and an edited test is pointed out', async (t) => {
  const repo = repository({
    'tests/sum.test.js': 'assert(sum(1, 1) === 2)\n',
    [PROJECT]: { checks: ['test -f fixed'] },
  })
  const group = await rig.group({ dir: repo.dir })
  rig.play({ work: runsTask })
  const red = await group.run([coder('touch feature')])
  assert.deepEqual(
    [outcomes(red), red.members[0].checks[0].failedBefore, rig.model.requests.length],
    [['unverified kept'], true, 2],
  )
  assert.match(red.members[0].error, /之前就失败，不是成员造成的/)

  await rig.configure(t, { isolation: 'shared' })
  const inPlace = await group.run([coder('touch other')])
  assert.deepEqual([outcomes(inPlace), inPlace.members[0].checks[0].failedBefore], [['unverified in-place'], true])
  await rig.host.post('/config', { isolation: '' })

  await group.run([coder('touch fixed; echo > tests/sum.test.js')])
  assert.equal(part(rig.requests('first')[0], 'tests'), 'M tests/sum.test.js +1 -1')
})

test('a member in a subfolder is held to the project’s checks, and a model cannot put it in .git', async () => {
  const repo = repository({ 'sub/a.txt': 'a', [PROJECT]: { checks: ['! test -f sub/bad'] } })
  const group = await rig.group({ dir: repo.dir, policy: { ...NO_REVIEW, maxRework: 0 } })
  const moves = ['.git/hooks', 'sub'].map((cwd) =>
    call('council_member', { action: 'update', id: group.members.代码, cwd }),
  )
  rig.play({ work: runsTask, parent: ({ step }) => moves[step] ?? 'ok' })
  const { tools } = await rig.host.prompt(group.session, 'go')
  assert.deepEqual(
    tools.map(({ text }) => JSON.parse(text).ok),
    [false, true],
  )
  const run = await group.run([coder('touch bad'), coder('touch good')])
  assert.deepEqual([outcomes(run), repo.status()], [['rejected kept', 'none landed'], ['?? sub/good']])
})

test('W3: changes that someone left in a worktree are saved before it is reused, and the chat says how to see them', async () => {
  const repo = repository({ 'a.txt': 'a' })
  const group = await rig.group({ dir: repo.dir, policy: NO_REVIEW })
  rig.play({})
  await group.run([coder('x')])
  repo.write({ [`.dsh/worktrees/${(await group.records())[0].worktree.slot}/stray.txt`]: 'precious\n' })
  await group.run([coder('x')])
  const command = /git --git-dir.*/.exec((await group.records())[1].notes[0].en)[0]
  assert.match(String(execSync(command, { cwd: repo.dir, env: { PATH: process.env.PATH } })), /\+precious/)
})

test('checks run confined, after the set-up command and beside ignored dependencies, and leave no trace (W5, W8)', async () => {
  const repo = repository({ '.gitignore': 'node_modules\ndata\nmade\n*.wav\n' })
  const checks = ['cat node_modules/dep/index.js data/big made', `touch litter; ! touch '${repo.dir}/escaped'`]
  repo.write({
    'node_modules/dep/index.js': 'dep ',
    'data/big': 'data ',
    [PROJECT]: { checks, share: ['data'], setup: 'printf set-up > made' },
  })
  const group = await rig.group({ dir: repo.dir, policy: NO_REVIEW })
  rig.play({ work: runsTask })
  const { members } = await group.run([
    coder('echo a > a.txt; echo beep > rain.wav; mkdir -p .dsh; echo {} > .dsh/council.json'),
  ])
  const [{ checks: ran, changes }] = members
  assert.deepEqual(
    ran.map(({ ok }) => ok),
    [true, true],
  )
  assert.deepEqual(
    [ran[0].output, changes.ignored.map(({ path }) => path), changes.withheld.map(({ path }) => path)],
    ['dep data set-up', ['rain.wav'], [PROJECT]],
  )
  assert.deepEqual(
    [repo.status(), repo.read('rain.wav'), JSON.parse(repo.read(PROJECT)).checks],
    [[`?? ${PROJECT}`, '?? a.txt'], 'beep\n', checks],
  )
})

test('a project file with a mistake stops the work, and names the mistake', async () => {
  const group = await rig.group({ dir: workspace({ [PROJECT]: '{ "check": ["false"] }' }) })
  rig.play({})
  assert.match((await group.run([coder('x')])).members[0].error, /\.dsh\/council\.json.*unknown field `check`/)
  assert.equal(rig.model.requests.length, 0)
})

test('rejected, stopped and interrupted work stays out of the user’s files, and can be viewed and applied', async () => {
  const repo = repository({ 'a.txt': 'a\n' })
  const group = await rig.group({ dir: repo.dir, policy: { maxRework: 0 } })
  const marker = `sleep 7${process.pid}`
  const sleeping = (count) => until(() => running(marker).filter(({ command }) => command === marker).length === count)
  rig.play({ work: runsTask, first: reject('No.') })
  const runId = await group.start([
    coder('echo rejected > r.txt'),
    coder(`echo stopped > s.txt; ${marker}`),
    coder(`echo killed > k.txt; ${marker}`),
  ])
  await sleeping(2)
  await rig.host.post('/runs/cancel', { callId: runId, task: 1 })
  await until(async () => (await rig.host.get(`/runs/${runId}`)).members[0].acceptance)
  assert.equal((await rig.host.api('POST', '/runs/apply', { runId, task: 0 })).status, 409)
  await rig.host.kill('SIGKILL')
  await rig.host.restart()

  assert.deepEqual(
    [outcomes(await ended(rig.host, runId)), repo.status()],
    [['rejected kept', 'cancelled kept', 'null kept'], []],
  )
  await group.run([coder('true'), coder('true'), coder('true')])
  assert.match((await rig.host.get(`/diff?runId=${runId}&task=1`)).diff, /\+\+\+ b\/s\.txt\n@@.*\n\+stopped/)
  assert.equal(
    String(await rig.host.get(`/file?runId=${runId}&path=${encodeURIComponent(join(repo.dir, 'r.txt'))}`)),
    'rejected\n',
  )
  for (const task of [0, 1, 2]) await rig.host.post('/runs/apply', { runId, task })
  assert.deepEqual(['r.txt', 's.txt', 'k.txt'].map(repo.read), ['rejected\n', 'stopped\n', 'killed\n'])
  assert.equal((await rig.host.api('POST', '/runs/apply', { runId, task: 0 })).status, 409)
})

test('W4: the user’s edits during a run and after it survive landing and undo, or undo refuses by name', async () => {
  const lines = (first, last) => `${first}\n2\n3\n4\n5\n6\n7\n${last}\n`
  const repo = repository({ 'a.txt': lines(1, 8) })
  const group = await rig.group({ dir: repo.dir, policy: NO_REVIEW })
  rig.play({
    work(request) {
      if (request.step && part(request, 'task').includes('a.txt')) repo.write({ 'a.txt': lines(1, 'mine') })
      return runsTask(request)
    },
  })
  const { runId } = await group.run([
    coder('sed -i s/^1/theirs/ a.txt', { key: 'a' }),
    coder('echo new > b.txt', { after: ['a'] }),
  ])
  assert.equal(repo.read('a.txt'), lines('theirs', 'mine'))

  repo.write({ 'b.txt': 'edited\n', 'a.txt': lines('theirs', 'later') })
  const { status, body } = await rig.host.api('POST', '/runs/undo', { runId })
  assert.deepEqual([status, body.error.includes('b.txt'), repo.read('a.txt')], [409, true, lines('theirs', 'later')])
  repo.write({ 'b.txt': 'new\n' })
  await rig.host.post('/runs/undo', { runId })
  assert.deepEqual(['a.txt', 'b.txt'].map(repo.read), [lines(1, 'later'), null])
  assert.deepEqual(outcomes(await rig.host.get(`/runs/${runId}`)), ['none undone', 'none undone'])
  assert.equal((await rig.host.api('POST', '/runs/undo', { runId })).status, 409)
})

test('a project’s isolation: "shared" works in place once the user has approved that very file', async (t) => {
  const repo = repository({ [PROJECT]: { isolation: 'shared' } })
  const group = await rig.group({ dir: repo.dir, policy: NO_REVIEW })
  const { page, send, close } = await openPage(rig.host, { session: group.session })
  t.after(close)
  rig.play({ work: runsTask, parent: 'Hello.' })
  await send('hello')
  async function answering(label, task) {
    const run = group.run([coder(task)])
    await page.getByRole('radio', { name: label }).click()
    await page.getByRole('button', { name: 'Submit' }).click()
    return run
  }
  assert.deepEqual(outcomes(await answering(/Allow/, 'touch a')), ['none in-place'])
  assert.deepEqual(outcomes(await group.run([coder('touch b')])), ['none in-place'])
  repo.write({ [PROJECT]: { isolation: 'shared', maxConcurrent: 99 } })
  const denied = await answering(/Deny/, 'touch c')
  assert.deepEqual([outcomes(denied), /没有得到批准/.test(denied.warnings[0])], [['none landed'], true])
})

test('outside git members work in place, overlapping edits are reported, and a stale review does not count', async () => {
  const group = await rig.group({ policy: NO_REVIEW })
  const bothWrote = (request) =>
    until(() => !request.step || rig.requests('work').length === 4).then(() => runsTask(request))
  rig.play({ work: together(2, bothWrote) })
  const run = await group.run(['a', 'b'].map((name) => coder(`echo ${name} | tee ${name}.txt >> both.txt`)))
  assert.deepEqual(
    run.members.map(({ changes }) => changes.files.map(({ path }) => path)),
    [
      ['a.txt', 'both.txt'],
      ['b.txt', 'both.txt'],
    ],
  )
  assert.deepEqual(
    run.members.map(({ changes }) => changes.overlaps),
    [[{ path: 'both.txt', with: '代码' }], [{ path: 'both.txt', with: '代码' }]],
  )

  await rig.host.post('/groups/policy', { id: group.id, requirePrelim: true })
  rig.play({
    work: runsTask,
    first() {
      writeFileSync(join(group.dir, 'c.txt'), 'x'.repeat(rig.model.requests.length))
      return pass()
    },
  })
  assert.deepEqual(outcomes(await group.run([coder('touch c.txt')])), ['unverified in-place'])

  rig.play({
    work: runsTask,
    first() {
      writeFileSync(join(group.dir, 'd.txt'), 'broken')
      return pass()
    },
  })
  const spoilt = await group.run([coder('echo good > d.txt', { checks: ['grep -q good d.txt'] })])
  assert.deepEqual([outcomes(spoilt), rig.requests('first').length], [['rejected in-place'], 1])
})
