//! Changes that reach beyond `council.json`: removals, settings with their keys, and avatars.

use std::sync::Arc;

use base64::Engine as _;
use serde_json::{Value, json};

use super::{Core, PruneReply, Removed, blocking};
use crate::config::{KEYS, Settings, is_blank};
use crate::model::*;
use crate::store::files;

const DAY: Millis = 86_400_000;
const IDLE_MEMBER: Millis = 30 * DAY;
const MAX_AVATAR: usize = 2 << 20;
/// Settings of the JavaScript plugin that are stored and do nothing.
const RETIRED: [&str; 8] = [
    "strictReview",
    "memberTimeoutMinutes",
    "memberMaxMemoryMb",
    "pruneChildSessions",
    "teamModel",
    "modelGuide",
    "brainPermissions",
    "requireCommanderReview",
];

fn removed(id: impl ToString, name: &str) -> Removed {
    Removed { id: id.to_string(), name: name.into() }
}

impl Core {
    /// Changes the roster, then forgets the usage and memory of the members that left it. Their chat stays.
    pub(super) async fn remove<T: Send + 'static>(
        self: &Arc<Self>,
        change: impl FnOnce(&mut Roster) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (value, gone) = self
            .edit(|document| {
                let mut ids: Vec<_> = document.roster.members.iter().map(|member| member.id.clone()).collect();
                let value = change(&mut document.roster)?;
                ids.retain(|id| document.roster.member(id).is_err());
                Ok((value, ids))
            })
            .await?;
        if let Err(cause) = self.write(move |tables| gone.iter().try_for_each(|id| tables.forget(id))).await {
            self.host.log(format!("the usage of deleted members stays in the database: {cause}"));
        }
        Ok(value)
    }

    /// `change` returns what it removed and how many are left. A dry run gives it a copy.
    pub(super) async fn prune(
        self: &Arc<Self>,
        dry_run: bool,
        change: impl FnOnce(&mut Roster) -> Result<(Vec<Removed>, usize)> + Send + 'static,
    ) -> Result<PruneReply> {
        let (removed, kept) =
            self.remove(move |roster| if dry_run { change(&mut roster.clone()) } else { change(roster) }).await?;
        Ok(PruneReply { removed, kept, dry_run })
    }

    /// Members in no group that never worked, or not in the last 30 days.
    pub(super) async fn prune_members(self: &Arc<Self>, dry_run: bool) -> Result<PruneReply> {
        let usage = self.read(|tables| tables.usage()).await?;
        self.prune(dry_run, move |roster| {
            let worked = |member: &Member| usage.get(&member.id.0).map(|(_, at)| *at).or(member.updated_at);
            let idle = |member: &&Member| {
                !roster.in_a_group(&member.id) && worked(member).is_none_or(|at| at + IDLE_MEMBER < now())
            };
            let gone: Vec<_> =
                roster.members.iter().filter(idle).map(|member| removed(&member.id, &member.name)).collect();
            roster.members.retain(|member| gone.iter().all(|gone| gone.id != member.id.0));
            Ok((gone, roster.members.len()))
        })
        .await
    }

    pub(super) async fn prune_groups(
        self: &Arc<Self>,
        dry_run: bool,
        goes: impl Fn(&Group) -> bool + Send + 'static,
    ) -> Result<PruneReply> {
        self.prune(dry_run, move |roster| {
            let gone: Vec<_> =
                roster.groups.iter().filter(|group| goes(group)).map(|group| removed(&group.id, &group.name)).collect();
            gone.iter().try_for_each(|group| roster.delete_group(&group.id.as_str().into()).map(drop))?;
            Ok((gone, roster.groups.len()))
        })
        .await
    }

    /// A group archived before the time of archiving was recorded never expires.
    pub(super) async fn prune_archived(self: &Arc<Self>, dry_run: bool, keep_days: u32) -> Result<PruneReply> {
        let limit = now().saturating_sub(Millis::from(keep_days) * DAY);
        self.prune_groups(dry_run, move |group| group.is_archived() && group.archived_at.is_some_and(|at| at <= limit))
            .await
    }

    pub(super) async fn delete_group(self: &Arc<Self>, id: GroupId, dry_run: bool) -> Result<PruneReply> {
        self.prune(dry_run, move |roster| {
            let gone = roster.delete_group(&id)?.iter().map(|member| removed(&member.id, &member.name)).collect();
            Ok((gone, roster.members.len()))
        })
        .await
    }

    /// `""` and `null` delete a value. Everything is checked before anything is stored.
    pub(super) async fn configure(self: &Arc<Self>, mut changes: Extra) -> Result<()> {
        let mut secrets = Vec::new();
        for key in &KEYS {
            let (name, Some(value)) = (key.setting, changes.shift_remove(key.setting)) else { continue };
            let secret =
                value.as_str().map(str::trim).filter(|secret| secret.chars().all(|char| char.is_ascii_graphic()));
            if secret.is_none() && !value.is_null() {
                return Err(error!(
                    BadArgs,
                    "{name} 必须是不含空格和中文字符的字符串",
                    "{name} must be a string of ASCII characters with no spaces"
                ));
            }
            secrets.push((key, secret.filter(|secret| !secret.is_empty()).map(String::from)));
        }
        let known = Settings::names();
        if let Some(name) = changes.keys().find(|name| !known.contains(name) && !RETIRED.contains(&name.as_str())) {
            return Err(error!(BadArgs, "没有 {name} 这项设置", "There is no setting {name}"));
        }
        Settings::from_layers(&[&changes])?;
        if let Some(problem) = self.fresh().await.problem.clone().filter(|problem| problem.code != Code::BadArgs) {
            return Err(problem);
        }
        for (key, secret) in &secrets {
            key.store(&self.host, secret.clone()).await?;
        }
        self.edit(move |document| {
            secrets.iter().for_each(|(key, _)| key.remove_from(&mut document.config));
            for (name, value) in changes {
                let name = Settings::main_name(&name);
                document.config.retain(|old, _| Settings::main_name(old) != name || old == name && !is_blank(&value));
                if !is_blank(&value) {
                    document.config.insert(name.into(), value);
                }
            }
            Ok(())
        })
        .await?;
        self.caches.clear();
        self.feed.state_changed();
        Ok(())
    }

    pub(super) async fn set_avatar(self: &Arc<Self>, id: MemberId, data: &str) -> Result<Value> {
        self.fresh().await.roster.member(&id)?;
        let bytes = base64::engine::general_purpose::STANDARD.decode(data).unwrap_or_default();
        let format = infer::get(&bytes)
            .map(|format| format.extension())
            .filter(|format| ["png", "jpg", "webp"].contains(format));
        let Some(format) = format.filter(|_| bytes.len() <= MAX_AVATAR) else {
            return Err(error!(
                BadArgs,
                "头像必须是不超过 2 MB 的 PNG、JPEG 或 WebP（base64）",
                "An avatar is a PNG, JPEG or WebP of at most 2 MB, in base64"
            ));
        };
        let name = format!("avatar-{}.{format}", uuid::Uuid::new_v4());
        let file = self.paths.images().join(&name);
        blocking(move || files::replace(&file, &bytes)).await?;
        let edit = MemberEdit { id: Some(id), avatar: Patch::Set(name), ..MemberEdit::default() };
        self.edit(|document| Ok(json!({"member": document.roster.put_member(edit)?}))).await
    }
}
