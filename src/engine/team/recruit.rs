//! Settles a new member's kind and model. They stay as they are when it joins, whatever the captain switches to.

use std::sync::Arc;

use crate::engine::Core;
use crate::engine::served::Caller;
use crate::flow::team::Recruit;
use crate::flow::team::tools::MemberAdd;
use crate::model::*;
use crate::ports::{HostProvider, HostRequest};

impl Core {
    pub(super) async fn recruit(self: &Arc<Self>, caller: &Caller, asked: MemberAdd) -> Result<Recruit> {
        let given = |value: Option<String>| value.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        let (provider, model, effort) = (given(asked.provider), given(asked.model), given(asked.reasoning_effort));
        if provider.is_some() && model.is_none() {
            return Err(error!(BadArgs, "给了 provider 就要给 model", "A provider needs a model"));
        }
        let (session, known) = (&caller.session, asked.role.as_deref().and_then(role_tool));
        let known = known.filter(|tool| self.snapshot().settings.role(tool).enabled != Some(false));
        let mut seat = match known {
            Some(tool) => self.admitted_seat(caller, tool).await?,
            None => Seat::new(Member::new(None), None),
        };
        let Seat { member, kit, .. } = &mut seat;
        if let Some(kind) = asked.kind.filter(|kind| *kind != member.kind) {
            if !matches!(kind, Kind::Codex | Kind::Claude | Kind::Deepseek) {
                return Err(error!(
                    BadArgs,
                    "kind 只能是 deepseek、codex 或 claude", "kind must be deepseek, codex or claude"
                ));
            }
            (member.kind, member.provider, member.model, kit.effort) = (kind, None, None, None);
        }
        member.name = asked.name;
        (member.provider, member.model) =
            (provider.clone().or(member.provider.take()), model.clone().or(member.model.take()));
        kit.effort = effort.or(kit.effort.take());
        if member.kind == Kind::Deepseek && member.provider.is_none() {
            let captain = self.host_session(session).await?;
            member.provider = captain.provider;
            if member.model.is_none() || member.model == captain.model {
                (member.model, kit.effort) = (captain.model, kit.effort.take().or(captain.effort));
            }
        }
        if let (Some(provider), Some(model)) = (&member.provider, &model) {
            self.check_route(provider, model).await?;
        }
        self.check_vision(session, &seat).await?;
        Ok(Recruit { seat, duty: asked.role })
    }

    async fn check_route(&self, provider: &str, model: &str) -> Result<()> {
        let providers: Vec<HostProvider> = self.host.ask(HostRequest::Providers).await?;
        let known = match providers.iter().find(|listed| listed.id == provider) {
            // One that cannot list its models still takes one by name.
            Some(HostProvider { models, .. }) if models.is_empty() || models.iter().any(|id| id == model) => {
                return Ok(());
            }
            Some(listed) => listed.models.join(", "),
            None => providers.iter().map(|listed| listed.id.as_str()).collect::<Vec<_>>().join(", "),
        };
        Err(error!(
            RouteUnknown,
            "DSH 里没有 {provider}/{model}。有：{known}", "DSH has no {provider}/{model}. It has: {known}"
        ))
    }
}
