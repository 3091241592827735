//! Splits a command line as Spark's launcher does, and takes sparkrig's own options out of it.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::ops::Range;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use super::options::SparkOption;

/// The programs that sparkrig can stand in for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Program {
    #[default]
    Submit,
    Submit3,
    SparkShell,
    PySpark,
    SparkSql,
}

impl Program {
    pub const ALL: [Self; 5] = [Self::Submit, Self::Submit3, Self::SparkShell, Self::PySpark, Self::SparkSql];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|program| program.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Submit => "spark-submit",
            Self::Submit3 => "spark3-submit",
            Self::SparkShell => "spark-shell",
            Self::PySpark => "pyspark",
            Self::SparkSql => "spark-sql",
        }
    }

    fn shell(self) -> Option<Kind> {
        match self {
            Self::Submit | Self::Submit3 => None,
            Self::SparkShell => Some(Kind::ScalaShell),
            Self::PySpark => Some(Kind::PythonShell),
            Self::SparkSql => Some(Kind::SqlShell),
        }
    }

    pub fn is_shell(self) -> bool {
        self.shell().is_some()
    }
}

/// What a line runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Jvm,
    Python,
    R,
    ScalaShell,
    PythonShell,
    RShell,
    SqlShell,
    /// The Thrift or Connect server.
    Server,
}

impl Kind {
    pub fn is_shell(self) -> bool {
        matches!(self, Self::ScalaShell | Self::PythonShell | Self::RShell | Self::SqlShell)
    }

    pub fn is_python(self) -> bool {
        matches!(self, Self::Python | Self::PythonShell)
    }

    fn of_class(class: &[u8]) -> Option<Self> {
        match class.strip_prefix(b"org.apache.spark.")? {
            b"repl.Main" | b"sql.application.ConnectRepl" => Some(Self::ScalaShell),
            b"sql.hive.thriftserver.SparkSQLCLIDriver" => Some(Self::SqlShell),
            b"sql.hive.thriftserver.HiveThriftServer2" | b"sql.connect.service.SparkConnectServer" => {
                Some(Self::Server)
            }
            _ => None,
        }
    }

    fn of_application(word: &[u8]) -> Self {
        match word {
            b"pyspark-shell" => Self::PythonShell,
            b"sparkr-shell" => Self::RShell,
            b"spark-shell" => Self::ScalaShell,
            _ if word.ends_with(b".py") => Self::Python,
            _ if word.ends_with(b".R") || word.ends_with(b".r") => Self::R,
            _ => Self::Jvm,
        }
    }
}

#[derive(Debug, Default)]
pub struct Line {
    pub program: Program,
    pub kind: Kind,
    /// What Spark gets, as typed. The positions below count in these.
    pub words: Vec<OsString>,
    /// sparkrig's own options, each as one word.
    pub own: Vec<OsString>,
    /// Where options may be added: after a word such as `run-example`, which must stay first.
    pub first_option: usize,
    pub options: Vec<Given>,
    pub application: Option<usize>,
    /// That word as `spark-submit` receives it.
    resource: Option<OsString>,
    /// The application's or the shell's own.
    pub arguments: Vec<usize>,
    /// Options that no Spark knows.
    pub unknown: Vec<usize>,
    /// An option at the end of the line that lacks its value.
    pub unfinished: Option<&'static SparkOption>,
}

/// One of Spark's options on a line.
#[derive(Debug)]
pub struct Given {
    pub option: &'static SparkOption,
    /// As typed, and empty for a switch.
    pub value: OsString,
    pub words: Range<usize>,
}

impl Given {
    /// The value as `spark-submit` receives it.
    pub fn text(&self) -> Cow<'_, str> {
        received(&self.value)
    }
}

impl Line {
    /// `own` says of an option's name whether it is sparkrig's and, if so, whether it takes a value.
    pub fn split(program: Program, typed: &[OsString], own: impl Fn(&str) -> Option<bool>) -> Self {
        let mut line = Self { program, ..Self::default() };
        let mut typed = typed.iter().peekable();
        // Shells and servers take Spark's options from anywhere, and get the other words.
        let mut mixed = program.shell();
        while let Some(word) = typed.next() {
            let at = line.words.len();
            let (name, attached) = split_attached(word);
            if let Some(takes_value) = own(name.split('=').next().unwrap_or_default().trim_end_matches('\r')) {
                let is_attached = attached.is_some() || name.contains('=');
                let value = typed.next_if(|_| takes_value && !is_attached);
                let option = value.map_or_else(|| word.clone(), |value| [word.as_os_str(), value].join("=".as_ref()));
                line.own.push(without_returns(&option));
                continue;
            }
            line.words.push(word.clone());
            if let Some(option) = SparkOption::named(&name) {
                let follows = option.value.is_some() && attached.is_none();
                let Some(value) =
                    (if follows { typed.next().map(OsString::as_os_str) } else { attached.or(Some("".as_ref())) })
                else {
                    line.unfinished = Some(option);
                    break;
                };
                line.words.extend(follows.then(|| value.to_owned()));
                line.options.push(Given { option, value: value.to_owned(), words: at..line.words.len() });
                if option.name == "--class" {
                    mixed = mixed.or(Kind::of_class(value.as_bytes()));
                }
            } else if mixed.is_some() {
                line.arguments.push(at);
            } else if at == 0 && ["run-example", "pyspark-shell-main", "sparkr-shell-main"].contains(&&*name) {
                line.first_option = 1;
                mixed = name.strip_suffix("-main").map(|shell| Kind::of_application(shell.as_bytes()));
            } else if name.starts_with('-') {
                // Spark stops here. We read on, so that a `--dry-run` further along is never missed.
                line.unknown.push(at);
                let is_value = |next: &&OsString| {
                    !next.as_bytes().starts_with(b"-") && !looks_like_application(&next.to_string_lossy())
                };
                line.words.extend(typed.next_if(|next| attached.is_none() && is_value(next)).cloned());
            } else {
                line.application = Some(at);
                line.resource = Some(without_returns(word));
                line.words.extend(typed.by_ref().cloned());
                line.arguments.extend(at + 1..line.words.len());
            }
        }
        line.kind = mixed.or(line.application().map(|word| Kind::of_application(word.as_bytes()))).unwrap_or_default();
        line
    }

    /// A line of Spark's options alone, each given by its name and value.
    pub fn of_options<'a>(options: impl IntoIterator<Item = (&'static str, &'a str)>) -> Self {
        let mut line = Self::default();
        for (name, value) in options {
            let option = SparkOption::named(name).expect("the caller names one of Spark's");
            let at = line.words.len();
            line.words.extend([name.into(), value.into()]);
            line.options.push(Given { option, value: value.into(), words: at..at + 2 });
        }
        line
    }

    /// The same line with other words for Spark.
    pub fn with_words(&self, words: &[OsString]) -> Self {
        Self { own: self.own.clone(), ..Self::split(self.program, words, |_| None) }
    }

    pub fn without(self, is_left_out: impl Fn(&Given) -> bool) -> Self {
        let left_out = self.options.iter().filter(|given| is_left_out(given));
        let left_out: HashSet<usize> = left_out.flat_map(|given| given.words.clone()).collect();
        if left_out.is_empty() {
            return self;
        }
        let kept = (0..self.words.len()).filter(|at| !left_out.contains(at)).map(|at| self.words[at].clone());
        self.with_words(&kept.collect::<Vec<_>>())
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl DoubleEndedIterator<Item = &'a Given> {
        self.options.iter().filter(move |given| given.option.name == name)
    }

    /// Of a repeated option, Spark takes the last.
    pub fn last<'a>(&'a self, name: &'a str) -> Option<&'a Given> {
        self.all(name).next_back()
    }

    pub fn has(&self, name: &str) -> bool {
        self.last(name).is_some()
    }

    /// The value that `--conf` gives a key.
    pub fn conf(&self, key: &str) -> Option<String> {
        self.all("--conf").rev().find_map(|given| Some(given.text().strip_prefix(key)?.strip_prefix('=')?.to_owned()))
    }

    pub fn application(&self) -> Option<&OsStr> {
        self.resource.as_deref()
    }

    /// A word as `spark-submit` receives it.
    pub fn text(&self, at: usize) -> Cow<'_, str> {
        received(&self.words[at])
    }

    /// Whether `--properties-file` keeps Spark from reading the site file.
    pub fn hides_site(&self) -> bool {
        self.has("--properties-file") && !self.has("--load-spark-defaults")
    }

    /// Whether it starts a shell that waits for its user. `spark-sql` runs a statement or a file instead, if it has one.
    pub fn is_interactive(&self) -> bool {
        let has_script = self.kind == Kind::SqlShell && self.words.iter().any(|word| word == "-e" || word == "-f");
        self.kind.is_shell() && !has_script
    }

    /// Whether the line asks after a driver rather than starting one.
    pub fn is_kill_or_status(&self) -> bool {
        self.has("--kill") || self.has("--status")
    }
}

/// `spark-class` removes every carriage return, but only after it has parsed the options' names.
fn without_returns(word: &OsStr) -> OsString {
    OsString::from_vec(word.as_bytes().iter().copied().filter(|&byte| byte != b'\r').collect())
}

fn received(word: &OsStr) -> Cow<'_, str> {
    let text = word.to_string_lossy();
    if text.contains('\r') { text.replace('\r', "").into() } else { text }
}

/// sparkrig's own options that take a value, and those that do not.
pub const OWN_OPTIONS: &str = "--profile --profiles-file --var --spark-version --cluster --shuffle-size --size-from \
    --history-server --format --allow --each --ship --dependencies --python-version --python-platform --upload";
pub const OWN_SWITCHES: &str = "--no-sizing --resize --dry-run --quiet --strict --watch --no-watch --keep-going";

/// Whether an option is sparkrig's own and, if so, whether it takes a value.
pub fn own_option(name: &str) -> Option<bool> {
    if !name.starts_with("--") {
        return None;
    }
    let is_in = |names: &str| names.split(' ').any(|own| own == name);
    if is_in(OWN_OPTIONS) { Some(true) } else { is_in(OWN_SWITCHES).then_some(false) }
}

pub fn looks_like_application(word: &str) -> bool {
    [".py", ".jar", ".R", ".r"].iter().any(|ending| word.ends_with(ending))
}

/// Parts `--name=value`. Spark's pattern for it matches neither an empty value nor one with a line end.
fn split_attached(word: &OsStr) -> (Cow<'_, str>, Option<&OsStr>) {
    let bytes = word.as_bytes();
    let has_line_end = || word.to_string_lossy().contains(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']);
    match bytes.iter().position(|&byte| byte == b'=') {
        Some(sign) if bytes.starts_with(b"--") && sign > 2 && sign + 1 < bytes.len() && !has_line_end() => {
            (String::from_utf8_lossy(&bytes[..sign]), Some(OsStr::from_bytes(&bytes[sign + 1..])))
        }
        _ => (word.to_string_lossy(), None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(program: Program, line: &str) -> Line {
        let typed: Vec<OsString> = line.split(' ').map(Into::into).collect();
        Line::split(program, &typed, |name| {
            [("--profile", true), ("--dry-run", false)].iter().find(|own| own.0 == name).map(|own| own.1)
        })
    }

    #[test]
    fn options_end_at_the_application() {
        let line = split(Program::Submit, "--profile etl --master=yarn -c a=b app.py --dry-run --name x");
        assert_eq!(line.own, ["--profile=etl"]);
        assert_eq!(line.words, ["--master=yarn", "-c", "a=b", "app.py", "--dry-run", "--name", "x"]);
        assert_eq!((line.application, line.kind, line.conf("a")), (Some(3), Kind::Python, Some("b".into())));
        assert!(!line.has("--name"));
    }

    #[test]
    fn a_value_may_look_like_an_option() {
        let line = split(Program::Submit, "--name --dry-run app.jar");
        assert_eq!((line.own.len(), line.last("--name").unwrap().text()), (0, "--dry-run".into()));
    }

    #[test]
    fn abbreviations_and_empty_attached_values_are_unknown() {
        for word in ["--mast", "-cspark.a=b", "--name=", "--conf=a=b\nc"] {
            assert_eq!(split(Program::Submit, &format!("{word} app.py")).unknown, [0], "{word}");
        }
    }

    #[test]
    fn a_dry_run_after_an_unknown_option_is_still_ours() {
        let line = split(Program::Submit, "--executor-memroy 4g --dry-run app.py");
        assert_eq!((&line.own, line.application()), (&vec!["--dry-run".into()], Some("app.py".as_ref())));
    }

    #[test]
    fn a_shell_takes_options_from_anywhere() {
        let by_class = "--class org.apache.spark.sql.hive.thriftserver.SparkSQLCLIDriver -e q --master yarn --dry-run";
        for line in [split(Program::SparkSql, "-e q --master yarn --dry-run"), split(Program::Submit, by_class)] {
            assert_eq!(
                (line.kind, line.application, line.arguments.len(), line.own.len()),
                (Kind::SqlShell, None, 2, 1)
            );
            assert!(line.has("--master"));
        }
    }
}
