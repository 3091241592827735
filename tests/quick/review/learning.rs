//! `--size-from last`, as a user sees it.

use serde_json::Value;
use snapbox::{assert_data_eq, str};

use super::logs::{DAY, FULL_CONTAINER, FULL_HEAP, GIB, MIB, Story, Task, described, real, task};
use super::speed::COMETS_ERROR;
use crate::support::{Sandbox, won};

const SIZES: &str = "executor.instances=4 executor.cores=4 executor.memory=16g";

/// A job that runs once a day, with `from = "last"`.
struct Nightly {
    site: Sandbox,
    day: u64,
    cluster: &'static str,
}

impl Nightly {
    fn new() -> Self {
        let site =
            Sandbox::with_fake_spark("4.3.0").env("SPARK_USER", "ana").file("etl.py", "").file("events/.keep", "");
        let site = site.site("spark.master yarn\nspark.eventLog.enabled true\nspark.eventLog.dir events");
        Self { site: site.profiles("[profile.default]\nsizing = { from = \"last\" }"), day: 0, cluster: "10x17x128g" }
    }

    /// Logs a run with these settings over `SIZES`.
    fn ran(&mut self, settings: &str, work: impl Fn(Story) -> Story) -> &mut Self {
        self.day += 1;
        let id = format!("app-{}", self.day);
        let settings = format!(" {SIZES} {settings}");
        let last = |key| settings.rsplit_once(key).unwrap().1.split(' ').next().unwrap().parse().unwrap_or(4);
        let story = Story::of(&id, "etl", "ana", self.day * DAY, &settings);
        self.site.write(
            &format!("events/{id}"),
            work(story.executors(last(" executor.instances="), last(" executor.cores="))).log(),
        );
        self
    }

    /// Logs a run with the settings that a launch has now.
    fn launch(&mut self, work: impl Fn(Story) -> Story) -> &mut Self {
        let plan = self.plan("");
        let setting =
            |(key, it): (&String, &Value)| format!("{}={} ", &key["spark.".len()..], it["value"].as_str().unwrap());
        self.ran(&plan["properties"].as_object().unwrap().iter().map(setting).collect::<String>(), work)
    }

    fn plan(&self, options: &str) -> Value {
        self.site.plan(&format!("--cluster {} {options} etl.py", self.cluster))
    }

    /// `4x4x16g`, then any overhead that is filled.
    fn size(&self) -> String {
        size(&self.plan(""))
    }

    fn warnings(&self, options: &str) -> String {
        described(&self.plan(options)["findings"])
    }
}

fn size(plan: &Value) -> String {
    let value = |key| plan["properties"][format!("spark.executor.{key}")]["value"].as_str();
    let overhead = value("memoryOverhead").map(|overhead| format!("+{overhead}")).unwrap_or_default();
    ["instances", "cores", "memory"].map(|key| value(key).unwrap_or("-")).join("x") + &overhead
}

fn peaking(gib: u64) -> impl Fn(Story) -> Story {
    move |story| story.stage(&[(32, Task { heap: gib * GIB, written: GIB / 4, ..task(60) })])
}

fn tiny(story: Story) -> Story {
    story.stage(&[(32, Task { heap: 300 * MIB, written: 1000, ..task(60) })])
}

fn dying(reason: &str) -> impl Fn(Story) -> Story {
    move |story| story.die(reason)
}

#[test]
fn one_named_run_hands_on_its_sizes_and_what_mends_it() {
    let site = Sandbox::with_fake_spark("4.3.0").file("spill", real("zstd"));
    let plan = site.plan("--size-from spill app.py");
    assert_eq!(
        [won(&plan, "spark.default.parallelism"), won(&plan, "spark.sql.shuffle.partitions")],
        ["16 sizing", "200 sizing"]
    );
    let standalone = Story::new("master=spark://m:7077 cores.max=16 executor.memory=9g").executors(2, 8);
    site.write("log", standalone.stage_of("JDBCRDD", "", &[(16, task(5))]).log());
    let plan = site.plan("--master spark://m:7077 --cluster 4x9x32g --size-from log app.py");
    assert_eq!([size(&plan), won(&plan, "spark.cores.max")], ["-x8x9g", "16 sizing"]);
}

#[test]
fn the_heap_shrinks_by_steps_to_the_largest_need_and_never_on_one_runs_word() {
    let mut job = Nightly::new();
    assert_eq!(job.ran("executor.memoryOverhead=1g", peaking(2)).size(), "4x4x16g+1g");
    assert_eq!(job.launch(peaking(1)).size(), "4x4x8g+1g");
    assert_eq!(job.launch(peaking(1)).size(), "4x4x4g+1g");
    assert_eq!(job.launch(peaking(1)).size(), "4x4x2560m+1g");
    assert_eq!(job.launch(peaking(1)).size(), "4x4x2560m+1g");
    // The first run is not among the last ten any more.
    (0..6).for_each(|_| _ = job.launch(peaking(1)));
    assert_eq!(job.size(), "4x4x1408m+1g");
}

#[test]
fn runs_that_did_far_less_or_failed_or_cannot_be_read_shrink_nothing() {
    let mut job = Nightly::new();
    assert_eq!(
        job.ran("", peaking(2)).ran("sql.shuffle.partitions=1", tiny).ran("sql.shuffle.partitions=1", tiny).size(),
        "4x4x16g"
    );
    assert_eq!(won(&job.plan(""), "spark.sql.shuffle.partitions"), "200 sizing");
    assert_eq!(job.ran("", |story| peaking(1)(story).throw("KeyError: 1")).size(), "4x4x16g");
    assert!(job.ran("", peaking(2)).size().starts_with("4x4x8g"));
    job.site.write("events/app-2", Story::of("app-2", "etl", "ana", 2 * DAY, "").so_far() + "{oops}\n{}\n");
    assert_eq!(job.size(), "4x4x16g");
}

#[test]
fn rows_tell_a_nearly_empty_day_where_bytes_and_time_do_not() {
    let reading = |rows| move |story: Story| story.stage(&[(32, Task { heap: GIB, rows, ..task(60) })]);
    assert_eq!(Nightly::new().ran("", reading(1_000_000)).ran("", reading(2000)).size(), "4x4x16g");
}

#[test]
fn a_larger_run_whose_peak_is_unknown_keeps_its_heap() {
    let large = |story: Story| story.stage(&[(96, Task { written: GIB / 4, ..task(60) })]);
    assert_eq!(Nightly::new().ran("", large).ran("", peaking(1)).ran("", peaking(1)).size(), "4x4x16g");
}

#[test]
fn memory_grows_at_once_after_a_failure_and_stops_after_two_growths() {
    let mut job = Nightly::new();
    assert_eq!(job.ran("executor.memory=2g", dying(FULL_HEAP)).size(), "4x4x4g");
    // The second growth goes at least to the heap that the rule gives.
    assert_eq!(job.launch(dying(FULL_HEAP)).size(), "4x4x28g");
    assert_eq!(job.warnings(""), "");
    for _ in 0..12 {
        assert_eq!(job.launch(dying(FULL_HEAP)).size(), "4x4x28g");
        assert_data_eq!(
            job.warnings(""),
            str![[r#"
size-from: sizing has stopped growing spark.executor.memory: it grew twice, to 28g, and the job still ran out of that memory
  fix: set a larger size yourself, or look for one large key, row or file: `sparkrig review last` shows the stage

"#]]
        );
    }
    assert_eq!([job.launch(peaking(1)).size(), job.warnings("")], ["4x4x28g", ""]);
}

#[test]
fn a_split_heap_is_not_split_again_and_grows_where_it_ran_out() {
    let mut job = Nightly::new();
    let sizing = "sizing = { from = 'last', split_heap = true, partitions_per_core = 1, max_executors = 4 }";
    job.site.write("sparkrig.toml", format!("[profile.default]\n{sizing}\nconf.'spark.memory.offHeap.enabled' = true"));
    let sizes = |job: &Nightly| {
        let plan = job.plan("");
        format!(
            "{} {} {}",
            size(&plan),
            won(&plan, "spark.memory.offHeap.size"),
            won(&plan, "spark.sql.shuffle.partitions")
        )
    };
    let mut days = vec![sizes(&job)];
    days.push(sizes(job.launch(peaking(8))));
    days.push(sizes(job.launch(peaking(8))));
    days.push(sizes(job.launch(|story| story.throw(COMETS_ERROR))));
    assert_data_eq!(
        days.join("\n"),
        str![[r#"
4x5x15616m+3891m 23296m sizing 20 sizing
4x5x15616m+3891m 23296m sizing 64 sizing
4x5x9856m+3891m 23296m sizing 64 sizing
4x5x9856m+3891m 46592m sizing 64 sizing
"#]]
    );
}

#[test]
fn only_the_memory_that_ran_out_grows() {
    assert_eq!(Nightly::new().ran("", dying(FULL_CONTAINER)).size(), "4x4x16g+3328m");
    let driver = |story: Story| story.end_job(Some("Exception while getting task result: java.lang.OutOfMemoryError"));
    let mut job = Nightly::new();
    let plan = job.ran("driver.memory=4g", driver).plan("--deploy-mode cluster");
    assert_eq!([size(&plan), won(&plan, "spark.driver.memory")], ["4x4x16g", "8g sizing"]);
}

#[test]
fn where_the_heap_cannot_grow_fewer_tasks_share_it() {
    assert_eq!(Nightly::new().ran("executor.memory=30g", dying(FULL_HEAP)).size(), "8x2x30g");
    let mut job = Nightly { cluster: "10x5x19g", ..Nightly::new() };
    assert_eq!([job.ran("", dying(FULL_HEAP)).size(), job.warnings("")], ["8x2x16g", ""]);
    assert_eq!(job.launch(peaking(12)).launch(peaking(12)).size(), "8x2x16g");
    assert_data_eq!(
        job.ran("executor.cores=1", dying(FULL_HEAP)).warnings(""),
        str![[r#"
size-from: earlier runs show that the job needs spark.executor.memory=31g, but there is room only for 16g
  fix: run it on larger machines, or make it hold less data at once

"#]]
    );
}

#[test]
fn a_size_that_failed_is_remembered_for_45_days_through_the_recorded_key() {
    let mut job = Nightly::new();
    job.ran("executor.memory=4g executor.memoryOverhead=1g", dying(FULL_HEAP));
    for _ in 0..15 {
        job.day += 2;
        assert_eq!(job.launch(peaking(1)).size(), "4x4x8g+1g", "day {}", job.day);
    }
    assert_eq!(job.launch(peaking(1)).size(), "4x4x4g+1g");
}

#[test]
fn python_keeps_its_memory_when_the_heap_shrinks() {
    let mut job = Nightly::new();
    assert_eq!(job.ran("", peaking(2)).ran("", peaking(2)).size(), "4x4x8g+1638m");
    let measured =
        |story: Story| story.stage(&[(32, Task { heap: GIB, python: 4 * GIB, written: GIB / 4, ..task(60) })]);
    assert_eq!(job.launch(measured).size(), "4x4x4g+6528m");
    assert_eq!(won(&job.plan(""), "spark.executor.processTreeMetrics.enabled"), "true sparkrig");
}

#[test]
fn executors_grow_while_tasks_wait_for_long_and_shrink_where_they_idle() {
    let long = |story: Story| story.stage(&[(48, task(3600))]);
    let mut job = Nightly::new();
    assert_eq!(job.ran("", long).size(), "8x4x16g");
    assert_eq!(job.launch(long).size(), "12x4x16g");
    assert_eq!(job.launch(long).launch(long).size(), "12x4x16g");
    assert!(job.plan("--cluster 3x9x64g")["sizing"]["executors"] == 5);

    let narrow = |story: Story| story.stage_of("JDBCRDD", "", &[(10, task(300))]);
    let mut job = Nightly::new();
    assert_eq!(job.ran("executor.instances=16", narrow).size(), "16x4x16g");
    assert_eq!([(); 4].map(|()| job.launch(narrow).size()), ["8x4x16g", "4x4x16g", "3x4x16g", "3x4x16g"]);
}

#[test]
fn a_busy_cluster_changes_nothing_and_dynamic_allocation_stays_dynamic() {
    let job = Nightly::new();
    for day in 1..4 {
        let story = Story::of(&format!("app-{day}"), "etl", "ana", day, &format!("{SIZES} executor.instances=29"));
        job.site.write(&format!("events/app-{day}"), story.executors(2, 4).stage(&[(32, task(3600))]).log());
    }
    assert_eq!(job.size(), "29x4x16g");

    let mut job = Nightly::new();
    let dynamic = "--conf spark.dynamicAllocation.enabled=true";
    let settings = "dynamicAllocation.enabled=true dynamicAllocation.maxExecutors=4 executor.instances=";
    let most =
        |job: &Nightly| [size(&job.plan(dynamic)), won(&job.plan(dynamic), "spark.dynamicAllocation.maxExecutors")];
    let narrow = |story: Story| story.stage_of("JDBCRDD", "", &[(2, task(300))]);
    assert_eq!(most(job.ran(settings, narrow).ran(settings, narrow)), ["-x4x16g", "4 sizing"]);
    assert_eq!(most(job.ran(settings, |story| story.stage(&[(48, task(3600))]))), ["-x4x16g", "8 sizing"]);
}

#[test]
fn runs_without_a_count_do_not_earn_the_whole_cluster() {
    for settings in [
        "dynamicAllocation.enabled=true",
        "dynamicAllocation.enabled=true dynamicAllocation.maxExecutors=200",
        "master=spark://m:7077",
    ] {
        let job = Nightly::new();
        let story = Story::new(&format!("executor.cores=4 executor.memory=16g {settings}")).executors(10, 4);
        job.site.write("log", story.stage(&[(200, task(10))]).log());
        assert_eq!(size(&job.plan("--size-from log")), "10x4x16g", "{settings}");
    }
}

#[test]
fn executors_that_were_neither_granted_nor_needed_are_not_asked_for_again() {
    let job = Nightly::new();
    for day in 1..3 {
        let story = Story::of(&format!("app-{day}"), "etl", "ana", day, &format!("{SIZES} executor.instances=29"));
        job.site.write(&format!("events/app-{day}"), story.executors(10, 4).stage_of("", "", &[(8, task(600))]).log());
    }
    assert_eq!(job.size(), "15x4x16g");
}

#[test]
fn garbage_collection_with_no_sign_of_a_full_heap_changes_no_size() {
    let mut job = Nightly::new();
    job.ran("", |story| story.stage(&[(16, Task { gc_millis: 4800, ..task(40) })]));
    assert_eq!(job.size(), "4x4x16g");
}

#[test]
fn a_set_value_that_blocks_what_was_learned_is_named_with_its_place() {
    let mut job = Nightly::new();
    job.ran("executor.memory=4g", dying(FULL_HEAP));
    let warning = job.warnings("--executor-memory 4g --executor-cores 4");
    assert_data_eq!(
        warning,
        str![[r#"
size-from: earlier runs show that the job needs spark.executor.memory=8g, but spark.executor.memory=4g (--executor-memory) is set
  fix: remove --executor-memory from the line

"#]]
    );
    assert_eq!(job.warnings("--executor-memory 9g"), "");
    assert_eq!(size(&job.plan("--executor-memory 4g")), "8x2x4g");

    let mut job = Nightly::new();
    job.site
        .write("conf/spark-defaults.conf", "spark.master yarn\nspark.eventLog.dir events\nspark.executor.memory 16g");
    assert_eq!(job.ran("", peaking(2)).warnings(""), "");
    let warning = job.ran("", peaking(2)).warnings("");
    assert_data_eq!(
        warning,
        str![[r#"
size-from: earlier runs show that the job can do with spark.executor.memory=8g, but spark.executor.memory=16g (spark-defaults.conf:3) is set
  fix: add --resize, or resize = true under a profile's sizing, which replaces the value from spark-defaults.conf:3

"#]]
    );
    assert_eq!(job.warnings("--resize"), "");
}

#[test]
fn runs_count_only_for_the_same_master_queue_profiles_and_key() {
    let profiles = "[profile.default]\nsizing = { from = \"last\" }\n[profile.prod]\n[profile.token-refresh]\n\
                    [profile.monthly]\nsizing = { key = \"monthly\" }";
    let counts = |logged: &str, options: &str| {
        let mut job = Nightly::new();
        job.site.write("sparkrig.toml", profiles);
        size(&job.ran(logged, tiny).plan(options)) == "4x4x16g"
    };
    let recorded = |options: &str| {
        let job = Nightly::new();
        job.site.write("sparkrig.toml", profiles);
        let properties = job.plan(options)["properties"].as_object().unwrap().clone();
        let ours = properties.iter().filter(|(key, _)| key.starts_with("spark.sparkrig.") || key.ends_with("queue"));
        ours.map(|(key, it)| format!("{}={} ", &key["spark.".len()..], it["value"].as_str().unwrap()))
            .collect::<String>()
    };
    let kinds = ["", "--profile prod", "--profile monthly", "--profile token-refresh", "--queue etl"];
    for (logged, launched) in kinds.iter().flat_map(|logged| kinds.map(|launched| (*logged, launched))) {
        assert_eq!(counts(&recorded(logged), launched), logged == launched, "{logged} and {launched}");
    }
    assert!(!recorded("--profile token-refresh").contains("token"));
    // Plain spark-submit records none of these.
    assert!(counts("", "--profile prod --queue etl") && !counts("", "--profile monthly"));
    assert!(!counts("yarn.queue=other", "") && !counts("master=k8s://k", "") && !counts("master=local[4]", ""));
}

#[test]
fn the_option_beats_the_property_which_beats_the_profile() {
    let mut job = Nightly::new();
    let learns = |job: &Nightly, options| size(&job.plan(options)) == "4x4x16g";
    assert!(learns(job.ran("", tiny), ""));
    assert!(!learns(&job, "--conf spark.sparkrig.sizeFrom=none") && !learns(&job, "--size-from none"));
    assert!(learns(&job, "--conf spark.sparkrig.sizeFrom=none --size-from last"));
    job.site.write("sparkrig.toml", "");
    assert!(!learns(&job, "") && learns(&job, "--conf spark.sparkrig.sizeFrom=last"));
    job.site.write("sparkrig.toml", "[profile.default]\nsizing = { from = \"latest\" }");
    assert_data_eq!(
        job.site.run("etl.py").exits(1).output(),
        str![[r#"
sparkrig: error: [ROOT]/sparkrig.toml:2: from cannot be `latest`
  fix: write from = "last", or from = "none" to turn it off

"#]]
    );
}

#[test]
fn a_launch_records_itself_only_where_there_is_an_event_log() {
    let job = Nightly::new();
    let launched = job.site.run("--cluster 4x9x32g --size-from none etl.py").succeeds();
    assert_data_eq!(
        &launched.stdout,
        str![[r#"
--conf
spark.executor.cores=4
--conf
spark.executor.instances=7
--conf
spark.executor.memory=13g
--conf
spark.sparkrig.run.filled=spark.executor.cores=4,spark.executor.memory=13g,spark.executor.instances=7
--conf
spark.sparkrig.run.profiles=default
etl.py

"#]]
    );
    assert!(!launched.output().contains("pollingInterval") && !launched.stderr.contains("spark.sparkrig"));
    job.site
        .run("--cluster 4x9x32g --conf spark.eventLog.enabled=false etl.py")
        .succeeds()
        .never_says("spark.sparkrig");
}

#[test]
fn learned_sizes_are_filled_even_if_the_cluster_does_not_answer() {
    let mut job = Nightly::new();
    job.site.write("hadoop/yarn-site.xml", "<configuration");
    let plan = job.ran("executor.memory=4g", dying(FULL_HEAP)).site.plan("etl.py");
    assert_eq!(size(&plan), "4x4x8g");
    assert_data_eq!(
        plan["notes"].to_string(),
        str![[
            r#"["learned sizes are not checked against the cluster: cannot read [ROOT]/hadoop/yarn-site.xml: the document does not have a root node; --cluster 10x16x64g declares a shape"]"#
        ]]
    );
}

#[test]
fn sizes_that_someone_set_for_one_run_are_not_handed_on() {
    let mut job = Nightly::new();
    let usual = job.launch(peaking(24)).plan("");
    let trial = "executor.instances=1 executor.cores=1 executor.memory=1g executor.memoryOverhead=384m driver.memory=15g \
                 sql.shuffle.partitions=8000";
    let after = job.ran(trial, tiny).plan("");
    assert_eq!(size(&after), size(&usual));
    for key in ["spark.driver.memory", "spark.sql.shuffle.partitions"] {
        assert_eq!(won(&after, key), won(&usual, key));
    }
    // Logs without the record tell such a run by its work.
    assert_eq!(Nightly::new().ran("", peaking(12)).ran(trial, tiny).size(), "4x4x16g");
}

#[test]
fn a_failure_in_yarns_first_attempt_counts() {
    let job = Nightly::new();
    let attempt = |start| Story::of("app-1", "etl", "ana", start, &format!("{SIZES} executor.memory=4g"));
    job.site.write("events/app-1_1", attempt(0).executors(4, 4).die(FULL_HEAP).log());
    job.site.write("events/app-1_2", attempt(100).wait(10).log());
    assert_eq!(job.size(), "4x4x8g");
}

#[test]
fn nothing_shrinks_from_yarns_retries() {
    let size_after = |attempts: u64| {
        let job = Nightly::new();
        for day in 1..=3 {
            for attempt in 1..=attempts {
                let settings = format!("{SIZES} executor.memory=16g");
                let story = Story::of(&format!("app-{day}"), "etl", "ana", day * 9000 + attempt * 900, &settings);
                job.site.write(&format!("events/app-{day}_{attempt}"), peaking(1)(story.executors(4, 4)).log());
            }
        }
        job.size()
    };
    assert_eq!([size_after(1), size_after(2)], ["4x4x8g+1638m", "4x4x16g"]);
}

#[test]
fn a_grown_heap_gives_way_a_little_for_twice_the_executors() {
    let mut job = Nightly { cluster: "10x16x64g", ..Nightly::new() };
    job.ran("executor.instances=29 executor.cores=5 executor.memory=19g", dying(FULL_HEAP));
    assert_eq!([job.size(), job.warnings("")], ["19x5x28g", ""]);
    assert_eq!(job.launch(peaking(24)).size(), "19x5x28g");
}

#[test]
fn a_heap_that_slowed_the_job_is_not_tried_again() {
    let mut job = Nightly::new();
    job.ran("executor.memory=4g", |story| story.stage(&[(32, Task { heap: 3 * GIB, gc_millis: 20_000, ..task(60) })]));
    assert_eq!([(); 12].map(|()| job.launch(peaking(3)).size()), ["4x4x8g"; 12]);
}

#[test]
fn code_that_replaces_a_filled_size_and_a_cap_on_executors_are_named_too() {
    let mut job = Nightly::new();
    let warning =
        job.ran("executor.memory=4g sparkrig.run.filled=spark.executor.memory=8g", dying(FULL_HEAP)).warnings("");
    assert_data_eq!(
        warning,
        str![[r#"
size-from: earlier runs show that the job needs spark.executor.memory=8g, but the last run had 4g, which its code set in place of sizing's
  fix: remove spark.executor.memory from the application's code

"#]]
    );

    let mut job = Nightly::new();
    job.site.write("sparkrig.toml", "[profile.default]\nsizing = { from = \"last\", max_executors = 4 }");
    let warning = job.ran("", |story| story.stage(&[(48, task(3600))])).warnings("");
    assert_data_eq!(
        warning,
        str![[r#"
size-from: earlier runs show that the job needs spark.executor.instances=8, but max_executors is 4
  fix: raise or remove max_executors under the profile's sizing

"#]]
    );
}

#[test]
fn review_offers_a_job_that_learns_nothing_to_paste_that_would_stop_it() {
    let mut job = Nightly::new();
    job.launch(dying(FULL_CONTAINER)).site.run("review last").says("memoryOverhead").never_says("[profile.");
    let error = "Job aborted due to stage failure: Total size of serialized results of 8 tasks (1100.0 MiB) \
                 is bigger than spark.driver.maxResultSize (1024.0 MiB)";
    job.launch(|story| story.end_job(Some(error)));
    job.site.run("review last").says("--conf spark.driver.maxResultSize=2g").never_says("[profile.");
}
