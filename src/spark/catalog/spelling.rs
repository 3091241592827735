//! Whether one key is a slip of the hand for another.

pub const MAX_EDITS: usize = 2;

/// The edits that turn `typed` into `real`, case aside and a swap counting as one, if they are few enough for a slip.
///
/// Short words lie close together, so they get less room: `spark.app.date` is not a slip for `spark.app.name`.
pub fn edits(typed: &str, real: &str) -> Option<usize> {
    const LONG_WORD: usize = 6;
    const SHORT_WORD: usize = 4;
    const SHORT_KEY: usize = "spark.ssl.enabled".len();

    let typed = typed.as_bytes();
    let real = real.as_bytes();
    if typed.len().abs_diff(real.len()) > MAX_EDITS || !ends_alike(typed, real) {
        return None;
    }
    let edits = distance(typed, real, MAX_EDITS)?;
    let start = shared(typed.iter(), real.iter());
    let end = real.len() - shared(typed[start..].iter().rev(), real[start..].iter().rev());
    let in_word = |byte: &&u8| **byte != b'.';
    let words = real[..start].iter().rev().take_while(in_word).count()
        + (end - start)
        + real[end..].iter().take_while(in_word).count();
    let another_letter = typed.len() == real.len() && end - start == 1 && typed[start].is_ascii_alphanumeric();
    let another_word =
        (edits > 1 && words < LONG_WORD) || (another_letter && words <= SHORT_WORD && real.len() <= SHORT_KEY);
    (!another_word).then_some(edits)
}

/// Dismisses most keys at a glance. Each of the last seven letters that no edit touched is among the other's last nine.
fn ends_alike(a: &[u8], b: &[u8]) -> bool {
    let bit = |byte: &u8| 1u32 << (byte & 31);
    let near = b.iter().rev().take(7 + MAX_EDITS).fold(0, |letters, byte| letters | bit(byte));
    a.iter().rev().take(7).filter(|byte| near & bit(byte) == 0).count() <= MAX_EDITS
}

/// Gives up at `most` edits, where a library would fill the whole table of distances for each of 300 keys.
fn distance(a: &[u8], b: &[u8], most: usize) -> Option<usize> {
    if a.len().abs_diff(b.len()) > most {
        return None;
    }
    let same = shared(a.iter(), b.iter());
    let a = &a[same..];
    let b = &b[same..];
    if a.is_empty() || b.is_empty() {
        return Some(a.len() + b.len());
    }
    let after = |from_a: usize, from_b: usize| distance(&a[from_a..], &b[from_b..], most - 1);
    most.checked_sub(1)?;
    let swapped = matches!((a, b), ([a0, a1, ..], [b0, b1, ..]) if [*a0, *a1].eq_ignore_ascii_case(&[*b1, *b0]));
    let rests = [after(1, 1), after(1, 0), after(0, 1), if swapped { after(2, 2) } else { None }];
    rests.into_iter().flatten().min().map(|rest| rest + 1)
}

fn shared<'a>(a: impl Iterator<Item = &'a u8>, b: impl Iterator<Item = &'a u8>) -> usize {
    a.zip(b).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn agrees_with_the_full_table(a in "[abA.]{0,6}", b in "[abB.]{0,6}") {
            let full = strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase());
            prop_assert_eq!(distance(a.as_bytes(), b.as_bytes(), 2), Some(full).filter(|&edits| edits <= 2));
            prop_assert!(full > MAX_EDITS || ends_alike(a.as_bytes(), b.as_bytes()));
            prop_assert!(edits(&a, &b).is_none_or(|edits| edits == full));
        }
    }
}
