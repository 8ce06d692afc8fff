// Plays rounds, and strikes at them until the faults are used up. The last round is then left to end.

import assert from 'node:assert/strict'
import { setTimeout as sleep } from 'node:timers/promises'
import { remove } from '../support/scratch.mjs'
import { bareStage } from './bare.mjs'
import { fillDisk, noProcessIn, race } from './hazards.mjs'
import { seeded } from './random.mjs'
import { realStage } from './real.mjs'
import { Refused, Round } from './round.mjs'

/** `span`: a fault comes within this many commits, and then within `jitter` ms. `stuck`: the longest wait for one. */
const STAGES = {
  core: { open: bareStage, size: 3, span: 14, jitter: 40, stuck: 60_000, rivals: 0.2 },
  disk: { open: bareStage, size: 3, span: 25, jitter: 40, stuck: 60_000, fills: true },
  host: { open: realStage, size: 3, span: 18, jitter: 500, stuck: 150_000 },
}
const LOOK_EVERY_MS = 500
const FIGURES =
  'faults rounds accepted rejected records letters repeats returned requests outages resumes retries reassignments races'

/** Throws at the first broken promise. `disk` needs a small file system of its own under `COUNCIL_TEST_DIR`. */
export async function campaign(name, { seed, faults, size = STAGES[name].size, progress }) {
  const plan = STAGES[name]
  const figures = Object.fromEntries(FIGURES.split(' ').map((figure) => [figure, 0]))
  const random = seeded(seed, name)
  let round
  const stage = await plan.open((request) => round.script(request))

  /** Returns whether the round is over. */
  async function life() {
    const host = await stage.start()
    const state = { commits: 0, movedAt: Date.now(), ending: false }
    const stages = new Map()
    const listen = () => {
      for (const { id, data } of host.events()) {
        if (!id) continue
        round.journal.acknowledge(data)
        for (const { runId, id, stage } of data.tasks ?? []) stages.set(`${runId} ${id}`, stage)
        Object.assign(state, { commits: state.commits + 1, movedAt: Date.now() })
      }
      assert.deepEqual(round.journal.broken, [])
      assert.ok(Date.now() - state.movedAt < plan.stuck, 'a run is stuck')
    }
    const wait = async (commits) => {
      for (const end = state.commits + commits; state.commits < end && !state.ending; listen()) await sleep(5)
    }

    /** Reading a whole chat costs more than a life does, so the user looks seldom. */
    async function pause() {
      for (const end = Date.now() + LOOK_EVERY_MS; Date.now() < end && !state.ending; ) await sleep(10)
    }

    async function tend() {
      if (plan.rivals && figures.faults < faults && random.chance(plan.rivals)) {
        state.racing = true
        const rival = await stage.start()
        try {
          await race(round, [host, rival], figures)
          await sleep(random.below(200))
        } finally {
          await rival.kill()
          state.racing = false
        }
      }
      for (let opened = false; !state.ending; await pause()) {
        try {
          if (!opened) await round.open(host)
          opened = true
          if (await round.tend(host)) return true
        } catch (error) {
          if (error instanceof Refused) round.refusal = error.message
          // A call fails when its host is killed under it.
          else if (error instanceof assert.AssertionError || !state.ending) throw error
        }
      }
    }

    async function strike() {
      while (!state.ending) {
        if (figures.faults >= faults) return wait(Number.POSITIVE_INFINITY)
        // Some deaths come while the last one is being recovered from.
        if (random.chance(0.15) && round.seen) await sleep(random.below(plan.jitter * 8))
        else await wait(3 + random.below(plan.span))
        await sleep(random.below(plan.jitter))
        while (state.racing) await sleep(2)
        if (state.ending) return
        figures.faults++
        for (const { step } of [...stages.values()].filter(({ type }) => type === 'active')) {
          figures[`cut ${step.type}`] = (figures[`cut ${step.type}`] ?? 0) + 1
        }
        if (!plan.fills) return
        round.diskWasFull = true
        const dies = random.chance(0.3)
        await fillDisk(stage.home, 50 + random.below(700), dies ? end : undefined)
      }
    }

    const end = () => {
      state.ending = true
      state.killed ??= host.kill()
      return state.killed
    }
    const [tending, striking] = [tend(), strike()]
    try {
      const over = await Promise.race([tending, striking])
      state.ending = true
      if (!over) return false
      await striking
      if (state.killed) return false
      await round.audit(host)
      return true
    } finally {
      await end()
      await Promise.all([tending, striking])
      listen()
      await noProcessIn([stage.home, round.repo.dir])
    }
  }

  try {
    while (figures.faults < faults) {
      round = new Round({ kinds: stage.kinds, size, random: seeded(seed, name, figures.rounds), figures })
      while (!(await life()));
      remove(round.repo.dir)
      progress?.(figures)
    }
  } catch (error) {
    const tasks = round.seen?.tasks.map(({ task, stage, delivery }) => `${task} ${JSON.stringify(stage)} ${delivery}`)
    const context = [...(tasks ?? []), round.refusal, ...stage.log.slice(-5)].filter(Boolean).join('\n')
    throw new Error(`${name}, seed ${seed}, after ${figures.faults} faults, in ${round.repo.dir}:\n${context}`, {
      cause: error,
    })
  } finally {
    await stage.close()
  }
  return figures
}
