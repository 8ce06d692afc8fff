//! The blackboard of `team_note`, and the sums of `team_stat`.

use rusqlite::params;
use serde_json::{Value, json};

use super::{Sql, Tables, signed};
use crate::model::*;

/// A note's `key`, or its id.
const NAMED: &str = "workspace = ?1 AND (key = ?2 OR 'n' || id = ?2)";

impl Tables<'_> {
    /// Returns the note's id, and whether its text was there already.
    pub fn add_note(&self, workspace: &str, key: Option<&str>, text: &str, author: &str) -> Sql<(String, bool)> {
        let folded = preview(text, usize::MAX);
        self.run("DELETE FROM notes WHERE workspace = ? AND key = ? AND folded <> ?", params![workspace, key, folded])?;
        // Under another name it is another note: two things may well both be "done".
        let sql = "SELECT 'n' || id FROM notes WHERE workspace = ?1 AND folded = ?2 AND (?3 IS NULL OR key IS NULL OR key = ?3)
                   ORDER BY key IS NOT ?3";
        if let Some(id) = self.rows(sql, params![workspace, folded, key], |row| row.get(0))?.into_iter().next() {
            self.run(&format!("UPDATE notes SET key = coalesce(key, ?3) WHERE {NAMED}"), params![workspace, id, key])?;
            return Ok((id, true));
        }
        let values = params![workspace, key, text, folded, author, signed(now())];
        self.run("INSERT INTO notes (workspace, key, text, folded, author, at) VALUES (?, ?, ?, ?, ?, ?)", values)?;
        Ok((format!("n{}", self.0.last_insert_rowid()), false))
    }

    /// The one named, or else the newest `count`.
    pub fn notes(&self, workspace: &str, key: Option<&str>, count: u32) -> Sql<Vec<Value>> {
        let sql = format!(
            "SELECT 'n' || id, key, text, author, at FROM notes WHERE {NAMED} OR workspace = ?1 AND ?2 IS NULL ORDER BY id DESC LIMIT ?3"
        );
        self.rows(&sql, params![workspace, key, count], |row| {
            let (text, at) = (|column| row.get::<_, Option<String>>(column), row.get::<_, i64>(4)?);
            Ok(without_nulls(json!({"id": text(0)?, "key": text(1)?, "text": text(2)?, "author": text(3)?, "at": at})))
        })
    }

    pub fn remove_note(&self, workspace: &str, key: &str) -> Sql<bool> {
        Ok(self.0.prepare_cached(&format!("DELETE FROM notes WHERE {NAMED}"))?.execute([workspace, key])? > 0)
    }

    /// Counts an attempt that has ended, if a role made it.
    pub fn count_role(&self, session: &SessionId, record: &Record) -> Sql<()> {
        let Some((role, end)) = record.role_tool().zip(record.ended_at) else { return Ok(()) };
        let (usage, ms) = (record.usage, end.saturating_sub(record.started_at));
        self.run(
            "INSERT INTO role_stats VALUES (?1, ?2, 1, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET runs = runs + 1,
             failures = failures + ?3, input = input + ?4, output = output + ?5, ms = ms + ?6",
            params![
                session.bare(),
                role,
                record.state != RecordState::Done,
                signed(usage.input),
                signed(usage.output),
                signed(ms)
            ],
        )
    }

    /// Runs, failures, tokens in and out, and milliseconds.
    pub fn role_stats(&self, session: &SessionId, role: &str) -> Sql<[u64; 5]> {
        let sql = "SELECT runs, failures, input, output, ms FROM role_stats WHERE session = ? AND role = ?";
        let sums = self.rows(sql, [session.bare(), role], |row| {
            Ok([0, 1, 2, 3, 4].map(|at| row.get::<_, f64>(at).unwrap_or_default() as u64))
        });
        Ok(sums?.pop().unwrap_or_default())
    }
}
