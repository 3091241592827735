//! Prints an explanation: after a launch, and as the review of a text log.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde::Serialize;

use super::explanation::Explanation;
use crate::base::finding::Finding;
use crate::base::text::{self, ACCENT, BOLD, DIM, ERROR, paragraph};

/// The last lines of a launch that failed, for standard error.
pub fn after_launch(explanation: &Explanation, columns: Option<usize>) -> String {
    lines("sparkrig: ", explanation, columns)
}

/// Whether a job's output ends with an explanation, as that of a script whose own launch was watched does.
pub fn ends_with_explanation(output: &[u8]) -> bool {
    output.rsplit(|&byte| byte == b'\n').take(30).any(|line| memchr::memmem::find(line, b"[failed]").is_some())
}

/// `sparkrig review` of a text log.
pub fn screen(explanation: Option<&Explanation>, columns: Option<usize>) -> String {
    let Some(explanation) = explanation else { return "No failure is found in this log.\n".to_owned() };
    // The evidence has the error.
    let mut screen = lines("", &Explanation { error: None, ..explanation.clone() }, columns);
    if let Some(line) = explanation.log_line {
        screen += &format!("\n{BOLD}Evidence{BOLD:#}, from line {line}\n");
        let quote = |line: &String| paragraph("  ", "    ", &escape_for_airflow(line), columns);
        screen.extend(explanation.evidence.iter().map(quote));
    }
    screen
}

/// The same with `--format json`. Fields may be added, never renamed.
pub fn json(explanation: Option<&Explanation>) -> String {
    #[derive(Serialize)]
    struct Document<'a> {
        format: u32,
        failure: Option<&'a Explanation>,
        findings: Vec<Finding>,
    }
    let findings = Vec::from_iter(explanation.map(Explanation::finding));
    text::json(&Document { format: 1, failure: explanation, findings })
}

fn lines(program: &str, explanation: &Explanation, columns: Option<usize>) -> String {
    let Explanation { cause, error, place, fix, doubt, .. } = explanation;
    let lead = format!("{program}{ERROR}error{ERROR:#}{BOLD}[failed]{BOLD:#}: ");
    let mut lines = paragraph(&lead, "  ", &escape_for_airflow(cause), columns);
    let place = place.as_ref().map(ToString::to_string);
    for (label, style, text) in
        [("from", DIM, error), ("at", ACCENT, &place), ("note", DIM, doubt), ("fix", ACCENT, fix)]
    {
        let lead = format!("  {style}{label}:{style:#} ");
        lines.extend(
            text.iter().map(|text| paragraph(&lead, &" ".repeat(label.len() + 4), &escape_for_airflow(text), columns)),
        );
    }
    lines
}

/// Airflow takes an application's id, its pod and its status from any line. A shell drops the backslash, so an id can
/// still be pasted.
pub fn escape_for_airflow(text: &str) -> String {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(application)([0-9_])|(driver)(-[0-9-])|([eE]xit code|pod name):").expect("it is a pattern")
    });
    let replace = |found: &regex_lite::Captures| match (found.get(1).or(found.get(3)), found.get(2).or(found.get(4))) {
        (Some(word), Some(rest)) => format!("{}\\{}", word.as_str(), rest.as_str()),
        _ => format!("{} =", &found[5]),
    };
    PATTERN.replace_all(text, replace).into_owned()
}
