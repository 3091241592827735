//! Hadoop's configuration files, read as Hadoop reads them: with includes, final values and `${...}` references.

use std::collections::BTreeMap;
use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use roxmltree::{Document, Node, ParsingOptions};
use url::Url;

use crate::base::env::Env;
use crate::sys::files;

pub const YARN_SITE: &str = "yarn-site.xml";
const XINCLUDE: &str = "http://www.w3.org/2001/XInclude";
const MAX_INCLUDES: usize = 64;
/// Hadoop's own limit, which also ends a cycle.
const MAX_REFERENCES: usize = 20;
/// The parser recurses, and real files are four elements deep.
const MAX_NESTING: usize = 100;

#[derive(Clone, Default)]
pub struct Site {
    properties: BTreeMap<String, Property>,
    /// What a reference may name besides a property: `env.HOME`, `user.name`.
    variables: BTreeMap<String, String>,
    includes: usize,
}

#[derive(Clone)]
struct Property {
    value: String,
    is_final: bool,
}

/// Why a configuration could not be read.
pub struct Unreadable {
    file: Option<PathBuf>,
    cause: String,
}

impl Unreadable {
    fn new(cause: impl ToString) -> Self {
        Self { file: None, cause: cause.to_string() }
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.file {
            Some(file) => write!(f, "cannot read {}: {}", file.display(), self.cause),
            None => f.write_str(&self.cause),
        }
    }
}

impl Site {
    pub fn new(env: &Env) -> Self {
        let variables =
            env.iter().filter_map(|(name, value)| Some((format!("env.{}", name.to_str()?), value.to_str()?)));
        let system = [("user.name", "USER"), ("user.home", "HOME")];
        let system = system.into_iter().filter_map(|(name, variable)| Some((name.to_owned(), env.text(variable)?)));
        let variables = variables.chain(system).map(|(name, value)| (name, value.to_owned())).collect();
        Self { variables, ..Self::default() }
    }

    /// Adds the first file of this name in `folders`, as a class path would.
    pub fn add_resource(&mut self, folders: &[PathBuf], name: &str) -> Result<(), Unreadable> {
        let paths = || folders.iter().map(|folder| folder.join(name));
        // A broken link, or a folder that is closed to this user, may stand where the file should be.
        let is_out_of_reach = |path: &PathBuf| match path.symlink_metadata() {
            Ok(_) => true,
            Err(cause) => cause.kind() == ErrorKind::PermissionDenied && name == YARN_SITE,
        };
        match paths().find(|path| path.is_file()).or_else(|| paths().find(is_out_of_reach)) {
            Some(path) => self.add_file(&path),
            None => Ok(()),
        }
    }

    pub fn overlay(&mut self, stronger: Self) {
        self.properties.extend(stronger.properties);
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.properties.insert(name.into(), Property { value: value.into(), is_final: false });
    }

    /// Trimmed, with its references filled in. An empty value counts as unset.
    pub fn get(&self, name: &str) -> Option<String> {
        let mut value = self.properties.get(name)?.value.clone();
        for _ in 0..MAX_REFERENCES {
            let Some((before, reference, after)) = innermost_reference(&value) else { break };
            let Some(found) = self.look_up(reference) else { break };
            value = [before, found, after].concat();
        }
        Some(value.trim().to_owned()).filter(|value| !value.is_empty())
    }

    /// Hadoop also takes hexadecimal.
    pub fn number(&self, name: &str) -> Option<u64> {
        let text = self.get(name)?.to_lowercase();
        text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16)).ok()
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub fn list(&self, name: &str) -> Vec<String> {
        let list = self.get(name).unwrap_or_default();
        list.split([',', '\n']).map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.properties.keys().map(String::as_str)
    }

    fn look_up<'a>(&'a self, reference: &'a str) -> Option<&'a str> {
        let variable = |name: &str| self.variables.get(name).map(String::as_str);
        let with_default = if reference.starts_with("env.") { reference.split_once('-') } else { None };
        match with_default {
            // As in a shell, `:-` also replaces an empty value.
            Some((name, default)) => match name.strip_suffix(':') {
                Some(name) => variable(name).filter(|value| !value.is_empty()).or(Some(default)),
                None => variable(name).or(Some(default)),
            },
            None => variable(reference).or_else(|| Some(&self.properties.get(reference)?.value)),
        }
    }

    fn add_file(&mut self, path: &Path) -> Result<(), Unreadable> {
        // Opening a pipe would wait for ever.
        let is_special = path.metadata().is_ok_and(|metadata| !metadata.is_file());
        let added = if is_special {
            Err(Unreadable::new("it is not a regular file"))
        } else {
            files::read(path)
                .map_err(Unreadable::new)
                .and_then(|bytes| self.add_text(&String::from_utf8_lossy(&bytes), Some(path)))
        };
        // An error in an included file keeps that file's name.
        added.map_err(|error| Unreadable { file: error.file.or_else(|| Some(path.into())), ..error })
    }

    /// Only the text of a `file` may include other files.
    pub fn add_text(&mut self, text: &str, file: Option<&Path>) -> Result<(), Unreadable> {
        if nesting(text) > MAX_NESTING {
            return Err(Unreadable::new("its elements nest too deeply"));
        }
        let options = ParsingOptions { allow_dtd: file.is_some(), ..ParsingOptions::default() };
        let document = Document::parse_with_options(text, options).map_err(Unreadable::new)?;
        match document.root_element().tag_name().name() {
            "configuration" | "property" => self.add_children(document.root(), file),
            _ => Err(Unreadable::new("it is not a Hadoop configuration")),
        }
    }

    fn add_children(&mut self, parent: Node, file: Option<&Path>) -> Result<(), Unreadable> {
        for element in parent.children().filter(Node::is_element) {
            match (element.tag_name().name(), file) {
                ("configuration", _) => self.add_children(element, file)?,
                ("property", _) => self.add_property(element),
                ("include", Some(file)) if element.tag_name().namespace() == Some(XINCLUDE) => {
                    self.include(element, file)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn add_property(&mut self, element: Node) {
        let field = |name: &str| match element.children().rfind(|child| child.has_tag_name(name)) {
            Some(child) => Some(child.children().filter(Node::is_text).filter_map(|text| text.text()).collect()),
            None => element.attribute(name).map(String::from),
        };
        let (Some(name), Some(value)) = (field("name"), field("value").filter(|value| !value.is_empty())) else {
            return;
        };
        if !self.properties.get(name.trim()).is_some_and(|earlier| earlier.is_final) {
            let is_final = field("final").as_deref() == Some("true");
            self.properties.insert(name.trim().into(), Property { value, is_final });
        }
    }

    fn include(&mut self, element: Node, file: &Path) -> Result<(), Unreadable> {
        self.includes += 1;
        if self.includes > MAX_INCLUDES {
            return Err(Unreadable::new(format!("it includes itself, or over {MAX_INCLUDES} files")));
        }
        let href = element.attribute("href").unwrap_or_default();
        let path = match Url::parse(href) {
            Ok(url) => {
                url.to_file_path().map_err(|()| Unreadable::new("it includes a URL that is not a local file"))?
            }
            Err(_) => file.with_file_name("").join(href),
        };
        match element.children().find(|child| child.has_tag_name((XINCLUDE, "fallback"))) {
            _ if path.is_file() => self.add_file(&path),
            Some(fallback) => self.add_children(fallback, Some(file)),
            None => Err(Unreadable::new(format!("it includes {}, which is not a file", path.display()))),
        }
    }
}

/// About how deep the elements go. Tags left open inside comments count too, which the limit leaves room for.
fn nesting(text: &str) -> usize {
    let depths = text.split('<').skip(1).scan(0usize, |depth, tag| {
        let is_empty_element = tag.split('>').next().is_some_and(|tag| tag.ends_with('/'));
        match tag.bytes().next() {
            Some(b'/') => *depth = depth.saturating_sub(1),
            Some(b'!' | b'?') => {}
            _ => *depth += usize::from(!is_empty_element),
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

/// The text before the first complete `${...}`, inside it, and after it.
fn innermost_reference(value: &str) -> Option<(&str, &str, &str)> {
    let first = value.find("${")?;
    let end = first + value[first..].find('}')?;
    let start = value[..end].rfind("${")?;
    Some((&value[..start], &value[start + 2..end], &value[end + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_name_properties_and_variables() {
        let mut site = Site::new(&[("RM", "rm.example"), ("EMPTY", "")].into_iter().collect());
        site.set("id", "rm1");
        site.set("host.rm1", "${env.RM}");
        site.set("loop", "${loop}x");
        let mut filled = |value: &str| {
            site.set("value", value);
            site.get("value").unwrap_or_default()
        };
        assert_eq!(filled(" ${host.${id}}:8088\n"), "rm.example:8088");
        assert_eq!(filled("${env.EMPTY:-a-1}|${env.EMPTY-b}|${env.UNSET-c}"), "a-1||c");
        assert_eq!(filled("${unset}:1"), "${unset}:1");
        assert!(filled("${loop}").starts_with("${loop}xx"));
    }
}
