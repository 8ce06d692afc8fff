//! The tools that wait for something: a gate for the user, and the close for the project's checks.

use std::sync::Arc;

use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::bench::Line;
use super::watch::settings_of;
use super::{Answer, Caller};
use crate::engine::Core;
use crate::flow::chain::Refusal;
use crate::flow::chain::arguments::{AskGate, CloseRound};
use crate::flow::chain::close::Findings;
use crate::flow::chain::evidence::Sight;
use crate::model::chain::*;
use crate::model::{Code, Error, Extra};
use crate::ports::{CardAnswer, HostRequest};
use crate::store::{audit_path, write_audit};

pub(super) fn escalate() -> Refusal {
    error!(
        EscalateToParent,
        "只有用户自己的会话能做这件事。请在回复里交给派发你的角色",
        "Only the user's own session can do this. Put it to your dispatcher in your reply"
    )
    .into()
}

impl Core {
    pub(super) async fn gate(&self, caller: &Caller, asked: AskGate, abort: &CancellationToken) -> Answer {
        let (project, round) = (&caller.project, self.chain_round(&caller.project, asked.round_id.clone()).await?);
        let kind = asked.kind.unwrap_or_default();
        let gate = round.ask(asked, &caller.actor)?;
        if !caller.is_root() {
            let refusal = escalate().with("roundId", json!(round.id)).with("kind", json!(kind));
            return Err(refusal.with("question", json!(gate.card.question)));
        }
        let waiting = (round.id.clone(), gate.card.question.clone());
        self.chain.asking.lock().push(waiting.clone());
        self.show_latest(project).await;
        let question = self.host.ask(HostRequest::Card { session_id: caller.root.clone(), card: gate.card.clone() });
        let answer: Option<crate::model::Result<Option<CardAnswer>>> = abort.run_until_cancelled(question).await;
        self.chain.asking.lock().retain(|other| *other != waiting);
        let failure = match answer {
            Some(Ok(Some(answer))) => {
                let gate = self
                    .amend_round(project, &round.id, |round| Ok(round.decide(gate, answer, Moment::now())?))
                    .await?;
                return Ok(json!({"ok": true, "roundId": round.id, "gate": gate}));
            }
            Some(Ok(None)) => {
                error!(NoUserQuestions, "这个 DSH 配置不能向用户提问", "This DSH profile cannot ask the user")
            }
            Some(Err(cause)) => Error { code: Code::GateFailed, ..cause },
            None => error!(GateFailed, "已停止，没有得到回答", "It was stopped before it was answered"),
        };
        self.show_latest(project).await;
        Err(failure.into())
    }

    pub(super) async fn close_round(
        self: &Arc<Self>,
        caller: &Caller,
        asked: CloseRound,
        abort: &CancellationToken,
    ) -> Answer {
        let (project, round) = (&caller.project, self.chain_round(&caller.project, asked.round_id.clone()).await?);
        round.require_open()?;
        let delivered = asked.result() == Some(RoundResult::Delivered);
        // Only `delivered` rests on the files and the checks, so trouble with them never keeps a round from ending.
        let mut found = Findings {
            commit: self.resolve_commit(project, asked.commit()).await?,
            fingerprint: match delivered {
                true => self.look_at(project, &round).await?.fingerprint,
                false => self.fingerprint(project, &round).await,
            },
            running: self.at_work(project, &round.id).await?,
            checks: if delivered { round.checks(settings_of(project).await?.checks) } else { Vec::new() },
        };
        if round.checks_decide(&asked, &found) && round.objections(&asked, &found).is_empty() {
            self.run_project_checks(caller, &round, &found.checks, abort).await?;
            found.fingerprint = self.look_at(project, &round).await?.fingerprint;
            found.running = self.at_work(project, &round.id).await?;
        }
        let dir = project.clone();
        let closed = self.amend_round(project, &round.id, move |round| {
            round.close(asked, &found, Moment::now())?;
            // Before the commit, so that no round is closed without its file.
            write_audit(&dir, round)?;
            let path = audit_path(&dir, &round.id);
            Ok(json!({"ok": true, "roundId": round.id, "summary": round.summary(&path), "auditPath": path, "closeout": round.closeout}))
        });
        let closed = closed.await?;
        self.end_interrupted(caller).await;
        self.chain.benches.lock().retain(|(own, _), _| own != project);
        let project = project.clone();
        self.in_background(
            |core| async move { core.repository(&project).await.ok()??.tidy(Default::default()).await.ok() },
        );
        Ok(closed)
    }

    async fn at_work(&self, project: &std::path::Path, round: &str) -> Answer<Vec<String>> {
        Ok([self.chain.commands_of(round), self.busy_agents(project).await?].concat())
    }

    async fn run_project_checks(
        &self,
        caller: &Caller,
        round: &ChainRound,
        checks: &[String],
        stop: &CancellationToken,
    ) -> Answer<()> {
        for command in checks {
            let output =
                self.try_out(caller, Some(round), Line { command, limit: None, stop, is_check: true }).await?.output;
            if output.stopped {
                return Err(error!(
                    CloseoutRejected,
                    "项目检查被停止，本轮仍然开着", "The checks were stopped, and the round stays open"
                )
                .into());
            }
            let code = output.exit.code.filter(|_| !output.timed_out).unwrap_or(-1);
            let payload = Extra::from_iter([("command".into(), json!(command)), ("exitCode".into(), json!(code))]);
            self.amend_round(&caller.project, &round.id, |round| {
                Ok(round.prove(Layer::Command, payload, None, Sight::default(), Moment::now()).map(drop)?)
            })
            .await?;
        }
        Ok(())
    }
}
