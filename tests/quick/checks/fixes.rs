//! Follows a finding's fix as its user would. That must clear the finding and raise no other.

use std::fs;

use serde_json::Value;
use sparkrig::testing::options::SparkOption;
use sparkrig::testing::prose::quote;

use crate::support::{SPARKRIG, Sandbox};

/// For a fix that is advice: how it starts, a text of the line or of a file, and what a user would put in its place.
#[rustfmt::skip]
const ADVICE: &[(&str, &str, &str)] = &[
    ("read it through a History Server", "hdfs:///logs", "logs"),
    ("quote all", "-Da=1 -Db=2", "'-Da=1 -Db=2'"),
    ("quote all", "-Da -XX:+UseG1GC", "'-Da -XX:+UseG1GC'"),
    ("quote all", "'\"-XX:+UseG1GC' '-Dapp.conf=job.conf\"'", "'-XX:+UseG1GC -Dapp.conf=job.conf'"),
    ("remove the spaces", ", ", ","),
    ("join the files", "a.jar lib", "a.jar,lib"),
    ("write --conf key=value", " '=' ", "="),
    ("write --conf before", "=1 spark.b", "=1 --conf spark.b"),
    ("remove the space between", "2 g", "2g"),
    ("take -Xmx out of", "\"spark.driver.extraJavaOptions\"", "\"spark.moved\""),
    ("quote the value", "= b", "=' b'"),
    ("quote the value", "my job", "'my job'"),
    ("remove the space or", " ' ' ", " "),
    ("remove the quotes around", " '' ", " "),
    ("remove the quotes around", "'--master local'", "--master local"),
    ("give --name a value", "--name", "--name n"),
    ("give --conf a value", "--conf", "--conf spark.a=b"),
    ("give --driver-memory a value", "--driver-memory", "--driver-memory 2g"),
    ("type it again", "—", "--"),
    ("give the value as the next word", "--name=", "--name n"),
    ("--name NAME", "--name", "--name n app.py"),
    ("--conf spark.a=VALUE", "-cspark.a=b", "--conf spark.a=b"),
    ("put --", "app.py --conf spark.a=b --jars=lib/a.jar", "--conf spark.a=b --jars=lib/a.jar app.py"),
    ("put --", "app.py --dry-run", "--dry-run app.py"),
    ("put --", "app.py --profile dynamic", "--profile dynamic app.py"),
    ("put --", "app.py --driver-memory 2g", "--driver-memory 2g app.py"),
    ("write a whole number", "99999999999999999999g", "4g"),
    ("take -Xmx out", "--driver-java-options -Xmx2g", "--conf spark.driver.memory=2g"),
    ("take -Xmx out", "extraJavaOptions=-Xmx2g", "memory=2g"),
    ("use 'local[N]'", "two", "2"),
    ("use 'local[N]'", "spark://host", "spark://host:7077"),
    ("write it like its default", "5mins", "300s"),
    ("write it like its default", "=80", "=0.8"),
    ("write each as", "a:b", "a:b:1"),
    ("have the application read it", "--conf spark.executor.extraJavaOptions=-Dpassword=x", ""),
    ("have the application read it", "--db.password not-a-real-secret", ""),
    ("keep it in a variable", "--conf spark.ssl.keyStorePassword=not-a-real-secret", ""),
    ("keep it in a variable", "--conf spark.ssl.keyPassword=hunter2", ""),
    ("replace it with --total-executor-cores and", "--num-executors 4", "--total-executor-cores 4 --executor-cores 1"),
    ("remove one of the two", "--master local", ""),
    ("log in with kinit", "--principal b", ""),
    ("correct broken.py", "broken.py", "app.py"),
    ("check its name", "nowhere.py", "app.py"),
    ("correct the path", ",lib/c.jar", ""),
    ("correct the path", "a.keytab", "lib/a.jar"),
    ("correct the path", "--py-files helpers.zip", ""),
    ("name your cluster", "app.jar", "--master spark://m:7077 app.jar"),
    ("remove the setting from app.py", ".master(\"local[*]\")", ""),
    ("no heap is small enough", "2x2x2g", "2x2x8g"),
    ("use a larger cluster", "2x2x2g", "2x2x8g"),
    ("use a larger cluster", "2x4x2560m", "2x4x8g"),
    ("", "--shuffle-size 10t", "--shuffle-size 10t --allow many-waves"),
    ("did you mean `extends`", "extend =", "extends ="),
    ("keep one line", "spark.a 1\n", ""),
    ("save the file as UTF-8 without", "\u{feff}", ""),
    ("end the line with", "\\ ", "\\\n b"),
    ("write the value itself", "$HOME", "/home"),
    ("type a plain space", "\u{a0}", " "),
    ("write each backslash twice", "\\t", "\\\\t"),
    ("mkdir -p /nonexistent", "file:///nonexistent/spark-events", "lib"),
];
const FILES: [&str; 5] = ["app.py", "own.conf", "job.conf", "conf/spark-defaults.conf", "team.toml"];

#[derive(Clone)]
struct Attempt {
    words: Vec<String>,
    env: Vec<(String, String)>,
}

impl Attempt {
    fn findings(&self, machine: &Sandbox) -> Vec<Value> {
        let mut command = machine.command(SPARKRIG);
        command.args(["--dry-run", "--format=json"]).args(&self.words).envs(self.env.clone());
        machine.finish(&mut command).json()["findings"].as_array().unwrap().clone()
    }

    /// Takes out each option that sets the key, with its value.
    fn remove(&mut self, key: &str) {
        while let Some(at) = self.words.windows(2).position(|pair| key_of(pair).is_some_and(|set| set == key)) {
            self.words.drain(at..at + 2);
        }
    }

    fn add(&mut self, options: &str) {
        let words = shell_words::split(&options.replace(", and ", " ")).unwrap();
        words.chunks(2).filter_map(key_of).for_each(|key| self.remove(key));
        self.words.splice(..0, words);
    }
}

fn key_of(option: &[String]) -> Option<&str> {
    match option {
        [name, setting] if name == "--conf" => setting.split('=').next(),
        [name, _] => SparkOption::named(name)?.key,
        _ => None,
    }
}

fn edit_file(machine: &Sandbox, name: &str, edit: impl Fn(&str) -> String) -> bool {
    let Ok(text) = fs::read_to_string(machine.path(name)) else { return false };
    machine.write(name, edit(&text));
    edit(&text) != text
}

fn take_advice(machine: &Sandbox, attempt: &mut Attempt, fix: &str) -> bool {
    let line = attempt.words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ");
    ADVICE.iter().filter(|(start, ..)| fix.starts_with(start)).any(|(_, old, new)| {
        attempt.words = shell_words::split(&line.replacen(old, new, 1)).unwrap();
        line.contains(old) || FILES.iter().any(|name| edit_file(machine, name, |text| text.replacen(old, new, 1)))
    })
}

fn paste(machine: &Sandbox, attempt: &mut Attempt, finding: &Value, fix: &str) {
    let key = finding["key"].as_str().unwrap_or_default();
    let check = finding["check"].as_str().unwrap();
    let fix = fix.trim_start_matches("pass it without the quotes; in a shell, write ");
    let fix = fix.split(", or ").next().unwrap().split("; ").next().unwrap();
    let unknown_option = || attempt.words.iter().position(|word| finding["message"].as_str().unwrap().ends_with(word));
    if let Some(name) = fix.strip_prefix("did you mean ") {
        let at = unknown_option().unwrap();
        attempt.words[at] = name.trim_end_matches('?').to_owned();
    } else if fix.starts_with("remove it") && check == "unknown-option" {
        let at = unknown_option().unwrap();
        attempt.words.drain(at..at + if attempt.words[at + 1] == "app.py" { 1 } else { 2 });
    } else if fix.starts_with("remove it from app.py") {
        edit_file(machine, "app.py", |code| code.replace(key, "spark.moved"));
    } else if fix.starts_with("remove it") {
        attempt.remove(key);
    } else if let Some(options) = fix.strip_prefix("replace it with ") {
        attempt.remove(key);
        attempt.add(options);
    } else if let Some((name, value)) = fix.strip_prefix("export ").and_then(|variable| variable.split_once('=')) {
        attempt.env.push((name.to_owned(), value.to_owned()));
    } else if let Some((text, place)) = fix.strip_prefix("write `").and_then(|rest| rest.split_once("` at ")) {
        let (file, number) = place.split_once(':').unwrap();
        edit_file(machine, FILES.iter().find(|name| name.ends_with(file)).unwrap(), |old| {
            let mut lines: Vec<&str> = old.lines().collect();
            lines[number.parse::<usize>().unwrap() - 1] = text;
            lines.join("\n")
        });
    } else if let Some(options) = fix.strip_prefix("move it to the line: ") {
        edit_file(machine, "app.py", |code| code.replace(key, "spark.moved"));
        edit_file(machine, FILES[3], |site| site.replace(key, "spark.moved"));
        attempt.add(options);
    } else {
        let options = fix.trim_start_matches("add ");
        assert!(
            options.starts_with("--"),
            "{fix:?} cannot be pasted, and is not among the advice: {:?}",
            attempt.words
        );
        if ["unknown-key", "not-a-spark-key", "old-key", "split-argument"].contains(&check) {
            attempt.remove(key);
        }
        if key.starts_with("spark.sparkrig.") {
            edit_file(machine, FILES[3], |site| site.replace(key, "spark.moved"));
        }
        attempt.add(options);
    }
}

#[track_caller]
pub fn assert_fixes_work(machine: &Sandbox, words: Vec<String>) {
    let first = Attempt { words, env: Vec::new() };
    let before = first.findings(machine);
    let files = FILES.map(|name| fs::read(machine.path(name)).ok());
    let subject = |finding: &Value| (finding["check"].clone(), finding["key"].clone());
    for finding in &before {
        let fix = finding["fix"].as_str().unwrap();
        let mut attempt = first.clone();
        assert!(!fix.contains("(computed)") && !fix.contains("... "), "{finding}");
        if !take_advice(machine, &mut attempt, fix) {
            paste(machine, &mut attempt, finding, fix);
        }
        for left in attempt.findings(machine) {
            let is_another_old_one = before.iter().any(|old| old != finding && subject(old) == subject(&left));
            assert!(is_another_old_one, "{:?}: after {fix:?}, {:?} earns {left}", first.words, attempt.words);
        }
        for (name, text) in FILES.iter().zip(&files) {
            text.iter().for_each(|text| _ = machine.write(name, text));
        }
    }
}
