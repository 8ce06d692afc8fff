//! The two state files as the engine holds them: a snapshot of `council.json`, and the open database.

use std::sync::Arc;
use std::time::SystemTime;

use notify::Watcher;
use parking_lot::Mutex;

use super::{Core, blocking};
use crate::config::{KEYS, Keyring, Paths, Settings, create_private_dir};
use crate::model::*;
use crate::ports::Outbound;
use crate::store::{self, Claim, Database, Document, EditLock, Source, Sql, Tables};

/// Tells one version of a file from another without reading it.
type Stamp = Option<(SystemTime, u64)>;

#[derive(Clone, Default)]
pub(super) struct Snapshot {
    pub roster: Roster,
    pub page: Extra,
    pub settings: Settings,
    /// Why the rest is not what the user wrote. It is then the last that could be read.
    pub problem: Option<Error>,
    /// Absent until the file has been read under its lock.
    stamp: Option<Stamp>,
}

pub(super) struct Store {
    database: Database,
    claim: Option<Claim>,
}

impl Store {
    pub fn release(&mut self) {
        self.claim = None;
    }
}

fn stamp(paths: &Paths) -> Stamp {
    let file = std::fs::metadata(paths.roster()).ok()?;
    Some((file.modified().ok()?, file.len()))
}

impl Snapshot {
    pub fn first(paths: &Paths, profile: &Extra) -> Self {
        Self::default().next(Source::read(&paths.roster()).map(|source| source.document), profile, None)
    }

    fn next(&self, read: Result<Document>, profile: &Extra, stamp: Option<Stamp>) -> Self {
        let (roster, page, problem) = match read {
            Ok(Document { roster, config }) => (roster, config, None),
            Err(problem) => (self.roster.clone(), self.page.clone(), Some(problem)),
        };
        match Settings::from_layers(&[profile, &page]) {
            Ok(settings) => Self { roster, page, settings, problem, stamp },
            Err(Error { code, text }) => {
                let file = if Settings::from_layers(&[&page]).is_err() { "council.json" } else { "cordis.patch.yml" };
                let lead = text!("{file} 里的 config 有误", "The config in {file} is wrong");
                let problem = problem.or(Some(Error { code, text: lead.because(&text) }));
                Self { roster, page, settings: self.settings.clone(), problem, stamp }
            }
        }
    }

    /// For anything that would spend money or change files on the strength of these settings.
    pub fn sound(self: Arc<Self>) -> Result<Arc<Self>> {
        self.problem.clone().map_or(Ok(self), Err)
    }
}

impl Core {
    pub(super) fn snapshot(&self) -> Arc<Snapshot> {
        self.snapshot.read().clone()
    }

    pub(super) fn keyring<'a>(&'a self, snapshot: &'a Snapshot) -> Keyring<'a> {
        let (page, settings) = (&snapshot.page, &snapshot.settings);
        Keyring { host: &self.host, page, env: &self.members.env, profile: &self.profile, settings }
    }

    pub(super) async fn start(self: &Arc<Self>) {
        // A problem here does not stop DSH. It is met again, and shown, by whoever needs the file.
        for problem in self.recover().await.err().into_iter().chain(self.fresh().await.problem.clone()) {
            self.host.log(problem.text.en);
        }
        self.move_keys().await;
        self.in_background(|core| async move { core.resume_due().await });
        self.in_background(|core| async move {
            if let Err(cause) = core.watch().await {
                core.host.log(format!("council.json cannot be watched, so an edit applies at the next call: {cause}"));
            }
        });
    }

    async fn watch(self: &Arc<Self>) -> notify::Result<()> {
        let (changed, file) = (Arc::new(tokio::sync::Notify::new()), self.paths.roster());
        let signal = changed.clone();
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            if event.is_ok_and(|event| {
                !event.kind.is_access() && event.paths.iter().any(|path| path.file_name() == file.file_name())
            }) {
                signal.notify_one();
            }
        })?;
        create_private_dir(&self.paths.storages())?;
        watcher.watch(&self.paths.storages(), notify::RecursiveMode::NonRecursive)?;
        loop {
            changed.notified().await;
            // Editors save in several steps, and the file is empty or missing between them.
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
            self.fresh().await;
            self.move_keys().await;
        }
    }

    /// The snapshot, after a look at whether the file has changed.
    pub(super) async fn fresh(self: &Arc<Self>) -> Arc<Snapshot> {
        let snapshot = self.snapshot();
        if snapshot.problem.is_none() && snapshot.stamp == Some(stamp(&self.paths)) {
            return snapshot;
        }
        // An edit that changes nothing still reads the file, and puts any problem in the snapshot.
        let _ = self.edit(|_| Ok(())).await;
        self.snapshot()
    }

    /// Reads `council.json` under its lock, applies `change`, and saves if that changed anything.
    pub(super) async fn edit<T: Send + 'static>(
        self: &Arc<Self>,
        change: impl FnOnce(&mut Document) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let _editing = self.editing.lock().await;
        let (core, store) = (self.clone(), self.store().await);
        blocking(move || {
            let (paths, file) = (&core.paths, core.paths.roster());
            let (lock, before) = (EditLock::take(paths), stamp(paths));
            let source = Source::read(&file).and_then(|source| {
                if !source.needs_import() {
                    return Ok(source);
                }
                store::import(lock.as_ref().map_err(Error::clone)?, &source, paths, &mut store?.lock().database)?;
                Source::read(&file)
            });
            core.adopt(source.as_ref().map(|source| source.document.clone()).map_err(Error::clone), before);
            let source = source?;
            let mut document = source.document.clone();
            let value = change(&mut document)?;
            if document != source.document {
                source.save(&lock?, &file, &document)?;
                core.adopt(Ok(document), stamp(paths));
            }
            Ok(value)
        })
        .await
    }

    fn adopt(&self, read: Result<Document>, stamp: Stamp) {
        let old = self.snapshot();
        let new = old.next(read, &self.profile, Some(stamp));
        let changed = (&old.roster, &old.page, &old.problem) != (&new.roster, &new.page, &new.problem);
        *self.snapshot.write() = Arc::new(new);
        if changed {
            self.announce();
        }
    }

    /// Tells the host and the pages that the roster, a setting or a mode has changed.
    pub(super) fn announce(&self) {
        self.host.send(Outbound::ModesChanged);
        self.feed.state_changed();
        self.budgets.changed.send_replace(());
    }

    /// Moves keys from `council.json` to the host's credentials. One that does not read back stays where it works.
    async fn move_keys(self: &Arc<Self>) {
        for key in &KEYS {
            let Some(value) = key.within(&self.snapshot().page) else { continue };
            let moved = async {
                key.store(&self.host, Some(value.clone())).await?;
                if key.stored(&self.host).await?.as_ref() != Some(&value) {
                    return Err(error!(Host, "读回的值不一致", "it did not read back"));
                }
                let old_codex_config = self.paths.codex_home().join("config.toml");
                self.edit(move |document| {
                    if std::fs::read_to_string(&old_codex_config).is_ok_and(|text| text.contains(&value)) {
                        std::fs::remove_file(&old_codex_config)
                            .map_err(|cause| store::files::failed(&old_codex_config, cause))?;
                    }
                    if key.within(&document.config) == Some(value) {
                        key.remove_from(&mut document.config);
                    }
                    Ok(())
                })
                .await
            };
            if let Err(cause) = moved.await {
                self.host.log(format!("{} stays in council.json for now: {cause}", key.setting));
            }
        }
    }

    /// Opens the database at first use, and again at the next if that failed.
    async fn store(&self) -> Result<Arc<Mutex<Store>>> {
        let open = || {
            let (paths, owner) = (self.paths.clone(), self.owner.clone());
            blocking(move || {
                let database = Database::open(&paths.database())?;
                Ok(Arc::new(Mutex::new(Store { database, claim: Some(Claim::take(&paths.owners(), &owner)?) })))
            })
        };
        self.store.get_or_try_init(open).await.cloned()
    }

    pub(super) async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tables) -> Sql<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.store().await?;
        blocking(move || store.lock().database.read(work)).await
    }

    pub(super) async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tables) -> Sql<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.store().await?;
        blocking(move || store.lock().database.write(work)).await
    }
}
