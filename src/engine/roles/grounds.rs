//! What a code reviewer is given beside its prompt: the recent change files, and the comments of `ocr` if that is here.

use std::path::Path;
use std::time::{Duration, Instant};

use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::trace::unreviewed_changes;
use crate::engine::Core;
use crate::engine::attempt::Context;
use crate::flow::course::Prompt;
use crate::flow::roles::REVIEW;
use crate::member::{Activity, Job};
use crate::model::*;
use crate::ports::Access;
use crate::process::{Stream, find_program};
use crate::sandbox::{Bounds, Shell};

const PROBE_LIMIT: Duration = Duration::from_secs(3);
const PROBE_KEPT: Duration = Duration::from_secs(60);
const REVIEW_LIMIT: Duration = Duration::from_secs(600);
const MAX_OUTPUT: usize = 8 << 20;
const MAX_LEADS: usize = 200;

/// The last look for `ocr`: its version, or why it cannot be used.
pub(in crate::engine) type Probe = parking_lot::Mutex<Option<(Instant, Result<String, String>)>>;

#[derive(Deserialize)]
struct Found {
    status: String,
    comments: Option<Vec<Comment>>,
}

#[derive(Deserialize)]
struct Comment {
    path: String,
    content: String,
    #[serde(default)]
    start_line: u32,
    severity: Option<String>,
}

impl Core {
    /// Its standard output. It runs read-only, in the host's sandbox.
    async fn ocr(
        &self,
        session: &SessionId,
        dir: &Path,
        (line, limit): (&str, Duration),
        stop: &CancellationToken,
    ) -> Result<Vec<u8>, String> {
        let (members, bounds, mut stdout) =
            (&self.members, Bounds::new(dir, Access::ReadOnly, &self.paths), Vec::new());
        let shell = Shell::open(&members.host, &members.supervisor, &members.env, session, bounds).await;
        let keep = |stream, bytes: &[u8]| {
            if stream == Stream::Stdout && stdout.len() < MAX_OUTPUT {
                stdout.extend(bytes);
            }
        };
        match shell.map_err(|fault| fault.text.en)?.run(line, limit, stop, keep).await {
            Ok(output) if output.succeeded() => Ok(stdout),
            Ok(output) if output.timed_out => Err("ocr timed out".into()),
            Ok(output) => Err(format!("ocr failed: {}", preview(tail(&output.text, 300), 300))),
            Err(cause) => Err(format!("ocr cannot start: {cause}")),
        }
    }

    pub(super) async fn ocr_version(&self, session: &SessionId, dir: &Path, refresh: bool) -> Result<String, String> {
        if self.snapshot().settings.ocr == OcrUse::Off {
            return Err("ocr is switched off".into());
        }
        find_program(Path::new("ocr"), &self.members.env).ok_or("ocr is not installed")?;
        let known = self.ocr_probe.lock().clone().filter(|(at, _)| !refresh && at.elapsed() < PROBE_KEPT);
        if let Some((_, version)) = known {
            return version;
        }
        let version = self.ocr(session, dir, ("ocr version", PROBE_LIMIT), &self.closing).await;
        let version = version.map(|bytes| preview(&String::from_utf8_lossy(&bytes), 100));
        *self.ocr_probe.lock() = Some((Instant::now(), version.clone()));
        version
    }
}

impl Context<'_> {
    async fn leads(&self, dir: &Path) -> Result<String, String> {
        let (core, session, line) = (self.core, &self.scene.session, "ocr review --format json --audience agent");
        core.ocr_version(session, dir, false).await?;
        self.show(Activity::ToolStarted { id: "ocr".into(), name: "ocr".into(), detail: line.into() });
        let output = core.ocr(session, dir, (line, REVIEW_LIMIT), self.stop).await;
        self.show(Activity::ToolEnded {
            id: "ocr".into(),
            state: if output.is_ok() { ToolState::Ok } else { ToolState::Failed },
        });
        let found: Found =
            serde_json::from_slice(&output?).map_err(|cause| format!("ocr printed no review: {cause}"))?;
        if found.status == "skipped" {
            return Err("ocr found nothing to review".into());
        }
        let lead = |Comment { path, content, start_line, severity }: Comment| {
            let line = if start_line > 0 { format!(":{start_line}") } else { String::new() };
            format!("{path}{line} [{}]: {}\n", severity.as_deref().unwrap_or("unrated"), preview(&content, 1000))
        };
        Ok(found.comments.into_iter().flatten().take(MAX_LEADS).map(lead).collect())
    }

    /// Adds to the prompts of a code reviewer, and says what it went on. Absent for anyone else.
    pub(in crate::engine) async fn ground(&self, job: &mut Job) -> Option<(Grounds, String)> {
        let brief = self.brief;
        brief.seat.role.as_ref().filter(|role| role.id.0 == REVIEW && brief.seat.kit.traced)?;
        let (tree, changes) = match (&brief.work, &self.site.workspace) {
            (Some(work), _) => (Some(work.tree.clone()), Vec::new()),
            (None, Some(workspace)) => (workspace.snapshot().await.ok(), unreviewed_changes(&self.site.dir).await),
            (None, None) => (None, unreviewed_changes(&self.site.dir).await),
        };
        // A verdict that is asked for again needs no second look.
        let leads = if brief.again && brief.continued.is_some() {
            Err("the verdict was asked for again".into())
        } else {
            self.leads(&job.dir).await
        };
        let more = Prompt::new("")
            .part(
                "These files in .dsh/team/trace say what was changed since the last review:",
                "traces",
                &changes.join("\n"),
            )
            .part(
                "Another tool made these comments. They are leads to check, not findings:",
                "leads",
                leads.as_deref().unwrap_or_default(),
            );
        let more = String::from(more);
        job.prompt = Prompt::from(std::mem::take(&mut job.prompt)).say(&more).into();
        Some((Grounds { without_ocr: leads.err(), tree, changes }, more))
    }
}
