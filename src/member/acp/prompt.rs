//! What the model is sent. The protocol has no place for a persona, a schema or words in mid-turn, so all are text.

use serde_json::{Value, json};

use super::wire::text_block;
use crate::member::picture::Picture;
use crate::member::{Job, Steer};
use crate::model::{AttemptId, Fault};

const UNATTENDED: &str = "Nobody can answer a question during your turn, so decide by yourself.";
const INTERRUPTED: &str = "You were interrupted for the message below. Your task is repeated after this line. What \
                           you have done stays done: look before you do anything again.";

pub struct Prompt {
    instructions: String,
    pub pictures: Vec<Picture>,
    steers: Vec<Steer>,
    /// How many of `steers` have been sent, and how many of those the model is known to have.
    sent: usize,
    heard: usize,
    is_repeat: bool,
}

impl Prompt {
    pub fn new(instructions: String, pictures: Vec<Picture>) -> Self {
        Self { instructions, pictures, steers: Vec::new(), sent: 0, heard: 0, is_repeat: false }
    }

    pub fn check(&self, sees_pictures: bool) -> Result<(), Fault> {
        if sees_pictures || self.pictures.is_empty() {
            return Ok(());
        }
        Err(fault!(
            Setup,
            "这个 agent 不接收图片。请把这项工作交给别的成员。",
            "This agent takes no pictures. Give this work to another member."
        ))
    }

    pub fn add(&mut self, steer: Steer) {
        self.steers.push(steer);
    }

    pub fn has_unsent(&self) -> bool {
        self.sent < self.steers.len()
    }

    /// To be called when the model has answered what was last sent.
    pub fn newly_heard(&mut self) -> impl Iterator<Item = AttemptId> {
        let from = std::mem::replace(&mut self.heard, self.sent);
        self.steers[from..self.sent].iter().map(|steer| steer.id)
    }

    /// All of it each time, because Gemini forgets a turn that was cancelled. It never begins with the user's words,
    /// which an agent could take for one of its slash commands.
    pub fn blocks(&mut self, job: &Job) -> Vec<Value> {
        let mut lead = format!("<instructions>\n{}\n\n{UNATTENDED}", self.instructions);
        if let Some(schema) = &job.schema {
            lead += &format!("\n\nYour last message must be one JSON value that fits this schema:\n{schema}");
        }
        lead += "\n</instructions>\n\n";
        if std::mem::replace(&mut self.is_repeat, true) {
            lead += &format!("{INTERRUPTED}\n\n");
        }
        self.sent = self.steers.len();
        let pictures =
            self.pictures.iter().map(|it| json!({"type": "image", "mimeType": it.mime, "data": it.base64()}));
        let steers = self.steers.iter().map(|steer| text_block(&format!("\n\n{}", steer.text)));
        [text_block(&lead), text_block(&job.prompt)].into_iter().chain(pictures).chain(steers).collect()
    }
}
