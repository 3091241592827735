//! `requires` and `group`.

use std::collections::HashMap;

use crate::base::prose::excerpt;
use crate::profile::context::Context;
use crate::profile::error::FileError;
use crate::profile::format::field::Scalar;
use crate::profile::library::Library;
use crate::profile::name::Name;
use crate::profile::variables::{Cause, Expander, Unresolved};

/// Why these profiles cannot be used together, or with this Spark.
pub fn unmet(library: &Library, names: &[Name], context: &Context, expander: &mut Expander) -> Vec<Unresolved> {
    let mut unmet = Vec::new();
    let mut groups = HashMap::new();
    for &name in names {
        let profile = library.get(name);
        let (requires, unresolved) = profile.requires.resolve(expander);
        unmet.extend(unresolved);
        if let (Some(range), Some(release)) = (requires.spark, context.release())
            && !range.includes(release)
        {
            let is_assumed = context.install.is_some_and(|install| install.release.is_none());
            let actual = if is_assumed { "sparkrig assumes" } else { "this is" };
            let message = format!("{} requires Spark {}, and {actual} Spark {release}", name.owner(), range.show());
            let fix =
                "launch it with such a Spark; with --dry-run, --spark-version plans for one that is not installed";
            unmet.push(Unresolved::new(Cause::OtherSpark, FileError::new(&range.place, message, fix)));
        }
        let Some(text) = &profile.group else { continue };
        match expander.plain(text) {
            Err(unresolved) => unmet.push(unresolved),
            Ok(group) => {
                if let Some(other) = groups.insert(group.clone(), name) {
                    let other = other.owner();
                    let name = name.owner();
                    let group = excerpt(&group);
                    let message = format!("{other} and {name} are both of the group `{group}`, and a launch takes one");
                    let fix = "leave one out; look in --profile, in SPARKRIG_PROFILE and in each `extends`";
                    unmet.push(Unresolved::invalid(FileError::new(&text.place, message, fix)));
                }
            }
        }
    }
    unmet
}
