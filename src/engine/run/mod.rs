//! The task that drives one run.

mod commit;
mod notices;

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use self::commit::Extras;
use self::notices::Courier;
use super::attempt::{Ended, Scene, Setting};
use super::budget::Card;
use super::desk::Desk;
use super::handle::{Act, Ends, Handle, Reply};
use super::roles::Tracing;
use super::{Core, closed};
use crate::flow::course::{Brief, Course, Report};
use crate::member::Steer;
use crate::model::*;
use crate::store::{Memory, Rev};

/// How often streamed text is stored.
const SAVE_EVERY: Duration = Duration::from_secs(1);

struct Driver {
    core: Arc<Core>,
    scene: Arc<Scene>,
    course: Course,
    halt: CancellationToken,
    busy: watch::Sender<bool>,
    attempts: JoinSet<(Brief, Desk, Ended)>,
    /// The desks of unfinished tasks. An attempt takes its task's along.
    desks: HashMap<TaskId, Desk>,
    live: HashMap<AttemptId, Running>,
    /// The tasks that hold their member's standing conversation.
    leases: HashMap<TaskId, MemberId>,
    /// Callers whose change is stored, each with the attempts whose end it still waits for.
    waiting: Vec<(Vec<AttemptId>, Reply)>,
    courier: Courier,
    card: Card,
}

struct Running {
    task: TaskId,
    stop: CancellationToken,
    steer: mpsc::UnboundedSender<Steer>,
}

impl Core {
    pub(super) fn runs_of(&self, session: Option<&SessionId>) -> Vec<Handle> {
        self.runs.lock().values().filter(|run| session.is_none_or(|session| run.session == *session)).cloned().collect()
    }

    pub(super) fn going(&self, id: &RunId) -> Option<Handle> {
        self.runs.lock().get(id).cloned()
    }

    /// Returns when the run's first commit is synced. From there it goes on by itself. A stored run is taken up only
    /// if it is still at `read_at`.
    pub(super) async fn launch(self: &Arc<Self>, scene: Scene, course: Course, read_at: Option<Rev>) -> Result<Handle> {
        let halt = self.closing.child_token();
        let (handle, Ends { acts, busy, end }) = Handle::new(&course, halt.clone());
        self.runs.lock().insert(handle.id.clone(), handle.clone());
        let (attempts, desks, live, leases, waiting, courier, card) = Default::default();
        let (core, scene) = (self.clone(), Arc::new(scene));
        let mut driver =
            Driver { core, scene, course, halt, busy, attempts, desks, live, leases, waiting, courier, card };
        self.open_accounts(&driver.scene.accounts).await?;
        driver.advance(Extras { read_at, ..Extras::default() }, None).await?;
        self.tasks.spawn(async move {
            let driven = AssertUnwindSafe(driver.drive(acts)).catch_unwind().await;
            let ending =
                driven.unwrap_or_else(|_| Err(error!(Internal, "插件内部出错", "The plugin failed internally")));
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
    async fn drive(&mut self, mut acts: mpsc::UnboundedReceiver<Act>) -> Result<()> {
        let mut save = tokio::time::interval(SAVE_EVERY);
        save.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        let mut budgets = self.core.budgets.changed.subscribe();
        budgets.mark_changed();
        while self.course.run.head.view.status.is_going() || self.courier.is_delivering() {
            if let Some(cause) = self.dead_end() {
                self.interrupt(&cause).await;
                break;
            }
            tokio::select! {
                biased;
                () = self.halt.cancelled() => {
                    return Err(if self.core.closing.is_cancelled() { closed() } else { error!(Conflict, "已停止", "Stopped") });
                }
                Some(joined) = self.attempts.join_next() => {
                    let (brief, desk, ended) = joined.map_err(|cause| error!(Internal, "内部错误：{cause}", "Internal error: {cause}"))?;
                    self.desks.insert(brief.task, desk);
                    self.finish(brief, ended).await?;
                }
                Ok(()) = budgets.changed() => {
                    if self.course.limit(self.core.reached(&self.scene.accounts)) {
                        self.course.now = now();
                        self.advance(Extras::default(), None).await?;
                    }
                }
                // After a crash, only a stored sign of life keeps mail from being delivered again.
                () = self.scene.spoke.notified(), if self.course.carries_mail() => self.save_streamed().await?,
                Some(act) = acts.recv() => {
                    self.course.now = now();
                    if let Some(reply) = act(&mut self.course) {
                        self.advance(Extras::default(), Some(reply)).await?;
                    }
                }
                errand = self.courier.next() => {
                    self.course.now = now();
                    self.courier.complete(errand, &mut self.course);
                    self.advance(Extras::default(), None).await?;
                }
                _ = save.tick(), if !self.live.is_empty() => self.save_streamed().await?,
            }
        }
        Ok(())
    }

    /// Why a run that waits for the user cannot, once all that was running has come to rest.
    fn dead_end(&self) -> Option<Error> {
        let at_rest = self.core.headless && self.live.is_empty() && !self.courier.is_delivering();
        let reason = self.course.run.head.view.hold.as_ref().filter(|_| at_rest)?.reason();
        Some(Error {
            code: Code::Conflict,
            text: text!("没有人可问，已中断", "Interrupted, with nobody to ask").because(&reason),
        })
    }

    async fn save_streamed(&self) -> Result<()> {
        let records = self.core.feed.unsaved(&self.scene.run);
        if !records.is_empty() {
            self.core.write(move |tables| records.iter().try_for_each(|record| tables.put_record(record))).await?;
        }
        Ok(())
    }

    async fn finish(&mut self, brief: Brief, Ended { mut report, memory }: Ended) -> Result<()> {
        let at = now();
        self.live.remove(&brief.attempt);
        let mut extras =
            Extras { ended: self.core.feed.record(&(self.scene.run.clone(), brief.attempt)), ..Extras::default() };
        if brief.step.is_work() && self.is_standing(&brief) && report.conversation.is_some() {
            extras.memories.push((brief.author.clone(), Memory { at, ..memory }));
        }
        if let Some(record) = &mut extras.ended {
            (record.evidence, report.spoke) = (report.evidence.clone(), record.spoke());
            if report.fault.is_some() {
                report.said = tail(&record.text, 4000).into();
            } else {
                record.show(&report.output, &self.course.terms(self.course.task(brief.task).cast.worker).dir);
            }
        }
        self.course.now = at;
        let tracing = Tracing::of(&brief, self.course.task(brief.task), &report);
        let reading = self.course.finish(brief.task, brief.attempt, brief.seat_id, report);
        if let Some(record) = &mut extras.ended {
            reading.close(record, at);
            self.course.run.head.view.usage += record.usage;
            if let Some(tracing) = tracing {
                self.core.trace(&mut self.course, &brief, record, tracing, self.scene.is_read_only()).await;
            }
        }
        self.advance(extras, None).await
    }

    async fn advance(&mut self, extras: Extras, reply: Option<Reply>) -> Result<()> {
        self.course.limit(self.core.reached(&self.scene.accounts));
        let mut changes = self.course.changes();
        if let Err(cause) = self.commit(&mut changes, extras).await {
            reply.into_iter().for_each(|reply| reply(Err(cause.clone())));
            return Err(cause);
        }
        for attempt in &changes.stop {
            self.live.get(attempt).inspect(|running| running.stop.cancel());
        }
        for (attempt, id, text) in changes.steer {
            // An attempt that does not hear it is continued with it.
            self.live.get(&attempt).map(|running| running.steer.send(Steer { id, text }));
        }
        // A worktree or a conversation is free once its task has ended and its process is gone.
        let (tasks, live) = (&self.course.run.tasks, &self.live);
        let still = |id: &TaskId| live.values().all(|running| running.task != *id);
        let over = |id: &TaskId| tasks[id.0].acceptance().is_some() || tasks[id.0].view.stage == Stage::Claimed;
        self.desks.retain(|id, _| !over(id));
        let freed =
            |id: &TaskId, member: &mut MemberId| still(id) && (over(id) || tasks[id.0].view.member.id != *member);
        for (_, member) in self.leases.extract_if(freed) {
            self.core.leases.lock().remove(&(member, self.scene.session.clone()));
        }
        self.waiting.extend(reply.map(|reply| (changes.stop, reply)));
        let gone = self.waiting.extract_if(.., |(attempts, _)| attempts.iter().all(|id| !live.contains_key(id)));
        let replies: Vec<_> = gone.collect();
        changes.start.into_iter().for_each(|brief| self.start(brief));
        self.courier.send(&self.core, &self.course);
        self.card.follow(&self.core, &self.course.run.head.view);
        let resting = self.course.lasts() && self.live.is_empty() && !self.courier.is_out();
        self.busy.send_replace(!resting);
        replies.into_iter().for_each(|(_, reply)| reply(Ok(())));
        Ok(())
    }

    fn is_standing(&self, brief: &Brief) -> bool {
        brief.standing || self.leases.get(&brief.task) == Some(&brief.seat.member.id)
    }

    fn start(&mut self, brief: Brief) {
        let member = &brief.seat.member;
        let by_default = member.kind != Kind::Deepseek || self.scene.reuse_agents;
        if brief.step == Step::Work
            && !brief.again
            && !brief.standing
            && Capabilities::of(member.kind).resumes
            && member.persistent.unwrap_or(by_default)
            && self.core.leases.lock().insert((member.id.clone(), self.scene.session.clone()))
        {
            self.leases.insert(brief.task, member.id.clone());
        }
        let (core, scene, stop) = (self.core.clone(), self.scene.clone(), self.halt.child_token());
        let (steer, inbox) = mpsc::unbounded_channel();
        self.live.insert(brief.attempt, Running { task: brief.task, stop: stop.clone(), steer });
        let standing = brief.step == Step::Work && self.is_standing(&brief);
        let setting = Setting { standing, stop, inbox: Arc::new(inbox.into()) };
        let mut desk = self.desks.remove(&brief.task).unwrap_or_default();
        self.attempts.spawn(async move {
            let ended = AssertUnwindSafe(core.attempt(&scene, &brief, &mut desk, &setting)).catch_unwind().await;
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
        // A member among these callers cannot end before it has its answer.
        self.waiting.drain(..).for_each(|(_, reply)| reply(Ok(())));
        let mut evidence = HashMap::new();
        while let Some(joined) = self.attempts.join_next().await {
            let Ok((brief, _, Ended { mut report, .. })) = joined else { continue };
            self.course.keep(brief.task, brief.attempt, &mut report);
            let (tracing, mut trace) = (Tracing::of(&brief, self.course.task(brief.task), &report), None);
            if let Some((tracing, mut record)) =
                tracing.zip(self.core.feed.record(&(self.scene.run.clone(), brief.attempt)))
            {
                (record.evidence, self.course.now) = (report.evidence.clone(), now());
                record.end(RecordState::Stopped, self.course.now);
                self.core.trace(&mut self.course, &brief, &mut record, tracing, self.scene.is_read_only()).await;
                trace = record.trace;
            }
            evidence.insert(brief.attempt, (report.evidence, trace));
        }
        let _publishing = self.core.publishing.lock().await;
        let mut round = Round { run: self.course.run.clone(), records: self.core.feed.abandon(&self.scene.run) };
        round
            .records
            .iter_mut()
            .for_each(|record| (record.evidence, record.trace) = evidence.remove(&record.attempt).unwrap_or_default());
        round.run.head.view.notes.push(cause.text.clone());
        round.run.head.due = self.core.closing.is_cancelled() && self.core.snapshot().settings.auto_resume;
        self.core.close_interrupted(round, Some(self.course.founding())).await;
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
