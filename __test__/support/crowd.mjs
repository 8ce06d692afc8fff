// A team far larger than a test can play, made of copies of a real team's task and record, and fed to the real page.

/** Runs in the page, and keeps hold of its stream so that events can be put into it. */
export function tapStream() {
  window.EventSource = class extends EventSource {
    constructor(...args) {
      super(...args)
      if (this.url.includes('/council/api/events')) window.councilStream = this
    }
  }
}

/** Runs in the page, and lets it draw each batch. */
async function deliver(batches) {
  for (const data of batches) {
    window.councilStream.onmessage({ data })
    await new Promise(requestAnimationFrame)
  }
}

export const feed = (page, batches) =>
  page.evaluate(
    deliver,
    batches.map((batch) => JSON.stringify(batch)),
  )

/** `real` is `GET /chat` of a team with a completed task. The crowd is in chains of five, with two records a task. */
export function crowdOf(real, size) {
  const [run] = real.runs
  const model = real.tasks.find(({ stage }) => stage.type === 'ended')
  const said = real.records.find(({ step }) => step.type === 'work')
  const author = (id) => run.team.members[id % run.team.members.length].author
  const task = (id, stage) => ({
    ...model,
    id,
    key: `t${id + 1}`,
    task: `Job ${id + 1}`,
    member: author(id),
    after: id % 5 ? [id - 1] : [],
    stage,
  })
  const record = (attempt, id, type) => {
    const at = said.startedAt + attempt * 10
    const times = { startedAt: at, activeAt: at, endedAt: at + 10 }
    return { ...said, ...times, attempt, task: id, author: author(id), text: `Result ${attempt}`, state: { type } }
  }
  const head = { ...run, team: { ...run.team, tasks: size, completed: size } }
  const batch = (more) => ({ reset: false, stateChanged: false, now: Date.now(), runs: [head], deltas: [], ...more })
  return {
    whole: batch({
      reset: true,
      tasks: Array.from({ length: size }, (_, id) => task(id, model.stage)),
      records: Array.from({ length: 2 * size }, (_, attempt) => record(attempt, attempt >> 1, 'done')),
    }),
    /** Each of `count` further attempts starts and ends. */
    events: (count) =>
      Array.from({ length: count }, (_, n) => [2 * size + n, n % 10]).flatMap(([attempt, id]) => [
        batch({
          tasks: [task(id, { type: 'active', step: said.step, attempt })],
          records: [record(attempt, id, 'running')],
        }),
        batch({ tasks: [task(id, model.stage)], records: [record(attempt, id, 'done')] }),
      ]),
  }
}
