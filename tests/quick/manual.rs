//! The manual's `console` blocks are run, and must print what it shows. `SNAPSHOTS=overwrite cargo test` mends it.
//! The screens that need a cluster or a log are `text` blocks, and have their tests beside those.

mod json;

use std::fs;
use std::path::Path;

use snapbox::{Data, IntoData, assert_data_eq};

use crate::support::{REPOSITORY, SPARKRIG, Sandbox};

const GETTING_STARTED: &str = "docs/getting-started.md";

fn read(page: &str) -> String {
    fs::read_to_string(Path::new(REPOSITORY).join(page)).unwrap()
}

fn pages() -> Vec<String> {
    let mut pages = vec!["README.md".to_owned(), "CHANGELOG.md".to_owned()];
    for folder in ["docs", "docs/reference"] {
        let entries = fs::read_dir(Path::new(REPOSITORY).join(folder)).unwrap();
        let files = entries.map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display()));
        pages.extend(files.filter(|file| file.ends_with(".md")));
    }
    pages
}

/// Its Spark prints nothing, so that a block shows only sparkrig's words.
fn machine() -> Sandbox {
    let machine = Sandbox::with_fake_spark("4.3.0").script("spark/bin/spark-submit", "#!/bin/sh\n");
    let path = format!("{}:{}", Path::new(SPARKRIG).parent().unwrap().display(), machine.variable("PATH"));
    machine.env("PATH", path).env("USER", "ana")
}

fn in_examples() -> Sandbox {
    let machine = machine();
    machine.run_program("cp", &format!("-R {REPOSITORY}/examples/. .")).succeeds();
    let commit = "git init -q && git add -A && git -c user.name=ana -c user.email=ana@example.com commit -qm start";
    machine.run_program("sh", &format!("-c '{commit}'")).succeeds();
    machine
}

/// The file that the last words before a block name, as in "Save this as `job.py`:".
fn file_after<'a>(words: &str, prose: &'a str) -> Option<&'a str> {
    let (before, file) = prose.trim_end().strip_suffix("`:")?.rsplit_once('`')?;
    before.trim_end().ends_with(words).then_some(file)
}

fn transcript(machine: &Sandbox, folder: &Path, block: &str) -> String {
    let commands = block.lines().filter_map(|line| line.strip_prefix("$ "));
    let script: String =
        commands.map(|line| format!("echo {}\n{line}\n", shell_words::quote(&format!("$ {line}")))).collect();
    let mut bash = machine.command("bash");
    bash.current_dir(folder).args(["-O", "expand_aliases", "-ec", &format!("exec 2>&1\n{script}")]);
    machine.finish(&mut bash).succeeds().stdout
}

/// Does in `folder` what a page says, from top to bottom. Gives the page with what its commands printed.
fn follow(text: &str, machine: &Sandbox, folder: &Path) -> String {
    let mut parts: Vec<String> = text.split("```").map(str::to_owned).collect();
    for index in (1..parts.len()).step_by(2) {
        let prose = &parts[index - 1];
        let (language, block) = parts[index].split_once('\n').unwrap();
        if let Some(file) = file_after("this as", prose) {
            fs::write(folder.join(file), block).unwrap();
        } else if let Some(file) = file_after("this to", prose) {
            let before = fs::read_to_string(folder.join(file)).unwrap();
            fs::write(folder.join(file), format!("{before}\n{block}")).unwrap();
        } else if language == "console" {
            parts[index] = format!("console\n{}", transcript(machine, folder, block));
        }
    }
    parts.join("```")
}

#[track_caller]
fn assert_page_is(page: &str, text: String) {
    assert_data_eq!(text.raw(), Data::read_from(&Path::new(REPOSITORY).join(page), None).raw());
}

#[test]
fn getting_started_works_in_an_empty_folder() {
    let machine = machine().unset("SPARK_CONF_DIR").unset("HADOOP_CONF_DIR");
    let folder = machine.path("first");
    fs::create_dir(&folder).unwrap();
    let followed = follow(&read(GETTING_STARTED), &machine, &folder);
    assert_page_is(
        GETTING_STARTED,
        followed.replace("[ROOT]/spark/", "[ROOT]/first/venv/").replace("[ROOT]", "/home/me"),
    );
}

#[test]
fn console_examples_print_what_is_shown() {
    for page in pages() {
        let text = read(&page);
        if page != GETTING_STARTED && text.contains("```console") {
            let machine = in_examples();
            let followed = follow(&text, &machine, machine.root());
            assert_page_is(&page, followed.replace("[ROOT]/spark/", "/opt/spark/").replace("[ROOT]", "/srv/etl"));
        }
    }
}

#[test]
fn each_profile_file_that_is_shown_is_sound() {
    let machine = in_examples().file("platform.toml", "");
    for page in pages().iter().filter(|page| *page != GETTING_STARTED) {
        for block in read(page).split("```").filter_map(|block| block.strip_prefix("toml\n")) {
            machine.write("shown.toml", block);
            machine.run("profiles --profiles-file shown.toml").succeeds();
        }
    }
}

/// As GitHub makes it from a heading.
fn anchor(heading: &str) -> String {
    let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
    words.chars().filter(|&letter| letter.is_alphanumeric() || "-_".contains(letter)).collect()
}

#[test]
fn links_lead_to_files_and_headings() {
    for page in pages() {
        for link in read(&page).split("](").skip(1).map(|rest| rest.split(')').next().unwrap()) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone().into() } else { Path::new(&page).with_file_name(file) };
            assert!(Path::new(REPOSITORY).join(&target).exists(), "{page}: {link}");
            let is_heading = |line: &str| line.starts_with('#') && anchor(line) == wanted;
            assert!(wanted.is_empty() || read(target.to_str().unwrap()).lines().any(is_heading), "{page}: {link}");
        }
    }
}

#[test]
fn the_readme_lists_every_page() {
    let readme = read("README.md");
    let mut unlisted = pages();
    unlisted.retain(|page| page != "README.md" && !readme.contains(&format!("]({page})")));
    assert!(unlisted.is_empty(), "{unlisted:?}");
}
