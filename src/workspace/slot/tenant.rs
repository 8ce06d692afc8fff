//! Whose work is in a slot. A dead holder's slot is free, so another task may clear it before anybody has looked.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::Slot;
use super::desk::Desk;
use crate::model::{Result, Work};
use crate::workspace::{Site, Workspace, files};

const FILE: &str = "tenant";
/// How long a slot's new holder may take to put its last tenant's work aside.
const HANDOVER: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(10);

impl Slot {
    /// What is written here from now on can be asked for by `signature`. An empty one says that nobody will ask.
    pub async fn sign(&self, signature: String) -> Result<()> {
        self.with(move |desk| desk.sign(&signature)).await
    }
}

impl Workspace {
    /// The work that a holder who is gone had done in `slot` under `signature`, whoever has used the slot since.
    pub async fn left_by(&self, signature: String, slot: String) -> Result<Option<Work>> {
        let site = self.0.clone();
        super::blocking(move || {
            let began = Instant::now();
            loop {
                let desk = Desk::take(&site, &slot)?;
                // Version 1.0 signed nothing.
                let is_whole = desk.as_ref().is_some_and(|desk| desk.base().is_ok());
                let is_there = site.tenant(&slot).map_or(is_whole, |tenant| tenant == signature);
                let put_aside = files::load(&site.leavings().join(&signature));
                match desk {
                    _ if put_aside.is_some() || !is_there => return Ok(put_aside),
                    Some(mut desk) => return desk.measure().map(Some),
                    None if began.elapsed() < HANDOVER => std::thread::sleep(POLL),
                    None => return Ok(None),
                }
            }
        })
        .await
    }
}

impl Site {
    fn tenant(&self, slot: &str) -> Option<String> {
        fs::read_to_string(self.records("slots").join(slot).join(FILE)).ok()
    }

    pub(in crate::workspace) fn leavings(&self) -> PathBuf {
        self.records("left")
    }
}

impl Desk {
    pub fn sign(&self, signature: &str) -> Result<()> {
        files::put(&self.records.join(FILE), signature.as_bytes())
    }

    /// Comes before the slot is cleared.
    pub fn evict(&mut self) -> Result<()> {
        let tenant = self.site.tenant(&self.name).filter(|tenant| !tenant.is_empty());
        // What cannot be measured as a task's work is still rescued as nobody's.
        if let Some((tenant, work)) = tenant.and_then(|tenant| Some((tenant, self.look().ok()?))) {
            files::save(&self.site.leavings().join(tenant), &work)?;
        }
        self.sign("")
    }
}
