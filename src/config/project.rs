//! `<workspace>/.dsh/council.json`: the settings that belong to a project.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Settings;
use crate::model::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum Isolation {
    /// In git, each task has a worktree, and only accepted work reaches the user's files.
    Worktree,
    /// Members write the user's files directly.
    Shared,
}

/// An unknown key is refused, because a misspelt `checks` would let work pass unchecked.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Project {
    /// Shell commands that every task's work must pass.
    pub checks: Vec<String>,
    /// A shell command that prepares a worktree.
    pub setup: Option<String>,
    /// More ignored files and folders that a worktree needs.
    pub share: Vec<String>,
    pub isolation: Option<Isolation>,
    pub max_concurrent: Option<std::num::NonZeroUsize>,
    pub check_timeout_minutes: Option<f64>,
}

impl Project {
    pub fn checked(mut self) -> Result<Self> {
        if self.check_timeout_minutes.is_some_and(|minutes| minutes <= 0.0) {
            return Err(error!(BadArgs, "checkTimeoutMinutes 必须大于 0", "checkTimeoutMinutes must be above 0"));
        }
        self.checks.retain(|command| !command.trim().is_empty());
        self.setup.take_if(|command| command.trim().is_empty());
        Ok(self)
    }

    /// What it asks for that the user's own settings do not allow. Anyone who can write the project can write these.
    pub fn loosenings(&self, settings: &Settings) -> Vec<String> {
        let shared = self.isolation == Some(Isolation::Shared) && settings.isolation != Isolation::Shared;
        let more = self.max_concurrent.filter(|count| count.get() > settings.max_concurrent);
        let longer = self.check_timeout_minutes.filter(|minutes| *minutes > settings.check_timeout_minutes);
        let asked = [
            shared.then(|| "isolation: shared".to_owned()),
            more.map(|count| format!("maxConcurrent: {count}")),
            longer.map(|minutes| format!("checkTimeoutMinutes: {minutes}")),
        ];
        asked.into_iter().flatten().collect()
    }

    /// The user's settings as they hold in this project.
    pub fn over(&self, settings: &Settings, approved: bool) -> Settings {
        let (mut settings, cap, limit) = (settings.clone(), settings.max_concurrent, settings.check_timeout_minutes);
        let isolation = self.isolation.filter(|isolation| approved || *isolation == Isolation::Worktree);
        settings.isolation = isolation.unwrap_or(settings.isolation);
        settings.max_concurrent =
            self.max_concurrent.map(Into::into).filter(|count| approved || *count < cap).unwrap_or(cap);
        settings.check_timeout_minutes =
            self.check_timeout_minutes.filter(|minutes| approved || *minutes < limit).unwrap_or(limit);
        settings
    }
}
