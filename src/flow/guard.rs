//! `strictDelegate`: in council mode the session's own agent hands work out and does not do it.

use crate::model::Tally;

const DENIED: [&str; 9] = [
    "edit",
    "write",
    "apply_patch",
    "str_replace_editor",
    "blender_python",
    "blender_import",
    "blender_export",
    "blender_render",
    "blender_render_frames",
];

impl Tally {
    /// Counts a tool call, and says why it may not go ahead if it may not.
    pub fn judge(&mut self, tool: &str, strict: bool, last_user_message: &str) -> Option<String> {
        match tool {
            "bash" | "pwsh" => self.ran.bash += 1,
            "read_image" => self.ran.read_image += 1,
            "grep" | "glob" | "read" | "read_file" => self.ran.read += 1,
            _ if strict && DENIED.contains(&tool) && !lifts_guard(last_user_message) => {
                *self.blocked.entry(tool.to_owned()).or_default() += 1;
                return Some(format!(
                    "小组模式下不能自己调用 {tool}，子代理也不行。请用 council_delegate 把这件事派给成员。\
                     只有用户在本轮明确说「你自己做」或「放行」，或关闭 strictDelegate，才可以亲自动手。"
                ));
            }
            _ => {}
        }
        None
    }

    pub fn blocked_count(&self) -> u64 {
        self.blocked.values().sum()
    }

    /// Such as `edit×3、blender_render×2`.
    pub fn blocked_detail(&self) -> String {
        let mut tools: Vec<_> = self.blocked.iter().collect();
        tools.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        tools.iter().map(|(tool, count)| format!("{tool}×{count}")).collect::<Vec<_>>().join("、")
    }
}

const ORDERS: [&str; 5] = ["你自己做", "你直接改", "你亲自动手", "do it yourself", "edit it yourself"];
/// Before an order, these make it a prohibition, a question, a condition, a comparison or a report.
const UNSAYING: &str = "不|别|勿|没|禁|无需|无须|避免|防止|拒绝|反对|为什么|为啥|怎么|谁|如果|假如|要是|是否|比|与其|上次|刚才|之前|\
    n't|n’t|not |never|dont|no need|why|if |instead of|rather than|stop|avoid";
/// Words that hold one of those and negate nothing.
const HARMLESS: &str = "不如|要不|不然|不过|分别|特别|不难|不多|不大|比较";
/// Right after an order, these make it a description.
const DESCRIBING: &str = "的|不了|不好|不行|了的|得|是不|还是|容易|会不会|会出|太| guide| kit| project";
/// Right after 你自己做, these make it another verb: to decide, or to plan.
const OTHER_VERBS: &str = "主|过|决定|选择|判断|什么|计划|好计划|规划|好规划|拆解";
/// Said along with 放行. Any other word makes it a matter of ports, goods or traffic.
const COURTESIES: &str =
    "这一次|这次|本次|这轮|本轮|一次|一下|给你|直接|可以|同意|允许|现在|修改|改动|好的|ok|我|请|先|就|吧|了|好";

fn without(text: &str, words: &str) -> String {
    words.split('|').fold(text.to_owned(), |text, word| text.replace(word, ""))
}

/// Whether the user's message tells the agent to do the work itself.
fn lifts_guard(message: &str) -> bool {
    let spoken = without_quotations(message).to_lowercase();
    let clauses = spoken.split_inclusive(['。', '，', ',', '.', '！', '!', '；', ';', '？', '?', '\n']);
    let statements: Vec<_> =
        clauses.filter(|clause| !clause.contains(['？', '?', '吗', '呢']) && !clause.trim().is_empty()).collect();
    // In the middle of a message, 放行 is one of a list.
    let edges = [statements.first(), statements.last()];
    statements.iter().any(|clause| orders(clause)) || edges.into_iter().flatten().any(|clause| lets_through(clause))
}

fn orders(clause: &str) -> bool {
    ORDERS.iter().filter_map(|order| Some((*order, clause.split_once(order)?))).any(|(order, (before, after))| {
        // In Chinese a space or a 了 ends a clause too: 不用派活了你自己做.
        let before = if order.is_ascii() { before } else { before.trim_end().rsplit('了').next().unwrap_or(before) };
        let before = without(before, HARMLESS);
        let follows = |words: &str| words.split('|').any(|word| after.starts_with(word));
        let unsaid = UNSAYING.split('|').any(|word| before.contains(word));
        !(unsaid || follows(DESCRIBING) || order == ORDERS[0] && follows(OTHER_VERBS))
    })
}

fn lets_through(clause: &str) -> bool {
    let bare = without(clause, COURTESIES);
    let rest = bare.trim_start_matches(|char: char| !char.is_alphanumeric()).strip_prefix("放行");
    // What is to be done may follow, but not what is to be let through: 放行 把标题改掉, not 放行 8080 端口.
    rest.map(|rest| rest.trim_matches(|char: char| !char.is_alphanumeric()))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['把', '你', '帮']))
}

/// Quoted words and code are mentioned, not said, unless the quotation is the whole message.
fn without_quotations(message: &str) -> String {
    let lines = message.split("```").step_by(2).flat_map(str::lines).filter(|line| !line.trim_start().starts_with('>'));
    let mut spoken = lines.collect::<Vec<_>>().join("\n");
    for (open, close) in [('`', '`'), ('「', '」'), ('“', '”'), ('"', '"')] {
        let (mut kept, mut rest) = (String::new(), spoken.as_str());
        while let Some((before, (_, after))) =
            rest.split_once(open).and_then(|(before, inside)| Some((before, inside.split_once(close)?)))
        {
            kept.push_str(before);
            rest = after;
        }
        spoken = kept + rest;
    }
    if spoken.trim().is_empty() && !message.contains(['`', '>']) { message.to_owned() } else { spoken }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::SelfRan;

    #[test]
    fn a_real_instruction_lifts_the_guard() {
        for message in [
            "你自己做",
            "这次不用派活，你直接改吧",
            "不如你亲自动手改一下 README",
            "别派活了。你自己做！",
            "放行",
            "「放行」",
            "不用派活了你自己做",
            "别派了 你自己做",
            "这个不难你直接改吧",
            "你直接改主页的标题",
            "你直接改过来",
            "你直接改会议纪要",
            "好的放行",
            "OK 放行",
            "放行 把标题改掉",
            "放行这次修改",
            "27\" 屏上错位了，你直接改",
            "这次放行，把标题改掉",
            "Don't delegate, just do it yourself.",
        ] {
            assert!(lifts_guard(message), "{message}");
        }
    }

    #[test]
    fn a_negation_a_question_a_quotation_or_another_sense_does_not() {
        for message in [
            "不要你自己做",
            "别你直接改，交给小组",
            "我不希望你亲自动手",
            "不放行",
            "让小组做比你自己做快",
            "你自己做容易出错，交给小组",
            "禁止以下行为：你自己做、你直接改",
            "你自己做好计划再派给成员",
            "给工单加三个状态：待审，放行，拦截",
            "防火墙默认策略：放行",
            "放行 8080 端口",
            "Write a do it yourself guide for shelves",
            "Stop trying to do it yourself",
            "Rather than do it yourself, delegate",
            "不要放行",
            "让防火墙放行 8080 端口",
            "写一份开放行业的报告",
            "实现海关放行接口",
            "这是你自己做的吗",
            "你自己做的那版有问题",
            "你自己做主",
            "为什么你直接改了？",
            "把按钮文案改成「你自己做」",
            "日志如下：\n```\n放行\n```",
            "Do not do it yourself",
        ] {
            assert!(!lifts_guard(message), "{message}");
        }
    }

    #[test]
    fn writes_are_refused_and_counted_and_the_rest_only_counted() {
        let mut tally = Tally::default();
        let refused: Vec<_> = ["blender_render", "edit", "bash", "edit", "grep", "read_image", "blender_status"]
            .map(|tool| tally.judge(tool, true, "").is_some())
            .into();
        assert_eq!(refused, [true, true, false, true, false, false, false]);
        assert_eq!((tally.judge("write", false, ""), tally.judge("write", true, "放行")), (None, None));
        assert_eq!((tally.blocked_count(), tally.blocked_detail().as_str()), (3, "edit×2、blender_render×1"));
        assert_eq!(tally.ran, SelfRan { bash: 1, read_image: 1, read: 1 });
    }
}
