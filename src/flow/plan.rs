//! A division of work, whether the commander wrote it or the caller did.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{reply, schema};
use crate::model::{Kind, Result, decode};

pub const MAX_TASKS: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
// A misspelt `after` or `checks` would let work run unordered or unchecked.
#[serde(deny_unknown_fields)]
pub struct Assignment {
    /// A short name for this task, unique in the run.
    pub key: Option<String>,
    /// A member's name or id, or a role's name.
    pub member: String,
    /// What to do and what to deliver, complete in itself.
    pub task: String,
    /// Keys of tasks that must be accepted first. Their results are handed on.
    pub after: Option<Vec<String>>,
    /// Shell commands that must exit 0 for the work to be accepted. They add to the project's own.
    pub checks: Option<Vec<String>>,
    /// For an image member: the style, in place of the group's.
    pub style: Option<String>,
    /// For an image member: the path or URL of an earlier picture to draw from.
    pub reference: Option<String>,
    /// Written by callers of the JavaScript plugin. It does nothing.
    #[schemars(skip)]
    pub mcp: Option<Value>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
pub struct Staffing {
    /// The name of an existing role.
    pub role: String,
    // A string, because an unknown kind skips this one item and does not refuse the call.
    #[schemars(with = "Option<Kind>")]
    pub kind: Option<String>,
    pub model: Option<String>,
    /// Keep the member after this run.
    pub persistent: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
pub struct Plan {
    /// The plan in a sentence or two, for the user.
    #[serde(alias = "confirmation")]
    pub summary: Option<String>,
    /// Members to add for this run.
    pub staffing: Option<Vec<Staffing>>,
    pub assignments: Vec<Assignment>,
}

pub fn schema() -> Value {
    schema::plain::<Plan>()
}

/// The last plan in a commander's answer.
pub fn read(structured: Option<&Value>, text: &str) -> Result<Plan> {
    let in_text = || reply::scan(text).objects.into_iter().rfind(|found| found.object.contains_key("assignments"));
    let plan = structured.cloned().or_else(|| Some(Value::Object(in_text()?.object)));
    decode(plan.ok_or_else(|| {
        error!(
            BadArgs,
            "回答里没有带 assignments 的完整 JSON 对象", "The answer holds no complete JSON object with assignments"
        )
    })?)
}

/// An assignment's key, and the places in the list of those it comes after.
#[derive(Debug, PartialEq)]
pub struct Link {
    pub key: String,
    pub after: Vec<usize>,
}

/// Checks that the assignments form a graph that can be worked through.
pub fn link(assignments: &[Assignment]) -> Result<Vec<Link>> {
    let count = assignments.len();
    if count == 0 {
        return Err(error!(
            BadArgs,
            "assignments 是空的，至少要有一个任务", "assignments is empty; it needs at least one task"
        ));
    }
    if count > MAX_TASKS {
        return Err(error!(
            TooLarge,
            "一次最多 {MAX_TASKS} 个任务，收到 {count} 个", "A run holds at most {MAX_TASKS} tasks, not {count}"
        ));
    }
    let given =
        |assignment: &Assignment| Some(assignment.key.as_ref()?.trim().to_owned()).filter(|key| !key.is_empty());
    let mut places = HashMap::new();
    for (place, assignment) in assignments.iter().enumerate() {
        if assignment.task.trim().is_empty() {
            return Err(error!(BadArgs, "assignments[{place}].task 是空的", "assignments[{place}].task is empty"));
        }
        if let Some(key) = given(assignment)
            && places.insert(key.clone(), place).is_some()
        {
            return Err(error!(BadArgs, "key「{key}」用了两次", "The key \"{key}\" is used twice"));
        }
    }
    let mut links = Vec::new();
    for (place, assignment) in assignments.iter().enumerate() {
        let key = given(assignment).unwrap_or_else(|| {
            let mut key = format!("t{}", place + 1);
            while places.contains_key(&key) {
                key.push('_');
            }
            key
        });
        let mut after = Vec::new();
        for name in assignment.after.iter().flatten() {
            after.push(*places.get(name.trim()).ok_or_else(|| {
                error!(
                    BadArgs,
                    "任务「{key}」的 after 里，「{name}」不是任何任务的 key",
                    "Task \"{key}\" comes after \"{name}\", which is no task's key"
                )
            })?);
        }
        after.sort_unstable();
        after.dedup();
        links.push(Link { key, after });
    }
    match cycle(&links) {
        Some(keys) => Err(error!(BadArgs, "依赖成环：{keys}", "The dependencies form a cycle: {keys}")),
        None => Ok(links),
    }
}

/// Peels off tasks whose dependencies are all peeled. Whatever is left leads into a cycle.
fn cycle(links: &[Link]) -> Option<String> {
    let mut peeled = vec![false; links.len()];
    let stuck_on = |peeled: &[bool], place: usize| links[place].after.iter().copied().find(|before| !peeled[*before]);
    while let Some(free) = (0..links.len()).find(|place| !peeled[*place] && stuck_on(&peeled, *place).is_none()) {
        peeled[free] = true;
    }
    let mut path = vec![peeled.iter().position(|peeled| !peeled)?];
    loop {
        let next = stuck_on(&peeled, *path.last()?)?;
        let seen = path.iter().position(|place| *place == next);
        path.push(next);
        if let Some(start) = seen {
            return Some(path[start..].iter().map(|place| links[*place].key.as_str()).collect::<Vec<_>>().join(" → "));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn linked(assignments: Value) -> Result<Vec<Link>> {
        link(&decode::<Vec<Assignment>>(assignments)?)
    }

    #[test]
    fn r3_a_plan_is_read_after_other_braces_in_a_fence_or_in_full_width() {
        for text in [
            "For {\"name\": 1} and `if (a) {`:\n```json\n{\"assignments\":[{\"member\":\"代码\",\"task\":\"写，测\"}]}\n```\nGo {on}.",
            "｛“assignments”：［｛“member”：“代码”，“task”：“写，测”｝］｝",
            "Not {\"assignments\":[]} but {\"staffing\":null,\"assignments\":[{\"member\":\"代码\",\"task\":\"写，测\",\"after\":null},]}",
        ] {
            let expected = Assignment { member: "代码".into(), task: "写，测".into(), ..Assignment::default() };
            assert_eq!(read(None, text).unwrap().assignments, [expected], "{text}");
        }
    }

    #[test]
    fn a_task_may_come_after_a_later_one_and_gets_a_key_nobody_has() {
        let links = linked(
            json!([{"member": "a", "task": "x", "after": ["t1", "t1"]}, {"key": "t1", "member": "a", "task": "y"}]),
        );
        assert_eq!(
            links,
            Ok(vec![Link { key: "t1_".into(), after: vec![1] }, Link { key: "t1".into(), after: vec![] }])
        );
    }

    #[test]
    fn r10_a_graph_that_cannot_be_worked_through_is_refused_with_the_cause() {
        let task = |key: &str, after: &[&str]| json!({"key": key, "member": "a", "task": "x", "after": after});
        for (assignments, cause) in [
            (json!([]), "is empty"),
            (json!([task("a", &["b"]), task("b", &["c"]), task("c", &["b"])]), "cycle: b → c → b"),
            (json!([task("a", &["a"])]), "cycle: a → a"),
            (json!([task("a", &["z"])]), "\"z\", which is no task's key"),
            (json!([task("a", &[]), task("a", &[])]), "used twice"),
            (json!([{"member": "a", "task": " "}]), "assignments[0].task is empty"),
            (json!([{"member": "a", "task": "x", "dependsOn": []}]), "unknown field `dependsOn`"),
            (json!([{"member": "a"}]), "missing field `task`"),
            (json!(vec![json!({"member": "a", "task": "x"}); MAX_TASKS + 1]), "at most 1000"),
        ] {
            let refusal = linked(assignments).unwrap_err().text.en;
            assert!(refusal.contains(cause), "{refusal}");
        }
    }
}
