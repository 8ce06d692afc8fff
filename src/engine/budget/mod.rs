//! Budgets: every metered request is charged at once to its run, and to the run's group or team.
//!
//! The totals are in memory, where the checks read them, and reach the database and the pages within a second.

mod ask;
mod pause;
mod team;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

pub(super) use ask::Card;
use parking_lot::Mutex;
pub(super) use pause::Allowance;
use tokio::sync::{Notify, watch};

use super::Core;
use crate::model::*;

const SAVE_EVERY: Duration = Duration::from_secs(1);

type Amendment = Box<dyn FnOnce(&mut Book) + Send>;

#[derive(Default)]
pub(super) struct Budgets {
    entries: Mutex<HashMap<Account, Entry>>,
    /// Held while the database is read or written, so that no charge is counted twice or not at all.
    syncing: tokio::sync::Mutex<()>,
    charged: Notify,
    /// Sent when a total or a cap may have changed.
    pub changed: watch::Sender<()>,
}

#[derive(Default)]
struct Entry {
    /// The accounts that pay for this one, and then itself.
    line: Vec<Account>,
    stored: Book,
    /// On its way to the database, or refused by it so far.
    saving: Spent,
    unsaved: Spent,
}

impl Budgets {
    fn charge(&self, accounts: &[Account], spent: Spent) {
        for account in accounts {
            self.entries.lock().entry(account.clone()).or_default().unsaved += spent;
        }
        self.charged.notify_one();
        self.changed.send_replace(());
    }

    fn book(&self, account: &Account) -> Book {
        self.entries.lock().get(account).map_or_else(Book::default, |entry| Book {
            spent: (entry.stored.spent + entry.saving + entry.unsaved).floored(),
            ..entry.stored.clone()
        })
    }
}

impl Core {
    /// `accounts` must have been opened. A run's comes after its group's, whose default it has.
    pub(super) fn meters(&self, accounts: &[Account]) -> Vec<Meter> {
        let snapshot = self.snapshot();
        let group = accounts.iter().find(|account| account.scope == Scope::Group);
        let group = group.and_then(|account| snapshot.roster.group(&account.id.as_str().into()).ok());
        let meter = |account: &Account| {
            let Book { spent, cap, .. } = self.budgets.book(account);
            let cap = match account.scope {
                Scope::Run => cap
                    .or(group.and_then(|group| group.run_budget).unwrap_or_default())
                    .or(snapshot.settings.run_budget),
                Scope::Group => group.and_then(|group| group.budget).unwrap_or_default(),
                Scope::Team => cap,
            };
            Meter::new(account.clone(), cap, spent)
        };
        accounts.iter().map(meter).collect()
    }

    /// The first of these budgets that is used up.
    pub(super) fn reached(&self, accounts: &[Account]) -> Option<Meter> {
        self.meters(accounts).into_iter().find(|meter| meter.reached)
    }

    /// Reads the accounts afresh.
    pub(super) async fn open_accounts(&self, accounts: &[Account]) -> Result<()> {
        let (_syncing, wanted) = (self.budgets.syncing.lock().await, accounts.to_vec());
        let books: Vec<_> =
            self.read(move |tables| wanted.iter().map(|account| tables.book(account)).collect()).await?;
        for (place, (account, book)) in accounts.iter().zip(books).enumerate() {
            let mut entries = self.budgets.entries.lock();
            let entry = entries.entry(account.clone()).or_default();
            (entry.line, entry.stored) = (accounts[..=place].to_vec(), book);
        }
        Ok(())
    }

    /// Stores all charges so far, then a change to one account, and shows them.
    async fn sync(&self, change: Option<(Account, Amendment)>) -> Result<()> {
        let _syncing = self.budgets.syncing.lock().await;
        let mut charges = Vec::new();
        for (account, entry) in self.budgets.entries.lock().iter_mut() {
            entry.saving += std::mem::take(&mut entry.unsaved);
            charges.extend((entry.saving != Spent::default()).then(|| (account.clone(), entry.saving)));
        }
        if charges.is_empty() && change.is_none() {
            return Ok(());
        }
        let touched: Vec<_> = charges.iter().map(|it| &it.0).chain(change.iter().map(|it| &it.0)).cloned().collect();
        let stored = self.write(move |tables| {
            let mut books = Vec::new();
            for (account, spent) in charges {
                books
                    .push((tables.change_book(&account, |book| book.spent = (book.spent + spent).floored())?, account));
            }
            if let Some((account, change)) = change {
                books.push((tables.change_book(&account, change)?, account));
            }
            Ok(books)
        });
        let stored = stored.await;
        for (book, account) in stored.iter().flatten().cloned() {
            let mut entries = self.budgets.entries.lock();
            let entry = entries.entry(account).or_default();
            (entry.stored, entry.saving) = (book, Spent::default());
        }
        self.budgets.changed.send_replace(());
        self.show_meters(&touched);
        stored.map(drop)
    }

    fn show_meters(&self, accounts: &[Account]) {
        let meter = |account| {
            let line = self.budgets.entries.lock().get(account)?.line.clone();
            self.meters(&line).pop()
        };
        self.feed.broadcast(Batch { meters: accounts.iter().filter_map(meter).collect(), ..Batch::default() });
    }

    pub(super) async fn change_book(
        &self,
        account: &Account,
        change: impl FnOnce(&mut Book) + Send + 'static,
    ) -> Result<()> {
        self.sync(Some((account.clone(), Box::new(change)))).await
    }

    /// What the disk refuses still counts, and goes with the next save.
    pub(super) async fn save_budgets(&self) {
        if let Err(cause) = self.sync(None).await {
            self.host.log(format!("what was spent could not be stored: {cause}"));
        }
    }

    /// Runs until the engine closes. A save is never cut short, since it would then be made twice.
    pub(super) async fn keep_budgets(self: Arc<Self>) {
        while self.closing.run_until_cancelled(self.budgets.charged.notified()).await.is_some() {
            self.save_budgets().await;
            self.closing.run_until_cancelled(tokio::time::sleep(SAVE_EVERY)).await;
        }
    }

    /// Only for what the user has asked for. It is noted in the runs that it bears on.
    pub(super) async fn set_cap(self: &Arc<Self>, account: &Account, cap: Cap) -> Result<()> {
        if account.scope == Scope::Group {
            let (id, edit) =
                (GroupId(account.id.clone()), PolicyEdit { budget: Patch::Set(cap), ..Default::default() });
            self.edit(move |document| document.roster.set_policy(&id, edit)).await?;
        } else {
            self.change_book(account, move |book| book.cap = cap).await?;
        }
        for run in self.runs_of(None).into_iter().filter(|run| run.accounts.contains(account)) {
            let now = self.meters(&run.accounts).into_iter().find(|meter| meter.account == *account);
            let (Text { zh, en }, cap) = (account.name(), now.map_or(cap, |meter| meter.cap).words());
            let line = text!("{zh}改为 {cap}", "{en} is now {cap}");
            // A run that has just ended needs no note.
            let _ = run
                .act(|course| {
                    course.remark(Party::User, line);
                    Ok(())
                })
                .await;
        }
        Ok(())
    }
}
