//! A run as text, for the model that delegated it.

use std::path::Path;

use crate::flow::course::facts;
use crate::model::*;

/// In bytes. The host moves a longer tool result to a file, first line and all.
pub const LIMIT: usize = 40_000;
/// How many tasks the first line names.
const NAMED: usize = 8;

/// The receipt with nothing left out.
pub fn whole(run: &Run) -> String {
    render(run, &run.work().map(|task| section(task, usize::MAX)).collect::<Vec<_>>())
}

/// The receipt within [`LIMIT`]. `file` holds the whole one.
pub fn short(run: &Run, file: &Path) -> String {
    let (file, id) = (file.display(), &run.head.view.run_id);
    let pointer = format!("## 全文\n回执过长，上面有删节。全文在 {file}，也可以用 GET /council/api/runs/{id} 读取。");
    let mut left = LIMIT.saturating_sub(render(run, std::slice::from_ref(&pointer)).len());
    // Work that needs attention is listed first, in case there is no room for all.
    let mut tasks: Vec<_> = run.work().collect();
    tasks.sort_by_key(|task| task.acceptance().is_some_and(Acceptance::accepted));
    let share = (left / tasks.len().max(1) / 2).max(200);
    let mut sections = Vec::new();
    for task in tasks {
        let text = section(task, share);
        let Some(rest) = left.checked_sub(text.len() + 2) else { break };
        left = rest;
        sections.push((task.view.id, text));
    }
    sections.sort();
    render(run, &sections.into_iter().map(|(_, text)| text).chain([pointer]).collect::<Vec<_>>())
}

fn render(run: &Run, members: &[String]) -> String {
    let RunHead { plan_failure, tally, .. } = &run.head;
    let titled = |title: &str, body: &str| {
        if body.is_empty() { String::new() } else { format!("## {title}\n{}", clip(body, 3000)) }
    };
    let lines = |lines: &[Text]| lines.iter().map(|line| format!("- {}", line.zh)).collect::<Vec<_>>().join("\n");
    let planned = run.head.planner.iter().filter(|_| run.work().next().is_some());
    let planned = planned.map(|planner| {
        format!("{}（{}）拆成 {} 个任务。{}", planner.name, planner.kind, run.work().count(), run.head.summary)
    });
    let (blocked, ran) = (tally.blocked_count(), tally.ran);
    let before = [
        headline(run),
        titled("拆解", &planned.collect::<String>()),
        titled("拆解失败", plan_failure.as_ref().map_or("", |failure| &failure.reason.zh)),
        titled("指挥拆分（commander）", plan_failure.as_ref().map_or("", |failure| &failure.raw)),
        titled("注意", &lines(&run.head.warnings)),
    ];
    let after = [
        titled("补员", &lines(&run.head.staffing)),
        titled("回收", &run.head.temporary.join("、")),
        titled(
            "越权拦截",
            &if blocked == 0 {
                String::new()
            } else {
                format!("累计拦下 {blocked} 次：{}", tally.blocked_detail())
            },
        ),
        titled("验收（本次调用）", &conclusion(run)),
        titled(
            "越权审计",
            &if ran == SelfRan::default() {
                String::new()
            } else {
                format!(
                    "上次回执以来，主会话自己调用了 bash×{}、read_image×{}、读取×{}",
                    ran.bash, ran.read_image, ran.read
                )
            },
        ),
    ];
    let parts = before.iter().chain(members).chain(&after).filter(|part| !part.is_empty());
    parts.map(String::as_str).collect::<Vec<_>>().join("\n\n")
}

fn headline(run: &Run) -> String {
    let view = &run.head.view;
    let id = &view.run_id;
    let held = view.hold.as_ref().map(|hold| hold.reason().zh).unwrap_or_default();
    match (view.status, view.acceptance_status) {
        (RunStatus::Running, _) => format!("⏳ {id} 还在进行，下面是目前的情况。"),
        (RunStatus::Waiting, _) => format!("⏸ {id} 在等用户答复：{held}。下面是目前的情况。"),
        (RunStatus::Interrupted, _) if view.hold.is_some() => {
            format!(
                "⛔ 本次未通过验收：{id} 没有跑完：{held}。只有用户能在「群聊」页让它继续。请转告用户，不要重新派活。"
            )
        }
        (RunStatus::Interrupted, _) => format!("⛔ 本次未通过验收：{id} 因 DSH 退出或插件卸载而中断，没有跑完。"),
        (RunStatus::Done, Some(status)) if !status.accepted() => {
            let reworks: usize = run.work().map(|task| usize::from(task.reworks)).sum();
            let failed: Vec<_> =
                run.work().filter(|task| !task.acceptance().is_some_and(Acceptance::accepted)).collect();
            let named = failed.iter().take(NAMED).map(|task| {
                format!("{}（{}）{}", preview(&task.view.member.name, 40), preview(&task.view.key, 40), ending(task))
            });
            let more = (failed.len() > NAMED).then(|| format!("共 {} 个任务未通过", failed.len()));
            let unplanned = run
                .work()
                .next()
                .is_none()
                .then(|| if run.head.plan_failure.is_some() { "拆解失败" } else { "已停止" }.to_owned());
            format!(
                "⛔ 本次未通过验收（返工 {reworks} 次）：{}",
                named.chain(more).chain(unplanned).collect::<Vec<_>>().join("；")
            )
        }
        (RunStatus::Done, _) => String::new(),
    }
}

fn ending(task: &TaskState) -> &'static str {
    match task.acceptance() {
        None if task.view.stage == Stage::Interrupted => "已中断",
        None => "还没有结束",
        Some(Acceptance::None) => "未经审核",
        Some(Acceptance::Passed) => "通过",
        Some(Acceptance::Unverified) if task.objection().is_none() => "无法验收",
        Some(Acceptance::Unverified) => "没有得到审核结论",
        Some(Acceptance::Rejected) => "被打回",
        Some(Acceptance::ReworkFailed) => "返工失败",
        Some(Acceptance::Cancelled) => "已停止",
        Some(Acceptance::Skipped) if task.view.member.kind == "unknown" => "没有这个成员",
        Some(Acceptance::Skipped) if task.started_at.is_none() => "因依赖未通过而跳过",
        Some(Acceptance::Skipped) => "执行失败",
    }
}

/// One sentence on what acceptance means for this run.
pub(super) fn conclusion(run: &Run) -> String {
    let count = |wanted| run.work().filter(|task| task.acceptance() == Some(wanted)).count();
    let (all, passed, unreviewed) = (run.work().count(), count(Acceptance::Passed), count(Acceptance::None));
    if all == 0 {
        return String::new();
    }
    let mut note = format!("{all} 个任务中 {passed} 个通过审核");
    if unreviewed > 0 {
        note += &format!("，{unreviewed} 个未经审核");
    }
    if passed + unreviewed < all {
        note += &format!("，{} 个未被接受，不要把它们当作已完成", all - passed - unreviewed);
    }
    let checked = run.work().filter(|task| !task.evidence.checks.is_empty()).count();
    note += &match checked {
        0 => "。插件没有运行检查命令。".into(),
        _ if checked < all => format!("。其中 {} 个任务没有运行检查命令。", all - checked),
        _ => "。".to_owned(),
    };
    if run.work().any(|task| facts::observed(task).is_some()) {
        note += "「实测」一行是插件量到的，它上面的文字是成员的自述。";
    }
    note
}

/// A member's part of the receipt, with at most `room` bytes of its text.
pub(super) fn section(task: &TaskState, room: usize) -> String {
    let member = &task.view.member;
    let route = [&member.provider, &member.model].into_iter().flatten().filter(|_| member.kind == "deepseek");
    let mut lines = vec![format!(
        "## {}（{}）",
        member.name,
        route.fold(member.kind.clone(), |all, part| format!("{all} / {part}"))
    )];
    let fault = task.fault.as_ref().filter(|_| task.acceptance().is_some());
    let error = fault.map(|fault| clip(&fault.text.zh, room / 2));
    let observed = facts::observed(task).map(|line| clip(&line, room));
    let Some(output) = &task.output else {
        lines.push(match (fault.map(|fault| fault.cause), &error) {
            (Some(Cause::IdleTimeout), Some(error)) => format!("静默超时终止：{error}"),
            (_, Some(error)) => format!("失败：{error}"),
            (_, None) => ending(task).to_owned(),
        });
        lines.extend(observed);
        return lines.join("\n");
    };
    // Only the plugin writes a line that starts like this.
    lines.push(clip(&output.text, room).replace("实测：", "实测（自述）："));
    lines.extend(output.image_url().map(|url| format!("[image] {url}")));
    lines.extend(observed);
    let first = if task.self_reviewed { "自审" } else { "审校" };
    lines.push(format!(
        "{first}：{} · 指挥审核：{}",
        said(&task.first_verdict, room / 3),
        said(&task.final_verdict, room / 3)
    ));
    if !task.acceptance().is_some_and(Acceptance::accepted) {
        let error = error.filter(|_| task.acceptance() != Some(Acceptance::Cancelled));
        lines.push(format!(
            "验收：未通过（{}{}）",
            ending(task),
            error.map_or(String::new(), |error| format!("：{error}"))
        ));
    }
    lines.join("\n")
}

fn said(verdict: &Option<Verdict>, room: usize) -> String {
    let Some(verdict) = verdict else { return "无".into() };
    let word = match verdict.ok {
        Some(true) => "通过",
        Some(false) => "不通过",
        None => "未判定",
    };
    if verdict.reason.is_empty() {
        word.into()
    } else {
        format!("{word}（{}）", clip(&preview(&verdict.reason, usize::MAX), room))
    }
}

fn clip(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        text.to_owned()
    } else {
        format!("{}…（有删节）", &text[..text.floor_char_boundary(bytes)])
    }
}
