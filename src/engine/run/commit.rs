//! Stores one change of a run, in one transaction, and shows it.

use super::Driver;
use crate::flow::council::history;
use crate::flow::course::{Changes, digest};
use crate::model::*;
use crate::store::{Document, Memory, Rev};

/// One commit's worth of what is not in the run's own rows.
#[derive(Default)]
pub(super) struct Extras {
    pub ended: Option<Record>,
    pub memories: Vec<(Author, Memory)>,
    /// For a stored run that is taken up: the revision that it was read at.
    pub read_at: Option<Rev>,
}

impl Driver {
    pub(super) async fn commit(&mut self, changes: &mut Changes, extras: Extras) -> Result<()> {
        self.hire(std::mem::take(&mut changes.hired)).await;
        let Extras { ended, mut memories, read_at } = extras;
        let (run, session, at) = (&mut self.course.run, self.scene.session.clone(), now());
        let tasks: Vec<_> = changes.tasks.iter().map(|id| run.tasks[id.0].clone()).collect();
        for task in &tasks {
            if let (Some(acceptance), Some(output)) = (task.acceptance(), &task.output) {
                let text = if task.view.planning { &run.head.summary } else { &output.text };
                let digest = Some(digest(text, acceptance.accepted())).filter(|_| !text.is_empty());
                memories.push((task.view.member.clone(), Memory { digest, at, ..Memory::default() }));
            }
        }
        memories.retain(|(member, _)| run.head.outlasts(member));
        let opened = changes.start.iter().map(|brief| Record {
            task: Some(brief.task),
            again: brief.again,
            ..Record::new(self.scene.run.clone(), brief.attempt, brief.author.clone(), brief.step, at)
        });
        let records: Vec<_> = ended.into_iter().chain(std::mem::take(&mut changes.records)).chain(opened).collect();
        let mut listing = None;
        if run.head.view.status == RunStatus::Done {
            run.head.tally = self.core.take_tally(&session);
            listing = Some(history::listing(run));
        }

        let _publishing = self.core.publishing.lock().await;
        let (mut head, owner, founding) = (run.head.clone(), self.core.owner.clone(), changes.founding.take());
        let stored = self.core.write(move |tables| {
            if read_at.is_some() && tables.rev_of(&head.view.run_id)? != read_at {
                return Ok(None);
            }
            founding.iter().try_for_each(|founding| tables.put_founding(&head.view.run_id, founding))?;
            tasks.iter().try_for_each(|task| tables.put_task(task))?;
            records.iter().try_for_each(|record| tables.put_record(record))?;
            memories.iter().try_for_each(|(member, memory)| tables.remember(&member.id, Some(&session), memory))?;
            records.iter().try_for_each(|record| tables.bill(&head, record))?;
            records.iter().try_for_each(|record| tables.count_role(&session, record))?;
            let rev = tables.put_run(&mut head, Some(&owner), listing.as_ref())?;
            let (runs, tasks) = (vec![head.view], tasks.into_iter().map(|task| task.view).collect());
            // The end of a run brings new usage figures.
            Ok(Some((rev, Batch { state_changed: listing.is_some(), runs, tasks, records, ..Batch::default() })))
        });
        let id = &self.scene.run;
        let (rev, batch) = stored.await?.ok_or_else(|| {
            error!(NotOwner, "{id} 刚被另一个 DSH 进程接手", "Another DSH process has just taken up {id}")
        })?;
        batch.runs.iter().for_each(|stored| run.head.view.number = stored.number);
        self.core.feed.publish(&self.scene.session, Some(rev), batch);
        Ok(())
    }

    async fn hire(&mut self, hired: Vec<Member>) {
        if hired.is_empty() {
            return;
        }
        let head = &mut self.course.run.head;
        let group = head.view.group_id.clone();
        let enrol = move |document: &mut Document| {
            hired.into_iter().try_for_each(|member| document.roster.enrol(member, Some(&group)))
        };
        if let Err(cause) = self.core.edit(enrol).await {
            let lead = text!(
                "新成员只参加了本次任务，没能存入名册",
                "The new members serve this run, but could not be stored"
            );
            head.view.notes.push(lead.because(&cause.text));
            head.warnings.push(lead.because(&cause.text));
        }
    }
}
