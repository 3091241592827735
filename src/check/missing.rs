use std::collections::HashSet;
use std::path::Path;

use super::draft::{Check, Draft, Severity};
use super::launch::{Launch, conf};
use crate::base::prose::{listed, quote};
use crate::merge::{Action, named_files};
use crate::runtime::ivy;
use crate::settings::{Setting, Source};
use crate::spark::key::{self, Key};
use crate::spark::line::Kind;
use crate::spark::master::{DeployMode, Master};
use crate::spark::path::{NO_FILE, is_local, local_path};

pub static CHECK: Check = Check {
    name: "missing",
    finds: "Something that the launch needs and does not have:\n\n\
            - a local application, jar, file, keytab or event-log folder;\n\
            - a profile's secret;\n\
            - a folder in which `--packages` can keep its jars;\n\
            - Hadoop's configuration, on YARN;\n\
            - an image, on Kubernetes;\n\
            - a place to upload a local application or file, on Kubernetes in cluster mode.\n\n\
            A file that the application may create before its session starts is not reported.",
    wrong: "--py-files helpers.zip app.py",
    right: "--py-files s3a://code/helpers.zip app.py",
    with: None,
    find,
};

static IMAGE: Key = Key::named("spark.kubernetes.container.image");
static UPLOAD_PATH: Key = Key::named("spark.kubernetes.file.upload.path");

const MAX_FILES_REPORTED: usize = 50;
/// What Python code that makes a file or a folder mentions.
const MAKES_FILES: [&str; 16] = [
    "zipfile",
    "tarfile",
    "shutil",
    "subprocess",
    "os.system",
    "makedirs",
    "mkdir",
    "urlretrieve",
    "download",
    "pack(",
    "write_text",
    "write_bytes",
    "\"w\"",
    "'w'",
    "\"wb\"",
    "'wb'",
];

fn find(launch: &Launch) -> Vec<Draft> {
    if !launch.destination().is_here() {
        return Vec::new();
    }
    let secrets = launch.secrets.missing.iter();
    let secrets = secrets.map(|error| {
        Draft::breaks(format!("{error}, which would stop a launch"), error.fix.clone().unwrap_or_default())
    });
    let needs = [application, ivy_cache, hadoop, image, upload_path].into_iter().filter_map(|rule| rule(launch));
    needs.chain(files(launch)).chain(secrets).collect()
}

fn application(launch: &Launch) -> Option<Draft> {
    let line = launch.line;
    let target = launch.submitted_to;
    let Some(at) = line.application else {
        let is_needed = launch.choices.action == Action::Launch && line.kind == Kind::Jvm && line.unfinished.is_none();
        return is_needed
            .then(|| Draft::refused("the line names no application", "end it with a .py file or a jar").in_words());
    };
    let is_no_file = line.kind.is_shell() || line.first_option > 0 || line.text(at) == NO_FILE;
    let path = local_path(&line.text(at))
        .filter(|path| launch.missing_paths.contains(path) && target.reads_files_here() && !is_no_file)?;
    let message = format!("the application {} does not exist", launch.word(at));
    let fix = if path.is_relative() {
        "check its name; a relative path starts at the working folder"
    } else {
        "check its name"
    };
    Some(Draft::breaks(message, fix).in_words())
}

fn files(launch: &Launch) -> Vec<Draft> {
    let mut seen = HashSet::new();
    let absent = named_files(launch.settings, launch.job.conf, launch.submitted_to)
        .into_iter()
        .filter(|(_, path)| launch.missing_paths.contains(path) && seen.insert(path.clone()))
        .take(MAX_FILES_REPORTED)
        .filter(|(setting, path)| !may_be_made(launch, setting, path));
    let drafts = absent.map(|(setting, path)| {
        let shown = quote(&launch.redactor.value(&setting.key, &path.to_string_lossy()));
        let is_folder = setting.key.starts_with("spark.eventLog.");
        let fix = if is_folder { format!("mkdir -p {shown}") } else { "correct the path, or remove it".to_owned() };
        // Spark goes on without a jar, except where it must upload it.
        let is_passed_over = setting.key == key::JARS && launch.target.master != Master::Yarn;
        let severity = if is_passed_over { Severity::Doubtful } else { Severity::Breaks };
        let named_by = if setting.key == key::EVENT_LOG_ENABLED {
            format!("the default {}, which {} needs", key::EVENT_LOG_DIR, launch.cite(setting))
        } else {
            format!("named by {} ({})", setting.key, setting.origin.brief())
        };
        Draft::new(severity, format!("{shown} does not exist; it is {named_by}"), fix).about(setting)
    });
    drafts.collect()
}

/// Spark opens most files only when the session starts, so an application may make them first.
fn may_be_made(launch: &Launch, setting: &Setting, path: &Path) -> bool {
    let is_in_code = setting.source == Source::Code;
    let is_opened_by_session = launch.submitted_to.mode == DeployMode::Client && setting.key != key::KEYTAB;
    let Some(code) = launch.code else { return false };
    let Some(name) = path.file_stem() else { return false };
    if !is_in_code && !is_opened_by_session {
        return false;
    }
    let sources: Vec<&str> = code.documents.iter().map(|document| document.text.as_str()).collect();
    let mentions: usize = sources.iter().map(|source| source.matches(&*name.to_string_lossy()).count()).sum();
    let makes_files = sources.iter().any(|source| MAKES_FILES.iter().any(|word| source.contains(word)));
    // The setting in code is itself one mention. A second may hand the name to a function that makes the file.
    if is_in_code { makes_files || mentions > 1 } else { makes_files && mentions > 0 }
}

fn ivy_cache(launch: &Launch) -> Option<Draft> {
    let runtime = launch.runtime.filter(|runtime| runtime.is_known())?;
    let packages = runtime.submitted(&key::PACKAGES)?;
    let folder = runtime.ivy_folder()?;
    let obstacle = if folder.is_relative() {
        "is not an absolute path"
    } else if runtime.machine.can_write_in(&folder.join("cache")) {
        return None;
    } else {
        "cannot be written"
    };
    let shown = quote(&launch.redactor.value(ivy::FOLDER_KEY, &folder.to_string_lossy()));
    let message = format!("{} needs Ivy's folder {shown}, which {obstacle}", launch.cite(packages));
    let fix = launch.set(ivy::FOLDER_KEY, "/tmp/ivy").text;
    Some(Draft::breaks(message, fix).keyed(&ivy::FOLDER_KEY.into()))
}

fn hadoop(launch: &Launch) -> Option<Draft> {
    if launch.submitted_to.master != Master::Yarn {
        return None;
    }
    let master = launch.submitted(&key::MASTER)?;
    let is_configured =
        ["HADOOP_CONF_DIR", "YARN_CONF_DIR", "SPARK_TESTING"].iter().any(|name| launch.env.raw(name).is_some());
    // A vendor's script sets these itself.
    (!is_configured && !launch.install.is_wrapped).then(|| {
        let message = format!("Spark refuses {} unless HADOOP_CONF_DIR or YARN_CONF_DIR is set", launch.cite(master));
        // With no Spark here, the launch is to be made on some other machine.
        let severity = if launch.install.launcher.is_some() { Severity::Refused } else { Severity::Breaks };
        Draft::new(severity, message, "export HADOOP_CONF_DIR=/etc/hadoop/conf").about(master)
    })
}

fn image(launch: &Launch) -> Option<Draft> {
    let target = launch.target;
    let has = |key: &str| launch.job.conf.has(key);
    let may_be_set_in_code = launch.unsettled.may_override.iter().any(|setting| setting.key.ends_with(".image"));
    if !matches!(target.master, Master::Kubernetes(_)) || has(&IMAGE) || may_be_set_in_code || may_be_set_unseen(launch)
    {
        return None;
    }
    let master = launch.winner(&key::MASTER)?;
    let mut roles = ["driver", "executor"].into_iter().skip(usize::from(target.mode == DeployMode::Client));
    let role = roles.find(|role| {
        !has(&format!("spark.kubernetes.{role}.container.image"))
            && !has(&format!("spark.kubernetes.{role}.podTemplateFile"))
    })?;
    let message = format!("Kubernetes needs an image for the {role}, and {IMAGE} is not set");
    Some(Draft::breaks(message, conf(&IMAGE, "IMAGE")).about(master).keyed(&IMAGE))
}

/// A key that we see no value for may have one from a site file or a script that we cannot read.
fn may_be_set_unseen(launch: &Launch) -> bool {
    launch.install.hides_site() || launch.install.unread.is_some()
}

fn upload_path(launch: &Launch) -> Option<Draft> {
    let line = launch.line;
    let target = launch.submitted_to;
    let settings = launch.settings;
    let has_driver_pod = matches!(target.master, Master::Kubernetes(_)) && target.mode == DeployMode::Cluster;
    if !has_driver_pod || settings.submitted(&UPLOAD_PATH).is_some() || may_be_set_unseen(launch) {
        return None;
    }
    let application = line.application.filter(|&at| is_local(&line.text(at)) && line.text(at) != NO_FILE);
    let lists = [&key::JARS, &key::FILES, &key::PY_FILES, &key::ARCHIVES].into_iter();
    let lists = lists.filter_map(|key| settings.submitted(key)).flat_map(Setting::parts);
    let lists = lists.filter(|list| list.secret().is_none() && list.value.split(',').any(is_local));
    let local_files: Vec<String> =
        application.map(|at| launch.word(at)).into_iter().chain(lists.map(|list| launch.cite(list))).collect();
    if local_files.is_empty() {
        return None;
    }
    let message =
        format!("a driver pod cannot read {} from this machine, and {UPLOAD_PATH} is not set", listed(local_files));
    let fix = format!("{}, or name files in the image as local:///PATH", conf(&UPLOAD_PATH, "s3a://BUCKET/PATH"));
    Some(Draft::breaks(message, fix).keyed(&UPLOAD_PATH))
}
