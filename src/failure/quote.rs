//! Makes a log's text fit to print.

use super::trace::Exception;
use crate::base::prose;
use crate::base::secret::{REDACTED, Redactor};
use crate::base::text::escape;

const MAX_CHARS: usize = 300;
const MAX_CODE_CHARS: usize = 120;

/// One line with its secrets hidden. An error can quote SQL or a command, where only a blank follows a secret's name.
pub fn hidden(redactor: &Redactor, line: &str) -> String {
    let line = redactor.text(line);
    let words: Vec<_> = line.split(' ').collect();
    let starts_secret = |pair: &[&str]| {
        let name = pair[0].trim_end_matches(['\'', '"', ',']).rsplit(['(', '\'', '"', ',']).next().unwrap_or_default();
        (name.starts_with("--") || pair[1].starts_with(['\'', '"'])) && redactor.is_secret(name, pair[1])
    };
    match words.windows(2).position(starts_secret) {
        Some(at) => [&words[..=at], &[REDACTED]].concat().join(" "),
        None => line.into_owned(),
    }
}

/// An exception's lines with their secrets hidden. A class's name, such as `InvalidToken`, names no secret.
pub fn lines(redactor: &Redactor, exception: &Exception) -> Vec<String> {
    let mut lines: Vec<_> = exception.message.split('\n').map(|line| hidden(redactor, line)).collect();
    if !exception.class.is_empty() {
        let class = redactor.known_values(&exception.class);
        lines[0] = if exception.message.is_empty() { class } else { format!("{class}: {}", lines[0]) };
    }
    lines
}

/// An exception in one short line.
pub fn headline(redactor: &Redactor, exception: &Exception) -> String {
    let reason = reason(&exception.message).map(|it| Exception { message: it.to_owned(), ..Exception::default() });
    let exception = reason.as_ref().unwrap_or(exception);
    let lines = lines(redactor, exception);
    let mut headline = String::new();
    for line in lines
        .iter()
        .map(|line| line.trim_start_matches('#').trim())
        .filter(|line| !line.is_empty() && !line.starts_with("at "))
    {
        // Plain words have no first line that sums them up, and Spark breaks its longer sentences.
        let is_broken =
            exception.class.contains('.') && !headline.ends_with('.') && line.starts_with(char::is_lowercase);
        if !(headline.is_empty() || headline.ends_with(':') || exception.class.is_empty() || is_broken) {
            break;
        }
        headline.extend([if headline.is_empty() { "" } else { " " }, line]);
    }
    // The code of the SQL standard says nothing that the words do not.
    if let Some((before, rest)) = headline.split_once(" SQLSTATE: ") {
        headline = format!("{}{}", before.trim_end(), rest.get(5..).unwrap_or_default().trim_start_matches(';'));
    }
    // The package of a class says little, and takes much of a line.
    let package = exception.class.rfind('.').map_or("", |end| &exception.class[..=end]);
    let is_plain =
        ["pyspark.", "org.apache.spark.", "java.lang.", "builtins."].iter().any(|it| package.starts_with(it));
    short(headline.strip_prefix(package).filter(|_| is_plain).unwrap_or(&headline))
}

/// What follows the scheduler's long account of a task and its host, unless that is an exception of its own.
fn reason(message: &str) -> Option<&str> {
    let after = |text, lead| Some(str::split_once(text, lead)?.1);
    let rest = after(message, "stage failure: ").or(message.contains("Lost task ").then_some(message))?;
    // Spark only guesses from a pod's exit code, and then quotes Kubernetes.
    let of_pod = after(rest, "The API gave the following message: ").and_then(|text| text.lines().next());
    let of_task = after(rest, "Lost task ").and_then(|task| after(task, "): "));
    let rest = of_task.or(after(rest, "failure reason:")).unwrap_or(rest);
    let rest = of_pod.filter(|line| line.contains(' ')).or(after(rest, ") Reason:")).unwrap_or(rest);
    rest.trim_start().lines().next()?.split(" Diagnostics: [").next()
}

pub fn code(redactor: &Redactor, code: &str) -> String {
    cut(&hidden(redactor, &code.replace('\t', " ")), MAX_CODE_CHARS)
}

/// It is for text whose secrets are hidden, since half of one would not be recognised.
pub fn short(text: &str) -> String {
    cut(text, MAX_CHARS)
}

fn cut(text: &str, max_chars: usize) -> String {
    escape(&prose::cut(text, max_chars)).into_owned()
}
