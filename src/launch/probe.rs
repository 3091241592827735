//! Finds out what the merged settings need known.

use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;
use std::rc::Rc;

use super::plan;
use crate::app::jar;
use crate::base::env::Env;
use crate::base::error::Result;
use crate::base::secret::Redactor;
use crate::cluster::shape::{Limits, Shape};
use crate::learn::{self, earlier};
use crate::merge::{
    self, Action, Choices, Contact, EarlierRuns, Facts, HISTORY_SERVER, Inputs, Merged, Needs, Purpose, SecretValues,
    ShapeSource, Watching,
};
use crate::profile::{Fields, Selection};
use crate::runs::eventlog::{Application, Lookup};
use crate::runs::record::{self, Place, Records};
use crate::runtime::disk::Disk;
use crate::settings::read_secret;
use crate::sizing::{DriverLimits, Scope, machine};
use crate::spark::key::{self, Key};
use crate::spark::line::{Kind, Line};
use crate::spark::master::{DeployMode, Manager, Master, Target};
use crate::sys::locale;
use crate::{cluster, warm};

/// The settings and variables with which a subcommand asks a manager or reads a log, as a dry run would.
pub fn contact_for(merged: &Merged) -> Contact<'_> {
    merged.contact(Action::DryRun, &secrets(merged, Action::DryRun))
}

/// For text that a job with these settings may have written. It knows the value of each of their secrets.
pub fn redactor(merged: &Merged) -> Redactor {
    let values = secrets(merged, Action::DryRun);
    let (mut redactor, _) = plan::secrets::redactor(&merged.settings, &merged.selection, &values, Action::DryRun);
    plan::record::declare_secrets(&mut redactor, &merged.settings, &[], &[], &merged.env);
    redactor
}

/// `None` where the master has no manager to ask.
pub fn detect(inputs: &Inputs, merged: &Merged) -> Option<Result<Shape>> {
    merged.target.master.manager()?;
    shape(inputs, merged, ShapeSource::Detected(Scope::Whole), &contact_for(merged))
}

pub fn facts(inputs: &Inputs, merged: &Merged, needs: &Needs) -> Result<Facts> {
    let Inputs { line, choices, install, .. } = inputs;
    let secrets = secrets(merged, choices.action);
    let contact = merged.contact(choices.action, &secrets);
    let shape = shape(inputs, merged, needs.shape_source, &contact);
    let is_here = choices.destination.is_here();

    let jar = if is_here && line.kind == Kind::Jvm { merge::local_application(line) } else { None };
    let main_class = line.last("--class").map(|class| class.text());
    let open_jar = || File::open(jar.as_ref().filter(|jar| jar.is_file())?).ok().map(BufReader::new);
    let may_fill_sizes = needs.shape_source == ShapeSource::Detected(Scope::Shared) && matches!(shape, Some(Ok(_)));
    let jar_keys =
        may_fill_sizes.then(open_jar).flatten().and_then(|jar| jar::sizing_keys(jar, main_class.as_deref()).ok());
    let may_show_secret = choices.action.plans_launch() && declares_secret(&merged.selection);
    let names_pattern = may_show_secret.then(open_jar).flatten().is_some_and(|jar| {
        jar::named_keys(jar, main_class.as_deref(), redaction_key).is_ok_and(|keys| !keys.is_empty())
    });

    let disk = Disk::default();
    let drives_here = is_here && merged.submitted_to.mode == DeployMode::Client;
    let runs_locally =
        is_here && !merged.target.is_remote && is_local(&merged.submitted_to) && is_local(&merged.target);
    // An export may be run later, when nothing checks that the archive still fits.
    let may_use_archive = choices.action.plans_launch() && runs_locally;
    // Only some locales let text through that is not ASCII.
    let needs_locale = merged.selection.settings.iter().any(|it| !it.key.is_ascii() || !it.value.is_ascii());
    let sizes_by_cores = needs.options.partitions_per_core.is_some() || needs.options.hash_joins.is_some();
    let needs_cores = sizes_by_cores && drives_here && needs.shape_source == ShapeSource::Local;
    Ok(Facts {
        class_archive: if may_use_archive { warm::find(merged.runtime(install, &disk)) } else { None },
        jar_keys,
        jar_naming_pattern: jar.filter(|_| names_pattern),
        files: Some(Rc::new(disk)),
        shape,
        // A path that we may not look at is not known to be missing.
        missing_paths: merged.paths(line).into_iter().filter(|path| matches!(path.try_exists(), Ok(false))).collect(),
        secrets,
        is_locale_utf8: needs_locale && locale::is_utf8(&merged.env),
        machine: if drives_here { machine::memory(&merged.env) } else { None },
        machine_cores: needs_cores.then(machine::cores),
        driver_limits: if needs.fills && drives_here {
            // A kept server's own use of memory must not change the heap by which the next run finds it.
            let limits = driver_limits(needs.shape_source, &merged.env);
            let is_kept = merged.selection.fields.keep_warm == Some(true)
                && matches!(line.kind, Kind::Server | Kind::PythonShell);
            DriverLimits { available: limits.available.filter(|_| !is_kept), ..limits }
        } else {
            DriverLimits::default()
        },
        earlier_runs: if needs.fills { earlier_runs(inputs, merged, &contact)? } else { None },
        file: if drives_here { None } else { application_file(line) },
        watching: watching(line, choices, &merged.selection.fields, &inputs.env),
    })
}

/// For a launch that is watched, this makes the folder of its record.
fn watching(line: &Line, choices: &Choices, fields: &Fields, env: &Env) -> Watching {
    if choices.purpose != Purpose::Application || !choices.action.plans_launch() || !choices.destination.is_here() {
        return Watching::No;
    }
    // Spark's daemon scripts take a server for dead unless its process is called `java`.
    if line.is_interactive() || line.kind == Kind::Server {
        let of_exec = env.path(record::VARIABLE).filter(|_| line.kind == Kind::PythonShell);
        return of_exec.and_then(Place::existing).map_or(Watching::No, Watching::ByExec);
    }
    match choices.action {
        _ if !choices.watches(fields) => Watching::No,
        Action::Launch => Watching::Here(Place::create(&Records::of(env))),
        _ => Watching::Here(Place::foreseen(&Records::of(env))),
    }
}

fn is_local(target: &Target) -> bool {
    target.master == Master::Local && target.mode == DeployMode::Client
}

fn declares_secret(selection: &Selection) -> bool {
    selection.settings.iter().any(|setting| setting.secret().is_some())
        || selection.variables.iter().any(|variable| variable.value.is_secret)
        || selection.uses.iter().any(|used| used.value.is_secret)
}

fn redaction_key(text: &[u8]) -> Option<&'static Key> {
    memchr::memmem::find(text, key::REDACTION_REGEX.as_bytes()).map(|_| &key::REDACTION_REGEX)
}

pub fn secrets(merged: &Merged, action: Action) -> SecretValues {
    let mut secrets = SecretValues::default();
    for setting in &merged.selection.settings {
        let Some(secret) = setting.secret().filter(|secret| secrets.get(secret).is_none()) else { continue };
        let wins = merged.settings.submitted(&setting.key).is_some_and(|winner| winner.secret() == Some(secret));
        match read_secret(setting, secret, &merged.env) {
            Ok(value) => _ = secrets.values.insert(secret.clone(), value),
            Err(error) if wins && action.plans_launch() => secrets.missing.push(error),
            Err(_) => {}
        }
    }
    secrets
}

fn driver_limits(source: ShapeSource, env: &Env) -> DriverLimits {
    match source {
        ShapeSource::Nothing | ShapeSource::Detected(Scope::Shared) => DriverLimits::default(),
        ShapeSource::Declared(_) | ShapeSource::Detected(_) => machine::process_limits(env),
        ShapeSource::Local => DriverLimits { available: machine::available(env), ..machine::process_limits(env) },
    }
}

fn shape(inputs: &Inputs, merged: &Merged, source: ShapeSource, contact: &Contact) -> Option<Result<Shape>> {
    let query = plan::query(inputs, merged, contact);
    match source {
        ShapeSource::Nothing | ShapeSource::Local => None,
        ShapeSource::Declared(declared) => {
            // This machine's Hadoop files do not describe a platform's cluster. EMR's YARN counts only memory.
            let is_hosted = inputs.choices.destination.platform().is_some();
            let hosted = Limits { places_by_cores: query.master.manager() != Some(Manager::Yarn), ..Limits::default() };
            let limits = if is_hosted { hosted } else { cluster::configured_limits(&query) };
            Some(Ok(declared.shape(query.master.manager()?, limits)))
        }
        ShapeSource::Detected(_) => match merged.withheld.as_ref().and_then(|withheld| withheld.master.clone()) {
            Some(error) => Some(Err(error)),
            None => Some(cluster::detect(&query)),
        },
    }
}

fn earlier_runs(inputs: &Inputs, merged: &Merged, contact: &Contact) -> Result<Option<EarlierRuns>> {
    let log = merge::size_from(&inputs.choices, inputs.line.kind, &merged.selection.fields.sizing, &merged.settings)?;
    let Some(log) = log else { return Ok(None) };
    let option = |name| inputs.line.last(name).map(|given| given.text().into_owned());
    let is_named_by_code = merged.unsettled.may_set(&key::APP_NAME);
    let application = Application {
        name: if is_named_by_code { None } else { merged.conf.get(&key::APP_NAME).map(str::to_owned) },
        resource: inputs.line.application().unwrap_or_default().to_string_lossy().into_owned(),
        main_class: option("--class"),
        file: application_file(&inputs.line),
        proxy_user: option("--proxy-user"),
        identity: merged.identity(&inputs.choices.profiles),
    };
    let lookup = lookup_with(merged, contact, inputs.choices.history_server.clone());
    let history = earlier::earlier_runs(log, lookup, application)?;
    Ok(Some(EarlierRuns { advice: learn::advice(&history), error: history.error }))
}

/// Where event logs are sought. A server that an option names beats the settings.
pub fn lookup(merged: &Merged, history_server: Option<String>) -> Lookup {
    lookup_with(merged, &contact_for(merged), history_server)
}

fn lookup_with(merged: &Merged, contact: &Contact, history_server: Option<String>) -> Lookup {
    let conf = contact.event_log_conf(&merged.settings);
    let history_server = history_server.or_else(|| conf.get(&HISTORY_SERVER).map(str::to_owned));
    let records = Records::of(&std::env::vars_os().collect());
    Lookup { conf, env: contact.env.clone(), history_server, records, wants_plans: false }
}

fn application_file(line: &Line) -> Option<PathBuf> {
    std::path::absolute(merge::local_application(line)?).ok()
}
