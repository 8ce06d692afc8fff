// What was seen from outside the process that dies: its replies and events, the model's requests, the user's files.

import assert from 'node:assert/strict'

export const isAccepted = ({ stage }) => ['passed', 'none'].includes(stage.acceptance)

/** A task's text is its name, which is also its file's. */
export const nameOf = (text) => /^job\d+/.exec(text)?.[0]

const gist = ({ text, step, author, verdict }) => JSON.stringify([text, step, author.name, verdict])

export class Journal {
  /** Promises that were broken where nothing could be thrown, such as inside the model. */
  broken = []
  runs = new Set()
  tasks = new Set()
  accepted = new Set()
  records = new Map()
  /** By task: the lines that its member was told it had written. */
  written = new Map()
  /** By their text: `{from, to, acknowledged, answered}`. */
  letters = new Map()
  /** By recipient, in order, with repeats. */
  inboxes = new Map()

  /** Takes in a batch that the engine has sent as stored. */
  acknowledge({ runs = [], tasks = [], records = [] }) {
    for (const { runId } of runs) this.runs.add(runId)
    for (const task of tasks.filter(({ aside }) => !aside)) {
      this.tasks.add(nameOf(task.task))
      if (isAccepted(task)) this.accepted.add(nameOf(task.task))
    }
    for (const record of records.filter(({ endedAt }) => endedAt)) {
      const key = `${record.runId} ${record.attempt}`
      assert.equal(gist(record), this.records.get(key) ?? gist(record), `record ${key} has changed`)
      this.records.set(key, gist(record))
    }
  }

  /** Checks that `chat`, which is asked for now, holds all that was acknowledged before. */
  async compare(chat) {
    const before = { runs: [...this.runs], tasks: [...this.tasks], accepted: [...this.accepted] }
    before.records = [...this.records.keys()]
    const now = await chat()
    const held = new Journal()
    held.acknowledge(now)
    for (const [what, keys] of Object.entries(before)) {
      const lost = keys.filter((key) => !held[what].has(key))
      assert.deepEqual(lost, [], `acknowledged, then lost (${what}): ${lost}`)
    }
    this.acknowledge(now)
    return now
  }

  wrote(name, line) {
    this.written.set(name, new Set(this.written.get(name)).add(line))
  }

  newLetter(from, to) {
    const text = `letter${this.letters.size + 1}.`
    this.letters.set(text, { from, to })
    return text
  }

  lettersIn(text) {
    return (text.match(/letter\d+\./g) ?? []).filter((letter) => this.letters.has(letter))
  }

  receive(to, text) {
    if (this.letters.get(text).answered) this.broken.push(`${to} was given ${text} again after it had answered`)
    this.inboxes.set(to, [...(this.inboxes.get(to) ?? []), text])
  }

  /** Counts the letters that came again for want of an answer, and those given up, in the chat, when a turn failed. */
  checkMail(notices) {
    const bounces = [...this.records.values()].filter((text) => text.includes('did not reach'))
    const returned = bounces.flatMap((text) => this.lettersIn(text))
    const fromMembers = notices.filter((text) => !text.includes('did not reach'))
    const toCaptain = fromMembers.flatMap((text) => this.lettersIn(text))
    assert.deepEqual(toCaptain, [...new Set(toCaptain)], 'the captain was given a letter twice')
    this.inboxes.set('captain', toCaptain)
    for (const [text, { to, acknowledged }] of this.letters) {
      const arrived = this.inboxes.get(to)?.includes(text) || returned.includes(text)
      assert.ok(arrived || !acknowledged, `${text} was acknowledged, and never reached ${to}`)
    }
    for (const [to, inbox] of this.inboxes) {
      const firsts = [...new Set(inbox)].filter((text) => this.letters.get(text).acknowledged)
      for (const sender of new Set(firsts.map((text) => this.letters.get(text).from))) {
        const own = firsts.filter((text) => this.letters.get(text).from === sender)
        const sent = [...this.letters.keys()].filter((text) => own.includes(text))
        assert.deepEqual(own, sent, `the letters from ${sender} reached ${to} out of order`)
      }
    }
    const all = [...this.inboxes.values()].flat()
    return { repeats: all.length - new Set(all).size, returned: returned.length }
  }

  /** `shared` lists the accepted tasks that add their name to `shared.txt`, and `mended` those that needed a rework. */
  checkFiles(repo, { shared, mended, diskWasFull }) {
    const lines = (file) => repo.read(file).split('\n').filter(Boolean)
    const files = [...[...this.accepted].map((name) => `${name}.txt`), ...mended.map((name) => `${name}.ok`)]
    const expected = [...files.map((file) => `?? ${file}`), ...(shared.length ? [' M shared.txt'] : [])]
    assert.deepEqual(repo.status().sort(), expected.sort(), "the user's files are not exactly the accepted work")
    assert.deepEqual(lines('shared.txt').sort(), ['start', ...shared].sort(), 'a change is not there exactly once')
    for (const name of this.accepted) {
      const [there, told] = [lines(`${name}.txt`), [...(this.written.get(name) ?? [])]]
      // Other lines are from commands whose result never reached the model.
      const kept = there.filter((line) => told.includes(line))
      // On a full disk a turn's files may not be measurable, and the task goes on without them.
      assert.deepEqual(
        kept,
        diskWasFull ? told.filter((line) => there.includes(line)) : told,
        `${name} wrote ${told}, and its file holds ${there}`,
      )
      assert.ok(there.length && there.every((line) => line.startsWith(`${name}-`)), `${name}'s file holds ${there}`)
    }
  }
}
