//! The host's own agent as a member.
//!
//! An attempt is one subagent and usually one turn of it. `js/host/member` makes the host's calls and reports back;
//! what the subagent may do, its shell, and what its ending means are decided here.

mod command;
mod ending;
mod guard;
mod setup;
mod tools;
mod transcript;
mod turn;

pub use guard::Children;
pub(super) use setup::route;
use tokio_util::sync::CancellationToken;

use self::ending::Ending;
use self::turn::Attempt;
use super::{Activity, Answer, Job, Members, Sink};
use crate::model::Fault;
use crate::sandbox::{Bounds, Shell};

const MAX_CONTINUATIONS: usize = 5;
const CONTINUE: &str = "Your reply reached the output limit and was cut off. Continue from the exact character where \
    it stopped, with no preamble and no repetition. If a tool call was cut off, make it again in smaller pieces.";

/// When `stop` fires this ends the subagent and its commands, and only then returns.
pub async fn run(members: &Members, job: &Job, sink: Sink<'_>, stop: &CancellationToken) -> Result<Answer, Fault> {
    let Members { host, supervisor, env, paths, children, .. } = members;
    let bounds = Bounds::new(&job.dir, job.access, paths);
    let prepare = async {
        let shell = Shell::open(host, supervisor, env, &job.session, bounds.clone()).await?.with(job.env.clone());
        Ok::<_, Fault>((shell, setup::first_turn(host, job, sink).await?))
    };
    let (shell, mut turn) = stop.run_until_cancelled(prepare).await.ok_or_else(Fault::cancelled)??;
    shell.caveat().into_iter().for_each(|caveat| sink(Activity::Note(caveat)));

    let enrolled = children.enrol(&turn, bounds)?;
    let mut attempt = Attempt::new(host, &job.outfit, &enrolled.rules, &shell, sink, stop);
    for _ in 0..=MAX_CONTINUATIONS {
        let end = attempt.take_turn(&turn).await?;
        end.failure.as_ref().and_then(|failure| ending::limit(failure, &turn)).into_iter().for_each(sink);
        if ending::judge(end, &turn)? == Ending::Whole {
            return attempt.answer();
        }
        (turn.resume, turn.prompt, turn.images) = (true, CONTINUE.into(), Vec::new());
    }
    sink(Activity::Note(text!(
        "续写 {MAX_CONTINUATIONS} 次后回复仍被输出上限截断，结尾不完整",
        "The reply is still cut off by the output limit after {MAX_CONTINUATIONS} continuations"
    )));
    attempt.answer()
}
