//! Choosing the model and the effort among what a new or resumed session offers.

use serde_json::{Value, json};

use super::wire::request;
use crate::member::Activity;
use crate::member::cli::Report;
use crate::model::Fault;

/// The requests to make, in order. `session` is the reply that opened it.
pub fn choose(report: &Report, id: &str, session: &Value) -> Result<Vec<Value>, Fault> {
    let job = report.job;
    let option = |category: &str| session["configOptions"].as_array()?.iter().find(|it| it["category"] == category);
    let set = |option: &Value, value: &str| {
        request("session/set_config_option", json!({"sessionId": id, "configId": option["id"], "value": value}))
    };
    let model = job.model.as_deref().map(|model| match option("model") {
        Some(option) => Ok(set(option, offered(option, model).unwrap_or(model))),
        // The protocol's earlier way, which Gemini CLI still has. It takes names that it does not list.
        None if session["models"].is_object() => {
            Ok(request("session/set_model", json!({"sessionId": id, "modelId": model})))
        }
        None => Err(fault!(
            Setup,
            "这个 agent 不能通过协议选择模型 {model}。请清空成员的模型，改在它的命令或 env 里指定。",
            "This agent offers no way to choose the model {model}. Clear the member's model, and name it in the \
             command or env."
        )),
    });
    let effort = job.outfit.kit.effort.as_deref().and_then(|effort| {
        let chosen = option("thought_level").and_then(|option| Some(set(option, offered(option, effort)?)));
        if chosen.is_none() {
            report.send(Activity::Note(text!(
                "这个 agent 没有 {effort} 这一档推理强度，已使用默认值",
                "This agent offers no reasoning effort called {effort}, so it uses its default"
            )));
        }
        chosen
    });
    Ok(model.transpose()?.into_iter().chain(effort).collect())
}

/// The value called `wanted`, else the only one that is `<provider>/<wanted>`.
fn offered<'a>(option: &'a Value, wanted: &str) -> Option<&'a str> {
    let within = |parent: &'a Value| parent["options"].as_array().into_iter().flatten();
    let entries = within(option).flat_map(|entry| within(entry).chain([entry]));
    let values: Vec<_> = entries.filter_map(|entry| entry["value"].as_str()).collect();
    let short: Vec<_> = values.iter().filter(|value| value.split_once('/').is_some_and(|it| it.1 == wanted)).collect();
    values.iter().find(|value| **value == wanted).or(short.first().copied().filter(|_| short.len() == 1)).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_name_is_completed_only_where_one_provider_has_it() {
        let group = json!({"group": "b", "options": [{"value": "b/x"}, {"value": "b/y"}]});
        let option = json!({"options": [{"value": "a/x"}, group]});
        assert_eq!(["a/x", "y", "x", "z"].map(|name| offered(&option, name)), [Some("a/x"), Some("b/y"), None, None]);
    }
}
