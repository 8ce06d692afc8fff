//! Follows one turn of a dispatched member, of any kind, and tells the round what it ran and spent.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::{OwnedMutexGuard, mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use super::Caller;
use super::watch::Ran;
use crate::engine::Core;
use crate::engine::attempt::Context;
use crate::member::Activity;
use crate::model::chain::ChainRole;
use crate::model::{Result, SessionId, TreeId, Usage, Way};

pub(super) enum Event {
    Spent(Usage),
    /// With the count of tool calls that had begun when it ended.
    Ran(String, Ran, u64),
    /// Answered when all before it is stored.
    Flush(oneshot::Sender<()>),
}

pub(in crate::engine) struct Witness {
    core: Arc<Core>,
    member: SessionId,
    events: mpsc::UnboundedSender<Event>,
    calls: Arc<AtomicU64>,
    stop: CancellationToken,
    _pen: Option<OwnedMutexGuard<()>>,
}

impl Context<'_> {
    /// `None` in the other ways. A writer first waits for those of the project's other sessions.
    pub(in crate::engine) async fn chain_witness(&self) -> Option<Witness> {
        let core = self.core;
        core.going(&self.scene.run).filter(|run| run.way == Way::Chain)?;
        let (root, project) = (self.scene.session.clone(), self.site.dir.clone());
        let caller = Caller { actor: self.brief.seat.actor()?, root, project, post: None, turn: None };
        let mut pen = None;
        if caller.actor.role == ChainRole::Code {
            let lock = core.chain.pens.lock().entry(caller.project.clone()).or_default().clone();
            pen = lock.clone().try_lock_owned().ok();
            if pen.is_none() {
                self.show(Activity::Queued);
                pen = self.stop.run_until_cancelled(lock.lock_owned()).await;
            }
        }
        core.begin_reading(&caller).await;
        let ((events, mut queue), calls) = (mpsc::unbounded_channel(), Arc::new(AtomicU64::new(0)));
        let member = caller.actor.session.clone();
        core.chain.witnesses.lock().insert(member.clone(), events.clone());
        let witness =
            Witness { core: core.clone(), member, events, calls: calls.clone(), stop: self.stop.clone(), _pen: pen };
        core.in_background(|core| async move {
            let mut known = None;
            while let Some(event) = queue.recv().await {
                if let Err(cause) = core.store_event(&caller, event, &calls, &mut known).await {
                    core.host.log(cause.to_string());
                }
            }
        });
        Some(witness)
    }
}

impl Core {
    /// A member does not wait while the files are looked at. If it began another call meanwhile, the look is about
    /// its command only if it finds the files as they were last `known`.
    async fn store_event(
        &self,
        caller: &Caller,
        event: Event,
        calls: &AtomicU64,
        known: &mut Option<TreeId>,
    ) -> Result<()> {
        match event {
            Event::Spent(usage) => self.meter(&caller.project, usage).await,
            Event::Ran(command, ran, calls_then) => {
                let Some(round) = self.watched_round(&caller.project).await? else { return Ok(()) };
                let found = self.fingerprint(&caller.project, &round).await;
                if calls.load(Ordering::SeqCst) == calls_then {
                    known.clone_from(&found);
                }
                let fingerprint = found.filter(|found| known.as_ref() == Some(found));
                self.witness(caller, &round.id, command, ran, fingerprint).await
            }
            Event::Flush(done) => {
                // Whoever asked may have been stopped.
                let _ = done.send(());
                Ok(())
            }
        }
    }

    /// Returns when the round knows all that the member has done so far.
    pub(super) async fn catch_up_with(&self, member: &SessionId) {
        let (done, stored) = oneshot::channel();
        self.chain.witnesses.lock().get(member).map(move |events| events.send(Event::Flush(done)));
        // It fails where nothing follows the member, and then nothing is owed.
        let _ = stored.await;
    }
}

impl Witness {
    pub fn see(&self, activity: &Activity) {
        let event = match activity {
            Activity::Usage(usage) => Event::Spent(*usage),
            // A test that someone stopped has not failed.
            Activity::Ran { command, exit_code, output } if !self.stop.is_cancelled() => {
                let ran = Ran { exit_code: *exit_code, output: output.clone(), cwd: None };
                Event::Ran(command.clone(), ran, self.calls.load(Ordering::SeqCst))
            }
            // The chain's own tools wait for the look, and change no file.
            Activity::ToolStarted { name, .. } if !name.contains("chain_") => {
                self.calls.fetch_add(1, Ordering::SeqCst);
                return;
            }
            _ => return,
        };
        // Only a plugin that is unloading no longer listens.
        let _ = self.events.send(event);
    }

    pub async fn finish(&self) {
        self.core.catch_up_with(&self.member).await;
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        self.core.chain.witnesses.lock().remove(&self.member);
    }
}
