//! Projects in folders whose names Spark would misread.

use serde_json::Value;
use snapbox::{assert_data_eq, str};

use super::{machine, value};
use crate::support::{SPARKRIG, findings};

const JOB: &str = r#"
vars.lib = "${{ root }}/lib"
[job.a]
application = "a.py"
conf."spark.files" = ["${{ root }}/a.py", "${{ lib }}/*.ini", "file://${{ root }}/a.py#b.py", "s3a://code/c"]
conf."spark.driver.extraJavaOptions" = "-Da=${{ root }}/a -Db=1"
conf."spark.x" = "${{ root }}"
"#;

fn plan_in(folder: &str) -> Value {
    let code = "from pyspark.sql import SparkSession\nSparkSession.builder.appName('read').getOrCreate()";
    let machine = machine("").file(&format!("{folder}/sparkrig.toml"), JOB).file(&format!("{folder}/a.py"), code);
    let line = ["run", "a", "--dry-run", "--format=json"];
    let plan = machine.finish(machine.command(SPARKRIG).args(line).current_dir(machine.path(folder))).json();
    assert_eq!([value(&plan, "spark.app.name"), value(&plan, "spark.x")], ["read", &format!("[ROOT]/{folder}")]);
    plan
}

#[test]
fn the_folder_stays_text_and_the_rest_keeps_its_meaning() {
    for (folder, plain, in_url) in [
        ("a", "[ROOT]/a", "a"),
        ("a b", "[ROOT]/a b", "a%20b"),
        ("100%", "[ROOT]/100%", "100%25"),
        ("c#", "file://[ROOT]/c%23", "c%23"),
        ("a*", "file://[ROOT]/a%5C%2A", "a%5C%2A"),
    ] {
        let plan = plan_in(folder);
        let files = format!("{plain}/a.py,{plain}/lib/*.ini,file://[ROOT]/{in_url}/a.py#b.py,s3a://code/c");
        assert_eq!(value(&plan, "spark.files"), files);
        assert!(!findings(&plan).iter().any(|finding| finding.ends_with("missing")), "{plan}");
    }
    assert_eq!(value(&plan_in("a b"), "spark.driver.extraJavaOptions"), "-Da=\"[ROOT]/a b\"/a -Db=1");
}

#[test]
fn a_sign_that_no_list_can_hold_earns_a_warning() {
    for folder in ["a,b", "a?", "a[1]"] {
        assert!(findings(&plan_in(folder)).contains(&"warning unexpanded".to_owned()), "{folder}");
    }
    assert_data_eq!(
        plan_in("a,b")["findings"][0]["message"].as_str().unwrap(),
        str!["Spark cannot find the files of spark.files (job a, sparkrig.toml:5), since [ROOT]/a,b has `,` in it"]
    );
}
