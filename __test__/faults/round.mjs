// One round: a council run and a team in one repository, and the user who sees them through whatever happens.

import assert from 'node:assert/strict'
import { repository } from '../support/repository.mjs'
import { isAccepted, Journal, nameOf } from './journal.mjs'
import { members } from './members.mjs'

const MODELS = { codex: 'gpt-5.5', claude: 'claude-sonnet-5' }
const LETTERS = 4

/** A reply that is not a success. */
export class Refused extends Error {}

/** A `flaw` is mended by a rework, unless it is `hopeless`. Nothing comes after a hopeless task. */
function drawJobs(random, size) {
  const jobs = []
  for (const way of ['council', 'team']) {
    for (let count = 0; count < size; count++) {
      const flaw = random.pick([null, null, 'check', way === 'team' ? 'check' : 'review', count ? 'hopeless' : null])
      const after = jobs.filter((job) => job.way === way && job.flaw !== 'hopeless' && random.chance(0.3))
      const name = `job${jobs.length + 1}`
      const check = { check: `test -f ${name}.ok`, hopeless: way === 'team' && 'false' }[flaw]
      const checks = [check || `test -s ${name}.txt`]
      jobs.push({ name, way, flaw, checks, after: after.map((job) => job.name), shares: random.chance(0.4) })
    }
  }
  return jobs
}

export class Round {
  journal = new Journal()
  repo = repository({ 'shared.txt': 'start\n' })
  sessions = {}
  diskWasFull = false
  #lettersLeft = LETTERS
  #reassigned = false
  #groupIsReady = false

  constructor({ kinds, size, random, figures }) {
    Object.assign(this, { kinds, random, figures, jobs: drawJobs(random, size) })
    this.mates = ['ann', 'bob', 'cy'].slice(0, Math.max(2, kinds.length))
    this.script = members(this)
  }

  async #ask(host, method, path, body) {
    const reply = await host.api(method, path, body)
    if (reply.status !== 200) throw new Refused(`${path}: ${JSON.stringify(reply.body)}`)
    return reply.body
  }

  #post = (host, path, body) => this.#ask(host, 'POST', path, body)
  #member = (at) => ({ kind: this.kinds[at % this.kinds.length], model: MODELS[this.kinds[at % this.kinds.length]] })

  async open(host) {
    for (const mode of ['council', 'team']) {
      if (!this.sessions[mode]) {
        const sessionId = await host.newSession(this.repo.dir)
        const { session } = await this.#post(host, '/sessions/mode', { sessionId, mode })
        this.sessions[mode] = sessionId
        if (mode === 'council') this.group = session.groupId
      }
      await host.watch(this.sessions[mode])
    }
  }

  /** Both sessions' chats, checked against the journal. */
  look(host) {
    return this.journal.compare(async () => {
      const chats = []
      for (const id of Object.values(this.sessions)) chats.push(await this.#ask(host, 'GET', `/chat?sessionId=${id}`))
      const all = (list) => chats.flatMap((chat) => chat[list] ?? [])
      this.seen = { runs: all('runs'), tasks: all('tasks'), records: all('records') }
      return this.seen
    })
  }

  /** Does the next things that the user or the captain would. Returns whether all is over. */
  async tend(host) {
    const { runs, tasks, records } = await this.look(host)
    const run = (way) => runs.find((run) => run.way === way)
    const taskOf = ({ name }) => tasks.find((task) => nameOf(task.task) === name)
    for (const { runId } of runs.filter(({ status }) => status === 'interrupted')) {
      await this.#post(host, '/runs/resume', { runId })
      this.figures.resumes++
    }
    if (!run('council')) await this.#delegate(host)
    const orders = this.#orders(run('team'), taskOf)
    if (orders.length) await this.#command(host, orders)

    const states = this.jobs.map((job) => [job, taskOf(job)])
    const isOver = ([{ flaw }, task]) =>
      task && (flaw === 'hopeless' ? task.stage.acceptance === 'rejected' : isAccepted(task))
    for (const [job, task] of states.filter((state) => state[1]?.stage.type === 'ended' && !isOver(state))) {
      assert.ok(!isAccepted(task), `${job.name} is accepted, though it passed no gate`)
      assert.equal(this.repo.read(`${job.name}.txt`), null, `${job.name} has failed, yet its work has landed`)
      if (!job.after.every((name) => isAccepted(taskOf({ name })))) continue
      await this.#post(host, '/runs/retry', { runId: task.runId, task: task.id })
      this.figures.retries++
    }
    const unread = records.some(({ envelope }) => ['waiting', 'carried'].includes(envelope?.state.type))
    const atRest = tasks.every(({ stage }) => stage.type === 'ended') && run('council')?.status === 'done'
    return !orders.length && states.every(isOver) && atRest && !unread
  }

  async #delegate(host) {
    const names = this.kinds.map((kind) => (kind === 'deepseek' ? '代码' : kind))
    if (!this.#groupIsReady) {
      const { state } = await this.#post(host, '/groups/policy', { id: this.group, requireCommander: false })
      const { memberIds } = state.groups.find(({ id }) => id === this.group)
      for (const [at, name] of names.entries()) {
        if (state.members.some((member) => member.name === name && memberIds.includes(member.id))) continue
        await this.#post(host, '/members', { name, ...this.#member(at), groupId: this.group })
      }
      this.#groupIsReady = true
    }
    const assignments = this.jobs
      .filter(({ way }) => way === 'council')
      .map(({ name, after, checks }, at) => ({
        key: name,
        task: name,
        member: names[(at + 1) % names.length],
        after,
        checks,
      }))
    const { runId } = await this.#post(host, '/confirm', {
      id: this.group,
      sessionId: this.sessions.council,
      assignments,
    })
    this.journal.runs.add(runId)
  }

  /** What the captain has yet to do. A call whose reply was lost is made again only if it had no effect. */
  #orders(team, taskOf) {
    if (!team) return [['team_create', { name: 'crew' }]]
    const absent = this.mates.slice(team.team.members.length)
    if (absent.length)
      return absent.map((name) => ['team_member_add', { name, ...this.#member(this.mates.indexOf(name)) }])
    const jobs = this.jobs.filter(({ way }) => way === 'team')
    const ready = jobs.filter((job) => !taskOf(job) && job.after.every((name) => taskOf({ name })))
    const orders = ready.map(({ name, after, checks }) => [
      'team_create_task',
      { subject: name, checks, dependencies: after.map((name) => taskOf({ name }).key) },
    ])
    const working = jobs.map(taskOf).find((task) => task?.stage.type === 'active' && task.stage.step.type === 'work')
    if (working && !this.#reassigned) {
      this.#reassigned = true
      orders.push(['team_reassign_task', { task_id: working.key, assignee: this.random.pick(this.mates) }])
    }
    for (let count = 0; count < 2 && this.#lettersLeft; count++, this.#lettersLeft--) {
      const to = this.random.pick(this.mates)
      orders.push(['team_send', { to, content: this.journal.newLetter('captain', to), wait_for_reply: false }])
    }
    return orders
  }

  async #command(host, orders) {
    const results = await host.tools(this.sessions.team, orders)
    for (const [name, args] of orders.filter((_, at) => results[at])) {
      if (name === 'team_create_task') this.journal.tasks.add(args.subject)
      if (name === 'team_send') this.journal.letters.get(args.content).acknowledged = true
      if (name === 'team_reassign_task') this.figures.reassignments++
    }
  }

  /** Once `tend` has said that all is over. */
  async audit(host) {
    const { journal, figures } = this
    const notices = await host.notices(this.sessions.team)
    const good = this.jobs.filter(({ flaw }) => flaw !== 'hopeless')
    const names = (jobs) => jobs.map(({ name }) => name)
    assert.deepEqual([...journal.accepted].sort(), names(good).sort())
    const mended = good.filter(({ name, flaw }) => flaw || this.repo.read(`${name}.ok`) !== null)
    journal.checkFiles(this.repo, {
      shared: names(good.filter((job) => job.shares)),
      mended: names(mended),
      diskWasFull: this.diskWasFull,
    })
    for (const [figure, count] of Object.entries(journal.checkMail(notices))) figures[figure] += count
    figures.rounds++
    figures.accepted += good.length
    figures.rejected += this.jobs.length - good.length
    figures.records += journal.records.size
    figures.letters += [...journal.letters.values()].filter((letter) => letter.acknowledged).length
  }
}
