//! What bounds the disk use.
//!
//! A slot that nobody holds is removed when it has been idle for [`Rule::slot_idle`], or is not among the
//! [`Rule::idle_slots`] last used. Its work is saved first. A kept tree expires when it has not been used for
//! [`Rule::keep`]. While the store is larger than [`Rule::store_bytes`] beyond the user's current files, the older half
//! of the trees expires early, but none that was used within [`Rule::grace`].

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::files::{self, age, children};
use super::lock::Lock;
use super::{Site, slot};
use crate::model::Result;

const DAY: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Debug)]
pub struct Rule {
    pub idle_slots: usize,
    pub slot_idle: Duration,
    pub keep: Duration,
    pub store_bytes: u64,
    /// Also how long previews last, and how often the store is packed.
    pub grace: Duration,
}

impl Default for Rule {
    fn default() -> Self {
        Self { idle_slots: 6, slot_idle: 7 * DAY, keep: 30 * DAY, store_bytes: 2 << 30, grace: DAY }
    }
}

pub(super) fn run(site: &Arc<Site>, rule: &Rule) -> Result<()> {
    let store = &site.store;
    let Some(_tidying) = Lock::try_take(&store.lock_path("tidy"))? else { return Ok(()) };
    slot::remove_idle(site, rule)?;
    let packed = store.dir.join("packed");
    if !packed.exists() {
        files::put(&packed, b"")?;
    }
    if age(&packed) < rule.grace {
        return Ok(());
    }
    // A landing that a crash cut short needs its trees once more.
    drop(site.hold_files()?);
    remove_older(&site.previews(), rule.grace)?;
    remove_older(&store.dir.join("scratch"), DAY)?;
    remove_older(&site.receipts(), rule.keep)?;
    remove_older(&site.leavings(), rule.keep)?;
    remove_older(&site.rescues(), rule.keep)?;

    let in_slots: HashSet<_> = slot::trees_in_use(site).into_iter().map(|tree| store.kept().join(tree.0)).collect();
    let mut kept: Vec<PathBuf> = children(&store.kept()).filter(|path| !in_slots.contains(path)).collect();
    kept.sort_by_cached_key(|path| age(path));
    let mut staying = kept.partition_point(|path| age(path) < rule.keep);
    loop {
        // Asked again, since a tree may have been used while the store was packed.
        let limit = rule.grace.min(rule.keep);
        kept.drain(staying..).filter(|path| age(path) >= limit).try_for_each(|path| files::remove(&path))?;
        pack(site, rule)?;
        let recent = kept.iter().filter(|path| age(path) < rule.grace).count();
        if recent >= kept.len() || excess(site)? <= rule.store_bytes {
            return files::put(&packed, b"");
        }
        staying = recent + (kept.len() - recent) / 2;
    }
}

fn remove_older(folder: &Path, limit: Duration) -> Result<()> {
    children(folder).filter(|path| age(path) >= limit).try_for_each(|path| files::remove(&path))
}

/// An object that no ref leads to yet may belong to a step under way, so only old ones go.
fn pack(site: &Site, rule: &Rule) -> Result<()> {
    let old = format!("{}.seconds.ago", rule.grace.as_secs().min(3600));
    site.store.call("repack -q -d -n -A").arg(format!("--unpack-unreachable={old}")).run()?;
    site.store.call("prune").arg(format!("--expire={old}")).run().map(drop)
}

/// The bytes that the kept trees take beyond the last snapshot.
fn excess(site: &Site) -> Result<u64> {
    let usage = site.store.call("rev-list --objects --disk-usage --all --not --glob=refs/snapsho[t]").line()?;
    Ok(usage.parse().unwrap_or(0))
}
