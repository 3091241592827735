//! Committed files that are made from the code. `SNAPSHOTS=overwrite cargo test` makes them again.

use std::fmt::Write;
use std::path::Path;

use snapbox::{Data, IntoData, assert_data_eq};
use sparkrig::testing::{CHECKS, Check, check_names, schema};

use crate::support::{REPOSITORY, Sandbox};

#[track_caller]
fn assert_current(file: &str, made: String) {
    assert_data_eq!(
        made.raw(),
        Data::read_from(&Path::new(REPOSITORY).join(file), Some(snapbox::data::DataFormat::Text)).raw()
    );
}

#[test]
fn completions() {
    for (shell, file) in [("bash", "sparkrig.bash"), ("zsh", "_sparkrig"), ("fish", "sparkrig.fish")] {
        assert_current(
            &format!("completions/{file}"),
            Sandbox::empty().run(&format!("completions {shell}")).succeeds().stdout,
        );
    }
}

#[test]
fn man_page() {
    let manual = sparkrig::testing::manual();
    let mut page = Vec::new();
    let man = clap_mangen::Man::new(manual.clone());
    man.render_title(&mut page).and_then(|()| man.render_name_section(&mut page)).unwrap();
    page.extend(
        b".SH SYNOPSIS\n\\fBsparkrig\\fR [OPTIONS] APPLICATION [ITS ARGUMENTS]\n.br\n\\fBsparkrig\\fR COMMAND ...\n",
    );
    man.render_options_section(&mut page).unwrap();
    for command in manual.get_subcommands() {
        let mut options = Vec::new();
        clap_mangen::Man::new(command.clone().disable_help_flag(true)).render_options_section(&mut options).unwrap();
        let options = String::from_utf8(options).unwrap();
        let options = options.split_once(".SH OPTIONS\n").map_or("", |(_, options)| options);
        page.extend(
            format!(".SH \"sparkrig {}\"\n{}.\n{options}", command.get_name(), command.get_about().unwrap()).bytes(),
        );
    }
    page.extend(format!(".SH ENVIRONMENT\n{}\n", manual.get_after_help().unwrap()).bytes());
    assert_current("docs/sparkrig.1", String::from_utf8(page).unwrap());
}

#[test]
fn json_schema() {
    assert_current("sparkrig.schema.json", format!("{:#}\n", schema(&check_names())));
}

#[test]
fn reference_of_checks() {
    const MARK: &str = "<!-- What follows is made from src/check. -->\n";
    let committed = std::fs::read_to_string(format!("{REPOSITORY}/docs/checks.md")).unwrap();
    let mut page = format!("{}{MARK}", committed.split_once(MARK).unwrap().0);
    for Check { name, finds, wrong, right, with, .. } in CHECKS {
        let finds =
            textwrap::fill(finds, textwrap::Options::new(120).word_splitter(textwrap::WordSplitter::NoHyphenation));
        let with =
            with.map(|(file, text)| format!("With this in `{file}`:\n\n```text\n{text}```\n\n")).unwrap_or_default();
        _ = write!(
            page,
            "\n## {name}\n\n{finds}\n\n{with}```sh\nsparkrig {wrong}  # found\nsparkrig {right}  # passes\n```\n"
        );
    }
    assert_current("docs/checks.md", page);
}
