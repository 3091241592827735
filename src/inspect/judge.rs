//! Judges profiles and jobs by their settings alone, for `sparkrig profiles`.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use crate::base::error::Result;
use crate::base::finding::{Finding, Level};
use crate::check;
use crate::cluster::shape::Limits;
use crate::install::Install;
use crate::launch::plan;
use crate::launch::record::Record;
use crate::merge::{Action, Choices, Destination, Facts, Inputs, merge_with};
use crate::profile::plain_secrets::{self, PlainSecret};
use crate::profile::{Cause, ClusterChoice, FileError, Name, Profiles, Selection, Unresolved};
use crate::settings::{Owner, Setting};
use crate::spark::key;
use crate::spark::master::Manager;

/// Resolving every profile of a chain takes quadratic time. So all of them together may apply this many profiles,
/// and `MAX_APPLIED_EACH` more for each profile in the files.
const MAX_APPLIED: usize = 50_000;
const MAX_APPLIED_EACH: usize = 16;
/// These judge a key's name, so they hold even where its value is not known yet.
const OF_NAMES: [&str; 3] = ["unknown-key", "not-a-spark-key", "old-key"];
/// A launch's checks that also need no more than the profiles.
const OF_LAUNCH: [&str; 3] = ["does-not-fit", "locked", "unexpanded"];

/// What is wrong in all the profiles and jobs, each thing once.
#[derive(Default)]
pub struct Inspection {
    /// By place and message.
    faults: BTreeMap<(String, String), Unresolved>,
    /// By message.
    findings: BTreeMap<String, Finding>,
    /// Those that were checked without their bases.
    pub checked_alone: Vec<Owner>,
}

impl Inspection {
    pub fn faults(&self, cause: Cause) -> impl Iterator<Item = &FileError> {
        self.faults.values().filter(move |found| found.cause == cause).map(|found| &found.fault)
    }

    /// Each fails a team's CI, so each is an error.
    pub fn findings(&self) -> Vec<Finding> {
        self.findings.values().map(|finding| Finding { level: Level::Error, ..finding.clone() }).collect()
    }

    fn add_faults(&mut self, found: impl IntoIterator<Item = Unresolved>) {
        let faults = found.into_iter().filter(|found| found.cause >= Cause::Circular);
        self.faults.extend(faults.map(|found| ((found.fault.place.to_string(), found.fault.message.clone()), found)));
    }

    fn add_findings(&mut self, findings: impl IntoIterator<Item = Finding>) {
        self.findings.extend(findings.into_iter().map(|finding| (finding.message.clone(), finding)));
    }
}

pub fn inspect(inputs: &Inputs, selection: Selection) -> Result<Record> {
    Ok(plan::assuming(inputs, merge_with(inputs, selection)?, &Facts::default())?.record)
}

pub fn inspect_all(inputs: &Inputs) -> Inspection {
    let library = &inputs.profiles.library;
    let mut found = Inspection::default();
    found.add_faults(library.faults_outside_profiles(&inputs.context()));
    found.add_findings(plain_secrets::outside_profiles(library).into_iter().map(plain_secret));
    let order = library.bases_first();
    let locked = library.locked_keys();
    let mut allowance = MAX_APPLIED + MAX_APPLIED_EACH * order.len();
    // A profile that does not resolve has a fault, which is reported as such.
    for name in order.into_iter().filter(|&name| library.get(name).2.is_empty()) {
        let is_whole = allowance > 0;
        if is_whole {
            allowance = allowance.saturating_sub(library.full_lineage(&[name], &inputs.context()).nodes.len());
        } else {
            found.checked_alone.push(name.owner());
        }
        for release in library.releases_to_check(name, &inputs.context()) {
            let other = release.map(|release| {
                let install = Install { release: Some(release.to_string()), ..Install::default() };
                Inputs { install, ..with_choices(inputs, inputs.choices.clone()) }
            });
            inspect_one(other.as_ref().unwrap_or(inputs), name, is_whole, &locked, &mut found);
        }
    }
    found
}

fn inspect_one(inputs: &Inputs, name: Name, is_whole: bool, locked: &HashSet<&str>, found: &mut Inspection) {
    let library = &inputs.profiles.library;
    let context = inputs.context();
    let lineage = if is_whole { library.full_lineage(&[name], &context) } else { Default::default() };
    let names = if is_whole { lineage.nodes } else { vec![name] };
    // Only what bears on its own keys. All the keys of a large base, for each profile, would be quadratic.
    let selection = Selection::part_of(library, &names, &context, &|owner, key| {
        owner == name || check::compares(key) || locked.contains(&**key)
    });
    found.add_faults(selection.uses.iter().filter_map(|used| used.value.unresolved.clone()));
    if is_whole {
        found.add_faults(lineage.unresolved.into_iter().chain(selection.obstacles.clone()));
        found.add_faults(library.faults_in_vars(&names, &context));
    }
    if !selection.allows("secret-exposed") {
        found.add_findings(plain_secrets::in_profile(library, name, &selection).into_iter().map(plain_secret));
    }
    if is_whole && (selection.cluster.is_some() || !selection.locks.is_empty() || !selection.warnings.is_empty()) {
        for finding in as_launch(inputs, selection.clone()).unwrap_or_default() {
            let message = format!("{}: {}", name.owner(), finding.message);
            // Bases come first, so it is the weakest profile with this mistake that is named.
            found.findings.entry(finding.message.clone()).or_insert(Finding { message, ..finding });
        }
    }

    let is_own = |setting: &&Setting| setting.origin.is_of(&name.owner());
    let own: HashSet<String> =
        selection.settings.iter().filter(is_own).map(|setting| setting.key.to_string()).collect();
    let unknown = selection.uses.iter().filter(|used| used.value.unresolved.is_some());
    let unknown: HashSet<String> = unknown.map(|used| used.name.clone()).collect();
    let is_its_own = |finding: &Finding| match &finding.key {
        Some(key) if unknown.contains(key) && !OF_NAMES.contains(&finding.check) => false,
        _ if finding.check == "contradiction" => is_whole,
        key => key.as_ref().is_some_and(|key| own.contains(key)),
    };
    let findings = inspect(inputs, selection).map(|record| record.findings).unwrap_or_default();
    found.add_findings(findings.into_iter().filter(is_its_own));
}

/// Sizes and checks it as a launch on its own cluster. Like `sparkrig size`, it takes an unknown manager for YARN.
fn as_launch(inputs: &Inputs, selection: Selection) -> Result<Vec<Finding>> {
    let merged = merge_with(inputs, selection)?;
    let manager = if merged.conf.has(&key::MASTER) { merged.target.master.manager() } else { Some(Manager::Yarn) };
    let (destination, shape) = match (&merged.selection.cluster, manager) {
        (Some(ClusterChoice::Declared { shape, .. }), Some(manager)) => {
            (Destination::Manager(manager), Some(Ok(shape.shape(manager, Limits::default()))))
        }
        _ => (Destination::Unknown, None),
    };
    let inputs = with_choices(inputs, Choices { action: Action::DryRun, destination, ..Choices::default() });
    let plan = plan::assuming(&inputs, merge_with(&inputs, merged.selection)?, &Facts { shape, ..Facts::default() })?;
    Ok(plan.record.findings.into_iter().filter(|finding| OF_LAUNCH.contains(&finding.check)).collect())
}

/// Without the library, whose faults a launch's checks would seek again for each profile.
fn with_choices(inputs: &Inputs, choices: Choices) -> Inputs {
    let is_launch = choices.action != Action::Inspect;
    let library = if is_launch { Rc::default() } else { Rc::clone(&inputs.profiles.library) };
    let profiles = Profiles { library, ..Profiles::default() };
    Inputs { choices, install: inputs.install.clone(), profiles, host: inputs.host, ..Inputs::default() }
}

fn plain_secret(PlainSecret { holder, origin, key }: PlainSecret) -> Finding {
    let fix = match &key {
        Some(key) => format!("change the secret, and name its variable under `from_env`: \"{key}\" = \"VARIABLE\""),
        None => "change the secret, and keep it in the environment: ${{ env.NAME }}".to_owned(),
    };
    let message = format!("the secret in {holder} ({}) is plain text in the file", origin.brief());
    Finding { check: "secret-exposed", level: Level::Error, key, message, fix }
}
