//! Errors, findings and notes, in one style.

use annotate_snippets::{AnnotationKind, Group, Renderer};

use super::error::{Error, Snippet};
use super::finding::{Finding, Level};
use super::text::{ACCENT, BOLD, DIM, ERROR, WARNING, escape, paragraph};

pub fn finding(finding: &Finding, columns: Option<usize>) -> String {
    let lead = format!("{}{BOLD}[{}]{BOLD:#}: ", label(finding.level), finding.check);
    paragraph(&lead, "  ", &finding.message, columns) + &fix(&finding.fix, columns)
}

pub fn note(note: &str, columns: Option<usize>) -> String {
    paragraph(&format!("{DIM}note:{DIM:#} "), "  ", note, columns)
}

pub fn error(error: &Error, columns: Option<usize>) -> String {
    let mut text = paragraph(&format!("sparkrig: {}: ", label(Level::Error)), "  ", &error.message, columns);
    text.extend(error.snippet.as_deref().map(snippet));
    text.extend(error.fix.as_deref().map(|advice| fix(advice, columns)));
    text
}

fn label(level: Level) -> String {
    match level {
        Level::Error => format!("{ERROR}error{ERROR:#}"),
        Level::Warning => format!("{WARNING}warning{WARNING:#}"),
    }
}

fn fix(advice: &str, columns: Option<usize>) -> String {
    paragraph(&format!("  {ACCENT}fix:{ACCENT:#} "), "       ", advice, columns)
}

fn snippet(Snippet { file, line, text, span }: &Snippet) -> String {
    let [before, marked, after] = [&text[..span.start], &text[span.clone()], &text[span.end..]]
        .map(|part| escape(&part.replace('\t', " ")).into_owned());
    let source = annotate_snippets::Snippet::source(format!("{before}{marked}{after}"))
        .path(escape(file))
        .line_start(*line)
        .annotation(AnnotationKind::Primary.span(before.len()..before.len() + marked.len()));
    Renderer::styled().render(&[Group::with_level(annotate_snippets::Level::ERROR).element(source)]) + "\n"
}
