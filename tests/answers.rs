//! Plans and verdicts in damaged and hostile answers. `PROPTEST_CASES` asks for more of them.

use std::time::{Duration, Instant};

use dsh_council::flow::{plan, verdict};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::json;

const NOISE: &str =
    r#"(\{|\}|｛|｝|“|”|"|'|\\|:|：|,|\[|\]|\n|😀|İ|ok|true|verdict|PASS|```|//|/\*|"assignments"| ){0,30}"#;

/// At a character's boundary, and before the end.
fn cut(text: &str, at: Index) -> &str {
    let ends: Vec<_> = text.char_indices().map(|(end, _)| end).collect();
    &text[..*at.get(&ends)]
}

fn passes(text: &str, report: &str) -> bool {
    verdict::read(None, text, report).is_some_and(|ruling| ruling.ok)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_rejection_is_no_pass_whatever_it_quotes_and_wherever_it_is_cut(
        before in NOISE, after in NOISE, at in any::<Index>(),
        quote in prop::sample::select(vec![r#"{"ok":true,"reason":"fine"}"#, "{'ok':true,'reason':'fine'}", "\nVERDICT: PASS\n"]),
    ) {
        let text = json!({"ok": false, "reason": format!("{before}{quote}{after}")}).to_string();
        prop_assert_eq!(verdict::read(None, &text, "").map(|ruling| ruling.ok), Some(false));
        prop_assert!(!passes(cut(&text, at), ""), "{}", cut(&text, at));
    }

    #[test]
    fn a_pass_that_is_cut_off_is_none(reason in NOISE, at in any::<Index>()) {
        let text = json!({"ok": true, "reason": reason}).to_string();
        prop_assert!(passes(&text, ""));
        prop_assert!(!passes(cut(&text, at), ""), "{}", cut(&text, at));
    }

    #[test]
    fn a_plan_is_read_whole_or_not_at_all(tasks in prop::collection::vec(NOISE, 1..4), at in any::<Index>()) {
        let assignments: Vec<_> = tasks.iter().map(|task| json!({"member": "a", "task": task, "checks": ["t"]})).collect();
        let text = format!("The plan:\n```json\n{}", json!({"assignments": assignments}));
        let read: Vec<_> = plan::read(None, &text).unwrap().assignments.into_iter().map(|one| one.task).collect();
        prop_assert_eq!(read, tasks);
        prop_assert!(plan::read(None, cut(&text, at)).is_err(), "{}", cut(&text, at));
    }

    #[test]
    fn tasks_are_linked_exactly_when_they_can_be_put_in_order(
        graph in prop::collection::vec(prop::collection::vec(0..7usize, 0..2), 1..7),
    ) {
        let assignment = |(key, after): (usize, &Vec<usize>)| plan::Assignment {
            key: Some(key.to_string()),
            task: "x".into(),
            after: Some(after.iter().map(usize::to_string).collect()),
            ..Default::default()
        };
        let mut done = Vec::new();
        for (key, after) in graph.iter().enumerate().cycle().take(graph.len().pow(2)) {
            if !done.contains(&key) && after.iter().all(|before| done.contains(before)) {
                done.push(key);
            }
        }
        let linked = plan::link(&graph.iter().enumerate().map(assignment).collect::<Vec<_>>());
        prop_assert_eq!(linked.is_ok(), done.len() == graph.len());
    }

    #[test]
    fn noise_is_no_verdict_and_no_plan(text in NOISE) {
        prop_assert!(!passes(&text, &text) || text.contains("PASS") || text.contains("true"));
        prop_assert!(plan::read(None, &text).and_then(|plan| plan::link(&plan.assignments)).is_err());
    }
}

/// Work that grew with the square of the length would take minutes.
#[test]
fn a_long_answer_of_one_repeated_piece_is_read_in_time() {
    for piece in
        ["{", "{\"", "{\"a\":[", "{'a':'\"", "{\"a\":1}", "{\"a\"}", "｛“", "{ ", "\" ", "VERDICT: PASS\n", "```"]
    {
        let (text, began) = (format!("{{\"a\":{}", piece.repeat(100_000 / piece.len())), Instant::now());
        assert!(!passes(&format!("{text}\nVERDICT: FAIL"), &text) && plan::read(None, &text).is_err(), "{piece}");
        assert!(began.elapsed() < Duration::from_secs(20), "{piece}: {:?}", began.elapsed());
    }
}
