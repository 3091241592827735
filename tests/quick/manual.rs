//! The manual's examples are run, and must print what it shows. `SNAPSHOTS=overwrite cargo test` mends it.

use std::path::Path;

use snapbox::{Data, IntoData, assert_data_eq};

use crate::support::{REPOSITORY, SPARKRIG, Sandbox};

/// The pages on clusters and review need a cluster or a log, and have their tests beside those.
const PAGES: &[&str] = &[
    "README.md",
    "docs/getting-started.md",
    "docs/launching.md",
    "docs/precedence.md",
    "docs/profiles.md",
    "docs/variables.md",
    "docs/jobs.md",
    "docs/pull-requests.md",
    "docs/sizing.md",
    "docs/integrations.md",
    "docs/platforms.md",
];

fn read(page: &str) -> String {
    std::fs::read_to_string(Path::new(REPOSITORY).join(page)).unwrap()
}

fn blocks<'a>(text: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    text.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

fn in_examples() -> Sandbox {
    let machine = Sandbox::with_fake_spark("4.3.0").script("spark/bin/spark-submit", "#!/bin/sh\n");
    machine.run_program("cp", &format!("-R {REPOSITORY}/examples/. .")).succeeds();
    let commit = "git init -q && git add -A && git -c user.name=ana -c user.email=ana@example.com commit -qm start";
    machine.run_program("sh", &format!("-c '{commit}'")).succeeds();
    let path = format!("{}:{}", Path::new(SPARKRIG).parent().unwrap().display(), machine.variable("PATH"));
    machine.env("PATH", path).env("USER", "ana")
}

#[test]
fn console_examples_print_what_is_shown() {
    for page in PAGES {
        let text = read(page);
        let machine = in_examples();
        let machine = blocks(&text, "python").fold(machine, |machine, source| machine.file("job.py", source));
        let mut mended = text.clone();
        for block in blocks(&text, "console") {
            let commands = block.lines().filter_map(|line| line.strip_prefix("$ "));
            let script: String =
                commands.map(|line| format!("echo {}\n{line}\n", shell_words::quote(&format!("$ {line}")))).collect();
            let printed = machine.finish(machine.command("bash").args([
                "-O",
                "expand_aliases",
                "-ec",
                &format!("exec 2>&1\n{script}"),
            ]));
            mended = mended.replace(
                block,
                &printed.succeeds().stdout.replace("[ROOT]/spark/", "/opt/spark/").replace("[ROOT]", "/srv/etl"),
            );
        }
        assert_data_eq!(mended.raw(), Data::read_from(&Path::new(REPOSITORY).join(page), None).raw());
    }
}

#[test]
fn the_profile_with_every_field_is_sound() {
    let profile = blocks(&read("docs/profiles.md"), "toml").next().unwrap().to_owned();
    Sandbox::empty()
        .profiles(&profile)
        .file("platform.toml", "")
        .run("profiles etl")
        .succeeds()
        .says("max_executors = 40");
}

#[test]
fn links_lead_to_files_and_headings() {
    let docs = std::fs::read_dir(format!("{REPOSITORY}/docs"))
        .unwrap()
        .map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    for page in docs.filter(|page| page.ends_with(".md")).chain(["README.md".to_owned()]) {
        for link in read(&page).split("](").skip(1).map(|rest| rest.split(')').next().unwrap()) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone().into() } else { Path::new(&page).with_file_name(file) };
            assert!(Path::new(REPOSITORY).join(&target).exists(), "{page}: {link}");
            let is_heading = |line: &str| {
                line.starts_with('#')
                    && line.trim_start_matches(['#', ' ']).to_lowercase().replace('`', "").replace(' ', "-") == anchor
            };
            assert!(anchor.is_empty() || read(target.to_str().unwrap()).lines().any(is_heading), "{page}: {link}");
        }
    }
}
