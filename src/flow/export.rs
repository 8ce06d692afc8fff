//! A run as a document. What members and users wrote stands in fences, so that no viewer runs or fetches any of it.

use serde_json::{Value, json};

use super::council::result::RunResult;
use super::course::facts;
use crate::model::*;

pub fn json(round: &Round) -> Value {
    let Round { run, records } = round;
    let tasks: Vec<_> = run.tasks.iter().map(|task| &task.view).collect();
    json!({"format": 1, "run": run.head.view, "result": RunResult::of(run, usize::MAX), "tasks": tasks, "records": records})
}

fn block(text: &str) -> String {
    if text.trim().is_empty() { String::new() } else { fenced(text.trim_end()) }
}

/// On one line, and safe in a table.
fn inline(text: &str) -> String {
    let escape = |char: char| "\\`*_[]<>|#!~&$".contains(char).then_some('\\').into_iter().chain([char]);
    preview(text, 200).chars().flat_map(escape).collect()
}

fn spent(usage: Usage, lang: Lang) -> String {
    let (input, output) = (usage.input, usage.output);
    let cost = usage.cost_usd.map_or(String::new(), |cost| format!(", ${cost:.4}"));
    text!("输入 {input}、输出 {output} tokens{cost}", "{input} tokens in, {output} out{cost}").pick(lang).into()
}

pub fn markdown(Round { run, records }: &Round, lang: Lang) -> String {
    let (view, say) = (&run.head.view, |text: Text| text.pick(lang).to_owned());
    let title = view.team.as_ref().map_or(view.request.as_str(), |team| &team.name);
    let facts = [word(view.way), word(view.status), word(view.acceptance_status), spent(view.usage, lang)];
    let facts = facts.into_iter().filter(|fact| !fact.is_empty()).collect::<Vec<_>>().join(" · ");
    let mut parts =
        vec![format!("# {} {}", inline(&view.run_id.0), inline(head(title, 80))), facts, block(&view.request)];
    parts.extend(view.notes.iter().map(|note| block(note.pick(lang))));

    let row = |task: &TaskState| {
        let after = task.view.after.iter().map(|id| run.tasks[id.0].view.key.as_str()).collect::<Vec<_>>().join(", ");
        let state = task.acceptance().map_or(word(&task.view.stage), word);
        let cells =
            [&task.view.key, &task.view.member.name, &after, &state, &word(task.view.delivery), &task.view.task];
        format!("\n| {} |", cells.map(|cell| inline(cell)).join(" | "))
    };
    let table = text!(
        "## 任务\n\n| 任务 | 成员 | 依赖 | 结果 | 改动 | 内容 |",
        "## Tasks\n\n| Task | Member | After | Result | Changes | What |"
    );
    parts.push(say(table) + "\n|---|---|---|---|---|---|" + &run.work().map(row).collect::<String>());
    parts.push(say(text!("## 群聊", "## Chat")));
    let mut told = std::collections::HashSet::new();
    for record in records {
        let task = record.task.and_then(|id| run.tasks.get(id.0));
        let to = record.envelope.iter().map(|envelope| format!(" → {}", envelope.to_name)).collect::<String>();
        let seconds = record.started_at.saturating_sub(view.started_at) / 1000;
        let about = [
            task.map_or(String::new(), |task| task.view.key.clone()),
            word(record.step),
            word(&record.state),
            format!("+{seconds} s"),
        ];
        let about = about.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ");
        parts.push(format!("### {} · {}", inline(&(record.author.name.clone() + &to)), inline(&about)));
        if let Some(task) = task.filter(|task| record.step == Step::Work && told.insert(task.view.id)) {
            parts.extend([say(text!("任务：", "Task:")), block(&task.view.task), say(text!("回答：", "Answer:"))]);
        }
        parts.push(block(&record.text));
        parts.extend(
            observed(record, lang)
                .into_iter()
                .filter(|(_, body)| !body.is_empty())
                .flat_map(|(lead, body)| [say(lead), block(&body)]),
        );
        parts.extend((record.usage != Usage::default()).then(|| spent(record.usage, lang)));
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n") + "\n"
}

/// What the plugin saw of an attempt, each part with its heading.
fn observed(record: &Record, lang: Lang) -> [(Text, String); 6] {
    fn lines<T>(items: impl IntoIterator<Item = T>, line: impl Fn(T) -> String) -> String {
        items.into_iter().map(line).collect::<Vec<_>>().join("\n")
    }
    let error = if let RecordState::Failed { error } = &record.state { Some(error) } else { None };
    let verdict = |verdict: &Verdict| {
        format!("{}: {}", verdict.ok.map_or("UNVERIFIED", |ok| if ok { "PASS" } else { "FAIL" }), verdict.reason)
    };
    let check = |run: &CheckRun| {
        format!("$ {}\n{}\n[{}]", run.check.command, run.output.trim_end(), if run.ok { "ok" } else { "failed" })
    };
    [
        (text!("结论：", "Verdict:"), lines(&record.verdict, verdict)),
        (
            text!("工具：", "Tools:"),
            lines(&record.tools, |tool| format!("{} {} [{}]", tool.name, tool.detail, word(tool.state))),
        ),
        (
            text!("改动：", "Changes:"),
            lines(record.evidence.changes.iter().flat_map(|changes| &changes.files), facts::change),
        ),
        (text!("检查：", "Checks:"), lines(&record.evidence.checks, check)),
        (text!("文件：", "Files:"), lines(record.image.iter().chain(&record.files), String::clone)),
        (text!("备注：", "Notes:"), lines(record.notes.iter().chain(error), |note| note.pick(lang).into())),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn e9_markup_cannot_leave_its_fence_or_its_cell() {
        assert_eq!(block("a\n````\n![x](http://h/x)\n"), "`````text\na\n````\n![x](http://h/x)\n`````");
        assert_eq!(inline("a|b\n<img> ![x]"), "a\\|b \\<img\\> \\!\\[x\\]");
    }
}
