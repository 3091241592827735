//! A hash of all that a server takes in as it starts: its line, settings, variables, folder and files.

use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::base::env::Env;
use crate::base::error::Result;
use crate::launch::plan::{Command, Word};
use crate::launch::shown::ShownPlan;
use crate::ship::{Digest, tree};
use crate::spark::key;
use crate::spark::path::local_path;
use crate::sys::files;

/// The shell in front of each launch sets these anew.
const OF_THE_SHELL: [&str; 4] = ["_", "SHLVL", "PWD", "OLDPWD"];

pub fn of(plan: &ShownPlan, command: &Command, env: &Env) -> Result<Digest> {
    let mut digest = Digest::default();
    digest.add(files::working_folder()?.as_os_str().as_bytes());
    for (name, value) in env.iter().chain(command.env.iter().map(|(name, value)| (name.as_ref(), value.as_os_str()))) {
        if !name.as_bytes().starts_with(b"SPARKRIG_") && !OF_THE_SHELL.iter().any(|it| name == *it) {
            digest.add(name.as_bytes());
            digest.add(value.as_bytes());
        }
    }
    for word in &command.words {
        if let Word::Text(text) = word {
            digest.add(text.as_bytes());
            add_named_files(&mut digest, &text.to_string_lossy());
        }
    }
    digest.add(command.private_file.as_ref().map_or("", |file| &file.text));
    for setting in plan.settings.properties().map(|property| &property.winner) {
        digest.add(&*setting.key);
        digest.add(setting.value.as_str());
        add_named_files(&mut digest, &setting.value);
        if setting.key == key::DRIVER_CLASS_PATH {
            setting.value.split(':').for_each(|entry| add_folder(&mut digest, Path::new(entry)));
        }
    }
    add_file(&mut digest, plan.spark.launcher.as_ref());
    let jars = plan.spark.home.as_ref().map(|home| home.join("jars"));
    plan.spark.conf_dir.iter().chain(&jars).for_each(|folder| add_folder(&mut digest, folder));
    Ok(digest)
}

/// Any part of a text may name a file, or with `*` those of a folder.
fn add_named_files(digest: &mut Digest, text: &str) {
    let in_lists = text.split([',', '#', '=']).filter_map(local_path);
    for path in in_lists.chain(text.split([':', ' ', '=']).map(Into::into)) {
        let is_pattern = path.file_name().is_some_and(|name| name.as_bytes().contains(&b'*'));
        if let Some(folder) = path.parent().filter(|folder| is_pattern && folder.is_dir()) {
            files::file_names(folder).iter().for_each(|name| add_file(digest, &folder.join(name)));
        }
        add_file(digest, &path);
    }
}

fn add_folder(digest: &mut Digest, folder: &Path) {
    for (path, _) in tree::list(folder, &|_| true).unwrap_or_default() {
        add_file(digest, &folder.join(path));
    }
}

fn add_file(digest: &mut Digest, path: &Path) {
    if let Some(file) = path.metadata().ok().filter(Metadata::is_file) {
        digest.add(path.as_os_str().as_bytes());
        digest.add(format!("{} {} {}", file.len(), file.mtime(), file.mtime_nsec()));
    }
}
