use std::collections::HashMap;
use std::path::PathBuf;

use crate::config::Settings;
use crate::model::*;

/// The terms of a run. They are fixed when it starts.
#[derive(Clone, Debug)]
pub struct Charter {
    pub group: Group,
    /// Where members without a directory of their own work.
    pub dir: PathBuf,
    pub settings: Settings,
    /// The programs that each role needs and this machine lacks.
    pub missing: HashMap<RoleId, Vec<String>>,
    /// The outside kinds that have a key, with those of their models that are known.
    pub kinds: Vec<(Kind, Vec<String>)>,
    /// By a member's own directory. Members without one share the terms under `None`.
    pub sites: HashMap<Option<PathBuf>, Terms>,
    /// The provider and model of the session's own agent.
    pub session_route: (Option<String>, Option<String>),
}

/// How work is done in one directory.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    pub dir: PathBuf,
    pub isolated: bool,
    /// The project's.
    pub checks: Vec<String>,
}

impl Charter {
    /// The member with the provider and model that it runs on, where those are known before it starts.
    pub(super) fn author(&self, seat: &Seat) -> Author {
        let (settings, mut author) = (&self.settings, seat.author());
        author.provider = author
            .provider
            .or_else(|| settings.provider_by_kind.get(&author.kind).filter(|id| !id.is_empty()).cloned());
        match seat.member.kind {
            Kind::Codex => author.model = author.model.or_else(|| settings.codex_default_model.clone()),
            Kind::Deepseek => {
                let (provider, model) = &self.session_route;
                author.provider =
                    author.provider.or_else(|| settings.deepseek_provider.clone()).or_else(|| provider.clone());
                let inherited = model.clone().filter(|_| author.provider == *provider);
                author.model = author.model.or_else(|| settings.deepseek_model.clone()).or(inherited);
            }
            Kind::Claude | Kind::Image | Kind::Acp | Kind::Gemini => {}
        }
        author
    }
}
