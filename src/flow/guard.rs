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
/// Before an order, these make it a prohibition, a question, a condition or a report.
const UNSAYING: [&str; 31] = [
    "不",
    "别",
    "勿",
    "没",
    "禁",
    "无需",
    "无须",
    "避免",
    "防止",
    "拒绝",
    "反对",
    "为什么",
    "为啥",
    "怎么",
    "谁",
    "如果",
    "假如",
    "要是",
    "是否",
    "上次",
    "刚才",
    "之前",
    "n't",
    "n’t",
    "not ",
    "never",
    "dont",
    "no need",
    "why",
    "if ",
    "instead of",
];
/// Words that hold one of those and negate nothing.
const HARMLESS: [&str; 6] = ["不如", "要不", "不然", "不过", "分别", "特别"];
/// Right after an order, these make it a description or another verb.
const REDIRECTING: [&str; 14] =
    ["的", "过", "不", "了的", "得", "主", "决定", "选择", "判断", "什么", "是", "会", "太", "还是"];
/// Said along with a bare 放行. Any other word makes it a matter of ports, goods or traffic.
const COURTESIES: [&str; 20] = [
    "这一次",
    "这次",
    "本次",
    "这轮",
    "本轮",
    "一次",
    "一下",
    "给你",
    "直接",
    "可以",
    "同意",
    "允许",
    "现在",
    "我",
    "请",
    "先",
    "就",
    "吧",
    "了",
    "好",
];

/// Whether the user's message tells the agent to do the work itself.
fn lifts_guard(message: &str) -> bool {
    let spoken = without_quotations(message).to_lowercase();
    spoken.split_inclusive(['。', '，', ',', '.', '！', '!', '；', ';', '：', ':', '？', '?', '\n']).any(|clause| {
        if clause.contains(['？', '?', '吗', '呢']) {
            return false;
        }
        let ordered = ORDERS.iter().filter_map(|order| clause.split_once(order)).any(|(before, after)| {
            let before = HARMLESS.iter().fold(before.to_owned(), |text, word| text.replace(word, ""));
            !UNSAYING.iter().any(|word| before.contains(word))
                && !REDIRECTING.iter().any(|word| after.starts_with(word))
        });
        let bare = COURTESIES.iter().fold(clause.to_owned(), |text, word| text.replace(word, ""));
        ordered || bare.trim_matches(|char: char| !char.is_alphanumeric()) == "放行"
    })
}

/// Quoted words and code are mentioned, not said, unless the quotation is the whole message.
fn without_quotations(message: &str) -> String {
    let mut spoken = String::new();
    let mut closer = None;
    let lines = message.split("```").step_by(2).flat_map(str::lines).filter(|line| !line.trim_start().starts_with('>'));
    for char in lines.flat_map(|line| line.chars().chain(['\n'])) {
        match (closer, char) {
            (Some(end), _) if char == end => closer = None,
            (Some(_), _) => {}
            (None, '「') => closer = Some('」'),
            (None, '“') => closer = Some('”'),
            (None, '"' | '`') => closer = Some(char),
            (None, _) => spoken.push(char),
        }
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
