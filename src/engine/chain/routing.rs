//! The project's table of models. It is read for every request, so an edit applies to the next one.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Answer, Caller};
use crate::engine::{Core, blocking};
use crate::flow::chain::arguments::RoleModels;
use crate::flow::chain::routing::ModelRequest;
use crate::flow::chain::table::Amendment;
use crate::flow::chain::{Refusal, both};
use crate::model::chain::*;
use crate::model::{Extra, Result, Text};
use crate::ports::{Access, HostRequest, HostSession};
use crate::store::{amend_table, read_object, table_path};

const CATALOG_LIFE: Duration = Duration::from_secs(60);

impl Core {
    pub(super) async fn table(&self, project: &Path) -> Table {
        let path = table_path(project);
        let file = blocking(move || read_object(&path)).await;
        Table::read(file.as_ref().map(|file| file.as_ref().map(|(_, fields)| fields)))
    }

    pub(super) async fn route_request(&self, caller: &Caller, request: &ModelRequest) -> Result<Option<RoleRoute>> {
        *self.chain.latest.lock() = Some(caller.project.clone());
        let table = self.table_for(&caller.project, caller.actor.role).await;
        self.change_session(&caller.root, |state| state.route(&table, request)).await
    }

    /// Without the role's route if the host cannot serve it.
    pub(super) async fn table_for(&self, project: &Path, role: ChainRole) -> Table {
        let mut table = self.table(project).await;
        if self.unknown_route(table.route(role)).await.is_some() {
            table.roles.remove(&role);
        }
        table
    }

    /// For a subagent below `root` that is about to ask with `config`. A CLI can take over only from its next task.
    pub(super) async fn route_member(
        &self,
        root: &Caller,
        role: ChainRole,
        config: &RoleRoute,
    ) -> Result<Option<RoleRoute>> {
        let route = match self.table_for(&root.project, role).await.route(role).cloned() {
            Some(route) => Some(route).filter(|route| !route.is_cli()),
            None => {
                let session: Option<HostSession> =
                    self.host.ask(HostRequest::Session { session_id: root.root.clone() }).await?;
                let known = session.filter(|session| session.provider.is_some() && session.model.is_some());
                known.map(|HostSession { provider, model, .. }| RoleRoute { provider, model, ..RoleRoute::default() })
            }
        };
        Ok(route.map(|route| route.after(Some(config))))
    }

    /// Why the host could not serve a route. A CLI knows its own models, so those are taken as given.
    pub(super) async fn unknown_route(&self, route: Option<&RoleRoute>) -> Option<Text> {
        let route = route.filter(|route| !route.is_cli())?;
        let (provider, model) = route.provider.clone().zip(route.model.clone())?;
        let name = format!("{provider}/{model}");
        match self.host.ask::<ModelInfo>(HostRequest::Model { provider, model }).await {
            Err(cause) => Some(Text::verbatim(name).because(&cause.text)),
            Ok(info) => {
                let efforts = info.efforts.unwrap_or_default();
                let (effort, known) =
                    (route.reasoning_effort.as_ref().filter(|own| !efforts.contains(own))?, efforts.join(", "));
                Some(text!(
                    "{name} 没有 {effort} 这个思考深度（可选：{known}）",
                    "{name} has no effort {effort} (it has: {known})"
                ))
            }
        }
    }

    async fn unknown_routes(&self, routes: &std::collections::BTreeMap<ChainRole, RoleRoute>) -> Vec<Text> {
        let mut errors = Vec::new();
        for (role, route) in routes {
            errors.extend(
                self.unknown_route(Some(route)).await.map(|why| Text::verbatim(role.to_string()).because(&why)),
            );
        }
        errors
    }

    /// With a line in `errors` for each route that is skipped because the host does not know it.
    pub(super) async fn checked_table(&self, project: &Path) -> Table {
        let mut table = self.table(project).await;
        table.errors.extend(self.unknown_routes(&table.roles).await);
        table
    }

    pub(super) fn table_view(&self, caller: &Caller, table: &Table) -> Value {
        let own = self.chain.sessions.lock().get(&caller.actor.session).cloned();
        let (applied, manual) =
            own.map_or((table.route(caller.actor.role).cloned(), false), |own| (own.applied, own.manual));
        json!({
            "configPath": table_path(&caller.project), "exists": table.exists, "enabled": table.enabled(),
            "roles": table.roles, "reuse": table.reuse, "effectiveReuse": table.effective_reuse(), "limits": table.limits,
            "errors": table.errors.iter().map(both).collect::<Vec<_>>(),
            "thisSession": {"role": caller.actor.role, "applied": applied, "manual": manual},
        })
    }

    pub(super) async fn model_catalog(&self) -> Result<ModelCatalog> {
        let mut cached = self.chain.catalog.lock().await;
        if let Some((_, catalog)) = cached.as_ref().filter(|(at, _)| at.elapsed() < CATALOG_LIFE) {
            return Ok(catalog.clone());
        }
        Ok(cached.insert((Instant::now(), self.host.ask(HostRequest::Models).await?)).1.clone())
    }

    /// The one way in which the file is written: all of the change or none.
    pub(super) async fn write_table(&self, project: &Path, change: Amendment, validate: bool) -> Answer<Extra> {
        let errors = if validate { self.unknown_routes(&change.set).await } else { Vec::new() };
        if let Some(first) = errors.first() {
            let lead = error!(
                RouteUnknown,
                "DSH 不认识这个模型，文件没有改动", "DSH does not know this route, so the file is unchanged"
            );
            let refusal = Refusal::from(crate::model::Error { text: lead.text.because(first), ..lead });
            return Err(refusal.with("errors", errors.iter().map(both).collect()));
        }
        let dir = project.to_owned();
        // The transaction is the lock between processes.
        Ok(self.write(move |_| Ok(amend_table(&dir, |file| change.apply(file)))).await??)
    }

    pub(super) async fn role_models(&self, caller: &Caller, asked: RoleModels) -> Answer {
        let project = &caller.project;
        let Some(change) = Amendment::of(&asked)? else {
            return Ok(match asked.list_models {
                Some(true) => json!(self.model_catalog().await?),
                _ => self.table_view(caller, &self.checked_table(project).await),
            });
        };
        if !caller.is_root() {
            return Err(super::close::escalate());
        }
        if self.access_of(caller).await? == Access::ReadOnly {
            return Err(error!(
                RoleDenied,
                "会话是只读的。请在设置页修改", "The session is read-only. Change it in the settings page"
            )
            .into());
        }
        let document = self.write_table(project, change, asked.skip_validation != Some(true)).await?;
        let effective = self.table_view(caller, &self.checked_table(project).await);
        Ok(json!({"ok": true, "path": table_path(project), "document": document, "effective": effective}))
    }
}
