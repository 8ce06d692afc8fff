//! Writing trace files into `<workspace>/.dsh/team/trace`.

use std::path::{Path, PathBuf};

use crate::engine::{Core, blocking};
use crate::flow::course::{Brief, Course, Report};
use crate::flow::roles::trace;
use crate::flow::roles::{REVIEW, review};
use crate::model::*;
use crate::store::write_inside;

/// How many change files a reviewer is pointed to.
const NAMED: usize = 20;

fn folder(workspace: &Path) -> PathBuf {
    workspace.join(".dsh").join("team").join("trace")
}

pub(super) async fn unreviewed_changes(workspace: &Path) -> Vec<String> {
    let folder = folder(workspace);
    let listed = blocking(move || {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let mut files: Vec<_> = entries
            .filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file.file_name().into_string().ok()?)))
            .collect();
        files.sort();
        let since = files.into_iter().rev().map(|(_, name)| name).take_while(|name| !name.starts_with("review-"));
        Ok(since.filter(|name| name.starts_with("change-")).take(NAMED).collect())
    });
    listed.await.unwrap_or_default()
}

/// What a trace needs of a report, which the course is about to take.
pub(in crate::engine) struct Tracing {
    grounds: Grounds,
    read: Option<CodeReview>,
}

impl Tracing {
    pub fn of(brief: &Brief, task: &TaskState, report: &Report) -> Option<Self> {
        brief.author.role.as_deref().and_then(role_tool).filter(|_| brief.seat.kit.grants.is_some())?;
        let work = task.output.as_ref().filter(|_| !brief.step.is_work()).map_or("", |output| &output.text);
        let read = report.grounds.as_ref().filter(|_| report.fault.is_none());
        let read = read
            .and_then(|_| review::read(report.structured.as_ref(), &report.output.text, work, task.review.as_ref()));
        let unstarted = Grounds { without_ocr: Some("the review did not start".into()), ..Grounds::default() };
        Some(Self { grounds: report.grounds.clone().unwrap_or(unstarted), read })
    }
}

impl Core {
    /// Notes a role's attempt on its task, and writes its trace. A read-only session's traces go to our own folder.
    pub(in crate::engine) async fn trace(
        &self,
        course: &mut Course,
        brief: &Brief,
        record: &mut Record,
        tracing: Tracing,
        read_only: bool,
    ) {
        let (task, role) = (course.task(brief.task), record.author.role.clone().unwrap_or_default());
        if brief.seat.kit.traced {
            let (kind, text) = match role == REVIEW {
                true => ("review", trace::review(record, task, tracing.read.as_ref(), &tracing.grounds)),
                false => ("change", trace::change(record, task)),
            };
            let stem = format!("{kind}-{}-{}", trace::moment(course.now).strftime("%Y%m%d-%H%M%S"), record.run_id);
            let root = if read_only {
                self.paths.storages().canonicalize().unwrap_or_default()
            } else {
                course.terms(None).dir
            };
            let folder = if read_only { root.join("council-reports") } else { folder(&root) };
            let written = blocking(move || {
                let names = [format!("{stem}.md")].into_iter().chain((2..).map(|number| format!("{stem}-{number}.md")));
                let path = names
                    .map(|name| folder.join(name))
                    .find(|path| path.symlink_metadata().is_err())
                    .unwrap_or_default();
                if !read_only && !folder.exists() {
                    write_inside(&root, &folder.join(".gitignore"), "*\n")?;
                }
                write_inside(&root, &path, &text).map(|()| path.display().to_string())
            });
            match written.await {
                Ok(path) => record.trace = Some(path),
                Err(cause) => record
                    .notes
                    .push(text!("留痕文件没能写入", "The trace file could not be written").because(&cause.text)),
            }
        }
        let error = match &record.state {
            RecordState::Failed { error } => Some(error.en.clone()),
            RecordState::Stopped => Some("Stopped".into()),
            _ => None,
        };
        let output = match (&record.verdict, &task.output) {
            (Some(verdict), _) => &verdict.reason,
            (None, Some(output)) if error.is_none() => &output.text,
            _ => &record.text,
        };
        let turn = RoleTurn {
            role,
            ok: error.is_none() && record.verdict.iter().all(|verdict| verdict.ok == Some(true)),
            output: head(output, 8000).into(),
            error,
            trace: record.trace.clone(),
            tokens: record.usage.input.saturating_add(record.usage.output),
            ms: course.now.saturating_sub(record.started_at),
        };
        course.task_mut(brief.task).turns.push(turn);
    }
}
