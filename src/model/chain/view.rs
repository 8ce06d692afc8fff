//! What the page shows of the chain.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use ts_rs::TS;

use super::{ChainRole, ChainRound, ModelCatalog, Overrun, Reuse, RoleRoute};

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct RoundView {
    /// Without its `commands`.
    pub round: ChainRound,
    /// Which of the protocol's six steps it is at.
    pub step: u8,
    pub exceeded: Vec<Overrun>,
    /// Those of `exceeded` that no force gate covers.
    pub blocking: Vec<Overrun>,
    /// The questions of the gates that wait for the user.
    pub asking: Vec<String>,
    /// Set once it is closed.
    pub audit_path: Option<PathBuf>,
}

/// `GET /role-chain/api/table`, and the reply to a write.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(export)]
pub struct TableReply {
    pub ok: bool,
    pub cwd: PathBuf,
    /// The projects that `cwd` can name.
    pub workspaces: Vec<PathBuf>,
    pub config_path: PathBuf,
    pub exists: bool,
    /// A broken file cannot be saved over.
    pub broken: bool,
    pub enabled: bool,
    pub roles: BTreeMap<ChainRole, RoleRoute>,
    pub effective_reuse: BTreeMap<ChainRole, Reuse>,
    pub errors: Vec<String>,
    #[serde(flatten)]
    pub catalog: ModelCatalog,
}
