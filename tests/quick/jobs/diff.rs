//! `sparkrig diff`.

use serde_json::json;
use snapbox::{assert_data_eq, str};

use crate::support::{Ran, SPARKRIG, Sandbox};

const BASE: &str = r#"
vars.bucket = "s3a://acme"
[profile.lake.conf]
"spark.dir" = "${{ bucket }}/${{ user }}/${{ today }}/${{ env.TEAM or 'x' }}/${{ root }}"
"spark.a" = 1
[[profile.lake.when]]
spark = ">=4.0"
conf."spark.sql.ansi.enabled" = false
"#;
const TEAM: &str = r#"
include = "../shared/base.toml"
profile.other.conf."spark.b" = 1
[job.orders]
extends = "lake"
application = "orders.py"
arguments = ["--day", "${{ day }}"]
conf = { "spark.a" = 5, "spark.db.password" = "tigerlily" }
"#;

fn git(machine: &Sandbox, line: &str) -> String {
    machine.run_program("git", &format!("-c user.name=a -c user.email=a@example.com {line}")).succeeds().stdout
}

fn commit(machine: Sandbox) -> Sandbox {
    for line in ["init -q", "add -A", "commit -q -m change"] {
        git(&machine, line);
    }
    machine
}

fn repository() -> Sandbox {
    let machine = Sandbox::empty().env("USER", "ana").env("TEAM", "blue").file("team/jobs/a", "");
    commit(machine.file("shared/base.toml", BASE).file("team/sparkrig.toml", TEAM))
}

fn diff(machine: &Sandbox, line: &str) -> Ran {
    machine.finish(
        machine.command(SPARKRIG).arg("diff").args(line.split_whitespace()).current_dir(machine.path("team/jobs")),
    )
}

fn changed() -> Sandbox {
    let base = BASE.replace("s3a://acme", "s3a://lake").replace("\" = 1", "\" = 2").replace("false", "true");
    let team = TEAM.replace("--day", "--date").replace("tigerlily", "marigold")
        + "[profile.new]\nextends = 'with-avro'\nvars.n = 1";
    repository().file("shared/base.toml", base).file("team/sparkrig.toml", team)
}

#[test]
fn it_shows_the_winners_that_change_and_nothing_of_this_machine() {
    let machine = changed().file(".config/sparkrig/sparkrig.toml", "vars.day = 'mine'");
    let state = || machine.run_program("sh", "-c 'find . -type f -exec cksum {} + | sort'").stdout;
    let before = state();
    assert_data_eq!(
        diff(&machine, "").succeeds().output(),
        str![[r#"
job orders
  - arguments = ["--day", "${{ day }}"]
  + arguments = ["--date", "${{ day }}"]
  - spark.db.password = *********(redacted)
  + spark.db.password = *********(redacted)
  - spark.dir = s3a://acme/${{ user }}/${{ today }}/${{ env.TEAM or 'x' }}/${{ root }}
  + spark.dir = s3a://lake/${{ user }}/${{ today }}/${{ env.TEAM or 'x' }}/${{ root }}
  when spark >=4.0
    - spark.sql.ansi.enabled = false
    + spark.sql.ansi.enabled = true

profile lake
  - spark.a = 1
  + spark.a = 2
  - spark.dir = s3a://acme/${{ user }}/${{ today }}/${{ env.TEAM or 'x' }}/${{ root }}
  + spark.dir = s3a://lake/${{ user }}/${{ today }}/${{ env.TEAM or 'x' }}/${{ root }}
  when spark >=4.0
    - spark.sql.ansi.enabled = false
    + spark.sql.ansi.enabled = true

profile new (added)
  + vars.n = 1
  + spark.jars.packages (appended) = (the Avro format for this Spark)

"#]]
    );
    assert_eq!(state(), before);
}

#[test]
fn it_prints_json_and_markdown() {
    let page = diff(&changed(), "--format json").succeeds().never_says("marigold").json();
    let change = json!({"field": "conf", "key": "spark.a", "when": null, "before": "1", "after": "2"});
    assert_eq!(
        (&page["profiles"]["lake"]["changes"][0], &page["profiles"]["new"]["status"]),
        (&change, &json!("added"))
    );
    let machine = repository().file("team/sparkrig.toml", TEAM.replace("\" = 1", "\" = \"a|`b` @all\\n<i>\""));
    let expected = "### Profile `other`\n\n| Key | Before | After |\n| --- | --- | --- |\n| `spark.b` | `1` | `` a\\|`b` @all\\n<i> `` |\n";
    assert_eq!(diff(&machine, "--format markdown").succeeds().stdout, expected);
}

#[test]
fn moving_text_changes_nothing_and_any_revision_will_do() {
    let whole = format!(
        "{BASE}{}",
        TEAM.replace("include = \"../shared/base.toml\"\nprofile.other.conf.", "[profile.other.conf]\n")
    );
    let machine = repository().file("team/sparkrig.toml", whole).file("shared/base.toml", "not TOML");
    diff(&machine, "").succeeds().says("No job or profile differs from HEAD.");
    let machine = commit(changed());
    diff(&machine, "").succeeds().says("No job");
    diff(&machine, "HEAD~1").succeeds().says("--date");
    machine.run("diff HEAD~1 --profiles-file team/sparkrig.toml").succeeds().says("--date");
    std::fs::remove_file(machine.path("team/sparkrig.toml")).unwrap();
    diff(&machine, "").succeeds().says("job orders (removed)");
}

#[test]
fn it_follows_links_and_takes_untracked_includes_from_the_disk() {
    let machine =
        Sandbox::empty().file(".gitignore", "local.toml").file("real/local.toml", "vars.n = 7").file("team/jobs/a", "");
    let text = "include = 'local.toml'\nprofile.a = { extends = 'of-the-site', conf.'spark.a' = 'old${{ n }}' }";
    std::os::unix::fs::symlink("../real/team.toml", machine.path("team/sparkrig.toml")).unwrap();
    let machine = commit(machine.file("real/team.toml", text)).file("real/team.toml", text.replace("old", "new"));
    diff(&machine, "").succeeds().says("- spark.a = old7\n  + spark.a = new7").says("local.toml are not shown");
}

#[test]
fn bad_input_is_named() {
    Sandbox::empty().run("diff").exits(1).says("git cannot read");
    commit(Sandbox::empty().file("a", "")).run("diff").exits(1).says("there is no [ROOT]/sparkrig.toml");
    for revision in ["nothing", "-- --output=x", "HEAD..HEAD"] {
        diff(&repository(), revision).exits(1).says("has no revision");
    }
    let broken = repository().file("shared/base.toml", "\n[");
    diff(&broken, "").exits(1).says("base.toml:2");
    diff(&commit(broken).file("shared/base.toml", BASE), "")
        .exits(1)
        .says("at revision HEAD: [ROOT]/shared/base.toml:2");
}
