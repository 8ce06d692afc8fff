//! Times a slot against `git worktree add`, in a generated repository of 20,000 files of 3 KB.
//!
//! `cargo bench --bench worktree`. Each figure is the median of five rounds, which alternate between the two.

#![allow(clippy::print_stdout)]

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use dsh_council::workspace::{Merge, Workspace};

const ROUNDS: usize = 5;
const STEPS: [&str; 6] = ["git worktree add", "first slot", "next task", "snapshot", "measure", "land"];

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn git(dir: &Path, words: &str) -> Outcome {
    let settings = "-c user.name=bench -c user.email=bench@example.com -c gc.auto=0";
    let status = Command::new("git").current_dir(dir).args(settings.split(' ')).args(words.split(' ')).status()?;
    if status.success() { Ok(()) } else { Err(format!("git {words}: {status}").into()) }
}

fn generate(dir: &Path, packed: bool) -> Outcome {
    let mut state = 1_u64;
    for file in 0..20_000 {
        let folder = dir.join(format!("d{}", file / 50));
        let line = |_| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            format!("let value_{:03x} = compute({:04x});\n", state >> 52, state >> 32 & 0xffff)
        };
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(format!("f{}.txt", file % 50)), (0..100).map(line).collect::<String>())?;
    }
    ["init -q", "add -A", "commit -qm files"]
        .into_iter()
        .chain(packed.then_some("gc -q"))
        .try_for_each(|words| git(dir, words))
}

async fn timed<T>(seconds: &mut Vec<f64>, step: impl Future<Output = Outcome<T>>) -> Outcome<T> {
    // Neither side pays for the other's writes.
    Command::new("sync").status()?;
    let start = Instant::now();
    let outcome = step.await;
    seconds.push(start.elapsed().as_secs_f64());
    outcome
}

#[tokio::main]
async fn main() -> Outcome {
    for (packed, title) in [(true, "Packed objects, as after a clone"), (false, "Loose objects")] {
        println!("{title}");
        compare(packed).await?;
    }
    Ok(())
}

async fn compare(packed: bool) -> Outcome {
    let temp = tempfile::tempdir()?;
    let (dir, env) = (temp.path().join("project"), std::env::vars().collect());
    generate(&dir, packed)?;
    let mut seconds = STEPS.map(|_| Vec::new());
    for round in 0..ROUNDS {
        let [add, first, next, snapshot, measure, land] = &mut seconds;
        timed(add, async { git(&dir, &format!("worktree add -q --detach ../plain-{round}")) }).await?;
        let start = async || {
            let workspace = Workspace::open(&dir, &env).await?.ok_or("no repository")?;
            let (base, slot) = (workspace.snapshot().await?, workspace.acquire(None, &[]).await?);
            slot.reset(&base, None).await?;
            Ok((workspace, slot))
        };
        let (workspace, slot) = timed(first, start()).await?;
        (0..10).try_for_each(|n| fs::write(slot.dir().join(format!("d{n}/f0.txt")), format!("{round}\n")))?;
        let work = timed(measure, async { Ok(slot.measure().await?) }).await?;
        timed(land, async {
            let turn = workspace.turn().await?;
            let Merge::Clean(merged) = turn.merge(&work).await? else { return Err("conflict".into()) };
            Ok(turn.apply(&merged).await?)
        })
        .await?;
        drop(slot);
        timed(next, start()).await?;
        timed(snapshot, async { Ok(workspace.snapshot().await?) }).await?;
        // Moved, not removed: some file systems are slow to reuse what was just freed.
        fs::rename(dir.join(".dsh"), temp.path().join(format!("slots-{round}")))?;
        fs::rename(dir.join(".git/dsh-council"), temp.path().join(format!("store-{round}")))?;
    }
    seconds.iter_mut().for_each(|rounds| rounds.sort_by(f64::total_cmp));
    for (step, rounds) in STEPS.iter().zip(&seconds) {
        let (median, least, most) = (rounds[ROUNDS / 2], rounds[0], rounds[ROUNDS - 1]);
        println!("{step:18}{median:.2} s  ({least:.2} to {most:.2})  {:.2} x", median / seconds[0][ROUNDS / 2]);
    }
    Ok(())
}
