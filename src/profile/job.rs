//! What a job runs: its application, its arguments and its options.

use std::path::Path;

use super::error::FileError;
use super::format::field::Text;
use super::format::properties::{WrittenSetting, refuse_variable_key};
use super::paths;
use super::template::{Reference, references};
use super::variables::{Expander, Unresolved};
use crate::base::document::Place;
use crate::base::prose::{excerpt, nearest};
use crate::base::secret::Redactor;
use crate::settings::{Origin, Owner, Setting, Source};
use crate::spark::line::own_option;
use crate::spark::options::{OPTIONS, SparkOption};
use crate::spark::path::NO_FILE;

/// With these, `spark-submit` starts no application.
const NOT_FOR_JOBS: [&str; 5] = ["--kill", "--status", "--version", "--help", "--usage-error"];

/// With the variables replaced.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobLine {
    /// As it is written: a URL, or a path from the job's file.
    pub application: String,
    /// The same, as Spark is to get it.
    pub resource: String,
    /// `--class`, and the other options that have no key.
    pub options: Vec<(&'static str, Option<String>)>,
    pub arguments: Vec<String>,
}

impl JobLine {
    pub fn option_words(&self) -> impl Iterator<Item = &str> {
        self.options.iter().flat_map(|(name, value)| [Some(*name), value.as_deref()]).flatten()
    }
}

/// The parts of a job's line, as its file has them.
pub struct Written<'a> {
    pub application: Option<&'a Text>,
    pub class: Option<&'a Text>,
    pub arguments: &'a [Text],
    /// Those that have no key.
    pub options: &'a [JobOption],
}

/// One of a job's `options`.
pub struct JobOption {
    pub option: &'static SparkOption,
    /// The property that it sets.
    pub key: Option<String>,
    pub value: Option<Text>,
    pub place: Place,
}

impl JobOption {
    /// An option that has a key is a setting of the job's, so that it ranks as the job does.
    pub fn setting(&self, job: &Owner) -> Option<WrittenSetting> {
        let origin = Origin::Profile(Owner { option: Some(self.option.name), ..job.clone() }, self.place.clone());
        let value = self.value.as_ref().map_or("true", |value| &value.value);
        let setting = Setting::new(&self.key.as_deref()?.into(), value, Source::Profile, origin);
        Some(WrittenSetting::new(setting, Vec::from_iter(self.value.clone())))
    }
}

/// The words are told apart before any variable is replaced, so that no variable's value can become an option.
pub fn options(words: &[Text]) -> Result<Vec<JobOption>, FileError> {
    let mut options = Vec::new();
    let mut words = words.iter();
    while let Some(Text { value: word, place }) = words.next() {
        let (name, attached) = word.split_once('=').map_or((&**word, None), |(name, value)| (name, Some(value)));
        let option = SparkOption::named(name).ok_or_else(|| unknown(name, place))?;
        if NOT_FOR_JOBS.contains(&option.name) {
            return Err(FileError::new(place, format!("with {name}, Spark would not run the job"), "remove it"));
        }
        let mut value = match (option.value, attached) {
            (None, None) => None,
            (None, Some(_)) => return Err(FileError::new(place, format!("{name} takes no value"), "write it alone")),
            (Some(_), Some(value)) => Some(Text { value: value.to_owned(), place: place.clone() }),
            (Some(kind), None) => {
                let lacks =
                    || FileError::new(place, format!("{name} has no value"), format!("write \"{name}\", \"{kind}\""));
                Some(words.next().ok_or_else(lacks)?.clone())
            }
        };
        let mut key = option.key.map(str::to_owned);
        if let ("--conf", Some(text)) = (option.name, &mut value) {
            let lacks =
                || FileError::new(&text.place, "--conf takes KEY=VALUE", "put the setting under the job's `conf`");
            let (name, rest) = text.value.split_once('=').ok_or_else(lacks)?;
            refuse_variable_key(name, &text.place)?;
            (key, text.value) = (Some(name.to_owned()), rest.to_owned());
        }
        options.push(JobOption { option, key, value, place: place.clone() });
    }
    Ok(options)
}

fn unknown(name: &str, place: &Place) -> FileError {
    let shown = excerpt(&Redactor::default().text(name.split(' ').next().unwrap_or_default()));
    if !name.starts_with('-') {
        let fix = "give each value after its option; the application's own words go under `arguments`";
        return FileError::new(place, "this word of `options` is not an option of spark-submit", fix);
    }
    let fix = if name.contains(' ') {
        "write the option and its value as two items of the list".to_owned()
    } else if own_option(name).is_some() {
        "it is sparkrig's own; use the job's `extends`, `vars`, `cluster`, `sizing` or `allow`".to_owned()
    } else if let Some(meant) = nearest(name, OPTIONS.iter().map(|option| option.name)) {
        format!("did you mean `{meant}`?")
    } else {
        "the application's own options go under `arguments`".to_owned()
    };
    FileError::new(place, format!("this is not an option of spark-submit: {shown}"), fix)
}

/// Each word that cannot be used is left as far as it is known, and is added to `unresolved`.
pub fn line(job: &Written, expander: &mut Expander, unresolved: &mut Vec<Unresolved>) -> JobLine {
    let mut word = |text: &Text| {
        let expanded = expander.expand(text);
        let is_named_secret = |unknown: Reference| Redactor::default().is_named_secret(unknown.bare_name(), "unknown");
        let is_secret = match expanded.unresolved {
            None => expanded.is_surely_secret,
            Some(_) => references(&expanded.text).any(is_named_secret),
        };
        if is_secret {
            unresolved.push(secret_on_line(text));
        } else if expanded.text.contains('\0') {
            let error = FileError::new(&text.place, "a command line cannot hold a NUL character", "remove it");
            unresolved.push(Unresolved::invalid(error));
        }
        unresolved.extend(expanded.unresolved.clone());
        if is_secret { expanded.shown() } else { expanded.text }
    };
    let class = job.class.map(|class| ("--class", Some(class)));
    let keyless = class.into_iter().chain(job.options.iter().map(|given| (given.option.name, given.value.as_ref())));
    let mut line = JobLine {
        options: keyless.map(|(name, value)| (name, value.map(&mut word))).collect(),
        application: job.application.map(&mut word).unwrap_or_default(),
        arguments: job.arguments.iter().map(&mut word).collect(),
        resource: String::new(),
    };
    if let Some(Text { place, .. }) = job.application {
        if line.application.is_empty() {
            let error = FileError::new(place, "the job's application is empty", "name a .py file or a jar");
            unresolved.push(Unresolved::invalid(error));
        }
        let folder = place.path().parent().unwrap_or(Path::new("/"));
        line.resource = resource(&line.application, folder);
        let own = expander.root_at(place);
        let mut roots = own.as_deref().into_iter().chain(expander.roots());
        if let Some(url) = roots.find_map(|root| paths::application_url(&line.resource, root)) {
            line.resource = url;
        }
    }
    line
}

fn secret_on_line(text: &Text) -> Unresolved {
    let names: Vec<_> = references(&text.value).map(|reference| reference.written).collect();
    Unresolved::invalid(FileError::new(
        &text.place,
        format!("{} is a secret, and every user could read it in the job's arguments", excerpt(&names.join(" or "))),
        "have the application read it from the environment or from a Spark property; \
         if it is no secret, give the variable another name",
    ))
}

fn resource(application: &str, folder: &Path) -> String {
    let has_scheme = application.split_once(':').is_some_and(|(scheme, _)| !scheme.contains('/'));
    if has_scheme || application == NO_FILE {
        return application.to_owned();
    }
    folder.join(application.trim_start_matches("./")).to_string_lossy().into_owned()
}
