// The plugin as a guest of the real host: what it adds to a session, its routes, and how it leaves.

import assert from 'node:assert/strict'
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { request as httpRequest } from 'node:http'
import { join } from 'node:path'
import { after, before, test } from 'node:test'
import { longSleep, openCouncil, replay } from './support/coder.mjs'
import { NO_REVIEW, newGroup } from './support/council.mjs'
import {
  call,
  headless,
  image,
  running,
  shell,
  startHost,
  startModel,
  structured,
  until,
  workspace,
  write,
  writeFiles,
} from './support/index.mjs'

let model
let host

before(async () => {
  model = await startModel()
  host = await startHost({ model })
})
after(() => Promise.all([host?.stop(), model.close()]))

const play = (script) => replay(model, script)
const isMember = ({ prompt }) => prompt.startsWith('# ')
const ours = ({ tools }) => tools.filter((name) => name.startsWith('council_'))
const delegate = (task, member = '代码') => call('council_delegate', { assignments: [{ member, task }] })

/** The parent makes one call, and each member another. */
const once = (parent, member) => (request) => (request.step ? 'Done.' : isMember(request) ? member : parent)

/** What the session's own agent is sent at its next turn. */
async function nextRequest(session) {
  const requests = play(() => 'Hello.')
  await host.prompt(session, 'Hi')
  assert.equal(requests.length, 1)
  return requests[0]
}

test('a solo session pays nothing, and the tools come and go with the mode', async () => {
  const session = await host.newSession(workspace())
  const solo = await nextRequest(session)
  assert.doesNotMatch(JSON.stringify([solo.body.system, solo.body.tools]), /council_|小组/)

  await host.post('/sessions/mode', { sessionId: session, mode: 'council' })
  const council = await nextRequest(session)
  assert.ok(ours(council).includes('council_delegate'))
  assert.match(council.system, /council_delegate/)
  assert.deepEqual(ours(await nextRequest(await host.newSession(workspace()))), [])

  await host.post('/sessions/mode', { sessionId: session.replace('session-', ''), mode: 'solo' })
  play(once(write('a.txt', 'mine')))
  const turn = await host.prompt(session, 'Write it')
  assert.equal(turn.tools[0].isError, false)
})

test('a delegation returns its receipt to the model and its run to the tool card', async () => {
  const council = await openCouncil(host)
  play(once(delegate('Write a.txt {{braces}} \ud83d'), write('a.txt', 'a')))
  const [tool] = (await host.prompt(council.session, 'Go')).tools

  assert.match(tool.text, /## 代码.*\nDone\./)
  const { runs } = await host.get(`/chat?sessionId=${council.session}`)
  assert.deepEqual([runs[0].runId, runs[0].toolCallId, runs[0].turn], [tool.meta.runId, tool.callId, 1])
  assert.equal(readFileSync(join(council.dir, 'a.txt'), 'utf8'), 'a')
})

test('wrong arguments fail the call with a reason, and nothing else', async () => {
  const council = await openCouncil(host)
  play(once([call('council_delegate', { assignments: 'all' }), call('council_status', { extra: 1 })]))
  const turn = await host.prompt(council.session, 'Go')

  assert.deepEqual([turn.text, ...turn.tools.map(({ isError }) => isError)], ['Done.', true, true])
  assert.match(turn.tools[0].text, /assignments/)
})

test("stopping the parent's turn stops its run", async () => {
  const council = await openCouncil(host)
  const sleep = longSleep()
  play(once(delegate('Wait'), shell(sleep)))
  const turn = await host.send(council.session, 'Go')
  await until(() => running(sleep).length)
  await host.cancel(council.session)
  await turn.ended()

  assert.deepEqual(running(sleep), [])
  assert.equal((await host.get(`/chat?sessionId=${council.session}`)).runs[0].cancelled, true)
})

test('E8: a request without the cookie, from another page or host name, or not in JSON changes nothing', async () => {
  // `fetch` does not let us choose the Host header.
  const status = (path, headers, body = JSON.stringify({ name: 'Intruder' })) =>
    new Promise((resolve, reject) => {
      const options = { method: body ? 'POST' : 'GET', headers: { 'content-type': 'application/json', ...headers } }
      const answered = (response) => resolve(response.resume().statusCode)
      httpRequest(`${host.origin}/council/api${path}`, options, answered).on('error', reject).end(body)
    })
  const { cookie } = host
  const { state } = await host.get('/state')

  for (const path of ['/state', '/events?sessionId=a', '/image/a.png']) assert.equal(await status(path, {}, ''), 401)
  assert.equal(await status('/roles', {}), 401)
  assert.equal(await status('/roles', { cookie, origin: 'http://other.invalid' }), 403)
  assert.equal(await status('/roles', { cookie, host: 'other.invalid' }), 403)
  assert.equal(await status('/roles', { cookie, 'content-type': 'text/plain' }), 400)
  assert.equal(await status('/roles', { cookie }, JSON.stringify({ name: 'Big', prompt: 'x'.repeat(9 << 20) })), 413)
  const { status: found, headers, body } = await host.api('GET', '/state')
  assert.deepEqual([found, body.state], [200, state])
  assert.deepEqual([headers.get('cache-control'), headers.get('x-content-type-options')], ['no-store', 'nosniff'])
})

test("E8: a run's files are served in ranges and can run no script; other files are not served", async () => {
  const council = await openCouncil(host, { dir: workspace({ 'private.txt': 'mine' }) })
  play(once('Noted.', write("图 it's.html", '0123456789')))
  const { runId } = await council.run('Write a page')
  const get = (name, range) =>
    host.api('GET', `/file?runId=${runId}&path=${encodeURIComponent(join(council.dir, name))}`, undefined, {
      headers: range && { range },
    })
  const part = async (range) => {
    const { status, headers, body } = await get("图 it's.html", range)
    return [status, headers.get('content-range'), body.toString()]
  }

  assert.deepEqual(await part(), [200, null, '0123456789'])
  assert.deepEqual(await part('bytes=2-4'), [206, 'bytes 2-4/10', '234'])
  assert.deepEqual(await part('bytes=8-99'), [206, 'bytes 8-9/10', '89'])
  assert.deepEqual(await part('bytes=-3'), [206, 'bytes 7-9/10', '789'])
  assert.deepEqual(await part('bytes=10-'), [416, 'bytes */10', ''])
  const { headers } = await get("图 it's.html")
  assert.match(headers.get('content-security-policy'), /^sandbox;/)
  assert.equal(headers.get('content-disposition'), "attachment; filename*=UTF-8''%E5%9B%BE%20it%27s.html")
  assert.equal((await get('private.txt')).status, 404)
})

test('a busy session is archived only by stopping it, and keeps its group when it is restored', async () => {
  const council = await openCouncil(host)
  const sleep = longSleep()
  play(once('Noted.', shell(sleep)))
  const runId = await council.start('Wait')
  await until(() => running(sleep).length)
  const request = { sessionId: council.session }

  await assert.rejects(host.rpc('workspace/archiveSession', { request }), /council/)
  await host.rpc('workspace/archiveSession', { request: { ...request, stopActivity: true } })
  assert.equal((await council.finish(runId)).members[0].acceptance, 'cancelled')
  assert.deepEqual(running(sleep), [])
  await host.rpc('workspace/unarchiveSession', { request })
  await until(async () => (await host.get(`/state?sessionId=${council.session}`)).session.mode === 'council')
  assert.ok(ours(await nextRequest(council.session)).includes('council_delegate'))
})

test('D7: a restart interrupts a run, and the session opens again with its tools', async () => {
  const council = await openCouncil(host)
  const sleep = longSleep()
  play(once(delegate('Greet'), 'Hello.'))
  await host.prompt(council.session, 'Go')
  play(once('Noted.', shell(sleep)))
  const runId = await council.start('Wait')
  await until(() => running(sleep).length)

  assert.deepEqual(await host.stop(), { code: 0, signal: null })
  assert.deepEqual(running(sleep), [])
  await host.restart()
  assert.equal((await host.get(`/runs/${runId}`)).status, 'interrupted')
  assert.ok(ours(await nextRequest(council.session)).includes('council_delegate'))
})

test('W8: what Claude leaves in the project and the temp folder goes at the start after the host is killed', async (t) => {
  const dir = workspace({}, { git: true })
  const listing = () => readdirSync(dir, { recursive: true }).filter((path) => !path.startsWith('.git/dsh-council'))
  const before = listing()
  await host.post('/config', { isolation: 'shared' })
  t.after(() => host.post('/config', { isolation: '' }))
  const group = await newGroup(host, { dir, kinds: ['claude'], policy: NO_REVIEW })
  const sleep = longSleep()
  play((request) => (request.step ? 'Done.' : shell(`echo $TMPDIR > temp.txt; ${sleep}`)))
  await group.start([{ member: 'claude', task: 'Wait' }])
  await until(() => running(sleep).some(({ command }) => command === sleep))
  const temp = readFileSync(join(dir, 'temp.txt'), 'utf8').trim()
  await host.kill('SIGKILL')
  assert.ok(listing().includes('.claude') && existsSync(temp))

  await host.restart()
  await until(() => !existsSync(temp))
  assert.deepEqual(listing().toSorted(), [...before, 'temp.txt'].toSorted())
})

test('a live re-apply or unload leaves nothing of the old engine', async () => {
  const threads = () => {
    const tasks = process.platform === 'linux' ? readdirSync(`/proc/${host.pid}/task`) : []
    return tasks.filter((task) => threadName(task).startsWith('council'))
  }
  const threadName = (task) => {
    try {
      return readFileSync(`/proc/${host.pid}/task/${task}/comm`, 'utf8')
    } catch {
      return 'ended'
    }
  }
  const patch = (row) => writeFiles(host.home, { 'profiles/web/cordis.patch.yml': [{ id: 'council', ...row }] })
  const council = await openCouncil(host)
  const sleep = longSleep()
  play(once('Noted.', shell(sleep)))
  const runId = await council.start('Wait')
  await until(() => running(sleep).length)
  const stream = await host.events(`/events?sessionId=${council.session}`)
  const old = threads()

  patch({ config: { maxConcurrent: 3 } })
  await until(async () => (await host.api('GET', '/state')).body.config?.maxConcurrent === 3)
  assert.deepEqual([running(sleep), stream.ended, threads().filter((task) => old.includes(task))], [[], true, []])
  assert.equal((await host.get(`/runs/${runId}`)).status, 'interrupted')
  play(once(delegate('Greet'), 'Hello.'))
  assert.match((await host.prompt(council.session, 'Go')).tools[0].text, /Hello\./)

  patch({ disabled: true })
  await until(async () => (await host.api('GET', '/state')).status === 404 && !threads().length)
  play(once(write('a.txt', 'mine')))
  assert.equal((await host.prompt(council.session, 'Write it')).tools[0].isError, false)
  play(once(delegate('Greet')))
  assert.match((await host.prompt(council.session, 'Go')).tools[0].text, /unknown tool/)
  assert.doesNotMatch(host.output, /dsh-council:|panicked/)
})

test('headless has the tools in its first request, runs members, and uses a key that was typed in the page', async () => {
  await host.restart()
  await host.post('/config', { imageKey: 'sk-typed-in-the-page' })
  const cwd = workspace({ '.env': 'COUNCIL_CODEX_BIN=/from/the/project/codex\n' })
  const { session } = await host.post('/sessions/mode', {
    sessionId: await host.newSession(cwd),
    mode: 'council',
  })
  await host.post('/members', { name: 'codex', kind: 'codex', model: 'gpt-5.5', groupId: session.groupId })
  const { member } = await host.post('/members', { name: 'Sketcher', kind: 'image', groupId: session.groupId })
  await host.stop()

  const assignments = [
    { member: '代码', task: 'Write a.txt' },
    { member: 'codex', task: 'Write it too', after: ['t3'] },
    { key: 't3', member: member.name, task: 'Draw the sun' },
  ]
  const requests = play((request) => {
    if (request.via === 'image') return image()
    if (request.schema) return structured({ ok: true, reason: 'Good' })
    return once(call('council_delegate', { assignments }), shell('echo a > a.txt'))(request)
  })
  const config = { defaultMode: 'council', defaultGroup: session.groupId }
  const { code, stdout, stderr } = await headless({ model, task: 'Go', cwd, userHome: host.userHome, config })

  assert.deepEqual([code, stdout, stderr], [0, 'Done.\n', ''])
  assert.ok(ours(requests[0]).includes('council_delegate'))
  assert.equal(readFileSync(join(cwd, 'a.txt'), 'utf8'), 'a\n')
  assert.equal(requests.find(({ via }) => via === 'image').key, 'sk-typed-in-the-page')
  assert.ok(
    requests.some(({ via }) => via === 'codex'),
    'E6: the project’s .env does not choose the program',
  )
})

test('without its addon the plugin says so once, and the host works', async () => {
  const modules = join(host.home, 'profiles/headless/node_modules/@zelystaric/dsh-council')
  rmSync(join(modules, `council.${process.platform}-${process.arch}.node`))
  play(() => 'Alone.')
  const { code, stdout, stderr } = await headless({ model, task: 'Hi', userHome: host.userHome })

  assert.deepEqual([code, stdout], [0, 'Alone.\n'])
  assert.match(stderr, /^dsh-council: the plugin is off: council\.\S+\.node cannot be loaded .*\n$/)
})
