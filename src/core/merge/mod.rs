//! Merges the layers into winners, each with its origin. `docs/precedence.md` states the order.

mod builder;
mod code;
mod earlier_runs;
mod environment;
mod indirect;
mod layers;
mod locks;
mod needs;
mod trust;
mod variables;

use std::collections::BTreeSet;

pub use code::{COMPUTED, Unsettled, add_code};
pub use earlier_runs::{HISTORY_SERVER, SIZE_FROM};
use environment::Environment;
pub use indirect::deliver_to_yarn;
pub use locks::{Breach, Breaker, breaches};
pub use needs::{EarlierRuns, Facts, Needs, ShapeSource, named_files};
pub use trust::{Contact, Withheld, merge, merge_trusted};

use crate::core::common::env::Env;
use crate::core::common::error::{Error, Result};
use crate::core::profile::Selection;
use crate::core::request::{Destination, Inputs};
use crate::core::settings::{Form, Origin, Setting, Settings, Source, Variable};
use crate::core::spark::conf::Conf;
use crate::core::spark::install::Install;
use crate::core::spark::key::{self, Key};
use crate::core::spark::master::{DeployMode, Manager, Master, Target};
use crate::core::spark::properties::Properties;

#[derive(Debug)]
pub struct Merged {
    pub selection: Selection,
    /// The launcher's environment.
    pub env: Env,
    /// The variables that profiles add to it or change, with their final values.
    pub added_env: Vec<Variable>,
    /// Every value that was offered for a variable that a profile sets, with the variable's name as its key.
    pub offered_env: Settings,
    pub settings: Settings,
    /// The values of `settings` that are in force.
    pub conf: Conf,
    /// Where `spark-submit` is told to run the application.
    pub submitted_to: Target,
    /// Where it runs, once its code has had its say.
    pub target: Target,
    /// Flags that Spark drops for this master or deploy mode.
    pub dropped: Vec<Setting>,
    /// Keys that Spark drops for lack of `spark.`.
    pub foreign: Vec<Setting>,
    pub code: Unsettled,
    pub withheld: Option<Withheld>,
    pub notes: Vec<String>,
}

impl Merged {
    /// Gives keys the values of a fix, in place of all that they had, also in the application's code.
    pub fn replace_values(&mut self, values: &[(Key, String)], inputs: &Inputs) {
        for (key, value) in values {
            self.settings.remove(key);
            self.settings.put_over(Setting::new(key, value, Source::Conf, Origin::Option("--conf", None)));
            self.dropped.retain(|flag| flag.key != *key);
            self.code.too_late.retain(|late| late.key != *key);
        }
        self.conf = self.settings.conf(inputs.install.version());
        let (conf, is_remote) = (&self.conf, self.target.is_remote);
        let submitted = |key: &Key| self.settings.submitted(key).map(|setting| setting.value.as_str());
        self.submitted_to = target(submitted(&key::MASTER), submitted(&key::DEPLOY_MODE), is_remote, inputs);
        self.target = target(conf.get(&key::MASTER), conf.get(&key::DEPLOY_MODE), is_remote, inputs);
    }
}

pub fn merge_with(inputs: &Inputs, selection: Selection) -> Result<Merged> {
    let (version, mut notes) = (inputs.install.version(), Vec::new());
    let Environment { env, added: added_env, offered: offered_env } =
        environment::merge(&inputs.env, selection.fields.env.values(), &inputs.install);
    notes.extend(environment::may_be_undone(&added_env, &inputs.install.set_after_us));
    let platform = inputs.choices.destination.platform();
    let is_read = |key: &Key| key.is_sparks() || platform.is_some_and(|platform| platform.has_own_key(key));
    let (mut offered, foreign): (Vec<_>, Vec<_>) =
        offers(inputs, &selection, &env).partition(|setting| is_read(&setting.key));
    indirect::settle_remote(&mut offered, &mut notes);
    let last = |key: &Key| offered.iter().rfind(|setting| setting.key == *key).map(|setting| setting.value.as_str());
    let submitted_to = target(last(&key::MASTER), last(&key::DEPLOY_MODE), last(&key::REMOTE).is_some(), inputs);
    let (mut dropped, kept): (Vec<_>, Vec<_>) =
        offered.into_iter().partition(|setting| layers::is_dropped(setting, &submitted_to));
    dropped.retain(Setting::is_flag);

    let appended: BTreeSet<_> =
        kept.iter().filter(|setting| matches!(setting.form, Form::Append)).map(|setting| setting.key.clone()).collect();
    let mut settings = Settings::default();
    settings.extend(kept);
    appended.iter().for_each(|key| settings.join_appends(key));
    require_site_for_appends(inputs, &settings)?;
    indirect::respect_old_spellings(&mut settings, version);
    indirect::add_system_properties(&mut settings, &env, &submitted_to);
    // An export is run elsewhere, or later, without this variable.
    if inputs.choices.action.plans_launch() && inputs.choices.destination.is_here() {
        indirect::add_heap_option(&mut settings, &env, &submitted_to);
    }
    indirect::add_hiveconf(&mut settings, &inputs.line);
    indirect::overwrite_supervise(&mut settings, &submitted_to);
    for (key, default) in [(&key::MASTER, "local[*]"), (&key::DEPLOY_MODE, "client")] {
        let has_default = inputs.choices.destination.is_here() && !submitted_to.is_remote && !may_miss_settings(inputs);
        if has_default && settings.property(key).is_none() {
            settings.put_over(Setting::new(key, default, Source::Default, Origin::Default));
        }
    }
    builder::add(&mut settings, &inputs.choices.on_builder);
    let code = Unsettled::default();
    let conf = settings.conf(version);
    let target = target(conf.get(&key::MASTER), conf.get(&key::DEPLOY_MODE), conf.has(&key::REMOTE), inputs);
    Ok(Merged {
        selection,
        env,
        added_env,
        offered_env,
        settings,
        conf,
        submitted_to,
        target,
        dropped,
        foreign,
        code,
        withheld: None,
        notes,
    })
}

/// Weakest first.
fn offers(inputs: &Inputs, selection: &Selection, env: &Env) -> impl Iterator<Item = Setting> {
    let files = &inputs.files;
    let site = if inputs.line.hides_site() { None } else { files.site.as_ref() };
    let destination = inputs.choices.destination;
    let sees_variables = destination.is_here() && inputs.install.unread.is_none();
    let variables = sees_variables.then(|| layers::environment(env, inputs.line.kind, inputs.install.version()));
    let site = site.into_iter().flat_map(|file| layers::file(file, Source::Site));
    let (weaker, stronger) = selection.settings.split_at(selection.below_jobs_files);
    let (jobs_files, typed_files) = properties_files(inputs, selection);
    (destination.platform().into_iter().flat_map(layers::platform))
        .chain(variables.into_iter().flatten())
        .chain(site.filter(|setting| !inputs.install.may_replace(&setting.key)))
        .chain(weaker.iter().cloned())
        .chain(jobs_files.into_iter().flat_map(|file| layers::file(file, Source::PropertiesFile)))
        .chain(stronger.iter().cloned())
        .chain(typed_files.into_iter().flat_map(|file| layers::file(file, Source::PropertiesFile)))
        .chain(builder::for_launcher(layers::line(&inputs.line), &inputs.choices.on_builder))
}

/// Those that the job's `options` name, which rank just below the job, and those that the user typed.
fn properties_files<'a>(inputs: &'a Inputs, selection: &Selection) -> (Vec<&'a Properties>, Vec<&'a Properties>) {
    let Inputs { files, line, .. } = inputs;
    let in_job = |name| selection.line.iter().flat_map(|job| &job.options).filter(|given| given.0 == name).count();
    let is_own_typed = line.all("--properties-file").count() > in_job("--properties-file");
    let mut jobs_files: Vec<_> = files.own.iter().chain(&files.extra).collect();
    let of_job = if is_own_typed { 0 } else { usize::from(files.own.is_some()) + in_job("--extra-properties-file") };
    let typed_files = jobs_files.split_off(of_job.min(jobs_files.len()));
    (jobs_files, typed_files)
}

fn target(master: Option<&str>, mode: Option<&str>, is_remote: bool, inputs: &Inputs) -> Target {
    let mode = if mode == Some("cluster") { DeployMode::Cluster } else { DeployMode::Client };
    let master = match (inputs.choices.destination, master) {
        (Destination::Platform(platform), _) => {
            return Target { master: platform.master.clone(), mode: platform.mode, is_remote };
        }
        (Destination::Manager(Manager::Yarn), _) => Master::Yarn,
        (Destination::Manager(Manager::Standalone), _) => Master::Standalone(Vec::new()),
        (Destination::Manager(Manager::Kubernetes), _) => Master::Kubernetes(String::new()),
        (_, Some(url)) => Master::parse(url),
        (Destination::Here, None) if !may_miss_settings(inputs) => Master::Local,
        (_, None) => Master::Other,
    };
    Target { master, mode, is_remote }
}

/// Whether Spark may get settings that we cannot see, so that its defaults cannot be claimed.
fn may_miss_settings(inputs: &Inputs) -> bool {
    inputs.install.unread.is_some() || inputs.install.hides_site() && !inputs.line.hides_site()
}

/// With nothing to append to, our value would replace whatever an unseen site file holds.
fn require_site_for_appends(inputs: &Inputs, settings: &Settings) -> Result<()> {
    if inputs.line.is_kill_or_status() {
        return Ok(());
    }
    let hides_site = inputs.install.hides_site() && !inputs.line.hides_site();
    let is_unseen = |setting: &&Setting| hides_site || inputs.install.may_replace(&setting.key);
    let has_no_base = |setting: &&Setting| {
        setting.parts().iter().all(|part| part.source < Source::Site || matches!(part.form, Form::Append))
    };
    match settings.winners().filter(|winner| matches!(winner.form, Form::Joined(_))).filter(is_unseen).find(has_no_base)
    {
        Some(setting) => Err(needs_site(&inputs.install, setting, "is appended to the site's value")),
        None => Ok(()),
    }
}

pub fn needs_site(install: &Install, setting: &Setting, because: &str) -> Error {
    let Setting { key, origin, .. } = setting;
    if let Some(script) = &install.unread
        && (script.names_properties_file || install.may_replace(key))
    {
        let named = if script.names_properties_file { "--properties-file" } else { "that key" };
        return Error::new(format!(
            "{key} ({origin}) {because}, but the script {} names {named}",
            script.path.display()
        ))
        .fix("call sparkrig inside that script, or set SPARKRIG_SPARK_SUBMIT to Spark's own spark-submit");
    }
    let message = format!("{key} ({origin}) {because}, but the launcher's conf folder cannot be located");
    Error::new(message).fix("set SPARK_CONF_DIR to the folder that holds spark-defaults.conf, often /etc/spark/conf")
}
