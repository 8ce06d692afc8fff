//! Opening `council.db`, and its transactions.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use serde::{Serialize, de::DeserializeOwned};

use super::files;
use crate::model::{Error, Result};

/// Each entry takes the database one version up. A released entry never changes.
const MIGRATIONS: [&str; 2] = [
"
    CREATE TABLE runs (
        id TEXT PRIMARY KEY, session TEXT NOT NULL, number INTEGER NOT NULL, started_at INTEGER NOT NULL,
        owner TEXT, rev INTEGER NOT NULL, listing TEXT, head TEXT NOT NULL,
        UNIQUE (session, number)
    );
    CREATE INDEX runs_by_rev ON runs (rev);
    CREATE INDEX runs_by_start ON runs (started_at);
    CREATE INDEX runs_going ON runs (owner) WHERE owner IS NOT NULL;
    CREATE TABLE tasks (run TEXT NOT NULL, id INTEGER NOT NULL, state TEXT NOT NULL, PRIMARY KEY (run, id));
    CREATE TABLE records (run TEXT NOT NULL, attempt INTEGER NOT NULL, record TEXT NOT NULL, PRIMARY KEY (run, attempt));
    CREATE TABLE usage (
        member TEXT PRIMARY KEY, calls INTEGER NOT NULL, input INTEGER NOT NULL, output INTEGER NOT NULL,
        cost REAL, at INTEGER NOT NULL
    );
    CREATE TABLE memory (
        member TEXT NOT NULL, session TEXT NOT NULL, conversation TEXT, fit TEXT, slot TEXT, digest TEXT, at INTEGER NOT NULL,
        PRIMARY KEY (member, session)
    );
    CREATE TABLE sessions (session TEXT PRIMARY KEY, mode TEXT NOT NULL);
    CREATE TABLE approvals (dir TEXT NOT NULL, content TEXT NOT NULL, approved INTEGER NOT NULL, PRIMARY KEY (dir, content));
","
    CREATE TABLE budgets (scope TEXT NOT NULL, id TEXT NOT NULL, book TEXT NOT NULL, PRIMARY KEY (scope, id));
    CREATE TABLE notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, workspace TEXT NOT NULL, key TEXT, text TEXT NOT NULL, folded TEXT NOT NULL,
        author TEXT NOT NULL, at INTEGER NOT NULL, UNIQUE (workspace, key)
    );
    CREATE INDEX notes_by_text ON notes (workspace, folded);
    CREATE TABLE role_stats (
        session TEXT NOT NULL, role TEXT NOT NULL, runs INTEGER NOT NULL, failures INTEGER NOT NULL,
        input INTEGER NOT NULL, output INTEGER NOT NULL, ms INTEGER NOT NULL, PRIMARY KEY (session, role)
    );
    CREATE TABLE foundings (run TEXT PRIMARY KEY, founding TEXT NOT NULL);
    ALTER TABLE runs ADD COLUMN team TEXT;
    CREATE UNIQUE INDEX runs_by_team ON runs (team) WHERE team IS NOT NULL;
    CREATE TABLE team_mode (session TEXT PRIMARY KEY, chosen INTEGER NOT NULL);
    CREATE TABLE rounds (
        project BLOB NOT NULL, id TEXT NOT NULL, open INTEGER NOT NULL, round TEXT NOT NULL, PRIMARY KEY (project, id)
    );
    CREATE UNIQUE INDEX one_open_round ON rounds (project) WHERE open;
    CREATE TABLE baselines (fingerprint TEXT PRIMARY KEY, contents TEXT NOT NULL);
    CREATE TABLE round_imports (project BLOB PRIMARY KEY, stamp TEXT NOT NULL);
    CREATE TABLE chain_sessions (session TEXT PRIMARY KEY, state TEXT NOT NULL);
"];

pub struct Database {
    path: PathBuf,
    connection: Connection,
}

/// The tables, inside one transaction.
pub struct Tables<'a>(pub(super) &'a Connection);

pub type Sql<T> = rusqlite::Result<T>;

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        // Closing any descriptor of the file drops this process's SQLite locks on it, so open it only to create it.
        if !path.exists() {
            files::open(path).map_err(|cause| files::failed(path, cause))?;
        }
        let connection = Connection::open(path).map_err(|cause| explain(path, cause))?;
        let mut database = Self { path: path.to_owned(), connection };
        let version = database.read(|tables| tables.version())?;
        if version > MIGRATIONS.len() {
            let path = path.display();
            return Err(error!(
                StateDamaged,
                "{path} 是更新版本的插件写的（格式 {version}），没有改动它。请升级插件",
                "{path} was written by a newer plugin (format {version}) and is left as it is. Upgrade the plugin"
            ));
        }
        database.tune().map_err(|cause| explain(path, cause))?;
        if version < MIGRATIONS.len() {
            database.write(|tables| {
                MIGRATIONS.iter().skip(tables.version()?).try_for_each(|script| tables.0.execute_batch(script))?;
                tables.0.pragma_update(None, "user_version", MIGRATIONS.len() as i64)
            })?;
        }
        Ok(database)
    }

    fn tune(&self) -> Sql<()> {
        self.connection.busy_timeout(Duration::from_secs(30))?;
        self.connection.set_prepared_statement_cache_capacity(96);
        // The switch to WAL does not wait for a lock, and another process may be making the same new file.
        let mut tries = 0..200;
        while let Err(cause) = self.connection.pragma_update(None, "journal_mode", "wal") {
            if cause.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || tries.next().is_none() {
                return Err(cause);
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        self.connection.pragma_update(None, "synchronous", "full")
    }

    pub fn read<T>(&mut self, work: impl FnOnce(&Tables) -> Sql<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    /// Returns when the commit is synced.
    pub fn write<T>(&mut self, work: impl FnOnce(&Tables) -> Sql<T>) -> Result<T> {
        self.transact(TransactionBehavior::Immediate, work)
    }

    fn transact<T>(&mut self, behavior: TransactionBehavior, work: impl FnOnce(&Tables) -> Sql<T>) -> Result<T> {
        let done = self.connection.transaction_with_behavior(behavior).and_then(|transaction| {
            let value = work(&Tables(&transaction))?;
            transaction.commit().map(|()| value)
        });
        done.map_err(|cause| explain(&self.path, cause))
    }
}

impl Tables<'_> {
    fn version(&self) -> Sql<usize> {
        self.0.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0)).map(|version| version as usize)
    }

    pub(super) fn run(&self, sql: &str, params: impl rusqlite::Params) -> Sql<()> {
        self.0.prepare_cached(sql)?.execute(params).map(drop)
    }

    pub(super) fn rows<T>(
        &self,
        sql: &str,
        params: impl rusqlite::Params,
        read: impl FnMut(&rusqlite::Row) -> Sql<T>,
    ) -> Sql<Vec<T>> {
        self.0.prepare_cached(sql)?.query_map(params, read)?.collect()
    }

    /// The JSON in the first column of each row.
    pub(super) fn values<T: DeserializeOwned>(&self, sql: &str, params: impl rusqlite::Params) -> Sql<Vec<T>> {
        self.rows(sql, params, |row| Ok(row.get::<_, Json<T>>(0)?.0))
    }
}

fn explain(path: &Path, cause: rusqlite::Error) -> Error {
    match cause.sqlite_error_code() {
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
            let path = path.display();
            error!(
                StateDamaged,
                "{path} 已损坏（{cause}），没有改动它。请从备份恢复，或把它移走以重新开始",
                "{path} is damaged ({cause}) and is left as it is. Restore it, or move it away to start afresh"
            )
        }
        _ => files::failed(path, cause),
    }
}

/// A column that holds JSON.
pub(super) struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign) -> Sql<()> {
        serde_json::to_string(&self.0)?.to_sql(column)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_slice(value.as_bytes()?).map(Self).map_err(FromSqlError::other)
    }
}

/// SQLite's integers are signed.
pub(super) fn signed(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}
