//! The role chain's rounds and root sessions. An index keeps a project to one open round, in all processes.

use std::path::Path;

use rusqlite::params;

use super::{Json, Sql, Tables};
use crate::model::SessionId;
use crate::model::chain::{ChainRound, ChainSession};

fn key(project: &Path) -> &[u8] {
    project.as_os_str().as_encoded_bytes()
}

/// A row that does not parse is damage, which the caller names.
pub type Stored = serde_json::Result<ChainRound>;

impl Tables<'_> {
    fn chain_row(&self, sql: &str, params: impl rusqlite::Params) -> Sql<Option<Stored>> {
        Ok(self.rows(sql, params, |row| Ok(serde_json::from_str(&row.get::<_, String>(0)?)))?.pop())
    }

    /// Without `id`, the open one.
    pub fn chain_round(&self, project: &Path, id: Option<&str>) -> Sql<Option<Stored>> {
        match id {
            Some(id) => {
                self.chain_row("SELECT round FROM rounds WHERE project = ? AND id = ?", params![key(project), id])
            }
            None => self.chain_row("SELECT round FROM rounds WHERE project = ? AND open", [key(project)]),
        }
    }

    /// The open one, or else the last that was opened.
    pub fn latest_chain_round(&self, project: &Path) -> Sql<Option<Stored>> {
        self.chain_row(
            "SELECT round FROM rounds WHERE project = ? ORDER BY open DESC, rowid DESC LIMIT 1",
            [key(project)],
        )
    }

    pub fn count_chain_rounds(&self, project: &Path) -> Sql<u32> {
        self.0.query_one("SELECT count(*) FROM rounds WHERE project = ?", [key(project)], |row| row.get(0))
    }

    pub fn add_chain_round(&self, project: &Path, round: &ChainRound, open: bool) -> Sql<()> {
        let values = params![key(project), round.id, open, Json(round)];
        self.run("INSERT INTO rounds (project, id, open, round) VALUES (?, ?, ?, ?)", values)
    }

    pub fn put_chain_round(&self, project: &Path, round: &ChainRound) -> Sql<()> {
        let values = params![Json(round), round.closed_at.is_none(), key(project), round.id];
        self.run("UPDATE rounds SET round = ?, open = open AND ? WHERE project = ? AND id = ?", values)
    }

    /// What the files were at T0, where git does not keep that.
    pub fn t0_contents<T: serde::de::DeserializeOwned>(&self, t0: &str) -> Sql<Option<T>> {
        Ok(self.values("SELECT contents FROM baselines WHERE fingerprint = ?", [t0])?.pop())
    }

    pub fn put_t0_contents(&self, t0: &str, contents: &impl serde::Serialize) -> Sql<()> {
        self.run("REPLACE INTO baselines VALUES (?, ?)", params![t0, Json(contents)])
    }

    /// Whether this very state file has been imported.
    pub fn has_imported(&self, project: &Path, stamp: &str) -> Sql<bool> {
        let sql = "SELECT 1 FROM round_imports WHERE project = ? AND stamp = ?";
        Ok(!self.rows(sql, params![key(project), stamp], |_| Ok(()))?.is_empty())
    }

    pub fn mark_imported(&self, project: &Path, stamp: &str) -> Sql<()> {
        self.run("REPLACE INTO round_imports VALUES (?, ?)", params![key(project), stamp])
    }

    pub fn chain_session(&self, session: &SessionId) -> Sql<Option<ChainSession>> {
        Ok(self.values("SELECT state FROM chain_sessions WHERE session = ?", [session.bare()])?.pop())
    }

    pub fn put_chain_session(&self, session: &SessionId, state: Option<&ChainSession>) -> Sql<()> {
        match state {
            Some(state) => self.run("REPLACE INTO chain_sessions VALUES (?, ?)", params![session.bare(), Json(state)]),
            None => self.run("DELETE FROM chain_sessions WHERE session = ?", [session.bare()]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::chain::Moment;
    use crate::store::Database;

    #[test]
    fn two_processes_cannot_both_open_a_round() {
        let (home, project) = (tempfile::tempdir().unwrap(), Path::new("/p"));
        let [mut one, mut other] = [(); 2].map(|()| Database::open(&home.path().join("council.db")).unwrap());
        let round = |id: &str| ChainRound { id: id.into(), ..ChainRound::default() };
        one.write(|tables| tables.add_chain_round(project, &round("a"), true)).unwrap();
        assert!(other.write(|tables| tables.add_chain_round(project, &round("b"), true)).is_err());
        let closed = ChainRound { closed_at: Some(Moment::of(1)), ..round("a") };
        one.write(|tables| tables.put_chain_round(project, &closed)).unwrap();
        other.write(|tables| tables.add_chain_round(project, &round("b"), true)).unwrap();
        assert_eq!(one.read(|tables| tables.chain_round(project, None)).unwrap().unwrap().unwrap().id, "b");
    }
}
