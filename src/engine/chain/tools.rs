//! The chain's tools, for root sessions and dispatched members alike.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::bench::Line;
use super::{Answer, Caller};
use crate::engine::{Core, ToolReply, served};
use crate::flow::chain::arguments::*;
use crate::flow::chain::evidence::{Statement, caveat};
use crate::flow::chain::{matrix, not_blank};
use crate::flow::course::Course;
use crate::model::chain::*;
use crate::model::{Code, Error, Result, Text, Way, decode};
use crate::store::{audit_path, write_audit};

impl Core {
    pub(in crate::engine) fn is_in_chain(&self, caller: &served::Caller) -> bool {
        match &caller.member {
            Some(post) => self.going(&post.run).is_some_and(|run| run.way == Way::Chain),
            None => self.chain.role_of(&caller.session).is_some(),
        }
    }

    pub(in crate::engine) async fn chain_tool(
        self: &Arc<Self>,
        from: &served::Caller,
        name: &str,
        arguments: Value,
        abort: &CancellationToken,
    ) -> Result<ToolReply> {
        let caller = match from.member.clone() {
            None => Caller { turn: from.turn, ..self.chain.caller(&from.session).ok_or_else(super::outsider)? },
            Some(post) => {
                let (root, run) = (from.session.clone(), self.going(&post.run).ok_or_else(super::stale)?);
                let identify = move |course: &mut Course| {
                    let actor = course.seat(post.seat).actor().filter(|_| course.is_current(post.task, post.attempt));
                    Ok(Caller {
                        actor: actor.ok_or_else(super::stale)?,
                        root,
                        project: course.founding().dir,
                        post: Some(post),
                        turn: None,
                    })
                };
                // A run that a script resumed may be ahead of its session.
                self.recall_role(&from.session).await?;
                run.offer(identify, false).await.unwrap_or_else(|_| Err(super::stale()))?
            }
        };
        self.catch_up_with(&caller.actor.session).await;
        let text = self.serve_role(&caller, name, arguments, abort).await?;
        Ok(ToolReply { value: json!({}), text })
    }

    /// What the model reads. An error's text is JSON too, with the code in it.
    async fn serve_role(
        self: &Arc<Self>,
        caller: &Caller,
        name: &str,
        arguments: Value,
        abort: &CancellationToken,
    ) -> Result<String> {
        let arguments = if arguments.is_null() { json!({}) } else { arguments };
        let abort = abort.child_token();
        let call = Box::pin(self.call_as(caller, name, arguments, &abort));
        let unloading = async {
            self.closing.cancelled().await;
            abort.cancel();
            std::future::pending().await
        };
        match tokio::select! { answer = call => answer, never = unloading => never } {
            Ok(Value::String(text)) => Ok(text),
            Ok(value) => Ok(value.to_string()),
            Err(refusal) if refusal.error.code == Code::EscalateToParent => Ok(refusal.to_json().to_string()),
            Err(refusal) => {
                Err(Error { code: refusal.error.code, text: Text::verbatim(refusal.to_json().to_string()) })
            }
        }
    }

    async fn call_as(
        self: &Arc<Self>,
        caller: &Caller,
        name: &str,
        arguments: Value,
        abort: &CancellationToken,
    ) -> Answer {
        let project = &caller.project;
        matrix::allow(caller.actor.role, self.protocol_is_on(), name)?;
        match name {
            matrix::SHELL => return self.work_shell(caller, decode(arguments)?, abort).await,
            "chain_role_models" => return self.role_models(caller, decode(arguments)?).await,
            _ if name.starts_with("chain_") => self.import_rounds(project).await?,
            _ => {}
        }
        let named = async || self.chain_round(project, decode::<InRound>(arguments.clone())?.round_id).await;
        match name {
            "chain_open_round" => self.begin_round(caller, decode(arguments)?).await,
            "chain_freeze_baseline" => self.freeze(caller, named().await?).await,
            "chain_check_baseline" => self.check_baseline(caller, named().await?).await,
            "chain_record_failure" => {
                let (asked, actor): (RecordFailure, _) = (decode(arguments)?, caller.actor.clone());
                let round = self.chain_round(project, asked.round_id.clone()).await?;
                self.amend_round(project, &round.id, move |round| Ok(round.report(asked, &actor, Moment::now())?)).await
            }
            "chain_record_evidence" => self.record_evidence(caller, decode(arguments)?).await,
            "chain_gate" => self.gate(caller, decode(arguments)?, abort).await,
            "chain_close_round" => self.close_round(caller, decode(arguments)?, abort).await,
            "chain_status" => self.chain_status(caller, decode(arguments)?).await,
            "chain_export_audit" => {
                let (id, dir) = (named().await?.id, project.clone());
                // Inside a transaction, so that it cannot replace the file of a close with an older state.
                let written = self.write(move |tables| {
                    let round = super::rounds::sound(tables.chain_round(&dir, Some(&id))?);
                    let bytes = round.and_then(|round| round.map(|round| write_audit(&dir, &round)).transpose());
                    Ok(bytes.map(|bytes| json!({"roundId": id, "auditPath": audit_path(&dir, &id), "bytes": bytes})))
                });
                Ok(written.await??)
            }
            _ => self.agent_tool(caller, name, arguments, abort).await,
        }
    }

    async fn begin_round(&self, caller: &Caller, asked: OpenRound) -> Answer {
        let round = ChainRound::open(&asked, self.table(&caller.project).await.limits, &caller.actor, Moment::now())?;
        let next = "Agree the plan, then dispatch it to work, which freezes T0.";
        let reply = json!({"roundId": round.id, "goal": round.goal, "budget": round.budget, "limits": round.budget, "next": next});
        self.add_round(&caller.project, round).await?;
        Ok(reply)
    }

    async fn freeze(&self, caller: &Caller, round: ChainRound) -> Answer {
        round.require_unfrozen()?;
        let (project, actor) = (&caller.project, caller.actor.clone());
        let checks = super::watch::settings_of(project).await?.checks;
        let (revision, fingerprint) = (self.revision(project).await?, self.anchor(project).await?);
        self.amend_round(project, &round.id, move |round| {
            round.freeze(revision, fingerprint, checks, &actor, Moment::now())?;
            Ok(json!({"roundId": round.id, "baseline": round.baseline, "next": "Dispatch the change to code."}))
        })
        .await
    }

    async fn check_baseline(&self, caller: &Caller, round: ChainRound) -> Answer {
        let project = &caller.project;
        round.t0()?;
        let sight = self.look_at(project, &round).await?;
        let mut reply = round.compare(&self.revision(project).await?, &sight.changed)?;
        // It has no shell to see what the files were.
        if caller.actor.role == ChainRole::Review {
            reply["diff"] = json!(self.diff_since_t0(project, &round).await?);
        }
        Ok(reply)
    }

    async fn record_evidence(
        &self,
        caller: &Caller,
        RecordEvidence { round_id, layer, payload }: RecordEvidence,
    ) -> Answer {
        let (project, actor) = (&caller.project, caller.actor.clone());
        let statement = Statement::read(layer, &payload, actor.role)?;
        let round = self.chain_round(project, round_id).await?;
        round.require_open()?;
        let mut sight = self.look_at(project, &round).await?;
        let current = sight.fingerprint.clone();
        sight.file = self.artifact(project, &statement).await?;
        if let Some(began) = self.chain.reading.lock().get(&actor.session).filter(|_| layer == Layer::Review) {
            sight.fingerprint = Some(began.clone());
        }
        self.amend_round(project, &round.id, move |round| {
            let proof = round.prove(layer, payload, Some(&actor), sight, Moment::now())?.clone();
            Ok(json!({
                "roundId": round.id, "evidence": proof, "evidenceCount": round.evidence.len(), "byLayer": round.by_layer(),
                "note": caveat(&proof, current.as_ref()),
            }))
        })
        .await
    }

    async fn chain_status(&self, caller: &Caller, InRound { round_id }: InRound) -> Answer {
        let (project, open) = (caller.project.clone(), self.open_round(&caller.project).await?);
        let mut status = match (round_id.filter(|id| !id.trim().is_empty()), &open) {
            (Some(id), _) => self.chain_round(&project, Some(id)).await?.status(),
            (None, Some(round)) => round.status(),
            (None, None) => json!({"rounds": self.read(move |tables| tables.count_chain_rounds(&project)).await?}),
        };
        status["activeRoundId"] = json!(open.map(|round| round.id));
        status["agents"] = self.roster_view(caller).await?;
        status["roleModels"] = self.table_view(caller, &self.checked_table(&caller.project).await);
        Ok(status)
    }

    async fn work_shell(&self, caller: &Caller, asked: Command, stop: &CancellationToken) -> Answer {
        not_blank("command", &asked.command)?;
        let limit = asked.timeout_ms.filter(|ms| *ms > 0).map(Duration::from_millis);
        let round = self.watched_round(&caller.project).await?;
        let line = Line { command: &asked.command, limit, stop, is_check: false };
        Ok(self.try_out(caller, round.as_ref(), line).await?.text().into())
    }
}
