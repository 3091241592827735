//! Puts the layers over each other, in Spark's order.

use super::code::Unsettled;
use super::environment::{self, Environment};
use super::inputs::{Files, Inputs};
use super::merged::Merged;
use super::paths::may_ship;
use super::placement::Placement;
use super::request::Purpose;
use super::{builder, comet, indirect, layers};
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::install::Install;
use crate::profile::Selection;
use crate::settings::{Form, Origin, Setting, Settings, Source};
use crate::ship::Shipped;
use crate::spark::key::{self, Key};
use crate::spark::line::{Kind, Line};
use crate::spark::properties::Properties;

pub fn merge_with(inputs: &Inputs, mut selection: Selection) -> Result<Merged> {
    let Inputs { line, choices, install, .. } = inputs;
    selection.fields.shipping.absorb(choices.shipping.clone());
    let version = install.version();
    let placement = Placement::new(choices.destination, install, line);
    let mut notes = Vec::new();
    let Environment { env, added: added_env, offered: offered_env } =
        environment::merge(&inputs.env, selection.fields.env.values(), install);
    notes.extend(environment::may_be_undone(&added_env, &install.set_after_us));
    // A kept server's workers import the project from where its session does.
    let is_kept = line.kind == Kind::Server && selection.fields.keep_warm == Some(true);
    if !choices.shipping.is_empty() && !may_ship(line) && !is_kept {
        notes.push("nothing is shipped, since the application is not Python".to_owned());
    }
    let platform = choices.destination.platform();
    let is_read = |key: &Key| key.is_sparks() || platform.is_some_and(|platform| platform.has_own_key(key));
    let (mut offered, foreign): (Vec<_>, Vec<_>) =
        offers(inputs, &selection, &env).partition(|setting| is_read(&setting.key));
    indirect::settle_remote(&mut offered, &mut notes);
    let last = |key: &Key| offered.iter().rfind(|setting| setting.key == *key).map(|setting| setting.value.as_str());
    let submitted_to = placement.target(last(&key::MASTER), last(&key::DEPLOY_MODE), last(&key::REMOTE).is_some());
    let (mut dropped, mut kept): (Vec<_>, Vec<_>) =
        offered.into_iter().partition(|setting| layers::is_dropped(setting, &submitted_to));
    dropped.retain(Setting::is_flag);
    notes.extend(comet::fit(&mut kept, install, &submitted_to.master));

    let mut settings = Settings::of(kept);
    if choices.purpose == Purpose::Application {
        require_site_for_appends(install, line, &settings)?;
    }
    indirect::respect_old_spellings(&mut settings, version);
    indirect::add_system_properties(&mut settings, &env, &submitted_to);
    // An export is run elsewhere, or later, without this variable.
    if choices.action.plans_launch() && choices.destination.is_here() {
        indirect::add_heap_option(&mut settings, &env, &submitted_to);
    }
    indirect::add_hiveconf(&mut settings, line);
    indirect::overwrite_supervise(&mut settings, &submitted_to);
    for (key, default) in [(&key::MASTER, "local[*]"), (&key::DEPLOY_MODE, "client")] {
        if placement.has_defaults && !submitted_to.is_remote && settings.property(key).is_none() {
            settings.put_over(Setting::new(key, default, Source::Default, Origin::Default));
        }
    }
    builder::add(&mut settings, &choices.on_builder);
    let conf = settings.conf(version);
    let target = placement.target_of(&conf);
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
        code: None,
        unsettled: Unsettled::default(),
        shipped: Shipped::default(),
        withheld: None,
        notes,
        version,
        placement,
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
    let (jobs_files, typed_files) = properties_files(files, &inputs.line, selection);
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
fn properties_files<'a>(
    files: &'a Files,
    line: &Line,
    selection: &Selection,
) -> (Vec<&'a Properties>, Vec<&'a Properties>) {
    let in_job = |name| selection.line.iter().flat_map(|job| &job.options).filter(|given| given.0 == name).count();
    let is_own_typed = line.all("--properties-file").count() > in_job("--properties-file");
    let mut jobs_files: Vec<_> = files.own.iter().chain(&files.extra).collect();
    let of_job = if is_own_typed { 0 } else { usize::from(files.own.is_some()) + in_job("--extra-properties-file") };
    let typed_files = jobs_files.split_off(of_job.min(jobs_files.len()));
    (jobs_files, typed_files)
}

/// With nothing to append to, our value would replace whatever an unseen site file holds.
fn require_site_for_appends(install: &Install, line: &Line, settings: &Settings) -> Result<()> {
    let hides_site = install.hides_site() && !line.hides_site();
    let is_unseen = |setting: &&Setting| hides_site || install.may_replace(&setting.key);
    let has_no_base = |setting: &&Setting| {
        setting.parts().iter().all(|part| part.source < Source::Site || matches!(part.form, Form::Append))
    };
    match settings.winners().filter(|winner| matches!(winner.form, Form::Joined(_))).filter(is_unseen).find(has_no_base)
    {
        Some(setting) => Err(needs_site(install, setting, "is appended to the site's value")),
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
