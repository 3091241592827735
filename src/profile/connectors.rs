//! The shipped `with-*` profiles, which add the release of a library that fits this Spark.

use super::context::Context;
use super::error::FileError;
use super::format::file::Profile;
use super::format::node::Placed;
use super::format::table::Defined;
use super::name::Name;
use super::releases;
use crate::base::document::{Document, Place};
use crate::base::prose::listed;
use crate::runtime::comet;
use crate::runtime::library::{self, Library};
use crate::settings::{Form, Origin, Owner, Setting, Source};
use crate::spark::build::Build;
use crate::spark::key;
use crate::spark::version::Version;

const PREFIX: &str = "with-";
const PROFILES: [(&str, &str); 5] = [
    ("with-avro", "The Avro format for this Spark"),
    ("with-delta", "Delta Lake for this Spark, with its extension and catalog"),
    ("with-iceberg", "Iceberg for this Spark, with its extension"),
    ("with-kafka", "The Kafka connector for this Spark"),
    ("with-s3a", "The S3 connector for this Spark's Hadoop"),
];

pub fn is_connector(name: &str) -> bool {
    PROFILES.iter().any(|&(profile, _)| profile == name)
}

/// They have no settings until a launch chooses one, so the table of libraries costs other launches nothing.
pub fn profiles() -> impl Iterator<Item = (&'static str, Defined<Profile>)> {
    // Settings are told apart by their places, so each profile gets a line.
    let document = Document::new("libraries.toml", "\n".repeat(PROFILES.len()));
    PROFILES.into_iter().enumerate().map(move |(at, (name, description))| {
        let place = document.line(at + 1);
        let description = Some(Placed { value: description.to_owned(), place: place.clone() });
        (name, Defined { value: Profile { description, ..Profile::default() }, place, errors: vec![] })
    })
}

/// The settings of a shipped `with-*` profile, and why its package is not known. None for any other profile.
pub fn settings(name: Name, place: &Place, context: &Context) -> Option<(Vec<Setting>, Option<FileError>)> {
    if !place.path().is_relative() {
        return None;
    }
    let library = library::named(name.text().strip_prefix(PREFIX)?)?;
    let owner = &name.owner();
    let setting = |key: &str, value: &str, is_appended: bool| Setting {
        form: if is_appended { Form::Append } else { Form::Plain },
        ..Setting::new(&key.into(), value, Source::Profile, Origin::Profile(owner.clone(), place.clone()))
    };
    let package = context.build().and_then(|build| library.package(&build));
    let error = package.is_none().then(|| no_release(owner, library, place, context));
    let package = package.unwrap_or_else(|| format!("({} for this Spark)", library.title));
    let needed = library.settings.iter().map(|needed| setting(&needed.key, &needed.value, needed.is_list_item()));
    Some((needed.chain([setting(&key::PACKAGES, &package, true)]).collect(), error))
}

fn no_release(owner: &Owner, library: &Library, place: &Place, context: &Context) -> FileError {
    let title = &library.title;
    let own = if library.name == comet::NAME {
        "a jar built for this Spark with --jars, or leave this profile out"
    } else {
        "a release yourself with --packages in place of this profile"
    };
    let Some(release) = context.built_in("spark", place.path()) else {
        let message = format!("{owner} cannot choose a release of {title}, since Spark's version is not known");
        return FileError::new(place, message, "state it, as in --spark-version 3.5.10");
    };
    let scala = context.build().map(|build| format!(" with Scala {}", build.scala)).unwrap_or_default();
    let has_release = |version: &Version| {
        Build::new(&version.to_string(), None, None).is_some_and(|build| library.package(&build).is_some())
    };
    let versions = listed(releases::known_versions().filter(has_release));
    FileError::new(
        place,
        format!("{owner}: no release of {title} exists for Spark {release}{scala}, as far as sparkrig knows"),
        format!("use one of Spark {versions}, or name {own}"),
    )
}
