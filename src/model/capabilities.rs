use super::Kind;

/// What a kind of member can do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capabilities {
    /// It answers in words, so it can plan and review.
    pub writes_text: bool,
    /// It can continue a conversation.
    pub resumes: bool,
    /// It reports as it works, so that silence means trouble.
    pub shows_progress: bool,
    /// It may wait for a place, and says itself when it starts.
    pub queues: bool,
    /// It takes a limit on the output of one request.
    pub caps_tokens: bool,
    /// Each family of its own tools can be taken away by itself.
    pub narrows_tools: bool,
    pub efforts: Efforts,
}

/// The reasoning efforts that a kind takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Efforts {
    #[default]
    None,
    Only(&'static [&'static str]),
    /// Any is passed on, and a model refuses one that it lacks.
    OfModel,
}

impl Efforts {
    pub fn has(self, effort: &str) -> bool {
        match self {
            Self::None => false,
            Self::Only(known) => known.contains(&effort),
            Self::OfModel => true,
        }
    }
}

const CLAUDE_EFFORTS: Efforts = Efforts::Only(&["low", "medium", "high", "xhigh", "max"]);

impl Capabilities {
    pub fn of(kind: Kind) -> Self {
        let agent = Self { writes_text: true, resumes: true, shows_progress: true, ..Self::default() };
        match kind {
            Kind::Codex => Self { efforts: Efforts::OfModel, ..agent },
            Kind::Claude => Self { caps_tokens: true, narrows_tools: true, efforts: CLAUDE_EFFORTS, ..agent },
            Kind::Deepseek => {
                Self { queues: true, caps_tokens: true, narrows_tools: true, efforts: Efforts::OfModel, ..agent }
            }
            // What one agent lacks of these, its attempt says.
            Kind::Acp | Kind::Gemini => Self { narrows_tools: true, efforts: Efforts::OfModel, ..agent },
            Kind::Image => Self::default(),
        }
    }
}
