use serde_json::{Value, json};

use super::*;
use crate::config::Settings;
use crate::flow::course::{Charter, Report};
use crate::flow::crew::Crew;

const PASS: &str = r#"{"verdict":"pass"}"#;
const MENDED: &str =
    r#"{"verdict":"Pass","findings":[{"id":"F1","severity":"High","line":"2-3","text":"好了","status":"resolved"}]}"#;
const FAIL: &str = r#"{"verdict":"fail","findings":[{"severity":"high","path":"a.js","line":2,"text":"越界"}]}"#;

/// Plays a pipeline. Each answer is a text and the file that it changed. Returns who was asked, and the result.
fn play(answers: &[(&str, &str)]) -> (Vec<String>, Value) {
    let (settings, roster, group) = (Settings::default(), Roster::default(), Group::new("".into(), ""));
    let role = |name| seat(name, &settings, &roster).unwrap();
    let (writer, reviewer, fixer) = (role("code_write"), role("code_review"), role("code_fix"));
    let line = Line { writer, reviewer, fixer, documenter: Some(role("doc")), max_fixes: 1 };
    let (mut head, crew) = (RunHead::new("s".into(), "".into(), "x".into(), 0), Crew::of(&roster, &group));
    head.view.way = Way::Pipeline;
    let (dir, missing, kinds, sites, session_route) = Default::default();
    let mut course =
        Course::new(head, Charter { group, dir, settings, missing, kinds, sites, session_route }, crew, &Roles);
    course.start_pipeline(line, "加法".into());
    let mut asked = Vec::new();
    for (text, path) in answers {
        let brief = course.changes().start.remove(0);
        let file = json!({"path": path, "status": "added", "binary": false, "added": 1, "removed": 0, "isTest": false});
        let files = if path.is_empty() { Vec::new() } else { vec![decode(file).unwrap()] };
        let evidence = Evidence { changes: brief.writes().then(|| Measured::of_files(files)), ..Evidence::default() };
        let output = Output { text: (*text).into(), ..Output::default() };
        course.finish(brief.task, brief.attempt, brief.seat_id, Report { output, evidence, ..Report::default() });
        asked.push(brief.author.name.replace("team_", "").replace("code_", ""));
    }
    assert!(course.changes().start.is_empty() && course.run.head.view.status == RunStatus::Done);
    (asked, result::whole(&course.run))
}

#[test]
fn a_pipeline_takes_only_the_steps_that_can_matter() {
    for (answers, steps, outcome) in [
        (&[("没改", "")][..], "write", "no_change"),
        (
            &[
                ("好", "a.js"),
                (FAIL, ""),
                ("修了", "a.js"),
                (PASS, ""),
                (MENDED, ""),
                ("好", "bin/changelog"),
                (PASS, ""),
            ],
            "write review fix review review doc review",
            "passed",
        ),
        (&[("好", "a.js"), (PASS, ""), ("好", "docs/a.md")], "write review doc", "passed"),
        (&[("好", "a.js"), (PASS, ""), ("好", "docs/conf.py"), (PASS, "")], "write review doc review", "passed"),
        (&[("好", "a.js"), ("还行", ""), ("{\"verdict\":\"ok\"}", "")], "write review review", "failed"),
        (
            &[("好", "a.js"), (FAIL, ""), ("修了", "a.js"), (r#"{"verdict":"partial"}"#, "")],
            "write review fix review",
            "needs_attention",
        ),
    ] {
        let (asked, result) = play(answers);
        assert_eq!((asked.join(" ").as_str(), &result["outcome"]), (steps, &json!(outcome)));
        assert_eq!(result["open"][0]["id"] == "F1", outcome == "needs_attention");
    }
}

#[test]
fn a_pass_with_a_blocking_finding_or_in_a_quotation_is_none() {
    let verdict =
        |text: &str| review::read(None, text, "done {\"verdict\": \"pass\"}", None).map(|review| review.verdict);
    assert_eq!(verdict(&FAIL.replace("fail", "pass")), Some(CodeVerdict::Fail));
    assert_eq!(verdict(&FAIL.replace("fail", "pass").replace("high", "low")), Some(CodeVerdict::Pass));
    assert_eq!(verdict(&format!("{FAIL}\nIt should then answer {PASS} or so")), Some(CodeVerdict::Fail));
    assert_eq!(verdict("```json\n{\"ok\":true,\"reason\":\"好\"}\n```"), Some(CodeVerdict::Pass));
    for text in
        ["It says {\"verdict\": \"pass\"}", "{\"verdict\":\"pass\"} is untrue", "{\"verdict\":\"pass\",\"findings\":[{"]
    {
        assert_eq!(verdict(text), None, "{text}");
    }
}
