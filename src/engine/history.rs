//! Reading runs back, and closing those whose owner has died.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::{Core, blocking};
use crate::flow::council::{history, progress};
use crate::model::*;
use crate::store::{self, Rev, Sql, Tables};

pub(super) const PAGE: u32 = 20;
/// How many runs `/state` and `/progress` look back.
const RECENT: u32 = 30;

impl Core {
    /// Ends what dead engines left running, and marks their runs as interrupted. A living engine's are not touched.
    pub(super) async fn recover(self: &Arc<Self>) -> Result<()> {
        let dir = self.paths.owners();
        blocking(move || {
            store::bury_the_dead(&dir, |owner| crate::process::sweep(&dir, owner));
            Ok(())
        })
        .await?;
        let _publishing = self.publishing.lock().await;
        if self.orphans().await?.is_empty() {
            return Ok(());
        }
        // Another process may be closing the same runs, and then taking them up.
        let dir = self.paths.owners();
        let _recovering = blocking(move || store::lock_recovery(&dir)).await?;
        for id in self.orphans().await? {
            // Read again: the owner may have finished the run and left since the last look.
            let round = self.read(move |tables| tables.find_round(&id)).await?;
            if let Some(mut round) = round.filter(|round| round.run.head.view.status.is_going()) {
                self.salvage(&mut round).await;
                round.run.head.due = self.snapshot().settings.auto_resume;
                for task in round.run.tasks.iter_mut().filter(|task| matches!(task.view.stage, Stage::Active { .. })) {
                    task.progress.recoveries = task.progress.recoveries.saturating_add(1);
                }
                self.close_interrupted(round, None).await;
            }
        }
        Ok(())
    }

    /// The runs that are stored as going, and that nobody drives.
    async fn orphans(&self) -> Result<Vec<RunId>> {
        let is_driven = |owner: &OwnerId, id: &RunId| match *owner == self.owner {
            true => self.runs.lock().contains_key(id),
            false => store::is_alive(&self.paths.owners(), owner),
        };
        let going =
            self.read(|tables| tables.going()).await?.into_iter().map(|(owner, head)| (owner, head.view.run_id));
        Ok(going.filter(|(owner, id)| !is_driven(owner, id)).map(|(_, id)| id).collect())
    }

    /// The caller holds `publishing`. If the disk refuses, the pages are told all the same, and the next look tries again.
    pub(super) async fn close_interrupted(&self, mut round: Round, founding: Option<Founding>) {
        let cut_short = round.run.interrupt(&mut round.records);
        let (mut stored, listing) = (round.clone(), history::listing(&round.run));
        let rev = self.write(move |tables| {
            cut_short.iter().try_for_each(|record| tables.bill(&stored.run.head, record))?;
            founding.iter().try_for_each(|founding| tables.put_founding(&stored.run.head.view.run_id, founding))?;
            tables.put_round(&mut stored, &listing)
        });
        let rev = rev.await.inspect_err(|cause| self.host.log(cause.to_string())).ok();
        let (session, mut batch) = (round.run.head.view.session_id.clone(), Batch::default());
        batch.add(round);
        self.feed.publish(&session, rev, batch);
    }

    /// Reads runs after a look for dead owners, so that none is shown as running when it is not.
    pub(super) async fn read_runs<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Tables) -> Sql<T> + Send + 'static,
    ) -> Result<T> {
        self.recover().await?;
        self.read(work).await
    }

    pub(super) async fn run(self: &Arc<Self>, id: &RunId) -> Result<Run> {
        let wanted = id.clone();
        let run =
            self.read_runs(move |tables| tables.head(&wanted)?.map(|head| tables.with_tasks(head)).transpose()).await?;
        run.ok_or_else(|| error!(NotFound, "没有 id 为 {id} 的任务", "No run has the id {id}"))
    }

    pub(super) async fn chat(self: &Arc<Self>, session: SessionId, before: Option<u64>) -> Result<Batch> {
        let mut batch =
            self.read_runs(move |tables| batch_of(tables, tables.heads_before(&session, before, PAGE)?)).await?;
        self.feed.refresh(&mut batch.records);
        Ok(Batch { now: now(), ..batch })
    }

    pub(super) async fn subscribe(self: &Arc<Self>, stream: u32, session: SessionId, seen: Option<Rev>) -> Result<()> {
        self.recover().await?;
        let _publishing = self.publishing.lock().await;
        let id = session.clone();
        let (rev, first) = self
            .read(move |tables| {
                let rev = tables.rev()?;
                // An id from the future belongs to another database.
                let (reset, heads) = match seen.filter(|seen| *seen <= rev) {
                    Some(seen) => (false, tables.heads_since(&id, seen)?),
                    None => (true, newest(tables, &id)?),
                };
                Ok((rev, Batch { reset, state_changed: !reset, ..batch_of(tables, heads)? }))
            })
            .await?;
        let chain = self.round_view(&session).await;
        self.feed.subscribe(stream, session, rev, Batch { chain, ..first });
        Ok(())
    }

    pub(super) async fn progress(self: &Arc<Self>, session: Option<SessionId>, finished_too: bool) -> Result<Value> {
        let rounds = self.read_runs(move |tables| {
            let mut heads: Vec<_> = tables.going()?.into_iter().map(|(_, head)| head).collect();
            heads.retain(|head| session.as_ref().is_none_or(|session| head.view.session_id == *session));
            if finished_too {
                heads.extend(
                    tables
                        .heads(session.as_ref(), None, RECENT)?
                        .into_iter()
                        .filter(|head| head.view.ended_at.is_some()),
                );
            }
            heads.retain(|head| head.view.way == Way::Council);
            heads.into_iter().map(|head| tables.round(head)).collect::<Sql<Vec<_>>>()
        });
        let entries = rounds.await?.into_iter().map(|mut round| {
            self.feed.refresh(&mut round.records);
            let view = &round.run.head.view;
            let blocked = self.sessions.lock().get(&view.session_id).map_or(0, |session| session.tally.blocked_count());
            (view.run_id.to_string(), progress::entry(&round, blocked, now()))
        });
        Ok(json!({"progress": entries.collect::<Map<_, _>>()}))
    }
}

/// The newest page of runs, and the session's team, which may outlast many pages.
fn newest(tables: &Tables, session: &SessionId) -> Sql<Vec<RunHead>> {
    let mut heads = tables.heads_before(session, None, PAGE)?;
    let team = tables.team_of(session, "".as_ref())?;
    heads.extend(team.filter(|team| heads.iter().all(|head| head.view.run_id != team.view.run_id)));
    Ok(heads)
}

fn batch_of(tables: &Tables, mut heads: Vec<RunHead>) -> Sql<Batch> {
    let mut batch = Batch::default();
    heads.sort_by_key(|head| head.view.number);
    for head in heads {
        batch.add(tables.round(head)?);
    }
    Ok(batch)
}

/// `runs` and `delegations` of `GET /state`.
pub(super) fn recent(tables: &Tables) -> Sql<Map<String, Value>> {
    let (mut runs, mut delegations) = (Vec::new(), Map::new());
    for (head, listing) in tables.listings(RECENT)?.into_iter().rev() {
        let session = head.view.session_id.to_string();
        let Listing { run, entry } = match listing {
            Some(listing) => listing,
            None if head.view.way != Way::Council => continue,
            None => history::listing(&tables.with_tasks(head)?),
        };
        runs.extend(run);
        if let Some(entry) = entry {
            let session = delegations.entry(session).or_insert(json!({"entries": []}));
            (session["at"], session["text"]) = (entry["at"].clone(), entry["text"].clone());
            session["entries"].as_array_mut().into_iter().for_each(|entries| entries.push(entry.clone()));
        }
    }
    runs.reverse();
    Ok(Map::from_iter([("runs".into(), runs.into()), ("delegations".into(), delegations.into())]))
}
