//! A profile's secret is in nothing that real Spark prints or logs, whoever sets `spark.redaction.regex`.

use crate::probe_jar::{machine, on_both_sparks};
use crate::support::{SPARK_4, Sandbox};

on_both_sparks!(the_lines_own_pattern_shows_no_secret);

const SECRET: &str = "tigerlily";

/// The job says whether its secrets arrived, without printing them.
fn with_job(version: &str, builder: &str) -> Sandbox {
    let profile = "[profile.default.from_env]\n'spark.pin' = 'PIN'\n'spark.hadoop.fs.acme.pin' = 'PIN'\n\
                   'spark.hive.acme.pin' = 'PIN'";
    let site = "spark.master local\nspark.ui.enabled false\nspark.logConf true\nspark.eventLog.enabled true\n\
                spark.eventLog.dir events\nspark.eventLog.compress false";
    let job = format!(
        "import os\nfrom pyspark.sql import SparkSession\nspark = SparkSession.builder{builder}.getOrCreate()\n\
         print('arrived', spark.conf.get('spark.pin') == os.environ['PIN'], spark.range(1).count())\nspark.stop()\n"
    );
    machine(version).profiles(profile).site(site).file("job.py", job).file("events/.keep", "").env("PIN", SECRET)
}

fn the_lines_own_pattern_shows_no_secret(version: &str) {
    let machine = with_job(version, "");
    let line = "--verbose --conf spark.redaction.regex=acorn --conf spark.tree=acorn job.py";
    machine.run(line).succeeds().says("arrived True 1").never_says(SECRET);
    machine.run_program("grep", "-rl fs.acme.pin events").succeeds();
    machine.run_program("grep", &format!("-rlE '{SECRET}|\"spark.tree\":\"acorn' events")).exits(1);
}

#[test]
fn a_pattern_in_code_that_would_show_the_secret_stops_the_launch() {
    let machine = with_job(SPARK_4, ".config('spark.redaction.regex', 'acorn')");
    machine.run("job.py").exits(1).says("job.py:3 sets spark.redaction.regex").never_says("arrived");
    // The reason is true.
    machine.run("--allow secret-exposed job.py").succeeds();
    machine.run_program("grep", &format!("-rl {SECRET} events")).succeeds();

    let machine = with_job(SPARK_4, ".config('spark.redaction.regex', 'acorn|pin')");
    machine.run("--verbose job.py").succeeds().says("arrived True 1").never_says(SECRET);
    machine.run_program("grep", &format!("-rl {SECRET} events")).exits(1);
}
