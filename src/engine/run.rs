//! The task that drives one run.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::attempt::{Ended, Scene};
use super::desk::Desk;
use super::handle::{Handle, Stop};
use super::{Core, closed};
use crate::flow::council::{Brief, Changes, Council, Report, digest, history};
use crate::model::*;
use crate::store::{Document, Memory};

/// How often streamed text is stored.
const SAVE_EVERY: Duration = Duration::from_secs(1);

struct Driver {
    core: Arc<Core>,
    scene: Arc<Scene>,
    council: Council,
    /// Ends every attempt, without that being the user's Stop.
    halt: CancellationToken,
    attempts: JoinSet<(Brief, Desk, Ended)>,
    /// The desks of unfinished tasks. An attempt takes its task's along.
    desks: HashMap<TaskId, Desk>,
    live: HashMap<AttemptId, (TaskId, CancellationToken)>,
    /// The tasks that hold their member's standing conversation.
    leases: HashMap<TaskId, MemberId>,
    /// Callers of `cancel`, each with the attempts it waits for and its answer.
    stopping: Vec<(Vec<AttemptId>, usize, oneshot::Sender<usize>)>,
}

/// One commit's worth of what is not in the run's own rows.
#[derive(Default)]
struct Extras {
    ended: Option<Record>,
    memories: Vec<(Author, Memory)>,
}

impl Core {
    pub(super) fn runs_of(&self, session: Option<&SessionId>) -> Vec<Handle> {
        self.runs.lock().values().filter(|run| session.is_none_or(|session| run.session == *session)).cloned().collect()
    }

    /// Returns when the run's first commit is synced. From there it goes on by itself.
    pub(super) async fn launch(self: &Arc<Self>, scene: Scene, council: Council, first: Changes) -> Result<Handle> {
        let (handle, stop_requests, end) = Handle::new(&council.run.head.view);
        self.runs.lock().insert(handle.id.clone(), handle.clone());
        let mut driver = Driver {
            core: self.clone(),
            scene: Arc::new(scene),
            council,
            halt: self.closing.child_token(),
            attempts: JoinSet::new(),
            desks: HashMap::new(),
            live: HashMap::new(),
            leases: HashMap::new(),
            stopping: Vec::new(),
        };
        driver.advance(first, Extras::default()).await?;
        self.tasks.spawn(async move {
            let ending = driver.drive(stop_requests).await;
            if let Err(cause) = &ending {
                driver.interrupt(cause).await;
            }
            driver.tidy();
            drop(driver);
            end.send_replace(Some(ending));
        });
        Ok(handle)
    }
}

impl Driver {
    async fn drive(&mut self, mut stops: mpsc::UnboundedReceiver<Stop>) -> Result<()> {
        let mut save = tokio::time::interval(SAVE_EVERY);
        save.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        while self.council.run.head.view.status == RunStatus::Running {
            tokio::select! {
                biased;
                () = self.halt.cancelled() => return Err(closed()),
                Some((target, reply)) = stops.recv() => {
                    let changes = self.council.cancel(&target, now());
                    let cancelled = |id: &&TaskId| self.council.run.tasks[id.0].acceptance() == Some(Acceptance::Cancelled);
                    self.stopping.push((changes.stop.clone(), changes.tasks.iter().filter(cancelled).count(), reply));
                    self.advance(changes, Extras::default()).await?;
                }
                Some(joined) = self.attempts.join_next() => {
                    let (brief, desk, ended) = joined.map_err(|cause| error!(Internal, "内部错误：{cause}", "Internal error: {cause}"))?;
                    self.desks.insert(brief.task, desk);
                    self.finish(brief, ended).await?;
                }
                _ = save.tick() => {
                    let records = self.core.feed.unsaved(&self.scene.run);
                    if !records.is_empty() {
                        self.core.write(move |tables| records.iter().try_for_each(|record| tables.put_record(record))).await?;
                    }
                }
            }
        }
        Ok(())
    }

    async fn finish(&mut self, brief: Brief, Ended { report, memory }: Ended) -> Result<()> {
        let at = now();
        self.live.remove(&brief.attempt);
        let mut extras =
            Extras { ended: self.core.feed.record(&(self.scene.run.clone(), brief.attempt)), memories: Vec::new() };
        if brief.writes() && self.leases.contains_key(&brief.task) && report.conversation.is_some() {
            extras.memories.push((brief.author.clone(), Memory { at, ..memory }));
        }
        if let Some(record) = &mut extras.ended {
            record.evidence = report.evidence.clone();
            if report.fault.is_none() {
                record.show(&report.output, self.council.dir(brief.task));
            }
        }
        let (reading, changes) = self.council.finish(brief.task, brief.attempt, report, at);
        if let Some(record) = &mut extras.ended {
            reading.close(record, at);
            self.council.run.head.view.usage += record.usage;
        }
        self.advance(changes, extras).await
    }

    async fn advance(&mut self, mut changes: Changes, extras: Extras) -> Result<()> {
        let (hired, group) = (std::mem::take(&mut changes.hired), self.council.run.head.view.group_id.clone());
        if !hired.is_empty() {
            let enrol = move |document: &mut Document| {
                hired.into_iter().try_for_each(|member| document.roster.enrol(member, Some(&group)))
            };
            if let Err(cause) = self.core.edit(enrol).await {
                let warning = text!(
                    "新成员只参加了本次任务，没能存入名册",
                    "The new members serve this run, but could not be stored"
                )
                .because(&cause.text);
                self.council.run.head.view.notes.push(warning.clone());
                self.council.run.head.warnings.push(warning);
            }
        }
        self.commit(&changes, extras).await?;

        for attempt in &changes.stop {
            self.live.get(attempt).inspect(|(_, stop)| stop.cancel());
        }
        // A worktree or a conversation is free once its task has ended and its process is gone.
        let (tasks, live) = (&self.council.run.tasks, &self.live);
        let over = |id: &TaskId| tasks[id.0].acceptance().is_some() && live.values().all(|(task, _)| task != id);
        self.desks.retain(|id, _| !over(id));
        for (_, member) in self.leases.extract_if(|id, _| over(id)) {
            self.core.leases.lock().remove(&(member, self.scene.session.clone()));
        }
        for (_, stopped, reply) in
            self.stopping.extract_if(.., |(attempts, ..)| attempts.iter().all(|id| !live.contains_key(id)))
        {
            // The caller may have gone away.
            let _ = reply.send(stopped);
        }
        changes.start.into_iter().for_each(|brief| self.start(brief));
        Ok(())
    }

    async fn commit(&mut self, changes: &Changes, Extras { ended, mut memories }: Extras) -> Result<()> {
        let (run, session, at) = (&self.council.run, self.scene.session.clone(), now());
        let tasks: Vec<_> = changes.tasks.iter().map(|id| run.tasks[id.0].clone()).collect();
        for task in &tasks {
            if let (Some(acceptance), Some(output)) = (task.acceptance(), &task.output) {
                let text = if task.view.planning { &run.head.summary } else { &output.text };
                let digest = Some(digest(text, acceptance.accepted())).filter(|_| !text.is_empty());
                memories.push((task.view.member.clone(), Memory { digest, at, ..Memory::default() }));
            }
        }
        memories.retain(|(member, _)| run.head.outlasts(member));
        let run = &mut self.council.run;
        let opened = changes.start.iter().map(|brief| Record {
            task: Some(brief.task),
            again: brief.again,
            ..Record::new(self.scene.run.clone(), brief.attempt, brief.author.clone(), brief.step, at)
        });
        let records: Vec<_> = ended.into_iter().chain(opened).collect();
        let mut listing = None;
        if run.head.view.status == RunStatus::Done {
            run.head.tally = self.core.take_tally(&session);
            listing = Some(history::listing(run));
        }

        let _publishing = self.core.publishing.lock().await;
        let (mut head, owner) = (run.head.clone(), self.core.owner.clone());
        let (rev, batch) = self
            .core
            .write(move |tables| {
                tasks.iter().try_for_each(|task| tables.put_task(task))?;
                records.iter().try_for_each(|record| tables.put_record(record))?;
                memories.iter().try_for_each(|(member, memory)| tables.remember(&member.id, Some(&session), memory))?;
                records.iter().try_for_each(|record| tables.bill(&head, record))?;
                let rev = tables.put_run(&mut head, Some(&owner), listing.as_ref())?;
                let tasks = tasks.into_iter().map(|task| task.view).collect();
                // The end of a run brings new usage figures.
                Ok((
                    rev,
                    Batch {
                        state_changed: listing.is_some(),
                        runs: vec![head.view],
                        tasks,
                        records,
                        ..Batch::default()
                    },
                ))
            })
            .await?;
        batch.runs.iter().for_each(|stored| run.head.view.number = stored.number);
        self.core.feed.publish(&self.scene.session, Some(rev), batch);
        Ok(())
    }

    fn start(&mut self, brief: Brief) {
        let member = &brief.seat.member;
        let by_default = member.kind != Kind::Deepseek || self.scene.reuse_agents;
        let resumes = Capabilities::of(member.kind).resumes;
        if brief.step == Step::Work
            && !brief.again
            && resumes
            && member.persistent.unwrap_or(by_default)
            && self.core.leases.lock().insert((member.id.clone(), self.scene.session.clone()))
        {
            self.leases.insert(brief.task, member.id.clone());
        }
        let standing = brief.step == Step::Work && self.leases.contains_key(&brief.task);
        let (core, scene, stop) = (self.core.clone(), self.scene.clone(), self.halt.child_token());
        self.live.insert(brief.attempt, (brief.task, stop.clone()));
        let mut desk = self.desks.remove(&brief.task).unwrap_or_default();
        self.attempts.spawn(async move {
            let ended = AssertUnwindSafe(core.attempt(&scene, &brief, &mut desk, standing, &stop)).catch_unwind().await;
            let report = Report {
                fault: Some(fault!(Crashed, "插件内部出错", "The plugin failed internally")),
                ..Report::default()
            };
            (brief, desk, ended.unwrap_or(Ended { report, memory: Memory::default() }))
        });
    }

    /// Ends every attempt, and stores the run as interrupted, with its members' work so far, if the disk allows.
    async fn interrupt(&mut self, cause: &Error) {
        self.halt.cancel();
        let mut evidence = HashMap::new();
        while let Some(joined) = self.attempts.join_next().await {
            let Ok((brief, _, Ended { mut report, .. })) = joined else { continue };
            self.council.keep(brief.task, brief.attempt, &mut report);
            evidence.insert(brief.attempt, report.evidence);
        }
        let _publishing = self.core.publishing.lock().await;
        let mut round = Round { run: self.council.run.clone(), records: self.core.feed.abandon(&self.scene.run) };
        round
            .records
            .iter_mut()
            .for_each(|record| record.evidence = evidence.remove(&record.attempt).unwrap_or_default());
        round.run.head.view.notes.push(cause.text.clone());
        self.core.close_interrupted(round).await;
    }

    /// Keeps the disk that worktrees and kept work use within its bounds. Nobody waits for it.
    fn tidy(&self) {
        for workspace in self.scene.places.values().flatten().filter_map(|place| place.site.workspace.clone()) {
            self.core.in_background(|core| async move {
                if let Err(cause) = workspace.tidy(Default::default()).await {
                    core.host.log(format!("old worktrees could not be removed: {cause}"));
                }
            });
        }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.halt.cancel();
        for member in self.leases.values() {
            self.core.leases.lock().remove(&(member.clone(), self.scene.session.clone()));
        }
        self.core.feed.abandon(&self.scene.run);
        self.core.runs.lock().remove(&self.scene.run);
    }
}
