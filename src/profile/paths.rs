//! Keeps the folder of a profiles file text, where Spark reads a path as a URL, a pattern or several words.
//!
//! Only the folder is ours. What the user wrote after it keeps its meaning, as do `*.jar` and `env.zip#env`.

use crate::spark::key::{self, Key};

/// Hadoop's patterns give these a meaning.
const PATTERN_SIGNS: [char; 4] = ['*', '{', '}', '\\'];
/// Spark decodes a list's URLs and then reads them again, so that these have no spelling in one.
const LOST_IN_LISTS: [char; 4] = [',', '?', '[', ']'];

/// The application as a `file:` URL, if it is in this folder and a path would be misread.
pub fn application_url(resource: &str, root: &str) -> Option<String> {
    let path = without_scheme(resource);
    let rest = inside(path, root)?;
    let is_misread = root.contains(['#', '$']) || root.contains(PATTERN_SIGNS) || root.contains(LOST_IN_LISTS);
    (is_misread || breaks_url(resource, root)).then(|| format!("file://{}{}", encode(root, ""), encode(rest, "#%")))
}

/// A setting's value, in which `root` was replaced by this folder, as Spark is to get it.
pub fn protect(key: &Key, value: &str, root: &str) -> String {
    if key.ends_with("JavaOptions") && root.contains(' ') && !value.contains(['"', '\'']) {
        return value.replace(root, &format!("\"{root}\""));
    }
    let takes_urls = takes_patterns(key) || key.starts_with("spark.yarn.dist.") || *key == key::EVENT_LOG_DIR;
    if !takes_urls || lost_sign(key, root).is_some() {
        return value.to_owned();
    }
    let mut folder = String::new();
    for sign in root.chars() {
        if takes_patterns(key) && PATTERN_SIGNS.contains(&sign) {
            folder.push('\\');
        }
        folder.push(sign);
    }
    let item = |item: &str| match inside(without_scheme(item.trim()), root) {
        Some(rest) if folder != root || root.contains('#') || breaks_url(item.trim(), root) => {
            format!("file://{}{}", encode(&folder, ""), encode(rest, "#%*"))
        }
        _ => item.to_owned(),
    };
    value.split(',').map(item).collect::<Vec<_>>().join(",")
}

/// The sign of this folder's name for which Spark finds none of its files under this key.
pub fn lost_sign(key: &Key, root: &str) -> Option<char> {
    root.chars().find(|sign| takes_patterns(key) && LOST_IN_LISTS.contains(sign))
}

fn takes_patterns(key: &Key) -> bool {
    [&key::JARS, &key::FILES, &key::ARCHIVES, &key::PY_FILES].contains(&key)
}

/// Spark takes blanks and `%` in a plain path as they are, but not after `file:` or before a `#name`.
fn breaks_url(resource: &str, root: &str) -> bool {
    (resource.starts_with("file:") || resource.contains('#')) && encode(root, "") != root
}

fn without_scheme(resource: &str) -> &str {
    resource.strip_prefix("file://").or_else(|| resource.strip_prefix("file:")).unwrap_or(resource)
}

fn inside<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    path.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Java's URLs may hold any letter.
fn encode(text: &str, kept: &str) -> String {
    let encode = |sign: char| {
        if sign.is_alphanumeric() || "/-_.~+=@".contains(sign) || kept.contains(sign) {
            return sign.to_string();
        }
        sign.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect()
    };
    text.chars().map(encode).collect()
}
