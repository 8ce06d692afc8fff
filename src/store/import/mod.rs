//! Takes over the JavaScript plugin's `council.json`: history moves to the database, the roster stays in the file.
//!
//! The order is backup, database, file, and the database step can be repeated, so a crash anywhere loses nothing.

mod rounds;
mod transcript;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::ErrorKind;
use std::path::Path;

use serde_json::{Value, json};

use super::{Database, EditLock, Memory, Source, Sql, Tables, files, jsonc};
use crate::config::Paths;
use crate::model::*;

/// Whether this part of the file moves to the database. One that has an unknown form stays.
fn is_history(key: &str, value: &Value) -> bool {
    match key {
        "runs" => value.is_array(),
        "delegations" | "usage" | "memberMemory" => value.is_object(),
        _ => false,
    }
}

pub fn import(_: &EditLock, source: &Source, paths: &Paths, database: &mut Database) -> Result<()> {
    // Named by its content, so that an import which fails and is tried again makes one backup.
    let backup = paths
        .backups()
        .join(format!("council-{:016x}.json", BuildHasherDefault::<DefaultHasher>::new().hash_one(&source.bytes)));
    files::replace(&backup, &source.bytes)?;

    let (old, roster) = (&source.value, &source.document.roster);
    let mut rounds: Vec<_> = items(&old["runs"]).map(rounds::from_run).collect();
    let mut sessions: Vec<_> =
        fields(&old["delegations"]).map(|(session, _)| SessionId::from(session.as_str())).collect();
    let teams = paths.storages().join("council-team");
    for file in std::fs::read_dir(&teams).into_iter().flatten().flatten() {
        let session = file.file_name().to_str().and_then(|name| name.strip_suffix(".json")).map(SessionId::from);
        sessions.extend(session.filter(|session| !sessions.contains(session)));
    }
    for session in &sessions {
        let team = read_team(&teams.join(format!("{}.json", session.bare())));
        let group = roster.former_group(session).map_or("".into(), |group| group.id.clone());
        let mut own =
            transcript::rounds(session, &group, &old["delegations"][&session.0], team.as_ref().unwrap_or(&Value::Null));
        if let Some((round, _)) = own.last_mut() {
            round.run.head.view.notes.extend(team.err());
        }
        rounds.extend(own);
    }
    rounds.sort_by_key(|(round, _)| round.run.head.view.started_at);
    database.write(|tables| {
        for (round, listing) in &mut rounds {
            if tables.head(&round.run.head.view.run_id)?.is_none() {
                tables.put_round(round, listing)?;
            }
        }
        members(tables, old, roster)
    })?;

    let mut new = old.clone();
    if let Some(new) = new.as_object_mut() {
        new.retain(|key, value| !is_history(key, value));
        new.insert("version".into(), json!(1));
    }
    for member in
        new.get_mut("members").and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut)
    {
        member.shift_remove("convId");
    }
    source.save_as(&paths.roster(), old, &new)
}

/// A team file is never changed or removed, so one that cannot be read is named in the chat and holds nothing up.
fn read_team(path: &Path) -> Result<Value, Text> {
    let bytes = match std::fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Value::Null),
        read => read.map_err(|cause| files::failed(path, cause).text)?,
    };
    let path = path.display();
    let parsed = jsonc::decode_text(&bytes).and_then(|text| jsonc::parse(&text));
    parsed.map_err(|cause| {
        text!("{path} 无法读取，没有导入", "{path} cannot be read, and was not imported").because(&cause)
    })
}

fn members(tables: &Tables, old: &Value, roster: &Roster) -> Sql<()> {
    let known = tables.usage()?;
    for (id, usage) in fields(&old["usage"]).filter(|(id, _)| !known.contains_key(*id)) {
        let count = |key: &str| usage[key].as_f64().unwrap_or_default() as u64;
        // The JavaScript plugin wrote 0 where no cost was reported.
        let cost_usd = usage["costUsd"].as_f64().filter(|cost| *cost > 0.0);
        let at = roster.member(&id.as_str().into()).ok().and_then(|member| member.updated_at).unwrap_or_else(now);
        tables.add_usage(
            id,
            Usage { calls: count("calls"), input: count("input"), output: count("output"), cost_usd },
            at,
        )?;
    }
    for member in &roster.members {
        let remembered = &old["memberMemory"][&member.id.0];
        let memory = Memory {
            conversation: member.extra.get("convId").and_then(word).map(ConversationId::from),
            fit: Some(member.kind.to_string()),
            slot: None,
            digest: word(&remembered["digest"]).map(String::from),
            at: time(&remembered["at"]).or(member.updated_at).unwrap_or_default(),
        };
        if (memory.conversation.is_some() || memory.digest.is_some()) && tables.memories(&member.id, None)?.is_none() {
            let groups = roster.groups.iter().filter(|group| group.member_ids.contains(&member.id));
            tables.remember(&member.id, groups.filter_map(|group| group.session_id.as_ref()).next_back(), &memory)?;
        }
    }
    Ok(())
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn word(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

fn words(value: &Value) -> String {
    word(value).unwrap_or_default().to_owned()
}

fn time(value: &Value) -> Option<Millis> {
    value.as_f64().map(|at| at as Millis)
}

impl Round {
    /// Adds a bubble that was finished at `at`.
    fn say(&mut self, author: Author, step: Step, text: &str, at: Millis) -> &mut Record {
        let place = self.records.len();
        let mut record = Record::new(self.run.head.view.run_id.clone(), AttemptId(place as u32 + 1), author, step, at);
        record.text = text.to_owned();
        record.end(RecordState::Done, at);
        self.records.push(record);
        &mut self.records[place]
    }
}
