//! Which model a role's next request goes to.

use serde::Deserialize;
use ts_rs::TS;

use crate::model::chain::{ChainSession, RoleRoute, Table};

/// What the host is about to do.
#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct ModelRequest {
    pub config: RoleRoute,
    /// The latest selection in the session's log.
    pub selection: Option<RoleRoute>,
    /// Whether this host logs our routing as a selection too.
    pub logs_routing: bool,
}

fn same_model(a: &RoleRoute, b: &RoleRoute) -> bool {
    (&a.provider, &a.model) == (&b.provider, &b.model)
}

impl RoleRoute {
    /// An effort belongs to its model, so a route without one keeps that of `earlier` only on the same model.
    pub fn after(mut self, earlier: Option<&Self>) -> Self {
        let own = earlier.filter(|own| same_model(own, &self));
        self.reasoning_effort = self.reasoning_effort.or(own.and_then(|own| own.reasoning_effort.clone()));
        self
    }
}

impl ChainSession {
    /// `None` leaves the request as it is.
    pub fn route(&mut self, table: &Table, request: &ModelRequest) -> Option<RoleRoute> {
        let is_ours = |pick: &RoleRoute| {
            request.logs_routing
                && [&self.applied, &self.unrouted].into_iter().flatten().any(|own| same_model(own, pick))
        };
        self.manual |= request.selection.as_ref().is_some_and(|pick| !is_ours(pick));
        let route = table.route(self.role).filter(|route| !self.manual && !route.is_cli());
        let Some(route) = route.cloned() else {
            // The host stays on the last model that it used, so a route that has gone is taken back.
            return self.applied.take().and(self.unrouted.clone()).filter(|_| !self.manual);
        };
        if self.applied.is_none() {
            self.unrouted = Some(request.config.clone());
        }
        let route = route.after(self.unrouted.as_ref());
        self.applied = Some(route.clone());
        Some(route)
    }
}
