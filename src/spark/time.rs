//! Durations, as Spark reads them.

/// `120s`, `2min`, or a bare number of `unit_millis`.
pub fn millis(text: &str, unit_millis: i64) -> Option<i64> {
    let text = text.trim_ascii().to_ascii_lowercase();
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    if digits.starts_with('+') {
        return None;
    }
    let number: i64 = digits.parse().ok()?;
    Some(number.saturating_mul(match &text[digits.len()..] {
        "" => unit_millis,
        "us" => return Some(number / 1000),
        "ms" => 1,
        "s" => 1000,
        "m" | "min" => 60_000,
        "h" => 3_600_000,
        "d" => 86_400_000,
        _ => return None,
    }))
}
