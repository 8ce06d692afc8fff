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
}

impl Capabilities {
    pub fn of(kind: Kind) -> Self {
        let agent = Self { writes_text: true, resumes: true, shows_progress: true, ..Self::default() };
        match kind {
            Kind::Codex | Kind::Claude => agent,
            Kind::Deepseek => Self { queues: true, ..agent },
            Kind::Image | Kind::Gemini => Self::default(),
        }
    }
}
