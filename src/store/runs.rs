//! Runs, their tasks and their records. A run has an owner for exactly as long as it is going.

use std::path::Path;

use rusqlite::params;

use super::{Json, Sql, Tables, signed};
use crate::model::*;

/// Counts the commits to runs. A page that has seen one needs only the runs changed since.
pub type Rev = u64;

impl Tables<'_> {
    pub fn rev(&self) -> Sql<Rev> {
        self.0
            .prepare_cached("SELECT coalesce(max(rev), 0) FROM runs")?
            .query_one([], |row| row.get(0))
            .map(i64::unsigned_abs)
    }

    /// Stores a run's head, numbering it if it is new. `listing` is for a run that has ended.
    pub fn put_run(&self, head: &mut RunHead, owner: Option<&OwnerId>, listing: Option<&Listing>) -> Sql<Rev> {
        let (rev, session) = (self.rev()? + 1, head.view.session_id.bare().to_owned());
        let owner = owner.filter(|_| head.view.status.is_going()).map(|owner| &owner.0);
        if head.view.number == 0 {
            let mut next = self.0.prepare_cached("SELECT coalesce(max(number), 0) + 1 FROM runs WHERE session = ?")?;
            head.view.number = next.query_one([&session], |row| row.get(0)).map(i64::unsigned_abs)?;
            let (id, number, at) = (&head.view.run_id.0, signed(head.view.number), signed(head.view.started_at));
            self.run(
                "INSERT INTO runs (id, session, number, started_at, rev, head) VALUES (?, ?, ?, ?, 0, '')",
                params![id, session, number, at],
            )?;
        }
        let team = head.view.team.as_ref().filter(|_| head.view.status != RunStatus::Done);
        let team = team.map(|team| team.workspace.to_string_lossy());
        let values = params![owner, signed(rev), listing.map(Json), Json(&*head), team, head.view.run_id.0];
        self.run("UPDATE runs SET owner = ?, rev = ?, listing = ?, head = ?, team = ? WHERE id = ?", values)?;
        Ok(rev)
    }

    /// The commit that last changed a run.
    pub fn rev_of(&self, id: &RunId) -> Sql<Option<Rev>> {
        Ok(self.rows("SELECT rev FROM runs WHERE id = ?", [&id.0], |row| row.get(0).map(i64::unsigned_abs))?.pop())
    }

    /// The team that the session leads, or else the one that the workspace has. An archived one is neither.
    pub fn team_of(&self, session: &SessionId, workspace: &Path) -> Sql<Option<RunHead>> {
        let sql = "SELECT head FROM runs INDEXED BY runs_by_team WHERE team IS NOT NULL AND (session = ?1 OR team = ?2)
                   ORDER BY session = ?1";
        Ok(self.values(sql, params![session.bare(), workspace.to_string_lossy()])?.pop())
    }

    /// Of the runs that changed last. Those that a restart cut short are among them. A lead's children are left out,
    /// since it will call them again.
    pub fn due_to_resume(&self) -> Sql<Vec<RunId>> {
        let sql = "SELECT id FROM (SELECT id, head, rev FROM runs ORDER BY rev DESC LIMIT 200) WHERE head ->> '$.due'
                   AND (head ->> '$.view.way' NOT IN ('roles', 'pipeline') OR head ->> '$.view.toolCallId' IS NOT NULL) ORDER BY rev";
        self.rows(sql, [], |row| row.get(0).map(RunId))
    }

    pub fn put_founding(&self, id: &RunId, founding: &Founding) -> Sql<()> {
        self.run("REPLACE INTO foundings VALUES (?, ?)", params![id.0, Json(founding)])
    }

    pub fn founding(&self, id: &RunId) -> Sql<Option<Founding>> {
        Ok(self.values("SELECT founding FROM foundings WHERE run = ?", [&id.0])?.pop())
    }

    pub fn record(&self, id: &RunId, attempt: AttemptId) -> Sql<Option<Record>> {
        Ok(self.values("SELECT record FROM records WHERE run = ? AND attempt = ?", params![id.0, attempt.0])?.pop())
    }

    pub fn last_attempt(&self, id: &RunId) -> Sql<AttemptId> {
        let sql = "SELECT coalesce(max(attempt), 0) FROM records WHERE run = ?";
        self.0.prepare_cached(sql)?.query_one([&id.0], |row| row.get(0)).map(AttemptId)
    }

    /// The messages that are not known to be delivered, in order, each with the attempt that carried it.
    pub fn undelivered(&self, id: &RunId) -> Sql<Vec<(Record, Option<Record>)>> {
        let sql = "SELECT record FROM records WHERE run = ?
                   AND record ->> '$.envelope.state.type' IN ('waiting', 'carried') ORDER BY attempt";
        let with_carrier = |letter: Record| match letter.envelope.as_ref().map(|envelope| envelope.state) {
            Some(Postage::Carried { by }) => Ok((letter, self.record(id, by)?)),
            _ => Ok((letter, None)),
        };
        self.values(sql, [&id.0])?.into_iter().map(with_carrier).collect()
    }

    pub fn put_task(&self, task: &TaskState) -> Sql<()> {
        self.run("REPLACE INTO tasks VALUES (?, ?, ?)", params![task.view.run_id.0, task.view.id.0 as i64, Json(task)])
    }

    pub fn put_record(&self, record: &Record) -> Sql<()> {
        self.run("REPLACE INTO records VALUES (?, ?, ?)", params![record.run_id.0, record.attempt.0, Json(record)])
    }

    /// Stores a run that has ended, whole.
    pub fn put_round(&self, round: &mut Round, listing: &Listing) -> Sql<Rev> {
        round.run.tasks.iter().try_for_each(|task| self.put_task(task))?;
        round.records.iter().try_for_each(|record| self.put_record(record))?;
        self.put_run(&mut round.run.head, None, Some(listing))
    }

    pub fn head(&self, id: &RunId) -> Sql<Option<RunHead>> {
        Ok(self.values("SELECT head FROM runs WHERE id = ?", [&id.0])?.pop())
    }

    pub fn with_tasks(&self, head: RunHead) -> Sql<Run> {
        Ok(Run {
            tasks: self.values("SELECT state FROM tasks WHERE run = ? ORDER BY id", [&head.view.run_id.0])?,
            head,
        })
    }

    pub fn round(&self, head: RunHead) -> Sql<Round> {
        let records =
            self.values("SELECT record FROM records WHERE run = ? ORDER BY attempt", [&head.view.run_id.0])?;
        Ok(Round { records, run: self.with_tasks(head)? })
    }

    pub fn find_round(&self, id: &RunId) -> Sql<Option<Round>> {
        self.head(id)?.map(|head| self.round(head)).transpose()
    }

    /// A page of a session's runs, or of everyone's, newest first.
    pub fn heads(&self, session: Option<&SessionId>, before: Option<&RunView>, count: u32) -> Sql<Vec<RunHead>> {
        match session {
            Some(session) => self.heads_before(session, before.map(|run| run.number), count),
            None => self.values(
                "SELECT head FROM runs WHERE (started_at, id) < (?, ?) ORDER BY started_at DESC, id DESC LIMIT ?",
                params![
                    before.map_or(i64::MAX, |run| signed(run.started_at)),
                    before.map_or("", |run| &run.run_id.0),
                    count
                ],
            ),
        }
    }

    pub fn heads_before(&self, session: &SessionId, number: Option<u64>, count: u32) -> Sql<Vec<RunHead>> {
        let values = params![session.bare(), number.map_or(i64::MAX, signed), count];
        self.values("SELECT head FROM runs WHERE session = ? AND number < ? ORDER BY number DESC LIMIT ?", values)
    }

    /// The session's runs that are going, or have changed since `rev`.
    pub fn heads_since(&self, session: &SessionId, rev: Rev) -> Sql<Vec<RunHead>> {
        let sql = "SELECT head FROM runs WHERE session = ? AND (rev > ? OR owner IS NOT NULL) ORDER BY number";
        self.values(sql, params![session.bare(), signed(rev)])
    }

    pub fn groups_with_runs(&self) -> Sql<Vec<GroupId>> {
        self.values("SELECT DISTINCT head -> '$.view.groupId' FROM runs", [])
    }

    pub fn going(&self) -> Sql<Vec<(OwnerId, RunHead)>> {
        self.rows("SELECT owner, head FROM runs WHERE owner IS NOT NULL", [], |row| {
            Ok((OwnerId(row.get(0)?), row.get::<_, Json<_>>(1)?.0))
        })
    }

    /// The newest runs of all sessions, each with its listing if it has ended.
    pub fn listings(&self, count: u32) -> Sql<Vec<(RunHead, Option<Listing>)>> {
        self.rows("SELECT head, listing FROM runs ORDER BY started_at DESC LIMIT ?", [count], |row| {
            Ok((row.get::<_, Json<_>>(0)?.0, row.get::<_, Option<Json<_>>>(1)?.map(|listing| listing.0)))
        })
    }
}
