//! Between tasks: saving what is left in a slot, clearing it, and removing it.

use std::fs;
use std::sync::Arc;

use super::desk::Desk;
use super::provide::Needs;
use super::scan::{Capture, Scan};
use super::state::{self, SetUp, State};
use crate::config::create_private_dir;
use crate::model::{Rescued, Result, TreeId, now};
use crate::workspace::files::{self, At, Name};
use crate::workspace::tidy::Rule;
use crate::workspace::tree::both;
use crate::workspace::{Site, litter};

/// A change in one of these makes the set-up command run again.
const MANIFESTS: &str = "package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml \
    yarn.lock bun.lock bun.lockb pyproject.toml setup.py setup.cfg uv.lock poetry.lock Pipfile.lock Cargo.toml \
    Cargo.lock go.mod go.sum Gemfile.lock composer.lock";

impl Desk {
    pub fn reset(&mut self, base: &TreeId, set_up: Option<String>) -> Result<bool> {
        self.site.store.require([base])?;
        create_private_dir(&self.records).at(&self.records)?;
        self.evict()?;
        let site = self.site.clone();
        let (needs, is_set_up) = both(|| Needs::of(&site, base), || self.start_over(base, set_up.as_deref()));
        let (needs, is_set_up) = (needs?, is_set_up?);
        (self.state.base, self.state.measured) = (Some(base.clone()), None);
        self.state.marked.clear();
        if !is_set_up {
            self.state.set_up = set_up.map(|command| SetUp { command, base: base.clone(), finished: false });
        }
        self.provide(needs)?;
        self.save()?;
        self.show(base, true)?;
        Ok(!is_set_up && self.state.set_up.is_some())
    }

    /// Puts the files at `base`, and returns whether what `set_up` made is still there and good.
    fn start_over(&mut self, base: &TreeId, set_up: Option<&str>) -> Result<bool> {
        if let Some(scan) = self.rescue(base)? {
            let is_set_up = self.is_set_up(base, set_up)?;
            // Whatever keeps it from being cleared, such as a folder made read-only, a new one does not have.
            if self.clear(&scan, is_set_up).and_then(|()| self.check_out(base)).is_ok() {
                return Ok(is_set_up);
            }
        }
        self.remove()?;
        self.sign("")?;
        fs::create_dir(&self.root).at(&self.root)?;
        self.check_out(base).map(|()| false)
    }

    /// Keeps what was written since the slot was last put or measured. `None` if there is no slot. One of which
    /// nothing is known, as in a project that was copied, is compared with `fallback`.
    fn rescue(&mut self, fallback: &TreeId) -> Result<Option<Scan>> {
        if !files::is_folder(&self.root) {
            return Ok(None);
        }
        let base = self.state.base.clone().filter(|base| self.site.store.is_kept(base)).unwrap_or(fallback.clone());
        let capture = self.capture(&self.layout(&base)?)?;
        let Capture { whole, .. } = &capture;
        if *whole != base && Some(whole) != self.state.seen.as_ref() {
            let rescued = Rescued { slot: self.name.clone(), at: now(), work: self.describe(&base, &capture)? };
            files::save(&self.site.rescues().join(&whole.0), &rescued)?;
        }
        Ok(Some(capture.scan))
    }

    fn is_set_up(&self, base: &TreeId, command: Option<&str>) -> Result<bool> {
        let done = self.state.set_up.as_ref().filter(|done| done.finished && Some(&*done.command) == command);
        let Some(done) = done.filter(|done| self.site.store.is_kept(&done.base)) else { return Ok(false) };
        let is_manifest =
            |name: &Name| litter::is_one_of(MANIFESTS, name.last()) || name.last().starts_with(b"requirements");
        let is_untouched = |from: &TreeId, to: &TreeId| -> Result<bool> {
            Ok(!self.site.store.diff(from, to)?.iter().any(|delta| is_manifest(&delta.name)))
        };
        // The last member may have installed what its own manifest names.
        let last = self.state.measured.as_ref().map_or(base, |(tree, _, _)| tree);
        let mut made = self.state.given.iter().filter(|(_, given)| given.by_set_up);
        Ok(made.all(|(name, _)| self.is_as_given(&name.as_str().into()))
            && is_untouched(&done.base, base)?
            && is_untouched(&done.base, last)?)
    }

    /// Removes all that is not in the base, except build caches and what a set-up that still holds has made.
    fn clear(&mut self, scan: &Scan, is_set_up: bool) -> Result<()> {
        self.state.given.retain(|_, given| is_set_up && given.by_set_up);
        let stays = |name: &Name| {
            let path = name.under(&self.root);
            let is_installed =
                || name.last() == b"node_modules" || name.0.ends_with(b".egg-info") || litter::is_venv(&path);
            files::is_folder(&path) && (litter::is_tagged_cache(&path) || (is_set_up && is_installed()))
        };
        let new = scan.new.iter().filter(|name| !self.state.given.contains_key(&name.text()));
        for name in new.chain(scan.litter.iter().filter(|name| !stays(name))) {
            files::remove(&name.under(&self.root))?;
        }
        // It fails for those that still hold something, which is the point.
        scan.folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder.under(&self.root))));
        Ok(())
    }

    fn remove(&mut self) -> Result<()> {
        self.state = State::default();
        // Moved first, so that a crash cannot leave half a slot, whose missing files would look like work.
        let doomed = self.root.with_file_name(format!(".removing-{}", self.name));
        files::remove(&doomed)?;
        if self.root.symlink_metadata().is_ok() {
            fs::rename(&self.root, &doomed).at(&self.root)?;
        }
        files::remove(&self.records)?;
        files::remove(&doomed)
    }
}

pub fn remove_idle(site: &Arc<Site>, rule: &Rule) -> Result<()> {
    let mut idle = Vec::new();
    for records in files::children(&site.records("slots")).filter(|path| path.is_dir()) {
        let name = records.file_name().unwrap_or_default().to_string_lossy().into_owned();
        // Let go at once, so that a task that starts now finds its slot free.
        if Desk::take(site, &name)?.is_some() {
            idle.push((files::age(&records.join(state::FILE)), name));
        }
    }
    idle.sort();
    for (rank, (age, name)) in idle.into_iter().enumerate() {
        if (rank >= rule.idle_slots || age >= rule.slot_idle)
            && let Some(mut desk) = Desk::take(site, &name)?
        {
            let base = desk.state.base.clone().map_or_else(|| site.snapshot(&[]), Ok)?;
            desk.evict()?;
            desk.rescue(&base)?;
            desk.remove()?;
        }
    }
    Ok(())
}
