use std::collections::HashMap;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::*;
use crate::model::{Cause, Gate, Step};

const FIRST: Step = Step::Review { gate: Gate::First };
const FINAL: Step = Step::Review { gate: Gate::Final };

impl Board {
    fn step(&mut self, command: Command) -> Decision {
        self.apply(command);
        self.decide()
    }
}

fn spec(after: &[usize]) -> Spec {
    Spec {
        first: Some(Step::Work),
        after: after.iter().map(|id| TaskId(*id)).collect(),
        gates: vec![FIRST, FINAL],
        max_rework: 1,
        lane: Lane::Free,
    }
}

/// Gives a lone task these outcomes in turn.
fn walk(outcomes: &[Outcome]) -> (Vec<Step>, Phase) {
    let mut board = Board::new(1, Fallout::Skip);
    let mut decision = board.step(Command::Add(vec![spec(&[])]));
    let mut steps = Vec::new();
    for &outcome in outcomes {
        let (task, attempt, current) = decision.start[0];
        steps.push(current.step);
        decision = board.step(Command::Finish { task, attempt, outcome });
    }
    (steps, board.task(TaskId(0)).phase)
}

#[test]
fn a_first_rejection_goes_to_rework_without_asking_the_commander() {
    use Outcome::{Done, Rejected};
    let steps = vec![Step::Work, FIRST, Step::Rework { round: 1 }, FIRST, FINAL];
    assert_eq!(walk(&[Done, Rejected, Done, Done, Done]), (steps.clone(), Phase::Ended(Acceptance::Passed)));
    assert_eq!(walk(&[Done, Rejected, Done, Done, Rejected]), (steps, Phase::Ended(Acceptance::Rejected)));
}

#[test]
fn p3_a_failure_is_repeated_once_unless_a_limit_or_the_key_caused_it() {
    let crash = Outcome::Failed(Cause::Crashed);
    assert_eq!(walk(&[crash, crash]), (vec![Step::Work; 2], Phase::Ended(Acceptance::Skipped)));
    for cause in [Cause::HardLimit, Cause::IdleTimeout, Cause::Timeout, Cause::BadKey] {
        assert_eq!(walk(&[Outcome::Failed(cause)]).1, Phase::Ended(Acceptance::Skipped));
    }
}

#[test]
fn a_reviewer_that_is_out_of_order_costs_no_rework() {
    let outcomes = [Outcome::Done, Outcome::Failed(Cause::BadKey)];
    assert_eq!(walk(&outcomes), (vec![Step::Work, FIRST], Phase::Ended(Acceptance::Unverified)));
}

#[test]
fn a_conflict_spends_no_rework_and_the_result_is_reviewed_again() {
    use Outcome::{Conflict, Done, Rejected};
    let steps = vec![Step::Work, FIRST, FINAL, Step::Resolve, FIRST, Step::Rework { round: 1 }, FIRST, FINAL];
    let outcomes = [Done, Done, Conflict, Done, Rejected, Done, Done, Done];
    assert_eq!(walk(&outcomes), (steps, Phase::Ended(Acceptance::Passed)));
}

#[test]
fn the_longest_chain_gets_the_only_place() {
    let mut board = Board::new(1, Fallout::Skip);
    let decision = board.step(Command::Add(vec![spec(&[]), spec(&[2]), spec(&[3]), spec(&[]), spec(&[0])]));
    assert_eq!(decision.start.iter().map(|start| start.0).collect::<Vec<_>>(), [TaskId(3)]);
}

#[test]
fn a_failure_skips_a_chain_of_fifty_thousand() {
    let mut board = Board::new(1, Fallout::Skip);
    let chain = (0..50_000).map(|id| if id == 0 { spec(&[]) } else { spec(&[id - 1]) });
    let (task, attempt, _) = board.step(Command::Add(chain.collect())).start[0];
    let decision = board.step(Command::Finish { task, attempt, outcome: Outcome::Failed(Cause::BadKey) });
    assert_eq!((decision.changed.len(), board.settled()), (50_000, true));
}

#[derive(Clone, Debug)]
enum Move {
    Add(Vec<(Vec<Index>, usize, u8, bool)>),
    Finish(Index, Outcome),
    Replay(Index),
    Cancel(Index),
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let causes = vec![Cause::Crashed, Cause::Unreadable, Cause::BadKey, Cause::IdleTimeout];
    let outcome = prop_oneof![
        6 => Just(Outcome::Done),
        2 => Just(Outcome::Rejected),
        1 => Just(Outcome::Conflict),
        1 => Just(Outcome::Undecided),
        1 => Just(Outcome::Stale),
        2 => proptest::sample::select(causes).prop_map(Outcome::Failed),
    ];
    let task = (prop::collection::vec(any::<Index>(), 0..3), 0..5usize, 0..3u8, prop::bool::weighted(0.95));
    let one = prop_oneof![
        2 => prop::collection::vec(task, 1..6).prop_map(Move::Add),
        20 => (any::<Index>(), outcome).prop_map(|(which, outcome)| Move::Finish(which, outcome)),
        2 => any::<Index>().prop_map(Move::Replay),
        1 => any::<Index>().prop_map(Move::Cancel),
    ];
    prop::collection::vec(one, 0..120)
}

/// Plays the engine's part, and checks every promise after every command.
struct Referee {
    board: Board,
    live: Vec<(TaskId, AttemptId, Try)>,
    past: Vec<(TaskId, AttemptId)>,
    /// The gates that each task's latest work has passed.
    passed: HashMap<TaskId, Vec<Step>>,
    starts: HashMap<TaskId, usize>,
}

impl Referee {
    fn apply(&mut self, command: Command) {
        let before: Vec<_> = self.board.nodes.iter().map(|node| node.task.phase).collect();
        let decision = self.board.step(command);
        let accepted = |id: &TaskId| matches!(self.board.task(*id).phase, Phase::Ended(end) if end.accepted());
        for &(id, attempt, current) in &decision.start {
            let spec = &self.board.task(id).spec;
            assert!(spec.after.iter().all(accepted), "started before its dependencies were accepted");
            assert!(self.live.iter().all(|live| live.0 != id), "two attempts at one task");
            assert!(self.past.iter().all(|past| past.1 != attempt), "a fence was used twice");
            let passed = self.passed.entry(id).or_default();
            if spec.gates.contains(&current.step) {
                assert_eq!(spec.gates.get(passed.len()), Some(&current.step), "a review that cannot matter");
            } else {
                passed.clear();
            }
            let starts = self.starts.entry(id).or_default();
            *starts += 1;
            assert!(
                *starts
                    <= 3 * (1 + spec.gates.len()) * (1 + usize::from(spec.max_rework + MAX_RESOLVES + MAX_RESTARTS))
            );
            self.live.push((id, attempt, current));
        }
        assert!(self.live.len() <= self.board.cap);
        for (id, node) in self.board.nodes.iter().enumerate() {
            let (id, task, old) = (TaskId(id), &node.task, before.get(id));
            assert_eq!(decision.changed.contains(&id), old != Some(&task.phase));
            assert!(!matches!(old, Some(Phase::Ended(_))) || old == Some(&task.phase), "an ended task moved");
            assert!(task.reworks <= task.spec.max_rework);
            match task.phase {
                Phase::Ready(_) => assert_eq!(self.live.len(), self.board.cap, "a task waits beside a free place"),
                Phase::Blocked => {
                    let ended = |id: &TaskId| matches!(self.board.task(*id).phase, Phase::Ended(_));
                    assert!(!task.spec.after.iter().all(ended), "blocked by nothing");
                    assert!(task.spec.after.iter().all(|id| accepted(id) || !ended(id)), "blocked for ever");
                }
                Phase::Ended(end) if end.accepted() => assert_eq!(self.passed[&id], task.spec.gates),
                Phase::Ended(Acceptance::Cancelled) => {
                    if let Some(Phase::Active(_, attempt)) = old {
                        assert!(decision.stop.contains(attempt), "cancelled and left running");
                    }
                }
                Phase::Ended(_) | Phase::Active(..) | Phase::Parked(_) => {}
            }
        }
    }

    fn finish(&mut self, index: usize, mut outcome: Outcome) {
        let (task, attempt, current) = self.live.remove(index);
        let is_gate = self.board.task(task).spec.gates.contains(&current.step);
        if !is_gate && outcome == Outcome::Rejected {
            outcome = Outcome::Done;
        }
        if is_gate && outcome == Outcome::Done {
            self.passed.entry(task).or_default().push(current.step);
        }
        if outcome == Outcome::Stale {
            self.passed.entry(task).or_default().clear();
        }
        self.past.push((task, attempt));
        self.apply(Command::Finish { task, attempt, outcome });
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_order_of_events_keeps_the_promises_and_ends(cap in 1..5usize, moves in moves()) {
        let mut referee = Referee { board: Board::new(cap, Fallout::Skip), live: vec![], past: vec![], passed: HashMap::new(), starts: HashMap::new() };
        for one in moves {
            let count = referee.board.nodes.len();
            match one {
                Move::Add(tasks) => {
                    let specs = tasks.into_iter().zip(count..).map(|((after, gates, max_rework, assigned), id)| Spec {
                        first: assigned.then_some(Step::Work),
                        after: after.iter().filter(|_| id > 0).map(|pick| TaskId(pick.index(id))).collect(),
                        gates: [Step::Check, FIRST, FINAL, Step::Land][..gates].to_vec(),
max_rework,
lane: Lane::Free,
                    });
                    referee.apply(Command::Add(specs.collect()));
                }
                Move::Finish(which, outcome) if !referee.live.is_empty() => referee.finish(which.index(referee.live.len()), outcome),
                Move::Replay(which) if !referee.past.is_empty() => {
                    let (task, attempt) = *which.get(&referee.past);
                    let stale = Command::Finish { task, attempt, outcome: Outcome::Done };
                    prop_assert_eq!(referee.board.step(stale), Decision::default());
                }
                Move::Cancel(which) if count > 0 => referee.apply(Command::End(vec![TaskId(which.index(count))], Acceptance::Cancelled)),
                _ => {}
            }
        }
        while !referee.live.is_empty() {
            prop_assert!(!referee.board.settled());
            referee.finish(0, Outcome::Done);
        }
        prop_assert!(referee.board.settled());
    }
}
