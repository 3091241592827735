//! Kubernetes's notation for cores and memory, which Spark passes through: `7910m`, `30Gi`, `1e9`.

/// The quantity in thousandths, rounded up as Kubernetes does: millicores, for a CPU.
pub fn milli(text: &str) -> Option<u64> {
    // Rounding first drops the error of binary fractions, so that 0.07 is 70 and not 71.
    value(text).map(|value| ((value * 1e9).round() / 1e6).ceil() as u64)
}

/// The quantity in whole units, rounded up: bytes, for memory.
pub fn whole(text: &str) -> Option<u64> {
    value(text).map(|value| value.ceil() as u64)
}

fn value(text: &str) -> Option<f64> {
    const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let place = |suffixes: &[&str]| suffixes.iter().position(|&suffix| suffix == &text[number.len()..]);
    let scale = match place(&BINARY) {
        Some(place) => 1024f64.powi(place as i32 + 1),
        None => 1000f64.powi(place(&DECIMAL)? as i32 - 3),
    };
    number.parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0).map(|number| number * scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_notation() {
        assert_eq!(["7910m", "4", "0.07", "1k"].map(milli), [7910, 4000, 70, 1_000_000].map(Some));
        assert_eq!(
            ["30Gi", "31457280Ki", "1e9", "2G"].map(whole),
            [30 << 30, 30 << 30, 1_000_000_000, 2_000_000_000].map(Some)
        );
        assert_eq!(["", "m", "-1", "4GB", "inf"].map(whole), [None; 5]);
    }
}
