// What the scripted model does as a round's members and reviewer, and what it notes in the journal.

import { call, fail, hang, shell } from '../model/index.mjs'
import { part, pass, reject, stepOf } from '../support/council.mjs'
import { memberOf } from '../support/team.mjs'
import { nameOf } from './journal.mjs'

const OUTAGES = [fail(500), fail(503), fail(429, 'slow down', { 'retry-after': '1' }), hang()]
const OUTAGE_SHARE = 0.015

export function members({ jobs, mates, journal, repo, random, figures }) {
  let stamps = 0
  /** By team member: its latest turn's task, the letters that came with it, and the one that it is sending. */
  const turns = new Map()

  /** Only the stamp is not idempotent, so it shows work that is lost or applied twice. */
  function work({ name, shares }, request) {
    const stamp = `${name}-${++stamps}`
    const commands = [
      `echo ${stamp} >> ${name}.txt`,
      request.prompt.startsWith('# Rework') && `touch ${name}.ok`,
      shares && `sed -i '/^[<=>|]\\{7\\}/d' shared.txt`,
      shares && `(grep -qx ${name} shared.txt || echo ${name} >> shared.txt)`,
      // Something for a death to leave behind.
      '(sleep 600 >/dev/null 2>&1 &)',
      `echo wrote:${stamp}`,
    ]
    return shell(commands.filter(Boolean).join(' && '))
  }

  function teammate(who, job, request) {
    const { step, results, prompt } = request
    if (!step) {
      const letters = journal.lettersIn([...prompt.matchAll(/<message>\n(letter.*)/g)].join())
      for (const letter of letters) journal.receive(who, letter)
      turns.set(who, { letters })
    }
    const turn = turns.get(who)
    // A served tool's result shows that the engine has heard this turn.
    if (/message_id|counts/.test(results.at(-1) ?? '')) {
      for (const letter of turn.letters) journal.letters.get(letter).answered = true
      if (turn.sending) journal.letters.get(turn.sending).acknowledged = true
    }
    if (!job) return step ? 'Read.' : call('team_list', { limit: 1 })
    if (step !== 1) return step ? 'Done.' : work(job, request)
    const to = random.pick(['captain', ...mates.filter((mate) => mate !== who)])
    turn.sending = journal.newLetter(who, to)
    return call('team_send', { to, content: turn.sending, wait_for_reply: false })
  }

  return (request) => {
    figures.requests++
    const job = jobs.find(({ name }) => name === nameOf(part(request, 'task') ?? ''))
    const who = memberOf(request)
    if (job && !request.step && (journal.accepted.has(job.name) || repo.read(`${job.name}.txt`) !== null)) {
      journal.broken.push(`${job.name} was accepted, and is run again: ${stepOf(request)}`)
    }
    for (const [, line, name] of request.results.join().matchAll(/wrote:((job\d+)-\d+)/g)) journal.wrote(name, line)
    if (random.chance(OUTAGE_SHARE)) {
      figures.outages++
      return random.pick(OUTAGES)
    }
    if (who) return teammate(who, job, request)
    if (!request.prompt.includes('<report>') && !request.prompt.startsWith('# Continue\n\nThe model')) {
      return request.step ? 'Done.' : work(job, request)
    }
    if (!job) return 'Done.'
    const mended = request.prompt.includes(`${job.name}.ok`)
    return job.flaw === 'hopeless' || (job.flaw === 'review' && !mended) ? reject('Not yet.') : pass()
  }
}
