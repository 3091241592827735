//! Reads why Comet left operators to Spark, from lines such as `+- Window [COMET: Window is not supported]`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::label;

/// It is said of every shuffle that Comet does not make, beside any real reason.
const OF_ANY_SHUFFLE: &str = "Comet columnar shuffle not enabled";

/// The first reason for each name of an operator.
pub fn read(comets_plan: &str) -> BTreeMap<String, String> {
    let mut reasons = BTreeMap::new();
    for (operator, reason) in comets_plan.lines().filter_map(|line| line.split_once(" [COMET: ")) {
        let name = label::first_words(operator.trim_start_matches([' ', ':', '+', '-']));
        let reason = reason.split(" [COMET-INFO").next().unwrap_or_default().trim_end();
        let reason = plain(&label::first_words(reason.strip_suffix(']').unwrap_or(reason)));
        if !reason.is_empty() {
            reasons.entry(name).or_insert(reason);
        }
    }
    reasons
}

/// Without Comet's offers to turn on what gives other results, and without arguments, where a literal can be a secret.
fn plain(reason: &str) -> String {
    static PATTERNS: LazyLock<[(Regex, &str); 2]> = LazyLock::new(|| {
        let turned_off =
            r"Expression support is disabled\. Set spark\.comet\.expression\.(\w+)\.enabled=true to enable it\.";
        let offer =
            r"\.? (Set \S+ to enable it|To enable it anyway, set \S+|For more information, refer to [^(]*\(\S+\))\.?";
        [(turned_off, "$1 is turned off"), (offer, "")]
            .map(|(pattern, text)| (Regex::new(pattern).expect("a test uses it"), text))
    });
    let reason =
        PATTERNS.iter().fold(reason.to_owned(), |text, (pattern, new)| pattern.replace_all(&text, *new).into());
    let mut depth = 0_usize;
    let is_outside = |c: &char| {
        let was_inside = depth > 0;
        depth = (depth + usize::from(*c == '(')).saturating_sub(usize::from(*c == ')'));
        !was_inside && depth == 0
    };
    let reason: String = reason.chars().filter(is_outside).collect();
    Vec::from_iter(reason.split(", ").map(str::trim).filter(|&part| part != OF_ANY_SHUFFLE)).join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_loses_its_arguments_and_its_offers() {
        let plan = "+-  WriteFiles [COMET: Native support for operator WriteFilesExec is disabled. \
                    Set spark.comet.write.parquet.enabled=true to enable it.]\n\
                    :  +-  Exchange [COMET: Comet columnar shuffle not enabled]\n\
                    +-  HashAggregate [COMET: Unsupported aggregate expression(s), Expression support is disabled. \
                    Set spark.comet.expression.First.enabled=true to enable it.]\n\
                    +-  Project [COMET: aes_encrypt(name#1, lower(hollyhock)) is not fully compatible with Spark. \
                    To enable it anyway, set spark.comet.expression.X.allowIncompatible=true. For more information, \
                    refer to the Comet Compatibility Guide (https://example.com/guide.html).] [COMET-INFO: more]";
        let reasons = Vec::from_iter(read(plan).into_iter().map(|(name, reason)| format!("{name}: {reason}")));
        let expected = [
            "HashAggregate: Unsupported aggregate expression, First is turned off",
            "Project: aes_encrypt is not fully compatible with Spark",
            "WriteFiles: Native support for operator WriteFilesExec is disabled",
        ];
        assert_eq!(reasons, expected);
    }
}
