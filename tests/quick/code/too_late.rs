//! The `too-late` check: no false alarm, and a fix that clears the finding.

use snapbox::{assert_data_eq, str};

use crate::support::Sandbox;

fn machine(source: &str) -> Sandbox {
    Sandbox::with_fake_spark("4.3.0").file("app.py", source)
}

fn builder(key: &str, value: &str) -> Sandbox {
    machine(&format!("SparkSession.builder.config('{key}', {value}).getOrCreate()"))
}

/// The fix of each `too-late` finding.
fn fixes(machine: &Sandbox, options: &str) -> Vec<String> {
    let plan = machine.plan(&format!("{options} app.py"));
    assert!(!plan["findings"].to_string().contains("(computed)"));
    let late = plan["findings"].as_array().unwrap().iter().filter(|finding| finding["check"] == "too-late");
    late.map(|finding| finding["fix"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn deltas_helper_is_in_time_where_the_launch_gives_delta() {
    let source = "configure_spark_with_delta_pip(SparkSession.builder).getOrCreate()";
    let package = "io.delta:delta-spark_2.13:4.0.0";
    assert!(fixes(&machine(source), &format!("--packages a:b:1,{package}")).is_empty());
    assert!(fixes(&machine(source), "--jars local:///opt/delta-spark_2.13-4.0.0.jar").is_empty());
    assert!(fixes(&machine(source).site(&format!("spark.jars.packages {package}")), "").is_empty());
}

#[test]
fn deltas_extra_packages_are_in_one_fix_with_delta() {
    let with = |extra| machine(&format!("configure_spark_with_delta_pip(SparkSession.builder{extra}).getOrCreate()"));
    let two = with(", extra_packages=['a:b:1', 'c:d:2']");
    let delta = "--packages io.delta:delta-spark_2.13:4.0.0";
    let all = [
        fixes(&with(""), "--packages a:b:1"),
        fixes(&with(", load()"), ""),
        fixes(&two, ""),
        fixes(&two, "--packages a:b:1"),
        fixes(&two, delta),
        fixes(&two, &format!("{delta},a:b:1,c:d:2")),
    ];
    assert_data_eq!(
        all.concat().join("\n"),
        str![[r#"
add Delta Lake's package to --packages; `pip show delta-spark` prints Delta Lake's version
add Delta Lake's package and the extra packages to --packages; `pip show delta-spark` prints Delta Lake's version
add Delta Lake's package, a:b:1 and c:d:2 to --packages; `pip show delta-spark` prints Delta Lake's version
add Delta Lake's package and c:d:2 to --packages; `pip show delta-spark` prints Delta Lake's version
move it to the line: --packages io.delta:delta-spark_2.13:4.0.0,a:b:1,c:d:2
"#]]
    );
}

#[test]
fn code_that_may_not_run_is_not_too_late() {
    let laptop = "SparkSession.builder.config('spark.driver.memory', '2g').getOrCreate()";
    for source in [
        format!("if 'PYSPARK_GATEWAY_PORT' in os.environ: SparkSession.builder.getOrCreate()\nelse: {laptop}"),
        format!("def for_tests(): {laptop}\nSparkSession.builder.getOrCreate()"),
        format!("spark = SparkSession.getActiveSession() or {laptop}"),
        "other = SparkSession.builder.getOrCreate()\nif x: other.conf.set('spark.executor.cores', 2)".to_owned(),
    ] {
        assert_eq!(fixes(&machine(&source), ""), [""; 0], "{source}");
    }
}

#[test]
fn pasting_the_fix_clears_the_finding() {
    for (key, value, options) in [
        ("spark.driver.memory", "'2g'", ""),
        ("spark.jars.packages", "'a:b:1,c:d:2'", "--packages c:d:2,e:f:3"),
        ("spark.driver.extraJavaOptions", "'-Da=1 -Db=2'", "--driver-java-options -Dc=3"),
    ] {
        let machine = builder(key, value);
        let fix = fixes(&machine, options).remove(0);
        let pasted = fix.strip_prefix("move it to the line: ").unwrap();
        assert_eq!(fixes(&machine, &format!("{options} {pasted}")), [""; 0], "{fix}");
    }
}

#[test]
fn a_computed_value_is_never_quoted() {
    let machine = builder("spark.driver.memory", "size");
    assert_eq!(fixes(&machine, ""), ["remove it from app.py:1, and give its value with --conf on the line"]);
    assert!(fixes(&machine, "--driver-memory 2g").is_empty());
}

#[test]
fn a_fix_does_not_repeat_the_line() {
    let running = machine("spark = SparkSession.builder.getOrCreate()\nspark.conf.set('spark.executor.memory', '2g')");
    assert_eq!(
        fixes(&running, "--conf spark.executor.memory=2g"),
        ["remove it from app.py:2, since --conf already sets it"]
    );
    let other = builder("spark.driver.memory", "'2g'");
    assert_eq!(fixes(&other, "--driver-memory 1g"), ["remove it from app.py:1, since --driver-memory already sets it"]);
}

#[test]
fn a_fix_leads_to_no_finding_about_the_value_that_it_moves() {
    let late = machine("spark = SparkSession.builder.getOrCreate()\nspark.conf.set('spark.executor.cores', 4)");
    assert_eq!(fixes(&late, ""), ["remove it from app.py:2; on the line it would count only on a cluster"]);
    let fix = fixes(&late, "--master yarn --no-sizing").remove(0);
    let options = fix.strip_prefix("move it to the line: ").unwrap();
    assert_eq!(machine("").plan(&format!("--master yarn --no-sizing {options} app.py"))["findings"].to_string(), "[]");
}
