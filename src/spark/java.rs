//! Options for a JVM, as Spark's launcher reads them.

/// Linux starts no JVM with more options than this.
const MAX_COMMAND_BYTES: usize = 2 << 20;

/// The one variable that Java reads after its command line.
pub const LAST_OPTIONS: &str = "_JAVA_OPTIONS";

/// Ten times Java's defaults. The optimising compiler then leaves the code that starts Spark and plans queries alone,
/// and a task's loops still pass these counts at once. A hundred times would make those loops far slower.
pub const LATER_OPTIMISING: &str = "-XX:Tier4InvocationThreshold=50000 -XX:Tier4MinInvocationThreshold=6000 \
    -XX:Tier4CompileThreshold=150000 -XX:Tier4BackEdgeThreshold=400000";

pub fn tunes_compiler(options: &[String]) -> bool {
    options.iter().any(|option| option.starts_with("-XX:Tier") || option == "-XX:-TieredCompilation")
}

/// Who splits a text into options.
#[derive(Clone, Copy, PartialEq)]
pub enum Splitter {
    /// Spark's launcher, for which a backslash escapes.
    Spark,
    /// Java itself, reading one of its own variables.
    Java,
}

/// Splits at blanks, with quotes and backslashes as the launcher has them. `None` where it would refuse the text.
pub fn options(text: &str) -> Option<Vec<String>> {
    split(text, Splitter::Spark)
}

fn split(text: &str, splitter: Splitter) -> Option<Vec<String>> {
    let mut options = Vec::new();
    let mut current = None::<String>;
    let mut quote = None;
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match (c, quote) {
            ('\\', None | Some('"')) if splitter == Splitter::Spark => {
                current.get_or_insert_default().push(chars.next()?)
            }
            ('"' | '\'', None) => {
                quote = Some(c);
                current.get_or_insert_default();
            }
            (_, Some(open)) if c == open => quote = None,
            (_, None) if c.is_ascii_whitespace() => options.extend(current.take()),
            _ => current.get_or_insert_default().push(c),
        }
    }
    options.extend(current);
    quote.is_none().then_some(options)
}

/// One option, written so that the launcher does not split it.
pub fn quoted(option: &str) -> String {
    if option.contains(|c: char| c.is_whitespace() || r#""'\"#.contains(c)) {
        format!("\"{}\"", option.replace('\\', r"\\").replace('"', "\\\""))
    } else {
        option.to_owned()
    }
}

/// The Spark properties that `-D` options set.
pub fn spark_properties(text: &str, splitter: Splitter) -> Vec<(String, String)> {
    if text.len() > MAX_COMMAND_BYTES || !text.contains("-Dspark.") {
        return Vec::new();
    }
    let options = split(text, splitter).unwrap_or_default();
    let properties = options.iter().filter(|option| option.starts_with("-Dspark.")).map(|option| &option[2..]);
    properties
        .map(|property| property.split_once('=').unwrap_or((property, "")))
        .map(|(key, value)| (key.into(), value.into()))
        .collect()
}

/// The bytes of heap that one of Java's own variables allows, if it says.
pub fn max_heap(text: &str) -> Option<u64> {
    let options = split(text, Splitter::Java)?;
    let size = options.iter().rev().find_map(|it| it.strip_prefix("-Xmx").or(it.strip_prefix("-XX:MaxHeapSize=")))?;
    heap_bytes(size)
}

/// The bytes that `-Xmx` makes of a size; `None` where the JVM refuses it.
pub fn heap_bytes(size: &str) -> Option<u64> {
    let digits = size.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let power = ["", "k", "m", "g", "t"].iter().position(|unit| unit.eq_ignore_ascii_case(&size[digits.len()..]))?;
    digits.parse::<u64>().ok()?.checked_mul(1 << (10 * power))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_group_words() {
        assert_eq!(options(r#"-Da='kill -9 %p' "-Db=\"x\"" -Dc"#).unwrap(), ["-Da=kill -9 %p", "-Db=\"x\"", "-Dc"]);
        assert_eq!(options("\"-Da"), None);
    }

    #[test]
    fn a_quoted_option_stays_one_option() {
        for option in ["-Da=b", "-Da=my files", r#"-Da=it's "x" \ y"#] {
            assert_eq!(options(&quoted(option)).unwrap(), [option]);
        }
    }

    #[test]
    fn the_jvm_takes_one_letter_units() {
        assert_eq!(["2G", "2048", "1gb", "1.5g"].map(heap_bytes), [Some(2 << 30), Some(2048), None, None]);
    }
}
