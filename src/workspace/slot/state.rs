//! What is remembered of a slot between tasks and across restarts.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::{Rescued, TreeId};
use crate::workspace::Site;
use crate::workspace::files::{self, children};
use crate::workspace::walk::Stamp;

pub const FILE: &str = "state.json";

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct State {
    pub base: Option<TreeId>,
    /// The files as they were last put or measured. The index counts on this tree's objects.
    pub seen: Option<TreeId>,
    /// The `tree` and `whole` of the last measurement, and the kept ignored files among their differences.
    pub measured: Option<(TreeId, TreeId, Vec<String>)>,
    /// Files beside the base that are not the member's work, for as long as they do not change.
    pub given: BTreeMap<String, Given>,
    pub set_up: Option<SetUp>,
    /// The files that the last rebase put markers in, and how many lines like `=======` each has of its own.
    pub marked: BTreeMap<String, usize>,
    /// The folders that Python imports the project's packages from.
    pub python: Vec<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Given {
    /// `None` once a member has changed it.
    pub stamp: Option<Stamp>,
    /// Otherwise it comes from the user's tree, anew at each reset.
    pub by_set_up: bool,
}

#[derive(Serialize, Deserialize)]
pub struct SetUp {
    pub command: String,
    pub base: TreeId,
    pub finished: bool,
}

/// The trees that slots, of any workspace in this repository, still need.
pub fn trees_in_use(site: &Site) -> Vec<TreeId> {
    let slots = children(&site.store.dir.join("slots")).flat_map(|workspace| children(&workspace));
    let trees = |state: State| {
        let measured = state.measured.into_iter().flat_map(|(tree, whole, _)| [tree, whole]);
        [state.base, state.seen, state.set_up.map(|set_up| set_up.base)].into_iter().flatten().chain(measured)
    };
    slots.filter_map(|slot| files::load(&slot.join(FILE))).flat_map(trees).collect()
}

impl Site {
    pub(in crate::workspace) fn rescues(&self) -> PathBuf {
        self.records("rescued")
    }

    pub(in crate::workspace) fn rescued(&self) -> Vec<Rescued> {
        let mut all: Vec<Rescued> = children(&self.rescues()).filter_map(|path| files::load(&path)).collect();
        all.retain(|Rescued { work, .. }| {
            [&work.base, &work.tree, &work.whole].iter().all(|tree| self.store.is_kept(tree))
        });
        all.sort_by_key(|rescued| std::cmp::Reverse(rescued.at));
        all
    }
}
