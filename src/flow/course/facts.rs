//! Evidence in words: for reviewers and members, and for the receipt.

use super::prompt::Prompt;
use crate::model::*;

/// How much of a failed check's output a member is shown, in characters from each end.
const OUTPUT: usize = 6000;
/// How many files the receipt names for one task.
const NAMED: usize = 12;

pub fn change(file: &FileChange) -> String {
    let name = file.old_path.iter().fold(file.path.clone(), |new, old| format!("{old} → {new}"));
    match file.status {
        FileStatus::Deleted => format!("D {name}"),
        status => {
            let letter = if status == FileStatus::Added {
                'A'
            } else if status == FileStatus::Renamed {
                'R'
            } else {
                'M'
            };
            let lines = if file.added + file.removed > 0 {
                format!(" +{} -{}", file.added, file.removed)
            } else {
                String::new()
            };
            format!("{letter} {name}{lines}{}", if file.binary { " (binary)" } else { "" })
        }
    }
}

fn lines<T>(items: impl IntoIterator<Item = T>, line: impl Fn(T) -> String) -> String {
    items.into_iter().map(line).collect::<Vec<_>>().join("\n")
}

impl Prompt {
    pub fn measured(self, evidence: &Evidence, diff: &str) -> Self {
        let passed = lines(&evidence.checks, |run| run.check.command.clone());
        let prompt = match &evidence.changes {
            None => self,
            Some(changes) if changes.is_empty() => self.say("The plugin measured the directory: no file changed."),
            Some(changes) => {
                let tests = changes.files.iter().filter(|file| file.is_edited_test());
                let doubt =
                    if changes.uncertain { " Others were writing here too, so some may be theirs." } else { "" };
                self.part(
                    &format!("The files that changed, as the plugin measured them.{doubt}"),
                    "changes",
                    &lines(&changes.files, change),
                )
                .part(
                    "It changed tests that were there before. Make sure that none was weakened in order to pass:",
                    "tests",
                    &lines(tests, change),
                )
                .part(
                    "New files that git ignores:",
                    "ignored",
                    &lines(&changes.ignored, |file| format!("{} ({} bytes)", file.path, file.bytes)),
                )
                .part("These changes will not be delivered:", "withheld", &lines(&changes.withheld, change))
                .part(
                    "Another member edited these at the same time:",
                    "overlaps",
                    &lines(&changes.overlaps, |overlap| overlap.path.clone()),
                )
                .part("", "diff", diff)
            }
        };
        if passed.is_empty() {
            prompt.say("The plugin ran no checks.")
        } else {
            prompt.part("The plugin ran these checks, and they passed:", "checks", &passed)
        }
    }

    pub fn failures(self, lead: &str, evidence: &Evidence) -> Self {
        let failure = |run: &CheckRun| {
            let ending = if run.timed_out {
                "timed out".into()
            } else {
                run.exit_code.map_or("killed".into(), |code| format!("exit code {code}"))
            };
            let (start, end) = (head(&run.output, OUTPUT), tail(&run.output, OUTPUT));
            let output = if start.len() + end.len() < run.output.len() {
                format!("{start}\n[…]\n{end}")
            } else {
                run.output.clone()
            };
            format!("$ {}\n{}\n[{ending}]", run.check.command, output.trim_end())
        };
        self.part(lead, "checks", &lines(evidence.failed_checks(), failure))
    }

    pub fn conflicts(self, conflicts: &[FileConflict]) -> Self {
        let conflict = |FileConflict { path, kind }: &FileConflict| {
            let what = match kind {
                ConflictKind::Text | ConflictKind::Unresolved => {
                    "holds conflict markers. Remove them, keeping what both sides meant"
                }
                ConflictKind::Binary => {
                    "both changed it. Theirs is in place, yours is beside it as ~council-member. Leave one"
                }
                ConflictKind::DeletedInWorkspace => "they deleted it, and you changed it. Yours is in place",
                ConflictKind::DeletedByMember => "you deleted it, and they changed it. Theirs is in place",
                ConflictKind::Path => "both moved it or took its name. Settle it, and leave no ~council- copy",
                ConflictKind::InTheWay => "the user has an ignored file at this path. Use another",
            };
            format!("{path}: {what}")
        };
        self.part("These files conflict:", "conflicts", &lines(conflicts, conflict))
    }
}

/// The receipt's line on what the plugin saw of a task. Absent where it had nothing to measure.
pub fn observed(task: &TaskState) -> Option<String> {
    let Evidence { changes, checks, conflicts, .. } = &task.evidence;
    let names = |names: Vec<String>| {
        let more = if names.len() > NAMED { " 等" } else { "" };
        names.into_iter().take(NAMED).collect::<Vec<_>>().join("、") + more
    };
    let mut parts = Vec::new();
    if let Some(changes) = changes {
        let count = changes.files.len() + changes.unlisted;
        parts.push(if count == 0 {
            "没有改动文件".into()
        } else {
            format!("改动 {count} 个文件（{}）", names(changes.files.iter().map(change).collect()))
        });
        for (lead, list) in [
            ("另有 git 忽略的", changes.ignored.iter().map(|file| file.path.clone()).collect::<Vec<_>>()),
            ("不会写入的", changes.withheld.iter().map(|file| file.path.clone()).collect()),
            (
                "可能同时被改的",
                changes.overlaps.iter().map(|overlap| format!("{}（{}）", overlap.path, overlap.with)).collect(),
            ),
        ] {
            parts.extend((!list.is_empty()).then(|| format!("{lead} {}", names(list))));
        }
        parts.extend(changes.uncertain.then(|| "同时有其他成员在写，部分改动可能是它们的".into()));
    }
    parts.extend(
        (!conflicts.is_empty())
            .then(|| format!("冲突 {}", names(conflicts.iter().map(|conflict| conflict.path.clone()).collect()))),
    );
    let check = |run: &CheckRun| {
        let result = if run.ok {
            "通过"
        } else if run.failed_before {
            "失败（改动之前就失败）"
        } else if run.timed_out {
            "超时"
        } else {
            "失败"
        };
        format!("`{}` {result}", preview(&run.check.command, 80))
    };
    if changes.is_none() && checks.is_empty() {
        return None;
    }
    parts.push(if checks.is_empty() {
        "没有运行检查".into()
    } else {
        format!("检查 {}", names(checks.iter().map(check).collect()))
    });
    parts.extend(task.view.delivery.map(|delivery| {
        match delivery {
            Delivery::InPlace => "就地修改，已在工作区里",
            Delivery::Kept => "没有写入工作区，已保留，可在「群聊」页查看和应用",
            Delivery::Landed => "已写入工作区（未提交）",
            Delivery::Applied => "已由用户手动应用",
            Delivery::Undone => "已撤销",
        }
        .into()
    }));
    Some(format!("实测：{}", parts.join("；")))
}
