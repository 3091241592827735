//! The settings that SQL text changes.

/// What a statement or a string may set.
#[derive(Debug, PartialEq)]
pub enum Change {
    Key(String),
    /// Any key that starts so.
    Start(String),
    Unknown,
}

/// `is_whole` is false if more text follows, which is not known.
pub fn changes(sql: &str, is_whole: bool) -> Vec<Change> {
    let words = sql_words(sql);
    // `/` ends a comment that had another inside it.
    let mut changes: Vec<Change> = words
        .split(|word| [";", "/"].contains(word))
        .filter_map(|statement| change(sql, statement, is_whole))
        .collect();
    let may_become_command = |word: &str| ["set", "reset"].iter().any(|it| it.starts_with(&word.to_ascii_lowercase()));
    if !is_whole && words.len() < 2 && words.iter().all(|word| may_become_command(word)) {
        changes.push(Change::Unknown);
    }
    changes
}

/// The words are slices of `sql`.
fn change(sql: &str, statement: &[&str], is_whole: bool) -> Option<Change> {
    let is = |index: usize, word: &str| statement.get(index).is_some_and(|it| it.eq_ignore_ascii_case(word));
    if is(0, "execute") || is(0, "$") {
        return Some(Change::Unknown);
    }
    if !is(0, "set") && !is(0, "reset") {
        return None;
    }
    if is(1, "time") && (is(2, "zone") || !is_whole) {
        return Some(Change::Key("spark.sql.session.timeZone".to_owned()));
    }
    let Some(second) = statement.get(1) else {
        return (is_whole && is(0, "reset")).then(|| Change::Start("spark.sql.".to_owned()));
    };
    let (key, rest) = split_key(sql[second.as_ptr().addr() - sql.as_ptr().addr()..].trim_start_matches('`'));
    if rest.starts_with('$') || rest.is_empty() && !is_whole {
        return ("spark.".starts_with(key) || key.starts_with("spark.")).then_some(Change::Unknown);
    }
    // Without a value, `SET` only shows the key.
    if is(0, "set") && is_whole && !statement.contains(&"=") {
        return None;
    }
    let is_hadoops_name = ["mapred.reduce.tasks", "mapreduce.job.reduces"].contains(&key);
    Some(Change::Key(if is_hadoops_name { "spark.sql.shuffle.partitions" } else { key }.to_owned()))
}

/// The key at the start of a text, and the rest.
pub fn split_key(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c)).unwrap_or(text.len()))
}

/// The words and signs of a statement, without its comments. Of a quoted text, only its first quote is kept.
pub fn sql_words(mut sql: &str) -> Vec<&str> {
    const ENCLOSED: [(&str, &str); 5] = [("--", "\n"), ("/*", "*/"), ("'", "'"), ("\"", "\""), ("`", "`")];
    let mut words = Vec::new();
    while let Some(first) = sql.chars().next() {
        if let Some((start, end)) = ENCLOSED.into_iter().find(|(start, _)| sql.starts_with(start)) {
            words.extend((start == end).then_some(&sql[..start.len()]));
            let inside = &sql[start.len()..];
            let ending = inside.match_indices(end).find(|&(at, _)| !inside[..at].ends_with('\\'));
            sql = ending.map_or("", |(at, _)| &inside[at + end.len()..]);
        } else {
            let length = sql.find(|c: char| !c.is_alphanumeric() && !"._".contains(c)).unwrap_or(sql.len());
            let (word, rest) = sql.split_at(length.max(first.len_utf8()));
            words.extend((!first.is_whitespace()).then_some(word));
            sql = rest;
        }
    }
    words
}
