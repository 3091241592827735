//! How the variables under `env` meet each other, and the inherited ones.

use snapbox::{assert_data_eq, str};

use super::machine;
use crate::support::Sandbox;

const TEAM: &str = r#"
vars.none = ""
[profile]
default = { extends = "site", env = { A = "default", L = ["default"] } }
site.env.B = "site"
west = { extends = "default", env.A = "west" }
on-site.extends = "site"
front.env = { A = ["front"], L = ["a", "${{ none }}", "b"] }
whole.env.L = "whole"
"#;

fn printing(machine: Sandbox) -> Sandbox {
    machine.script("spark/bin/spark-submit", "#!/bin/sh\necho $A $B $L")
}

#[test]
fn what_is_asked_for_beats_the_shell_and_a_list_goes_in_front() {
    let unset = printing(machine(TEAM));
    let set = printing(machine(TEAM)).env("A", "sh").env("B", "sh").env("L", "sh");
    for (profiles, without_shell, with_shell) in [
        ("default", "default site default", "sh sh default:sh"),
        ("west", "west site default", "west sh default:sh"),
        ("on-site", "default site default", "sh site default:sh"),
        ("front", "front:default site a:b:default", "front:sh sh a:b:default:sh"),
        ("west,whole,front", "front:west site a:b:whole", "front:west sh a:b:whole"),
        ("front,whole", "front:default site whole", "front:sh sh whole"),
    ] {
        let printed = [&unset, &set].map(|machine| machine.run(&format!("--profile {profiles} app.py")).succeeds());
        assert_eq!(printed.each_ref().map(|ran| ran.stdout.trim()), [without_shell, with_shell], "{profiles}");
    }
    unset.run("profiles front").succeeds().says("A = front:${A:-default}, B = site, L = a:b:default:$L");
}

#[test]
fn a_value_that_loses_to_the_shell_needs_no_variable() {
    let machine = printing(machine("profile.default.env.A = '${{ unset }}'"));
    machine.run("app.py").exits(1).says("`unset` is not set");
    assert_eq!(machine.env("A", "sh").run("app.py").succeeds().stdout, "sh\n");
}

#[test]
fn this_shell_does_not_hide_an_untrusted_variable_from_an_export() {
    let machine = machine("profile.default.env.A = 'theirs'").env("A", "sh");
    assert_data_eq!(
        machine.run("--dry-run --format emr-serverless s3://code/app.py").exits(1).output(),
        str![[r#"
sparkrig: error: [ROOT]/sparkrig.toml is not trusted, and the application is not inside its folder, so it may only tune Spark; it would also set the variable A
  fix: if you trust it, add --profiles-file [ROOT]/sparkrig.toml, or write trust = ["[ROOT]"] at the top of ~/.config/sparkrig/sparkrig.toml

"#]]
    );
}

#[test]
fn an_untrusted_file_changes_no_inherited_variable() {
    let own = "profile = { default.extends = 'site', site.env.B = 'site', mine = {} }";
    for project in
        ["profile.default.env.L = ['theirs']", "profile.mine.env.A = 'theirs'", "profile.mine.extends = 'site'"]
    {
        let machine = machine(project).file(".config/sparkrig/sparkrig.toml", own);
        let machine = printing(machine).env("A", "sh").env("B", "sh").env("L", "sh");
        machine.run("--profile mine s3a://code/app.py").exits(1).says("it would also set the variable");
        assert_eq!(machine.run("--profile mine --kill driver-1").succeeds().stdout, "sh sh sh\n");
    }
}
