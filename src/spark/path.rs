//! The files that a launch names: its application, jars and the like.

use std::path::PathBuf;

use url::Url;

/// Stands for the application where its class is on Spark's class path.
pub const NO_FILE: &str = "spark-internal";

/// The path on this machine that Spark will open, or `None` for a URL or a pattern.
pub fn local_path(resource: &str) -> Option<PathBuf> {
    let resource = resource.trim().split('#').next()?;
    // In a URL, `%5C` is the backslash with which a pattern escapes a sign.
    if resource.is_empty() || resource.contains(['*', '?', '[', '{', '$']) || resource.contains("%5C") {
        return None;
    }
    match resource.split_once(':') {
        Some(("file", _)) => Url::parse(resource).ok()?.to_file_path().ok(),
        Some((scheme, _)) if !scheme.contains('/') => None,
        _ => Some(resource.into()),
    }
}

/// Whether a path, pattern or URL names files on this machine.
pub fn is_local(resource: &str) -> bool {
    let resource = resource.trim();
    let has_other_scheme =
        resource.split_once(':').is_some_and(|(scheme, _)| scheme != "file" && !scheme.contains('/'));
    !resource.is_empty() && !resource.starts_with('$') && !has_other_scheme
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_paths_and_file_urls_are_local() {
        assert_eq!(["a.zip#env", "file:///a%20b.jar"].map(local_path), [Some("a.zip".into()), Some("/a b.jar".into())]);
        assert_eq!(["hdfs:///a", "local:///a", "lib/*.jar"].map(local_path), [None, None, None]);
    }
}
