//! What an earlier version stored opens whole, and what a later one stored is left alone.

use dsh_council::model::{Acceptance, Code, Delivery, Kept, Way};
use dsh_council::store::Database;

#[test]
fn a_database_of_format_2_opens_whole() {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("council.db");
    rusqlite::Connection::open(&path).unwrap().execute_batch(include_str!("fixtures/council-v2.sql")).unwrap();

    let workspace = "/srv/example/workspace";
    let read = Database::open(&path).unwrap().read(|tables| {
        let mut runs = Vec::new();
        for head in tables.heads(None, None, 10)? {
            let (seats, round) = (tables.founding(&head.view.run_id)?.unwrap().seats, tables.round(head)?);
            runs.push((round.run.head.view.way, seats.len(), round.records.len()));
        }
        let team = tables.team_of(&"".into(), workspace.as_ref())?.and_then(|head| head.view.team).unwrap();
        let round = tables.latest_chain_round(workspace.as_ref())?.unwrap().unwrap();
        Ok((runs, team.completed, tables.notes(workspace, None, 10)?.len(), round.closed_at.is_some()))
    });
    let (runs, completed, notes, closed) = read.unwrap();
    assert_eq!(
        (runs.len(), runs.iter().map(|run| run.2).sum::<usize>(), completed, notes, closed),
        (5, 13, 1, 1, true)
    );
    assert_eq!([runs[0], runs[4]].map(|(way, seats, _)| (way, seats)), [(Way::Team, 1), (Way::Pipeline, 4)]);
}

#[test]
fn a_database_of_format_1_opens_whole() {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("council.db");
    rusqlite::Connection::open(&path).unwrap().execute_batch(include_str!("fixtures/council-v1.sql")).unwrap();

    let mut database = Database::open(&path).unwrap();
    let round = database.read(|tables| tables.round(tables.heads(None, None, 1)?.remove(0))).unwrap();
    let tasks: Vec<_> =
        round.run.work().map(|task| (&*task.view.key, task.acceptance(), task.reworks, task.view.delivery)).collect();
    let (passed, landed) = (Some(Acceptance::Passed), Some(Delivery::Landed));
    assert_eq!(
        tasks,
        [
            ("icon", passed, 0, None),
            ("data", passed, 0, landed),
            ("style", passed, 1, landed),
            ("page", passed, 0, landed)
        ]
    );
    assert!(matches!(&round.run.tasks[4].kept, Kept { landing: Some(_), versions, .. } if versions.len() == 1));
    assert_eq!((round.records.len(), database.read(|tables| tables.usage()).unwrap().len()), (20, 6));
}

#[test]
fn a_database_of_a_later_format_is_refused_and_unchanged() {
    let home = tempfile::tempdir().unwrap();
    let path = home.path().join("council.db");
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let before = std::fs::read(&path).unwrap();
    let refusal = Database::open(&path).err().unwrap();
    assert_eq!((refusal.code, refusal.text.en.contains("format 999")), (Code::StateDamaged, true));
    assert_eq!(std::fs::read(&path).unwrap(), before);
}
