//! `team_note`, `team_stat` and `team_env`.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::engine::Core;
use crate::engine::served::Caller;
use crate::flow::roles;
use crate::flow::roles::tools::*;
use crate::model::*;
use crate::process::find_program;
use crate::store::Sql;

const MAX_NOTE: usize = 8 << 10;
const MAX_KEY: usize = 200;
/// A list holds the newest notes, and of long ones only the start.
const LISTED: (u32, usize) = (100, 300);

impl Core {
    pub(super) async fn note_tool(self: &Arc<Self>, caller: &Caller, asked: NoteCall) -> Result<Value> {
        let workspace = self.host_session(&caller.session).await?.workspace;
        let workspace = workspace.canonicalize().unwrap_or(workspace).display().to_string();
        let given = |value: Option<String>| value.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        match (asked.action, given(asked.key), given(asked.text)) {
            (NoteAction::Add, key, Some(text))
                if text.len() > MAX_NOTE || key.as_ref().is_some_and(|key| key.len() > MAX_KEY) =>
            {
                Err(error!(
                    TooLarge,
                    "text 最多 {MAX_NOTE} 字节，key 最多 {MAX_KEY} 字节",
                    "A text holds at most {MAX_NOTE} bytes, and a key {MAX_KEY}"
                ))
            }
            (NoteAction::Add, key, Some(text)) => {
                let own = caller.member.as_ref().and_then(|post| self.feed.record(&(post.run.clone(), post.attempt)));
                let author = own.map_or("captain".into(), |record| record.author.name);
                let (id, duplicate) =
                    self.write(move |tables| tables.add_note(&workspace, key.as_deref(), &text, &author)).await?;
                Ok(json!({"id": id, "duplicate": duplicate}))
            }
            (NoteAction::List, ..) => {
                let mut notes = self.read(move |tables| tables.notes(&workspace, None, LISTED.0 + 1)).await?;
                let more = notes.drain(notes.len().min(LISTED.0 as usize)..).count() > 0;
                for note in &mut notes {
                    note["text"] = json!(preview(note["text"].as_str().unwrap_or_default(), LISTED.1));
                }
                Ok(json!({"notes": notes, "more": more}))
            }
            (NoteAction::Get, Some(key), _) => {
                let missing = error!(NotFound, "没有笔记 {key}", "There is no note {key}");
                self.read(move |tables| tables.notes(&workspace, Some(&key), 1)).await?.pop().ok_or(missing)
            }
            (NoteAction::Remove, Some(key), _) => {
                Ok(json!({"removed": self.write(move |tables| tables.remove_note(&workspace, &key)).await?}))
            }
            _ => Err(error!(
                BadArgs,
                "add 需要 text，get 和 remove 需要 key", "add needs a text, and get and remove need a key"
            )),
        }
    }

    pub(super) async fn stat_tool(&self, session: &SessionId, asked: StatCall) -> Result<Value> {
        let known = ROLE_TOOLS.join(", ");
        let one = asked.role.filter(|name| !name.trim().is_empty()).map(|name| role_tool(&name));
        let one = one
            .map(|tool| tool.ok_or_else(|| error!(BadArgs, "role 只能是：{known}", "role must be one of: {known}")))
            .transpose()?;
        let (session, running) = (session.clone(), self.feed.roles_at_work(session));
        let rows = self.read(move |tables| {
            let row = |role: &'static str| {
                let [runs, failures, input, output, ms] = tables.role_stats(&session, role)?;
                let running = running.iter().filter(|own| **own == role).count();
                Ok(json!({"role": role, "runs": runs, "failures": failures, "running": running, "tokensIn": input, "tokensOut": output, "ms": ms}))
            };
            ROLE_TOOLS.into_iter().filter(|role| one.is_none_or(|one| one == *role)).map(row).collect::<Sql<Vec<_>>>()
        });
        Ok(json!({"roles": rows.await?}))
    }

    pub(super) async fn env_tool(self: &Arc<Self>, session: &SessionId, asked: EnvCall) -> Result<Value> {
        let snapshot = self.fresh().await.sound()?;
        let (settings, dir) = (&snapshot.settings, self.host_session(session).await?.workspace);
        let (ocr, git) = (
            self.ocr_version(session, &dir, asked.refresh == Some(true)).await,
            find_program(Path::new("git"), &self.members.env).is_some(),
        );
        let check = |id: &str, level: &str, fix: Option<String>| {
            without_nulls(json!({"id": id, "status": if fix.is_some() { level } else { "ok" }, "fix": fix}))
        };
        let mut checks = vec![check("git", "warn", (!git).then(|| "Install git, for worktrees and diffs".into()))];
        for tool in roles::enabled(settings) {
            let ready = async {
                let seat = roles::seat(tool, settings, &snapshot.roster)?;
                self.check_vision(session, &seat).await?;
                if settings.team_max_depth < 1 + u8::from(tool == roles::LEAD) {
                    return Err(error!(DepthExceeded, "请提高 teamMaxDepth", "Raise teamMaxDepth"));
                }
                let member = seat.member;
                self.keyring(&snapshot)
                    .endpoint(member.kind, member.provider.as_deref())
                    .await
                    .map_err(|fault| Error { code: Code::Host, text: fault.text })
            };
            checks.push(check(tool, "fail", ready.await.err().map(|refusal| refusal.text.en)));
        }
        Ok(json!({
            "ocr": without_nulls(json!({"available": ocr.is_ok(), "version": ocr.as_ref().ok(), "reason": ocr.as_ref().err()})),
            "git": git, "maxDepth": settings.team_max_depth, "roles": roles::enabled(settings).collect::<Vec<_>>(), "checks": checks,
        }))
    }
}
