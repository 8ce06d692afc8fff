//! The replies of `/state` and `/config`.

use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::Request;
use crate::config::{KEYS, Settings};
use crate::engine::{ConfigView, Core, State, StateReply, history};
use crate::model::*;

impl Core {
    /// With the fields of `more` beside it. A file that cannot be read shows among the problems.
    pub(super) async fn state(self: &Arc<Self>, request: &Request, more: Value) -> Result<Value> {
        let session = request.session();
        if let Some(session) = &session {
            // If the database fails here it fails below too, and is reported there.
            let _ = self.open_session(session, false).await;
        }
        let snapshot = self.fresh().await;
        let mut roster = snapshot.roster.clone();
        let (ids, own): (Vec<_>, _) =
            (roster.members.iter().map(|member| member.id.clone()).collect(), session.clone());
        let stored = self.read_runs(move |tables| {
            let memory = |id| Ok(tables.memories(id, own.as_ref())?.or(tables.memories(id, None)?));
            let memories = ids.iter().map(memory).collect::<crate::store::Sql<Vec<_>>>()?;
            Ok((tables.usage()?, memories, history::recent(tables)?))
        });
        let stored = stored.await;
        let mut problems: Vec<_> =
            snapshot.problem.iter().chain(stored.as_ref().err()).map(|problem| problem.text.clone()).collect();
        problems.dedup();
        let (usage, memories, mut history) = stored.unwrap_or_default();

        let mut digests = Extra::new();
        for (member, memory) in
            roster.members.iter_mut().zip(memories).filter_map(|(member, memory)| Some((member, memory?)))
        {
            let fits = memory.fit.is_some_and(|fit| fit.starts_with(&member.kind.to_string()));
            member.extra.extend(memory.conversation.filter(|_| fits).map(|id| ("convId".into(), json!(id))));
            digests.extend(
                memory.digest.map(|digest| (member.id.to_string(), json!({"digest": digest, "at": memory.at}))),
            );
        }
        // Only settings go out: a key that we do not know may be a secret, and so may a server's definition.
        let (known, mut page) = (Settings::names(), snapshot.page.clone());
        page.retain(|name, _| known.contains(name) && name != "mcpServers");
        history.extend([("memberMemory".into(), digests.into()), ("config".into(), page.into())]);
        let mut reply = json!(StateReply {
            state: State { roster, usage: usage.into_iter().map(|(id, (usage, _))| (id, usage)).collect(), history },
            config: self.config_view().await,
            session: session.map(|session| self.session_view(&snapshot, &session)),
            problems,
        });
        for (name, value) in more.as_object().into_iter().flatten() {
            reply[name] = value.clone();
        }
        Ok(reply)
    }

    pub(super) async fn config_view(self: &Arc<Self>) -> ConfigView {
        let snapshot = self.fresh().await;
        let keyring = self.keyring(&snapshot);
        let keys = join_all(KEYS.iter().map(|key| keyring.key(key))).await;
        let has = |kind| KEYS.iter().zip(&keys).any(|(key, value)| key.kind == kind && matches!(value, Ok(Some(_))));
        let (settings, profile) =
            (snapshot.settings.clone(), Settings::from_layers(&[&self.profile]).unwrap_or_default());
        ConfigView {
            has_codex_token: has(Kind::Codex),
            has_claude_key: has(Kind::Claude),
            has_image_key: has(Kind::Image),
            has_proxy: settings.proxy_url.is_some(),
            claude_base_from_profile: profile.claude_base,
            codex_base_from_profile: profile.codex_base,
            reuse_children: settings.reuse_agents,
            source: if snapshot.page.is_empty() { "profile" } else { "page" },
            settings,
        }
    }
}
