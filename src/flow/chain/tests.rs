use proptest::prelude::*;
use serde_json::{Value, json};

use super::close::Findings;
use super::evidence::Sight;
use super::gate::{APPROVE, REJECT};
use super::routing::ModelRequest;
use super::table::Amendment;
use crate::model::chain::ChainRole::{Code, Plan, Review, Work};
use crate::model::chain::*;
use crate::model::{Extra, TreeId, decode};
use crate::ports::CardAnswer;

fn actor(role: ChainRole) -> Actor {
    Actor { role, session: role.to_string().as_str().into() }
}

fn of<T: serde::de::DeserializeOwned>(value: Value) -> T {
    decode(value).unwrap()
}

fn tree(name: &str) -> Option<TreeId> {
    Some(TreeId(name.into()))
}

fn opened(budget: Value) -> ChainRound {
    let asked = of(json!({"goal": "g", "budget": budget}));
    ChainRound::open(&asked, RoundLimits::default(), &actor(Plan), Moment::of(0)).unwrap()
}

fn frozen() -> ChainRound {
    let mut round = opened(Value::Null);
    round.freeze(Revision::default(), TreeId("t0".into()), Vec::new(), &actor(Work), Moment::of(1)).unwrap();
    round
}

fn run(round: &mut ChainRound, command: &str, exit_code: i32) {
    let (session, at, fingerprint) = (actor(Code).session, Moment::of(2), tree("a"));
    let (command, exit_code, output) = (command.into(), Some(exit_code), String::new());
    round.saw(SeenCommand { command, exit_code, output, session, at, fingerprint, reported: false }, &[]);
}

fn report(round: &mut ChainRound, kind: &str, signature: &str) -> Value {
    round.report(of(json!({"kind": kind, "signature": signature})), &actor(Code), Moment::of(3)).unwrap()
}

fn review(round: &mut ChainRound, verdict: &str, on: &str) {
    let (payload, sight) = (json!({"verdict": verdict, "scope": [], "uncovered": ["无"]}), Sight::default());
    let sight = Sight { fingerprint: tree(on), ..sight };
    round.prove(Layer::Review, of(payload), Some(&actor(Review)), sight, Moment::of(4)).unwrap();
}

fn gate(round: &mut ChainRound, kind: &str, selected: &[&str], custom: Option<&str>) -> GateRecord {
    let asked = json!({"question": "?", "kind": kind, "options": [{"label": "approve"}, {"label": "Yes"}]});
    let gate = round.ask(of(asked), &actor(Plan)).unwrap();
    assert_eq!(gate.card.options.iter().map(|option| &option.label).collect::<Vec<_>>(), [APPROVE, REJECT, "Yes"]);
    round.decide(gate, of::<CardAnswer>(json!({"selected": selected, "custom": custom})), Moment::of(5)).unwrap()
}

fn close(round: &mut ChainRound, result: &str) -> bool {
    let claim = json!({"version": {"commit": "c"}, "result": result, "uncovered": ["无"], "servicesStopped": true});
    let found = Findings { commit: Some("c".into()), fingerprint: tree("a"), ..Findings::default() };
    round.close(of(json!({"closeout": claim})), &found, Moment::of(6)).is_ok()
}

#[test]
fn a_failure_counts_once_whoever_tells_of_it_and_by_whatever_name() {
    let mut round = frozen();
    run(&mut round, "grep x missing", 1);
    run(&mut round, "npm test", 1);
    run(&mut round, "ls", 0);
    assert_eq!(report(&mut round, "test", "login")["signatureCount"], 1);
    run(&mut round, "cd . && npm test 2>&1", 1);
    assert_eq!(report(&mut round, "test", "sign-in")["signatureCount"], 2);
    run(&mut round, "npm test", 1);
    assert_eq!(Overrun::lines(&round.exceeded()), ["test:npm test 3/3"]);

    // A command that does not look like a test is known as one from its first report.
    let mut round = frozen();
    run(&mut round, "./go", 1);
    report(&mut round, "test", "smoke");
    run(&mut round, "./go", 1);
    assert_eq!((round.failures["smoke"].count, &*round.opened_at.0), (2, "1970-01-01T00:00:00.000Z"));
}

#[test]
fn a_fix_is_noticed_between_reviews_and_not_counted_again_when_reported() {
    let mut round = frozen();
    review(&mut round, "fail", "a");
    report(&mut round, "fix", "");
    review(&mut round, "partial", "b");
    assert_eq!(round.counters.fixes, 1);
    review(&mut round, "pass", "c");
    assert_eq!(report(&mut round, "fix", "")["exceeded"], "fix");
    assert_eq!(round.counters.fixes, 2);
}

#[test]
fn a_failing_test_is_not_delivered_however_it_is_run() {
    let delivers = |runs: &[(&str, i32)]| {
        let mut round = frozen();
        runs.iter().for_each(|(command, exit_code)| run(&mut round, command, *exit_code));
        let payload = of(json!({"command": runs[runs.len() - 1].0, "exitCode": 0}));
        round.prove(Layer::Command, payload, Some(&actor(Work)), Sight::default(), Moment::of(3)).unwrap();
        review(&mut round, "pass", "a");
        close(&mut round, "delivered")
    };
    assert!(!delivers(&[("npm test | tail", 0)]));
    assert!(!delivers(&[("npm test", 1), ("npm test; echo $?", 0), ("ls", 0)]));
    assert!(!delivers(&[("cd app\nnpm test", 1), ("ls", 0)]));
    assert!(delivers(&[("npm test", 1), ("cd app\nnpm test", 0)]));
}

#[test]
fn only_picking_approve_approves() {
    let mut round = frozen();
    let answers =
        [(&[][..], None), (&[], Some("no thanks")), (&[], Some(APPROVE)), (&["Yes"], None), (&[REJECT], None)];
    assert!(answers.into_iter().all(|(selected, custom)| !gate(&mut round, "force", selected, custom).approved));
    assert!(!gate(&mut round, "force", &[APPROVE], Some("wait, no")).approved && !close(&mut round, "blocked"));
    assert!(gate(&mut round, "scope", &[APPROVE], None).approved && !close(&mut round, "blocked"));
    gate(&mut round, "force", &[APPROVE], None);
    assert!(!close(&mut round, "partial") && close(&mut round, "blocked"));
}

#[test]
fn a_force_gate_covers_only_what_it_showed() {
    let mut round = opened(json!({"fixes": -4, "tokens": 100}));
    gate(&mut round, "force", &[APPROVE], None);
    report(&mut round, "fix", "");
    round.usage.input = 120;
    assert_eq!(Overrun::lines(&round.blocking()), ["fix 1/1", "tokens 120/100"]);
    gate(&mut round, "force", &[APPROVE], None);
    round.usage.input = 220;
    assert!(round.require_within_limits().is_ok());
    report(&mut round, "fix", "");
    round.usage.input = 221;
    assert_eq!(Overrun::lines(&round.blocking()), ["fix 2/1", "tokens 221/100"]);
}

#[test]
fn a_review_says_nothing_of_files_outside_its_scope() {
    let changed = ["src/a.js", "src2/b.js", "docs/c.md", "d.md"].map(String::from).into();
    let payload = json!({"verdict": "pass", "scope": ["./src", "/p/docs/**", " "], "uncovered": ["无", "speed"]});
    let (mut round, sight) = (frozen(), Sight { project: "/p".into(), changed, ..Sight::default() });
    let proof = round.prove(Layer::Review, of(payload), Some(&actor(Review)), sight, Moment::of(2)).unwrap();
    assert_eq!(proof.payload["uncovered"], json!(["speed", "src2/b.js", "d.md"]));
}

#[test]
fn a_bad_entry_is_skipped_and_a_write_keeps_the_rest() {
    let read = |file: &Extra| Table::read(Ok(Some(file)));
    assert_eq!(read(&of(json!({"reuse": {"code": "fresh"}}))).errors, []);
    let route = json!({"provider": "p", "model": "m", "note": "mine"});
    let mut file = of(json!({"PLAN": route, "boss": route, "work": {"model": "m"}, "limits": {"fixes": 5, "fix": 1}}));
    let table = read(&file);
    assert_eq!((table.roles.len(), table.errors.len(), table.limits.fixes), (1, 3, 5));
    let asked = json!({"set": {"plan": {"provider": "q", "model": "n"}}, "clear": ["work"], "limits": {"reruns": 4}});
    Amendment::of(&of(asked)).unwrap().unwrap().apply(&mut file).unwrap();
    let plan = json!({"provider": "q", "model": "n", "note": "mine"});
    let limits = json!({"fixes": 5, "fix": 1, "reruns": 4});
    assert_eq!(Value::Object(file), json!({"PLAN": plan, "boss": route, "limits": limits}));
}

#[test]
fn routing_drops_a_foreign_effort_and_is_not_taken_for_a_pick() {
    let table = Table::read(Ok(Some(&of(json!({"plan": {"provider": "p", "model": "strong"}})))));
    let mut session = ChainSession::new(Plan, "/p".into());
    let config: RoleRoute = of(json!({"provider": "p", "model": "usual", "reasoningEffort": "max"}));
    let routed = session.route(&table, &ModelRequest { config: config.clone(), ..ModelRequest::default() });
    assert_eq!(routed.as_ref(), table.route(Plan));
    let logged = ModelRequest { config: routed.clone().unwrap(), selection: routed, logs_routing: true };
    assert_eq!((session.route(&Table::default(), &logged), session.manual), (Some(config), false));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn counts_only_rise_and_delivered_is_earned(moves in prop::collection::vec(0..9u8, 0..14)) {
        let (mut round, mut reviewed, mut passing, mut proved) = (frozen(), false, false, false);
        let total = |round: &ChainRound| round.counters.fixes + round.failures.values().map(|test| test.count).sum::<u64>();
        for pick in moves {
            let before = total(&round);
            match pick {
                0 | 1 => {
                    run(&mut round, "npm test", pick.into());
                    passing = pick == 0;
                }
                2 => {
                    let payload = of(json!({"command": "npm test", "exitCode": 0}));
                    round.prove(Layer::Command, payload, Some(&actor(Work)), Sight::default(), Moment::of(3)).unwrap();
                    proved |= passing;
                }
                3..=5 => {
                    review(&mut round, if pick == 5 { "fail" } else { "pass" }, if pick == 4 { "b" } else { "a" });
                    reviewed = pick == 3;
                }
                6 => drop(report(&mut round, "test", "unit")),
                7 => drop(report(&mut round, "fix", "")),
                _ => drop(gate(&mut round, "force", &[APPROVE], None)),
            }
            prop_assert!((before..=before + 1).contains(&total(&round)));
        }
        let (earned, before) = (reviewed && passing && proved && round.blocking().is_empty(), round.clone());
        prop_assert_eq!(close(&mut round, "delivered"), earned);
        prop_assert!(earned || round == before);
        prop_assert_eq!(of::<ChainRound>(json!(round)), round);
    }
}
