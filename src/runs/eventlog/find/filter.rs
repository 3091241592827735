//! Which runs count: this user's, and of those perhaps only one job's.

use std::path::{Component, Path};

use crate::runs::recorded::Identity;
use crate::runs::run::{self, Run};

/// The application that is about to be launched.
#[derive(Clone, Debug)]
pub struct Application {
    /// `None` when code computes it.
    pub name: Option<String>,
    /// The APP word of the line.
    pub resource: String,
    pub main_class: Option<String>,
    pub proxy_user: Option<String>,
    pub identity: Identity,
}

#[derive(Clone, Debug)]
pub enum Which {
    All,
    /// By the application's name, its job's or its file's.
    Named(String),
    /// The earlier runs of this launch.
    Of(Box<Application>),
}

pub struct RunFilter {
    /// The names by which Spark may know this user.
    pub users: Vec<String>,
    pub which: Which,
}

impl RunFilter {
    /// What a listing of users and names can tell.
    pub fn may_match(&self, user: Option<&str>, name: Option<&str>) -> bool {
        let ours = if let Which::Of(application) = &self.which { application.name.as_deref() } else { None };
        self.users.iter().any(|ours| Some(ours.as_str()) == user) && ours.is_none_or(|ours| Some(ours) == name)
    }

    /// Whether only runs of one name pass. Other programs may share it.
    pub fn names_application(&self) -> bool {
        matches!(&self.which, Which::Of(application) if application.name.is_some())
    }

    /// Whether a log, of which only the head was read, is of the right program.
    pub fn is_program_of(&self, head: &Run) -> bool {
        let logged = &head.application;
        self.may_match(logged.user.as_deref(), logged.name.as_deref())
            && match &self.which {
                Which::All => true,
                Which::Named(name) => is_named(head, name),
                Which::Of(application) => application.is_program_of(logged),
            }
    }

    pub fn matches(&self, head: &Run) -> bool {
        let is_same_work = if let Which::Of(ours) = &self.which { ours.identity.matches(&head.conf) } else { true };
        is_same_work && self.is_program_of(head)
    }

    /// YARN's second attempt often fails on what the first left behind, and so hides why that one failed.
    pub fn wants_each_attempt(&self) -> bool {
        matches!(self.which, Which::Of(_))
    }

    /// A run that has only just started has nothing to size another from.
    pub fn is_useful(&self, run: &Run) -> bool {
        !matches!(self.which, Which::Of(_)) || run.finished || run.work.tasks > 0
    }
}

fn is_named(head: &Run, name: &str) -> bool {
    let logged = &head.application;
    let is_it = |word: &str| [word, word.trim_end_matches(".py")].contains(&name);
    let words = logged.command.as_deref().unwrap_or_default().split(' ');
    let program = words.filter_map(file_name).filter(|word| word.ends_with(".py") || word.ends_with(".jar"));
    logged.name.as_deref().into_iter().chain(Identity::job_of(&head.conf)).chain(program).any(is_it)
}

impl Application {
    /// Names are copied from job to job and computed in code, so the driver's command line has to agree too.
    fn is_program_of(&self, logged: &run::Application) -> bool {
        // Spark hides the whole line if it holds a secret. A run with no name of its own is named after its program.
        let Some(command) = logged.command.as_ref().filter(|command| command.contains(' ')) else {
            return self.name.is_some()
                || logged.name.as_deref() == self.main_class.as_deref().or(file_name(&self.resource));
        };
        // Words are not quoted there, so of a path with spaces only the last piece can be compared.
        let resource = self.resource.rsplit(' ').next().unwrap_or_default();
        let options_of_others = ["--py-files", "--jars", "--files", "--archives"];
        let words: Vec<_> = command.split(' ').collect();
        let mut own = words.windows(2).filter(|pair| !options_of_others.contains(&pair[0])).map(|pair| pair[1]);
        match &self.main_class {
            Some(class) => own.any(|word| word == class),
            None if resource.ends_with(".jar") => own.any(|word| unversioned(word) == unversioned(resource)),
            None if self.name.is_some() => own.any(|word| file_name(word) == file_name(resource)),
            None => own.any(|word| is_same_path(word, resource)),
        }
    }
}

fn file_name(path: &str) -> Option<&str> {
    path.rsplit('/').next()
}

/// `etl-1.2.jar` and `etl-1.3.jar` are one application.
fn unversioned(jar: &str) -> Option<String> {
    let name = file_name(jar)?.strip_suffix(".jar")?;
    let version = name.match_indices('-').find(|(at, _)| name[at + 1..].starts_with(|c: char| c.is_ascii_digit()));
    Some(name[..version.map_or(name.len(), |(at, _)| at)].to_owned())
}

/// Whether one path ends with the other, as a file's absolute path does with its relative one.
fn is_same_path(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|path| {
        let names = Path::new(path).components().rev().take_while(|part| matches!(part, Component::Normal(_)));
        names.collect::<Vec<_>>()
    });
    !one.is_empty() && !other.is_empty() && one.iter().zip(&other).all(|(one, other)| one == other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_application_is_known_by_its_program() {
        let is = |name: Option<&str>, resource: &str, main_class: Option<&str>, command: &str| {
            let logged = run::Application {
                name: Some("job.py".to_owned()),
                command: Some(command.to_owned()),
                ..run::Application::default()
            };
            let name = name.map(String::from);
            let resource = resource.into();
            let main_class = main_class.map(String::from);
            Application { name, resource, main_class, proxy_user: None, identity: Identity::default() }
                .is_program_of(&logged)
        };
        assert!(is(None, "./etl/job.py", None, "SparkSubmit --master yarn /srv/etl/job.py 2026-12-01"));
        assert!(is(None, "/srv/etl/job.py", None, "ApplicationMaster --primary-py-file job.py"));
        assert!(!is(None, "/srv/etl/job.py", None, "SparkSubmit /srv/ml/job.py"));
        assert!(is(Some("etl"), "/srv/v2/job.py", None, "SparkSubmit /srv/v1/job.py"));
        assert!(!is(Some("etl"), "job.py", None, "SparkSubmit --py-files job.py other.py"));
        assert!(is(None, "etl-1.3.jar", None, "SparkSubmit s3://jars/etl-1.2.jar"));
        assert!(!is(None, "etl.jar", Some("a.Load"), "SparkSubmit --class a.Export etl.jar"));
        assert!(is(None, "/srv/job.py", None, "*********(redacted)"));
        assert!(!is(None, "/srv/other.py", None, "*********(redacted)"));
    }
}
