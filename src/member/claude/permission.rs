//! What Claude asks before it uses a tool.

use std::path::Path;

use serde_json::{Value, json};

use super::tools::{SHELL, WRITING};
use crate::member::Job;
use crate::member::permission::{Deed, Permit, Wish, destination};

/// Absent for a command that stays in the sandbox, which needs nobody's word.
pub fn wish(job: &Job, request: &Value, sandboxed: bool) -> Option<Wish> {
    let (tool, input) = (request["tool_name"].as_str().unwrap_or_default(), &request["input"]);
    let field = |name: &str| input[name].as_str().unwrap_or_default().to_owned();
    let stays = matches!(input["dangerouslyDisableSandbox"], Value::Null | Value::Bool(false));
    let (deed, subject) = match tool {
        SHELL if !sandboxed => (Deed::RunUnconfined, field("command")),
        SHELL if stays => return None,
        SHELL => (Deed::Run, field("command")),
        _ if WRITING.contains(&tool) => (Deed::Write, destination(job, Path::new(&field("file_path")))),
        _ => (Deed::Use, format!("{tool} {input}")),
    };
    Some(Wish { deed, subject, context: field("description") })
}

pub fn reply(request_id: &Value, input: &Value, permit: Permit) -> Value {
    let answer = match permit {
        Ok(()) => json!({"behavior": "allow", "updatedInput": input}),
        Err(reason) => {
            json!({"behavior": "deny", "message": format!("Denied: {reason}. Do not try another way round.")})
        }
    };
    json!({"type": "control_response", "response": {"subtype": "success", "request_id": request_id, "response": answer}})
}
