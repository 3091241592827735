//! Whether two texts are one value of a key.

use super::kind::{Kind, TimeUnit};
use crate::spark::size::{self, Unit};
use crate::spark::time;

/// `kind` is the catalog's, which calls some sizes, times and choices text.
pub fn is_same(key: &str, kind: Kind, one: &str, other: &str) -> bool {
    let texts = [one.trim_ascii(), other.trim_ascii()];
    one == other
        || match kind {
            Kind::Boolean => texts[0].eq_ignore_ascii_case(texts[1]),
            Kind::Choice(choices) => {
                texts.iter().all(|text| choices.accepts(text)) && texts[0].eq_ignore_ascii_case(texts[1])
            }
            Kind::Int | Kind::Long => agree(texts, |text| text.parse::<i64>().ok()),
            Kind::Double => agree(texts, |text| text.trim_end_matches(['d', 'D', 'f', 'F']).parse::<f64>().ok()),
            Kind::Bytes(unit) => agree(texts, |text| bytes(text, unit)),
            Kind::Time(unit) => agree(texts, |text| nanoseconds(text, unit)),
            Kind::List => agree(texts, |text| {
                Some(text.split(',').map(str::trim_ascii).filter(|item| !item.is_empty()).collect::<Vec<_>>())
            }),
            Kind::Text => is_same_text(key, texts),
        }
}

/// Case and blanks count in a path or a name. Only a switch, or an amount with its unit, shows what it is.
fn is_same_text(key: &str, texts: [&str; 2]) -> bool {
    let has_units = texts.iter().all(|text| text.ends_with(char::is_alphabetic));
    if key == "spark.scheduler.mode" || key.ends_with(".compression.codec") && !texts[0].contains('.') {
        texts[0].eq_ignore_ascii_case(texts[1])
    } else if key.starts_with("spark.rpc.") && key.ends_with("Timeout") {
        agree(texts, |text| nanoseconds(text, TimeUnit::Seconds))
    } else if key.ends_with("JavaOptions") && !texts[0].contains(['"', '\'']) {
        agree(texts, |text| Some(text.split_ascii_whitespace().collect::<Vec<_>>()))
    } else {
        agree(texts, |text| text.to_ascii_lowercase().parse::<bool>().ok())
            || has_units && agree(texts, |text| bytes(text, Unit::Byte))
            || has_units && agree(texts, |text| nanoseconds(text, TimeUnit::Seconds))
    }
}

fn agree<'a, T: PartialEq>(texts: [&'a str; 2], read: impl Fn(&'a str) -> Option<T>) -> bool {
    matches!(texts.map(read), [Some(one), Some(other)] if one == other)
}

fn bytes(text: &str, unit: Unit) -> Option<i128> {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    Some(sign * i128::from(size::bytes(text.strip_prefix('-').unwrap_or(text), unit).ok()?))
}

fn nanoseconds(text: &str, unit: TimeUnit) -> Option<i128> {
    let of_unit: i128 = match unit {
        TimeUnit::Nanoseconds => 1,
        TimeUnit::Microseconds => 1000,
        TimeUnit::Milliseconds => 1_000_000,
        TimeUnit::Seconds => 1_000_000_000,
        TimeUnit::Minutes => 60_000_000_000,
        TimeUnit::Hours => 3_600_000_000_000,
        TimeUnit::Days => 86_400_000_000_000,
    };
    if let Ok(number) = text.parse::<i64>() {
        Some(i128::from(number) * of_unit)
    } else if let Some(microseconds) = text.to_ascii_lowercase().strip_suffix("us") {
        Some(i128::from(microseconds.parse::<i64>().ok()?) * 1000)
    } else {
        Some(i128::from(time::millis(text, 1)?) * 1_000_000)
    }
}
