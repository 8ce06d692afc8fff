//! A directory that a run works in, with its project's settings.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::overlap::Writers;
use super::{Core, blocking};
use crate::config::{Isolation, Project, Settings};
use crate::flow::course::Terms;
use crate::model::*;
use crate::ports::{Access, HostRequest};
use crate::store::read_project;
use crate::workspace::Workspace;

/// With no page open nobody can answer, and the run goes on under the user's own settings.
const APPROVAL_WAIT: Duration = Duration::from_secs(300);

/// The own checks of the tasks that have landed, in order. Runs share them while they share a directory and a
/// permission mode: a command written under one mode must not run under a wider one.
pub(super) type LandedChecks = Mutex<Vec<String>>;

/// Where a member works.
#[derive(Clone)]
pub(super) struct Place {
    pub site: Arc<Site>,
    /// The way from the site's directory to the member's.
    pub folder: PathBuf,
}

pub(super) struct Site {
    /// Canonical.
    pub dir: PathBuf,
    pub project: Project,
    /// The user's, as they hold in this project.
    pub settings: Settings,
    /// Absent outside git, and in a read-only session.
    pub workspace: Option<Workspace>,
    /// Whether the session was read-only when the run began.
    pub read_only: bool,
    pub warning: Option<Text>,
    pub landed_checks: Arc<LandedChecks>,
    /// Whether a project's check fails on a tree that no member has touched.
    pub baselines: Mutex<HashMap<(TreeId, String), bool>>,
    pub writers: Writers,
}

impl Site {
    pub fn isolated(&self) -> Option<&Workspace> {
        self.workspace.as_ref().filter(|_| self.settings.isolation == Isolation::Worktree)
    }

    pub fn terms(&self) -> Terms {
        Terms { dir: self.dir.clone(), isolated: self.isolated().is_some(), checks: self.project.checks.clone() }
    }
}

/// The real path of `path`, if that is in `root`.
pub(super) fn inside(path: &Path, root: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().filter(|real| root.canonicalize().is_ok_and(|root| real.starts_with(root)))
}

/// The real path of a directory that a model may choose: one in the workspace, and not git's or ours.
pub(super) fn open_to_models(dir: &Path, workspace: &Path) -> Option<PathBuf> {
    let (real, root) = (inside(dir, workspace)?, workspace.canonicalize().ok()?);
    let reserved = |name: &OsStr| name.eq_ignore_ascii_case(".git") || name.eq_ignore_ascii_case(".dsh");
    (!real.strip_prefix(root).ok()?.iter().any(reserved)).then_some(real)
}

pub(super) fn real_directory(dir: &Path) -> Result<PathBuf, Fault> {
    let shown = dir.display();
    dir.canonicalize().ok().filter(|real| dir.is_absolute() && real.is_dir()).ok_or_else(|| {
        fault!(
            Setup,
            "工作目录 {shown} 不存在。请创建它，或在「小组」页改掉",
            "The working directory {shown} does not exist. Create it, or change it in the Council tab"
        )
    })
}

impl Core {
    /// By a member's own directory. Members without one work in `main`, which is under `None`.
    pub(super) async fn open_places(
        &self,
        main: &Path,
        seats: &[Seat],
        session: &SessionId,
        access: Access,
        settings: &Settings,
    ) -> HashMap<Option<PathBuf>, Result<Place, Fault>> {
        let mut places: HashMap<_, Result<Place, Fault>> = HashMap::new();
        let own: Vec<_> = seats
            .iter()
            .filter_map(|Seat { member, .. }| Some((Some(member.cwd.clone()?), member.cwd_by_model == Some(true))))
            .collect();
        for (cwd, by_model) in [(None, false)].into_iter().chain(own) {
            let open = async {
                let real = real_directory(cwd.as_deref().unwrap_or(main))?;
                // A folder of a project does not escape its checks, unless the user made it a project of its own.
                let apart = !by_model && real.join(".dsh/council.json").exists();
                let within = |Place { site, .. }: &Place| {
                    let folder = real.strip_prefix(&site.dir).ok()?.to_owned();
                    (real == site.dir || !apart && !site.project.checks.is_empty())
                        .then(|| Place { site: site.clone(), folder })
                };
                let known = places.get(&None).into_iter().chain(places.values()).flatten().find_map(within);
                match (known, places.get(&None)) {
                    (Some(place), _) => Ok(place),
                    (None, Some(Err(fault))) if !apart && inside(&real, main).is_some() => Err(fault.clone()),
                    _ => Ok(Place {
                        site: Arc::new(self.open_site(real, session, access, settings).await?),
                        folder: PathBuf::new(),
                    }),
                }
            };
            let place = open.await;
            places.insert(cwd, place);
        }
        places
    }

    /// `dir` is canonical.
    async fn open_site(&self, dir: PathBuf, session: &SessionId, access: Access, settings: &Settings) -> Result<Site> {
        let read = dir.clone();
        let (project, content) = blocking(move || read_project(&read)).await?;
        let asked = project.loosenings(settings).join(", ");
        let approved = asked.is_empty() || self.approve(session, &dir, content, &asked).await?;
        let warning = text!(
            "项目的 .dsh/council.json 要求 {asked}，但没有得到批准，仍按你自己的设置运行",
            "The project's .dsh/council.json asks for {asked}. That was not approved, so your own settings hold"
        );
        let settings = project.over(settings, approved);
        let workspace = match access {
            Access::ReadOnly => None,
            // Work in place needs no git. It only loses its diffs.
            _ if settings.isolation == Isolation::Shared => {
                Workspace::open(&dir, &self.members.env).await.unwrap_or_default()
            }
            _ => Workspace::open(&dir, &self.members.env).await?,
        };
        let (mut all, key) = (self.landed_checks.lock(), (dir.clone(), access));
        all.retain(|_, checks| checks.strong_count() > 0);
        let landed_checks = all.get(&key).and_then(std::sync::Weak::upgrade).unwrap_or_default();
        all.insert(key, Arc::downgrade(&landed_checks));
        let (baselines, writers) = Default::default();
        Ok(Site {
            dir,
            project,
            settings,
            workspace,
            read_only: access == Access::ReadOnly,
            warning: (!approved).then_some(warning),
            landed_checks,
            baselines,
            writers,
        })
    }

    /// The user is asked once for each content of the file.
    async fn approve(&self, session: &SessionId, dir: &Path, content: String, asked: &str) -> Result<bool> {
        const OPTIONS: [&str; 2] = ["允许 Allow", "不允许 Deny"];
        let key = (dir.display().to_string(), content);
        let (dir, content) = key.clone();
        if let Some(answer) = self.read(move |tables| tables.approval(&dir, &content)).await? {
            return Ok(answer);
        }
        let question = self.host.ask::<Option<String>>(HostRequest::Ask {
            session_id: session.clone(),
            question: format!("项目设置要求 {asked}，是否允许？ The project asks for {asked}. Allow it?"),
            detail: "来自项目的 `.dsh/council.json`。`isolation: shared` 让成员直接改你的文件：不等验收，也不能撤销。\n\n\
                     From the project's `.dsh/council.json`. With `isolation: shared` members write your files directly, \
                     before any review and with no undo."
                .into(),
            options: OPTIONS.map(String::from).into(),
        });
        // No answer, as under `dsh headless`, is a no for this run only.
        let Ok(Ok(Some(answer))) = tokio::time::timeout(APPROVAL_WAIT, question).await else { return Ok(false) };
        let approved = answer == OPTIONS[0];
        self.write(move |tables| tables.set_approval(&key.0, &key.1, approved)).await?;
        Ok(approved)
    }
}
