//! The routes that change roles, members, groups and modes.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Request;
use crate::engine::Core;
use crate::model::*;
use crate::ports::HostRequest;
use crate::store::files;

impl Core {
    pub(super) async fn roster_route(self: &Arc<Self>, method: &str, request: &Request) -> Result<Value> {
        let (path, lang) = (request.path.as_str(), request.lang);
        let dry_run = || Ok::<_, Error>(request.field::<Option<bool>>("dryRun")? == Some(true));
        let more = match (method, path) {
            ("POST", "/roles") => json!({"role": self.change(request.body()?, Roster::put_role).await?}),
            ("POST", "/roles/delete") => {
                json!(self.change(request.field("id")?, |roster, id| roster.delete_role(&id)).await?)
            }
            ("POST", "/roles/presets") => json!(
                self.change(lang, |roster, lang| {
                    roster.add_presets(lang);
                    Ok(())
                })
                .await?
            ),
            ("POST", "/members") => json!({"member": self.change(request.body()?, Roster::put_member).await?}),
            ("POST", "/members/role") => {
                let edit = MemberEdit {
                    id: Some(request.field("id")?),
                    role_id: request.field("roleId")?,
                    ..MemberEdit::default()
                };
                json!({"member": self.change(edit, Roster::put_member).await?})
            }
            ("POST", "/members/avatar") => {
                self.set_avatar(request.field("id")?, &request.field::<String>("data")?).await?
            }
            ("POST", "/members/delete") => {
                let id = request.field("id")?;
                json!(self.remove(move |roster| roster.delete_member(&id, None)).await?)
            }
            ("POST", "/members/prune") => return Ok(json!(self.prune_members(dry_run()?).await?)),
            ("POST", "/groups") => json!({"group": self.put_group(request.body()?).await?}),
            ("POST", "/groups/policy") => {
                let asked = (request.field("id")?, request.body()?);
                json!({"group": self.change(asked, |roster, (id, edit)| roster.set_policy(&id, edit)).await?})
            }
            ("POST", "/groups/bind") => {
                let session: Patch<SessionId> = request.field("sessionId")?;
                let bound = session.value().is_some();
                self.change((request.field("id")?, session), |roster, (id, session)| roster.bind(&id, session.value()))
                    .await?;
                json!({"bound": bound, "live": bound})
            }
            ("POST", "/groups/delete") if dry_run()? => {
                return Ok(json!(self.delete_group(request.field("id")?, true).await?));
            }
            ("POST", "/groups/delete") => json!(self.delete_group(request.field("id")?, false).await?),
            ("POST", "/groups/prune") => {
                // This reads all of history, so it is done only when it can matter.
                let any_empty = self.fresh().await.roster.groups.iter().any(|group| group.member_ids.is_empty());
                let used = if any_empty { Some(self.read(|tables| tables.groups_with_runs()).await?) } else { None };
                let unused = move |group: &Group| {
                    group.member_ids.is_empty() && used.as_ref().is_some_and(|used| !used.contains(&group.id))
                };
                json!({"removed": self.prune_groups(false, unused).await?.removed.len()})
            }
            ("POST", "/groups/prune-archived") => {
                return Ok(json!(
                    self.prune_archived(dry_run()?, request.field::<Option<u32>>("keepDays")?.unwrap_or(7)).await?
                ));
            }
            ("POST", "/sessions/mode") => {
                let session =
                    request.session().ok_or_else(|| error!(BadArgs, "缺少 sessionId", "sessionId is missing"))?;
                json!(self.set_mode(&session, request.field("mode")?, lang).await?)
            }
            _ => return Err(error!(NotFound, "没有 {method} {path} 这个接口", "There is no route {method} {path}")),
        };
        self.state(request, more).await
    }

    async fn change<A: Send + 'static, T: Send + 'static>(
        self: &Arc<Self>,
        asked: A,
        change: fn(&mut Roster, A) -> Result<T>,
    ) -> Result<T> {
        self.edit(move |document| change(&mut document.roster, asked)).await
    }

    /// A workspace that the user names is created, and becomes one of the host's.
    async fn put_group(self: &Arc<Self>, edit: GroupEdit) -> Result<Group> {
        let named = edit.workspace_path.value().is_some();
        let group = self.change(edit, |roster, edit| {
            let named = edit.workspace_path.value().is_some();
            let group = roster.put_group(edit)?;
            let dir = group.workspace_path.as_ref().filter(|_| named);
            dir.map_or(Ok(()), |dir| std::fs::create_dir_all(dir).map_err(|cause| files::failed(dir, cause)))
                .map(|()| group)
        });
        let group = group.await?;
        if let Some(path) = group.workspace_path.clone().filter(|_| named)
            && let Err(cause) = self.host.ask::<()>(HostRequest::RegisterWorkspace { path }).await
        {
            self.host.log(format!("the group's workspace is not in DSH's list: {cause}"));
        }
        Ok(group)
    }
}
