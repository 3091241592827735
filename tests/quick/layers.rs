//! Imports point one way, and the core touches nothing outside itself.

use std::fs;
use std::path::Path;

use regex_lite::Regex;

use crate::support::REPOSITORY;

/// Each may import only those before it.
const LAYERS: &[&str] = &[
    "core/secret",
    "core/common",
    "core/spark",
    "core/settings",
    "core/runtime",
    "core/shape",
    "core/profile",
    "core/code",
    "core/platform",
    "core/sizing",
    "core/review",
    "core/request",
    "core/record",
    "core/merge",
    "core/check",
    "core/plan",
    "core/render",
    "edge/host",
    "edge/application",
    "edge/runtime",
    "edge/class_archive",
    "edge/cluster",
    "edge/eventlog",
    "edge/launch",
    "planner",
    "edge/session",
    "cli",
    "testing.rs",
    "lib.rs",
];

/// Each Rust file under a folder, by its path in `src/`, without its unit tests.
fn sources(folder: &str) -> Vec<(String, String)> {
    let path = Path::new(REPOSITORY).join("src").join(folder);
    if !path.is_dir() {
        let is_product = folder.ends_with(".rs") && !folder.ends_with("/tests.rs");
        let text = fs::read_to_string(path).unwrap();
        let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        return if is_product { vec![(folder.to_owned(), product.to_owned())] } else { Vec::new() };
    }
    let names = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().file_name());
    names.flat_map(|name| sources(Path::new(folder).join(name).to_str().unwrap())).collect()
}

fn layer(path: &str) -> usize {
    let is_in = |layer: &&str| Path::new(path).starts_with(layer);
    LAYERS.iter().position(is_in).unwrap_or_else(|| panic!("{path} is in no layer"))
}

#[test]
fn each_layer_imports_only_those_below_it() {
    let import = Regex::new(r"\bcrate::([a-z_:{]+)").unwrap();
    let is_list = |path: &str| ["main.rs", "core/mod.rs", "edge/mod.rs"].contains(&path);
    for (path, text) in sources("").iter().filter(|(path, _)| !is_list(path)) {
        for found in import.captures_iter(text) {
            let imported = found[1].replace("::", "/");
            assert!(layer(&imported) <= layer(path), "{path} imports {imported}");
            assert!(!path.starts_with("edge/") || !imported.starts_with("core/render"), "{path} imports {imported}");
        }
    }
}

#[test]
fn the_core_touches_no_file_network_clock_or_environment() {
    let outside = r"\bstd::(fs|env|process|net|thread)\b|\b(SystemTime|Instant|rustix|ureq|duct|tempfile|which)::|\be?println!|\.(exists|try_exists|is_dir|is_file|canonicalize|metadata|read_dir)\(\)|path::absolute";
    let (outside, files) = (Regex::new(outside).unwrap(), sources("core"));
    assert!(files.len() > 100);
    for (path, text) in files {
        assert_eq!(outside.find(&text).map(|found| found.as_str()), None, "in {path}");
    }
}
