//! Imports point one way, and only the files that are listed here touch anything outside the program.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

use crate::support::REPOSITORY;

/// A folder imports only from the rows above its own.
const ROWS: &[&[&str]] = &[
    &["base"],
    &["spark", "sys"],
    &["settings", "install"],
    &["cluster", "runtime", "platform"],
    &["profile", "app", "failure"],
    &["runs", "ship", "warm"],
    &["sizing"],
    &["review"],
    &["learn"],
    &["merge"],
    &["check"],
    &["watch"],
    &["launch"],
    &["each", "export", "session", "doctor", "inspect", "completion"],
    &["cli"],
    &["testing.rs", "lib.rs", "main.rs"],
];

/// These touch files, the network, the clock or the environment. Every other file is made of pure functions.
const INPUT_AND_OUTPUT: &[&str] = &[
    "app/disk",
    "cli",
    "cluster/detection.rs",
    "cluster/driver_log.rs",
    "cluster/kubernetes/kubectl.rs",
    "cluster/reply.rs",
    "cluster/web.rs",
    "cluster/yarn/mod.rs",
    "cluster/yarn/site.rs",
    "each/launches.rs",
    "each/plans.rs",
    "install/hadoop_site.rs",
    "install/launcher.rs",
    "install/locate.rs",
    "install/shims.rs",
    "install/spark_env.rs",
    "launch/exec",
    "launch/probe.rs",
    "launch/read.rs",
    "launch/ship.rs",
    "learn/earlier.rs",
    "profile/built_ins.rs",
    "profile/diff/revisions.rs",
    "profile/init.rs",
    "profile/search",
    "runs/eventlog/find/folder.rs",
    "runs/eventlog/find/history_server.rs",
    "runs/eventlog/find/lookup.rs",
    "runs/eventlog/find/references.rs",
    "runs/eventlog/find/store.rs",
    "runs/eventlog/find/watched.rs",
    "runs/eventlog/progress.rs",
    "runs/eventlog/read/log.rs",
    "runs/eventlog/read/opened.rs",
    "runs/record/events.rs",
    "runs/record/recording.rs",
    "runs/record/store.rs",
    "runtime/disk",
    "session/enter.rs",
    "session/home.rs",
    "session/kept/fingerprint.rs",
    "session/kept/servers.rs",
    "session/leave.rs",
    "session/python.rs",
    "session/stand_in.rs",
    "session/watched.rs",
    "settings/secret_source.rs",
    "ship/cache.rs",
    "ship/code.rs",
    "ship/dependencies.rs",
    "ship/inputs.rs",
    "ship/tree.rs",
    "ship/uv.rs",
    "ship/zip.rs",
    "sizing/machine.rs",
    "sys",
    "testing.rs",
    "warm/build.rs",
    "warm/manifest.rs",
    "warm/mod.rs",
    "warm/store.rs",
    "warm/training.rs",
    "watch/exit.rs",
    "watch/guard.rs",
    "watch/outcome.rs",
    "watch/parent.rs",
    "watch/relay.rs",
    "watch/sequence.rs",
    "watch/signals.rs",
    "watch/stream.rs",
];

/// Each Rust file under a folder, by its path in `src/`, without its unit tests.
fn sources(folder: &Path) -> BTreeMap<PathBuf, String> {
    let path = Path::new(REPOSITORY).join("src").join(folder);
    if path.is_dir() {
        let names = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().file_name());
        return names.flat_map(|name| sources(&folder.join(name))).collect();
    }
    if folder.extension().is_none_or(|extension| extension != "rs") || folder.ends_with("tests.rs") {
        return BTreeMap::new();
    }
    let text = fs::read_to_string(path).unwrap();
    let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    BTreeMap::from([(folder.to_owned(), product.to_owned())])
}

fn row(folder: &str) -> usize {
    ROWS.iter().position(|row| row.contains(&folder)).unwrap_or_else(|| panic!("{folder} is in no row"))
}

/// The paths that a file's own `use` lines name. What a `mod.rs` only passes on is left out.
fn imports(text: &str) -> Vec<Vec<&str>> {
    let statement = Regex::new(r"(?m)^use ([\w:]+?)(?:::\{([^}]*)\})?(?: as \w+)?;").unwrap();
    let mut paths = Vec::new();
    for found in statement.captures_iter(text) {
        let start: Vec<&str> = found.get(1).unwrap().as_str().split("::").collect();
        let names = found.get(2).map_or("self", |names| names.as_str());
        paths.extend(
            names.split(',').filter_map(|name| Some([&start[..], &[name.split_whitespace().next()?]].concat())),
        );
    }
    paths
}

#[test]
fn a_folder_imports_only_from_the_rows_above_it() {
    let inline = Regex::new(r"\bcrate::(\w+)").unwrap();
    for (path, text) in sources(Path::new("")) {
        let own = path.iter().next().unwrap().to_str().unwrap();
        let mut folders: Vec<&str> = inline.captures_iter(&text).map(|found| found.get(1).unwrap().as_str()).collect();
        folders.extend(imports(&text).iter().filter(|names| names[0] == "crate").map(|names| names[1]));
        for folder in folders {
            assert!(folder == own || row(folder) < row(own), "{} imports {folder}", path.display());
        }
    }
}

/// The file that holds what a path names, as seen from `importer`.
fn imported_file(importer: &Path, names: &[&str], files: &BTreeMap<PathBuf, String>) -> Option<PathBuf> {
    let file_of = |module: &Path| {
        [module.with_extension("rs"), module.join("mod.rs")].into_iter().find(|file| files.contains_key(file))
    };
    let mut module =
        if importer.ends_with("mod.rs") { importer.parent()?.to_owned() } else { importer.with_extension("") };
    for &name in names {
        match name {
            "crate" => module.clear(),
            "super" => _ = module.pop(),
            _ if file_of(&module.join(name)).is_some() => module.push(name),
            _ => break,
        }
    }
    file_of(&module).filter(|file| file != importer)
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let files = sources(Path::new(""));
    let child = Regex::new(r"[ (&\[]([a-z_]+)::").unwrap();
    let mut waiting: BTreeMap<&PathBuf, BTreeSet<PathBuf>> = BTreeMap::new();
    for (path, text) in &files {
        let mut named = imports(text);
        // A `mod.rs` uses its children with no `use` line.
        let body = text.lines().filter(|line| path.ends_with("mod.rs") && !line.starts_with("pub use "));
        let modules = body.flat_map(|line| child.captures_iter(line)).map(|found| found.get(1).unwrap().as_str());
        named.extend(modules.filter(|name| !["crate", "super"].contains(name)).map(|name| vec![name]));
        waiting.insert(path, named.iter().filter_map(|names| imported_file(path, names, &files)).collect());
    }
    assert!(waiting[&PathBuf::from("launch/mod.rs")].contains(Path::new("launch/probe.rs")));
    // A file whose imports are all gone is in no circle.
    while let Some(&done) = waiting.iter().find(|(_, imported)| imported.is_empty()).map(|(path, _)| path) {
        waiting.remove(done);
        waiting.values_mut().for_each(|imported| _ = imported.remove(done));
    }
    // From any file that is left, the imports lead into a circle.
    let mut walked: Vec<&PathBuf> = waiting.keys().copied().take(1).collect();
    while let Some(next) = walked.last().and_then(|last| waiting[last].first()) {
        assert!(!walked.contains(&next), "{walked:#?} lead back to {}", next.display());
        walked.push(next);
    }
}

#[test]
fn only_the_listed_files_touch_the_outside() {
    let outside = Regex::new(
        r"\bstd::(fs|env|process::Command|net|thread)\b|\b(SystemTime|Instant|nix|rustix|ureq|duct|tempfile|which)::|\bcrate::sys\b|\be?println!|\.(exists|try_exists|is_dir|canonicalize|metadata|read_dir|is_file)\(\)|path::absolute",
    )
    .unwrap();
    let files = sources(Path::new(""));
    let touching: Vec<_> = files.iter().filter(|(_, text)| outside.is_match(text)).map(|(path, _)| path).collect();
    for path in &touching {
        assert!(INPUT_AND_OUTPUT.iter().any(|listed| path.starts_with(listed)), "{} is not pure", path.display());
    }
    for listed in INPUT_AND_OUTPUT {
        assert!(touching.iter().any(|path| path.starts_with(listed)), "{listed} is pure");
    }
}
