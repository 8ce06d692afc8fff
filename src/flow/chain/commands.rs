//! Telling a test from any other command, and one test from another.

/// A program, or the first things it is given, that is named so runs tests.
const TEST_WORDS: &str = "test tests spec specs check checks verify pytest unittest nextest jest vitest mocha ava \
    rspec phpunit ctest tox nox bats playwright cypress e2e";
/// These only look at things, whatever the things are called, and say "no" with their exit code.
const LOOKERS: &str = "test [ [[ grep egrep rg ag find fd ls cat head tail less wc diff cmp stat file which type \
    command git sed awk echo printf cd mkdir rm cp mv touch chmod tree curl wget";

/// A longer command is remembered by its start, and so cannot be evidence.
pub const LONGEST: usize = 4000;

fn among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| word.eq_ignore_ascii_case(listed))
}

/// Space is all that may differ between a command that was run and the evidence of it. Line breaks stay, since
/// they separate commands.
pub fn spaced(command: &str) -> String {
    let lines = command.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

/// The words of each simple command in a line, without variables, time limits, redirections and comments.
fn simple_commands(line: &str) -> Vec<Vec<&str>> {
    let is_variable = |word: &str| word.split_once('=').is_some_and(|(name, _)| !name.starts_with('-'));
    let is_prefix = |word: &&str| {
        is_variable(word)
            || among("env time timeout exec", word)
            || word.starts_with(|char: char| char.is_ascii_digit())
    };
    let is_end =
        |word: &&str| word.trim_start_matches(['1', '2', '&']).starts_with(['>', '<']) || word.starts_with('#');
    let parts = line.split([';', '|', '\n']).flat_map(|part| part.split("&&"));
    let words = parts.map(|part| part.split_whitespace().skip_while(is_prefix).take_while(|word| !is_end(word)));
    words.map(Vec::from_iter).filter(|words| !words.is_empty()).collect()
}

fn is_test(words: &[&str]) -> bool {
    let named = |word: &&str| word.split(|char: char| !char.is_alphanumeric()).any(|part| among(TEST_WORDS, part));
    let prepares =
        words.starts_with(&["cargo", "check"]) || words.iter().take(4).any(|word| among("install add", word));
    !prepares && !among(LOOKERS, words[0]) && words.iter().take(4).any(named)
}

pub fn runs_tests(line: &str) -> bool {
    simple_commands(line).iter().any(|words| is_test(words))
}

/// The line with `;` for each line break, and a space for each operator that is quoted or escaped.
fn operators_only(line: &str) -> String {
    let (mut quote, mut escaped) = (None, false);
    let read = |char: char| {
        let literal = std::mem::take(&mut escaped);
        match char {
            ';' | '|' | '&' | '\n' if literal || quote.is_some() => return ' ',
            '\n' => return ';',
            _ if literal => {}
            '\\' => escaped = quote != Some('\''),
            '\'' | '"' if quote.is_none() => quote = Some(char),
            _ if quote == Some(char) => quote = None,
            _ => {}
        }
        char
    };
    line.chars().map(read).collect()
}

/// Whether the line can exit with 0 though its last test failed, as `npm test | tail` and `npm test; echo $?` do.
pub fn hides_failure(line: &str) -> bool {
    let line = operators_only(line);
    let stops_at_failure = |words: &Vec<&str>| {
        words[0] == "set" && words.iter().any(|word| *word == "errexit" || word.starts_with('-') && word.contains('e'))
    };
    let sets_the_code = |words: &Vec<&str>| words[0] != "exit" || words.get(1) == Some(&"0");
    // From the operator that binds least, each with whether what follows it decides the exit code.
    let operators = [
        (";", !simple_commands(&line).iter().any(stops_at_failure)),
        ("||", true),
        ("&&", false),
        ("|", !line.contains("pipefail")),
    ];
    let mut scope = line.as_str();
    for (operator, hides) in operators {
        let parts: Vec<_> = scope.split(operator).collect();
        let Some(at) = parts.iter().rposition(|part| runs_tests(part)) else { return false };
        if hides && parts[at + 1..].iter().any(|part| simple_commands(part).iter().any(sets_the_code)) {
            return true;
        }
        scope = parts[at];
    }
    false
}

/// The name that a line's failures are counted under. What is wrapped around a test does not change it.
pub fn signature(line: &str) -> String {
    let mut commands = simple_commands(line);
    if !commands.iter().any(|words| is_test(words)) {
        return crate::model::preview(line, 200);
    }
    commands.retain(|words| is_test(words));
    crate::model::preview(&commands.iter().map(|words| words.join(" ")).collect::<Vec<_>>().join(" && "), 200)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rewording_keeps_the_signature() {
        let lines =
            ["npm  test", "cd app && CI=1 npm test 2>&1 | tail", "timeout 60 npm test > log # again", "ls; npm test"];
        assert_eq!(lines.map(signature), ["npm test"; 4]);
    }

    #[test]
    fn what_follows_a_test_can_hide_its_failure() {
        let hiding =
            ["npm test 2>&1 | tail", "npm test; echo $?", "npm test\necho done", "pytest && echo ok || echo no"];
        let telling = [
            "cd app; npm test && ls | head;",
            "go test -run 'A|B' \\\n ./a",
            "set -euo pipefail\nnpm test | tail\necho ok",
            "npm test; rc=$?; exit $rc",
            "cat a | wc",
        ];
        assert_eq!((hiding.map(hides_failure), telling.map(hides_failure)), ([true; 4], [false; 5]));
    }

    #[test]
    fn looking_at_a_test_is_no_test() {
        let tests = ["cargo test -p a", "python -m pytest", "node --test", "sh ./run_tests.sh", "node a.test.mjs"];
        let others = [
            "grep -r test .",
            "test -f a",
            "cat tests/a.rs",
            "git diff --check",
            "pip install pytest",
            "cargo check",
            "",
        ];
        assert_eq!((tests.map(runs_tests), others.map(runs_tests)), ([true; 5], [false; 7]));
    }
}
