//! `docs/reference/json.md` names every field that is printed, and no other.
//!
//! Each section of the page is one kind of object, and each row of its table has some of that object's fields. A link
//! to a section says what a field holds. A row that starts with "Also" takes in all the fields of another section.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::review::logs::{Story, orders, task};
use crate::review::speed::with_a_window;
use crate::support::{REPOSITORY, Sandbox};

const TRACEBACK: &str = "Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\nKeyError: 1\n";

struct Field {
    section: String,
    /// `None` in a row that takes in another section.
    name: Option<String>,
    /// Written `name.*`: its members have names that users chose.
    is_map: bool,
    holds: Option<String>,
}

struct Reference {
    fields: Vec<Field>,
    printed: BTreeSet<usize>,
}

impl Reference {
    fn read() -> Self {
        let page = std::fs::read_to_string(format!("{REPOSITORY}/docs/reference/json.md")).unwrap();
        let mut fields = Vec::new();
        let mut section = String::new();
        for line in page.lines() {
            if line.starts_with('#') {
                section = line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
            }
            let Some((names, meaning)) = line.strip_prefix("| ").and_then(|row| row.split_once(" | ")) else {
                continue;
            };
            let holds = meaning.split_once("](#").map(|(_, link)| link.split(')').next().unwrap().to_owned());
            if names == "Also" {
                fields.push(Field { section: section.clone(), name: None, is_map: false, holds: holds.clone() });
            }
            for name in names.split('`').skip(1).step_by(2) {
                let is_map = name.ends_with(".*");
                let name = Some(name.trim_end_matches(".*").to_owned());
                fields.push(Field { section: section.clone(), name, is_map, holds: holds.clone() });
            }
        }
        Self { fields, printed: BTreeSet::new() }
    }

    fn find(&self, section: &str, name: &str) -> Option<usize> {
        let mut fields = self.fields.iter().enumerate().filter(|(_, field)| field.section == section);
        fields.find_map(|(index, field)| match &field.name {
            Some(own) => (own == name).then_some(index),
            None => self.find(field.holds.as_ref()?, name),
        })
    }

    fn check(&mut self, section: &str, value: &Value) {
        for item in value.as_array().into_iter().flatten() {
            self.check(section, item);
        }
        for (name, member) in value.as_object().into_iter().flatten() {
            let index = self.find(section, name).unwrap_or_else(|| panic!("`{name}` is not documented in {section}"));
            self.printed.insert(index);
            let field = &self.fields[index];
            let members = member.as_object().into_iter().flat_map(|members| members.values());
            match (field.holds.clone(), field.is_map) {
                (Some(holds), true) => members.for_each(|member| self.check(&holds, member)),
                (Some(holds), false) => self.check(&holds, member),
                (None, true) => {}
                (None, false) => self.check(&format!("{section}: {name}"), member),
            }
        }
    }

    fn never_printed(&self) -> Vec<String> {
        let fields = self.fields.iter().enumerate().filter(|(index, _)| !self.printed.contains(index));
        fields.filter_map(|(_, field)| Some(format!("{}: {}", field.section, field.name.as_ref()?))).collect()
    }
}

const PROFILES: &str = r#"
cluster.prod = { master = "yarn", nodes = 10, cores = 16, memory = "64g" }
vars.stage = "dev"

[job.etl]
application = "app.py"
cluster = "prod"
conf."spark.app.name" = "etl-${{ stage }}"
append."spark.executor.extraJavaOptions" = "-Db"
env.TZ = "UTC"
ship = "app.py"
dependencies = "requirements.txt"
"#;

const APPLICATION: &str = "import sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.config('spark.sql.session.timeZone', sys.argv[1]).getOrCreate()
";

fn project() -> Sandbox {
    let project = Sandbox::with_fake_spark("4.3.0").profiles("").file("app.py", APPLICATION);
    let commit = "git init -q && git add -A && git -c user.name=ana -c user.email=ana@example.com commit -qm start";
    project.run_program("sh", &format!("-c '{commit}'")).succeeds();
    let java = project.path("java");
    project
        .profiles(PROFILES)
        .file("requirements.txt", "")
        .site("spark.executor.extraJavaOptions -Da")
        .file("spark/jars/scala-library-2.13.16.jar", "")
        .file("spark/jars/hadoop-client-api-3.4.1.jar", "")
        .script("java/bin/java", "")
        .file("java/release", "JAVA_VERSION=\"17.0.15\"")
        .env("JAVA_HOME", java)
}

/// A script answers for kubectl with recorded lists, so the server is never dialled.
fn kubernetes() -> Sandbox {
    let server = "https://127.0.0.1:6443";
    let kubeconfig = json!({
        "current-context": "here",
        "contexts": [{"name": "here", "context": {"cluster": "here"}}],
        "clusters": [{"name": "here", "cluster": {"server": server}}],
    });
    let kubectl = format!(
        "#!/bin/sh\ncase \"$*\" in config*) echo '{kubeconfig}'; exit ;; esac\n\
         for list in nodes pods resourcequotas limitranges; do\n\
         case \"$*\" in */$list*) exec cat \"$LISTS/$list.json\" ;; esac\n\
         done\necho '{{\"items\": []}}'"
    );
    let user = Sandbox::empty().script("bin/kubectl", &kubectl);
    let path = format!("{}:/usr/bin:/bin", user.path("bin").display());
    user.env("PATH", path).env("LISTS", format!("{REPOSITORY}/tests/fixtures/cluster/kubernetes")).site(&format!(
        "spark.master k8s://{server}\nspark.kubernetes.namespace team\nspark.submit.deployMode cluster\n\
         spark.kubernetes.driver.node.selector.pool large"
    ))
}

fn with_a_run() -> Sandbox {
    let log = std::fs::read(format!("{REPOSITORY}/tests/fixtures/review/spill.zstd")).unwrap();
    let site =
        Sandbox::empty().site("spark.eventLog.dir events").file("events/local-1.zstd", log).file("orders", orders());
    let site = site.file("narrow", Story::new("").executors(2, 4).stage(&[(1, task(600))]).log());
    let site = site.file("comet", with_a_window());
    let review = site.run("review events/local-1.zstd --format json").json();
    site.env("SPARK_USER", review["application"]["user"].as_str().unwrap())
}

#[test]
fn every_printed_field_is_documented_and_every_documented_one_printed() {
    let project = project();
    let runs = with_a_run();
    let outputs = [
        ("dry-run", &project, "run etl --dry-run --conf spark.sql.shuffle.partition=4"),
        ("dry-run", &project, "size 10x16x64g"),
        ("dry-run", &project, "run etl --dry-run --profile geospatial"),
        ("profiles", &project, "profiles"),
        ("one-profile", &project, "profiles etl"),
        ("diff", &project, "diff"),
        ("cluster", &kubernetes(), "cluster"),
        ("review", &runs, "review last"),
        ("review-of-a-text-log", &Sandbox::empty().file("log", TRACEBACK), "review log"),
        ("review", &runs, "review orders"),
        ("review", &runs, "review narrow"),
        ("review", &runs, "review comet"),
        ("comparison", &runs, "review last last"),
        ("history", &runs, "history"),
    ];
    let mut reference = Reference::read();
    for (section, machine, line) in outputs {
        reference.check(section, &machine.run(&format!("{line} --format json")).json());
    }
    assert_eq!(reference.never_printed(), [""; 0]);
}
