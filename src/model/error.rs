use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Text;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A refused or failed call. A refused call has changed nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS, thiserror::Error)]
#[error("{}", text.en)]
#[ts(export, rename = "CallError")]
pub struct Error {
    pub code: Code,
    pub text: Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[ts(export)]
pub enum Code {
    BadArgs,
    NotFound,
    Conflict,
    /// The run belongs to another DSH process on the same home.
    NotOwner,
    TooLarge,
    /// A state file cannot be read. It is left as it is.
    StateDamaged,
    Storage,
    /// Git is missing or failed, or a file of the workspace cannot be read or written.
    Workspace,
    /// The DSH host refused or failed a request of ours.
    Host,
    /// The run ended without acceptance and `failOnRejectedAcceptance` is on.
    NotAccepted,
    Closed,
    Internal,

    // Team mode.
    NoTeam,
    TeamExists,
    NotCaptain,
    NotParticipant,
    UnknownMember,
    UnknownTask,
    UnknownDependency,
    NameTaken,
    MemberLimit,
    TaskLimit,
    RouteUnknown,
    TaskBlocked,
    NotAssignee,
    AlreadyClaimed,
    MemberBusy,
    Reassigning,
    BadTransition,
    StaleAttempt,
    TaskTerminal,
    MailboxFull,
    MessageTooLarge,
    ConfirmRequired,
    BudgetExceeded,
    DepthExceeded,
    VisionUnavailable,
    /// The text is the role's result so far, with its error.
    RoleFailed,

    // The role chain.
    RoleDenied,
    NoRound,
    RoundClosed,
    RoundAlreadyOpen,
    BaselineAlreadyFrozen,
    NoBaseline,
    EvidenceLayerMismatch,
    EscalateToParent,
    NoUserQuestions,
    GateFailed,
    CloseoutRejected,
    LimitExceeded,
    DispatchDenied,
    SpawnFailed,
    StateCorrupt,
}

impl Error {
    /// For a model, which reads only the text.
    pub fn with_code(self) -> Self {
        let code = serde_json::json!(self.code);
        let (code, Text { zh, en }) = (code.as_str().unwrap_or_default(), &self.text);
        let text = if zh == en {
            Text::verbatim(format!("{code}: {en}"))
        } else {
            Text { zh: format!("{code}: {zh}"), en: en.clone() }
        };
        Self { text, ..self }
    }
}

impl Code {
    pub fn http_status(self) -> u16 {
        match self {
            Self::BadArgs => 400,
            Self::NotFound => 404,
            Self::TooLarge | Self::MessageTooLarge => 413,
            Self::StateDamaged | Self::Storage | Self::Workspace | Self::Host | Self::Internal => 500,
            Self::Closed => 503,
            // The rest are refusals that follow from the present state.
            _ => 409,
        }
    }
}

/// `error!(NotFound, "找不到 {id}", "{id} was not found")`
#[macro_export]
macro_rules! error {
    ($code:ident, $zh:literal, $en:literal $(,)?) => {
        $crate::model::Error { code: $crate::model::Code::$code, text: $crate::text!($zh, $en) }
    };
}

impl From<serde_json::Error> for Error {
    fn from(cause: serde_json::Error) -> Self {
        error!(Internal, "JSON 转换失败：{cause}", "JSON conversion failed: {cause}")
    }
}
