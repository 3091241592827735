//! What plain detection holds back, and `--cluster auto` lifts.

use sparkrig::inputs::{Choices, Inputs};
use sparkrig::merge::merge;
use sparkrig::needs::{Facts, Needs};
use sparkrig::plan::Plan;
use sparkrig::setting::Source;
use sparkrig::shape::Limits;
use sparkrig::sizing::Declared;
use sparkrig::spark::line::{Line, Program};
use sparkrig::spark::master::Manager;

use super::standalone::{master, user};
use crate::code::jar::{class, jar};
use crate::support::won;

/// What is filled, less each key's first words, on an idle YARN cluster that is detected to have this shape.
fn filled(shape: &str, cluster: Option<&str>, line: &str) -> String {
    let words: Vec<_> = format!("--master yarn {line}").split(' ').map(Into::into).collect();
    let choices = Choices { cluster: cluster.map(str::to_owned), ..Choices::default() };
    let inputs = Inputs { line: Line::split(Program::Submit, &words, |_| None), choices, ..Inputs::default() };
    let merged = merge(&inputs).unwrap();
    let needs = Needs::of(&inputs, &merged);
    let shape = shape.parse::<Declared>().unwrap().shape(Manager::Yarn, Limits::default());
    let plan = Plan::new(&inputs, merged, &needs, &Facts { shape: Some(Ok(shape)), ..Facts::default() }).unwrap();
    let filled = plan.settings.winners().filter(|winner| winner.source == Source::Sizing);
    let pairs: Vec<_> = filled.map(|winner| format!("{}={}", winner.key, winner.value)).collect();
    pairs.join(" ").replace("spark.executor.", "").replace("spark.", "")
}

#[test]
fn a_shared_cluster_gives_half_within_bounds() {
    for (shape, line, expected) in [
        ("10x16x64g", "app.jar", "cores=5 instances=14 memory=19g"),
        ("100x16x64g", "app.jar", "cores=5 instances=50 memory=19g"),
        ("1x16x64g", "app.jar", "cores=5 instances=2 memory=19g"),
        ("10x16x64g", "pyspark-shell", "cores=5 memory=19g"),
        ("10x16x64g", "--conf spark.dynamicAllocation.enabled=true app.jar", "cores=5 memory=19g"),
    ] {
        assert_eq!(filled(shape, None, line), expected, "{shape} {line}");
    }
    assert_eq!(filled("10x16x64g", Some("auto"), "app.jar"), "driver.memory=4g cores=5 instances=29 memory=19g");
}

#[test]
fn no_task_gets_less_memory_than_without_us() {
    assert_eq!(filled("10x16x64g", None, "--executor-memory 19g app.jar"), "instances=14");
    assert_eq!(
        filled("10x16x64g", Some("auto"), "--executor-memory 19g app.jar"),
        "driver.memory=4g cores=5 instances=29"
    );
    assert_eq!(filled("10x16x9g", None, "app.jar"), "cores=2 instances=14 memory=2304m");
}

#[test]
fn an_application_that_may_size_itself_is_left_to() {
    let server = master("alive", |_| {});
    let computed = "import sys\nfrom pyspark.sql import SparkSession\n\
                    SparkSession.builder.config('spark.executor.memory', sys.argv[1]).getOrCreate()";
    let user = user(&server)
        .file("job.py", computed)
        .file("sizes.jar", jar(&[("a/Main.class", class("spark.executor.memory"))]))
        .file("plain.jar", jar(&[("a/Main.class", class("hello"))]));
    for (application, reason) in [("job.py", "job.py:3 may set"), ("--class a.Main sizes.jar", "jar mentions")] {
        let plan = user.plan(application);
        assert_eq!(won(&plan, "spark.executor.cores"), "unset");
        assert!(plan["notes"].to_string().contains(reason), "{}", plan["notes"]);
        assert!(won(&user.plan(&format!("--cluster auto {application}")), "spark.executor.cores").ends_with("sizing"));
    }
    let plain = user.plan("--class a.Main plain.jar");
    assert!(
        won(&plain, "spark.executor.cores").ends_with("sizing") && !plain["notes"].to_string().contains("--no-sizing")
    );
}
