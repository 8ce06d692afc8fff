//! What outlasts a run: each member's usage, conversation and digest, and each session's mode.

use std::collections::BTreeMap;

use rusqlite::params;

use super::{Json, Sql, Tables, signed};
use crate::model::*;

/// What a member remembers in one session.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    pub conversation: Option<ConversationId>,
    /// What the conversation was started with. It is continued only while that still holds.
    pub fit: Option<String>,
    /// The worktree that the conversation was last in.
    pub slot: Option<String>,
    pub digest: Option<String>,
    pub at: Millis,
}

impl Tables<'_> {
    pub fn add_usage(&self, member: &str, usage: Usage, at: Millis) -> Sql<()> {
        self.run(
            "INSERT INTO usage VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET calls = calls + ?2,
             input = input + ?3, output = output + ?4, cost = coalesce(cost + ?5, cost, ?5), at = max(at, ?6)",
            params![member, signed(usage.calls), signed(usage.input), signed(usage.output), usage.cost_usd, signed(at)],
        )
    }

    /// Adds an attempt that has ended to its member's usage.
    pub fn bill(&self, run: &RunHead, record: &Record) -> Sql<()> {
        let at = record.ended_at.filter(|_| run.outlasts(&record.author) && record.usage != Usage::default());
        at.map_or(Ok(()), |at| self.add_usage(&record.author.id.0, record.usage, at))
    }

    /// Each member's usage, and when it last worked.
    pub fn usage(&self) -> Sql<BTreeMap<String, (Usage, Millis)>> {
        let rows = self.rows("SELECT member, calls, input, output, cost, at FROM usage", [], |row| {
            // A sum that overflows becomes a float.
            let count = |column| row.get::<_, f64>(column).map(|count| count as u64);
            let usage = Usage { calls: count(1)?, input: count(2)?, output: count(3)?, cost_usd: row.get(4)? };
            Ok((row.get(0)?, (usage, count(5)?)))
        });
        Ok(rows?.into_iter().collect())
    }

    /// Keeps what `memory` leaves absent. Without a session, the first one that recalls the member gets it.
    pub fn remember(&self, member: &MemberId, session: Option<&SessionId>, memory: &Memory) -> Sql<()> {
        let (session, conversation) =
            (session.map_or("", SessionId::bare), memory.conversation.as_ref().map(|id| &id.0));
        self.adopt(member, session)?;
        self.run(
            "INSERT INTO memory VALUES (?1, ?2, ?3, ?4, ?7, ?5, ?6) ON CONFLICT DO UPDATE SET slot = coalesce(?7, slot),
             conversation = coalesce(?3, conversation), fit = coalesce(?4, fit), digest = coalesce(?5, digest), at = ?6",
            params![member.0, session, conversation, memory.fit, memory.digest, signed(memory.at), memory.slot],
        )
    }

    fn adopt(&self, member: &MemberId, session: &str) -> Sql<()> {
        self.run("UPDATE OR IGNORE memory SET session = ? WHERE member = ? AND session = ''", [session, &member.0])
    }

    pub fn recall(&self, member: &MemberId, session: &SessionId) -> Sql<Memory> {
        self.adopt(member, session.bare())?;
        Ok(self.memories(member, Some(session))?.unwrap_or_default())
    }

    /// The member's memory in one session, or else its latest.
    pub fn memories(&self, member: &MemberId, session: Option<&SessionId>) -> Sql<Option<Memory>> {
        let sql =
            "SELECT conversation, fit, digest, at, slot FROM memory WHERE member = ?1 AND (?2 IS NULL OR session = ?2)
                   ORDER BY at DESC LIMIT 1";
        let rows = self.rows(sql, params![member.0, session.map(SessionId::bare)], |row| {
            let conversation = row.get::<_, Option<String>>(0)?.map(ConversationId);
            Ok(Memory {
                conversation,
                fit: row.get(1)?,
                slot: row.get(4)?,
                digest: row.get(2)?,
                at: row.get::<_, i64>(3)?.unsigned_abs(),
            })
        });
        Ok(rows?.pop())
    }

    pub fn forget(&self, member: &MemberId) -> Sql<()> {
        self.run("DELETE FROM usage WHERE member = ?", [&member.0])?;
        self.run("DELETE FROM memory WHERE member = ?", [&member.0])
    }

    /// The mode of a session that began on the default group.
    pub fn mode(&self, session: &SessionId) -> Sql<Option<Mode>> {
        Ok(self.values("SELECT mode FROM sessions WHERE session = ?", [session.bare()])?.pop())
    }

    /// Whether the session is in team mode. Absent if that was never chosen, for or against.
    pub fn team_mode(&self, session: &SessionId) -> Sql<Option<bool>> {
        Ok(self.rows("SELECT chosen FROM team_mode WHERE session = ?", [session.bare()], |row| row.get(0))?.pop())
    }

    pub fn set_team_mode(&self, session: &SessionId, chosen: bool) -> Sql<()> {
        self.run("REPLACE INTO team_mode VALUES (?, ?)", params![session.bare(), chosen])
    }

    pub fn set_mode(&self, session: &SessionId, mode: Mode) -> Sql<()> {
        self.run("REPLACE INTO sessions VALUES (?, ?)", params![session.bare(), Json(mode)])
    }
}
