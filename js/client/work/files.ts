// Reads a record's measured changes.

import type { ChatRecord } from '../../wire/ChatRecord'
import type { FileChange } from '../../wire/FileChange'
import type { TaskView } from '../../wire/TaskView'
import type { Round } from '../data/transcript'

export const isEditedTest = ({ isTest, status }: FileChange): boolean => isTest && status !== 'added'

/** For each measured path that can be downloaded, its absolute form in `record.files`. */
export function servedFiles({ files, evidence: { changes } }: ChatRecord): Map<string, string> {
  if (!changes) return new Map()
  const present = [...changes.files.filter(({ status }) => status !== 'deleted'), ...changes.ignored]
  // Both `a.txt` and `docs/a.txt` end in `a.txt`, and the shorter is the one at the workspace's top.
  const shortestFirst = files.toSorted((a, b) => a.length - b.length)
  return new Map(
    present.flatMap(({ path }) => {
      const file = shortestFirst.find((file) => file.replaceAll('\\', '/').endsWith(`/${path}`))
      return file ? [[path, file] as const] : []
    }),
  )
}

export function hasVersion({ evidence: { changes } }: ChatRecord): boolean {
  return changes?.hasDiff === true && changes.files.length + changes.ignored.length > 0
}

export const recordsOf = (round: Round, task: TaskView): ChatRecord[] =>
  round.ledger.attemptsAt.get(task.id)?.map((record) => record.get()) ?? []

/** Whether no later attempt at the task was measured. A task's ending and delivery speak of its last. */
export const isLatest = (round: Round, task: TaskView, { attempt }: ChatRecord): boolean =>
  recordsOf(round, task).findLast(({ evidence }) => evidence.changes)?.attempt === attempt

/** Another task's check, run when the two met, says nothing of this one's work. */
export const ranChecks = ({ evidence }: ChatRecord): boolean =>
  evidence.checks.some(({ source }) => source !== 'landed')
