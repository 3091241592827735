use super::launch::Launch;
use super::mistake::{Check, Mistake, Weight};
use crate::setting::{Origin, Setting, Source};
use crate::spark::catalog;
use crate::spark::key;
use crate::spark::line::Kind;
use crate::spark::master::{DeployMode, Master, Target};
use crate::spark::options::{Scope, SparkOption};

pub static CHECK: Check = Check {
    name: "no-effect",
    finds: "A flag or key that this master or deploy mode ignores: executor sizes in local mode, `--queue` off YARN, \
            `--driver-cores` in client mode. Profiles are meant for many masters, so their keys pass.",
    wrong: "--master local --executor-memory 8g app.py",
    right: "--master local --driver-memory 1g app.py",
    with: None,
    find,
};

fn find(launch: &Launch) -> Vec<Mistake> {
    let merged = launch.merged;
    let flags = merged.dropped.iter().filter(|flag| !became_cores_max(launch, flag)).filter_map(|flag| {
        let Origin::Option(name, _) = flag.origin else { return None };
        Some(mistake(launch, flag, SparkOption::named(name)?.scope.describe(), &merged.submitted_to))
    });
    // An application that we could not read may choose a master of its own.
    let is_default = launch.winner(&key::MASTER).is_some_and(|master| master.source == Source::Default);
    let may_change = is_default && launch.line().kind == Kind::Jvm || merged.code.may_set(&key::MASTER);
    let keys = launch
        .doubtable()
        .filter(|setting| setting.source.is_typed() || matches!(setting.source, Source::Site | Source::PropertiesFile));
    let keys = keys
        .filter(|setting| !may_change && !merged.target.is_remote && !became_cores_max(launch, setting))
        .filter_map(|setting| {
            let mistake = mistake(launch, setting, counts_only(launch, setting, &merged.target)?, &merged.target);
            // A file, like the site's, is often shared between masters.
            Some(Mistake { is_muted: !setting.source.is_typed(), ..mistake })
        });
    let ours =
        launch.written().filter(|setting| setting.key.starts_with("spark.sparkrig.") && setting.source != Source::Conf);
    let ours = ours.map(|setting| {
        let message = format!("{} is ignored: sparkrig takes its own keys only from --conf", launch.cite(setting));
        Mistake::new(Weight::Doubtful, message, launch.as_conf(setting)).keyed(&setting.key)
    });
    flags.chain(keys).chain(ours).collect()
}

fn became_cores_max(launch: &Launch, setting: &Setting) -> bool {
    setting.key == key::EXECUTOR_INSTANCES
        && launch.winner(&key::CORES_MAX).is_some_and(|total| total.source == Source::Sizing)
}

/// Where a key counts, if not here.
fn counts_only(launch: &Launch, Setting { key, .. }: &Setting, target: &Target) -> Option<&'static str> {
    let (master, is_client) = (&target.master, target.mode == DeployMode::Client);
    let is_sparks_own =
        || catalog::entry(key, launch.version()).is_some() || key.starts_with("spark.yarn.appMasterEnv.");
    let scope = match &**key {
        "spark.executor.instances" if launch.job.is_dynamic() => Scope::AnyCluster,
        "spark.executor.instances" => Scope::YarnOrKubernetes,
        "spark.executor.memory"
        | "spark.executor.cores"
        | "spark.executor.memoryOverhead"
        | "spark.executor.memoryOverheadFactor" => Scope::AnyCluster,
        "spark.dynamicAllocation.enabled" if launch.job.is_dynamic() => Scope::AnyCluster,
        "spark.cores.max" => Scope::Standalone,
        "spark.driver.memoryOverhead" | "spark.driver.memoryOverheadFactor" => Scope::ClusterMode,
        "spark.yarn.am.memory" | "spark.yarn.am.cores" | "spark.yarn.am.memoryOverhead" if *master == Master::Yarn => {
            return (!is_client).then_some("in client mode");
        }
        _ if key.starts_with("spark.yarn.") && is_sparks_own() => Scope::Yarn,
        _ if key.starts_with("spark.kubernetes.") && is_sparks_own() => {
            return (!matches!(master, Master::Kubernetes(_) | Master::Other)).then_some("on Kubernetes");
        }
        _ => return None,
    };
    (!scope.includes(target)).then(|| scope.describe())
}

fn mistake(launch: &Launch, setting: &Setting, counts: &str, target: &Target) -> Mistake {
    let here = target
        .master
        .manager()
        .map_or("with a local master".to_owned(), |manager| format!("on {manager} in {} mode", target.mode));
    let fix = match (&target.master, &*setting.key) {
        (Master::Local, _) if launch.merged.target.master != Master::Local => {
            "give the master on the line too, with --master".to_owned()
        }
        (Master::Local, "spark.executor.memory") => {
            format!("only the driver's heap counts here: --driver-memory {}", setting.value)
        }
        (Master::Local, "spark.executor.cores") => {
            format!("the master gives the cores here: --master 'local[{}]'", setting.value)
        }
        (Master::Standalone(_), "spark.executor.instances") => {
            "use --total-executor-cores, with --executor-cores".to_owned()
        }
        (_, "spark.cores.max") if target.master != Master::Local => {
            "use --num-executors, with --executor-cores".to_owned()
        }
        _ => "remove it".to_owned(),
    };
    Mistake::new(Weight::Doubtful, format!("{} is ignored {here}; it counts only {counts}", launch.cite(setting)), fix)
        .about(setting)
}
