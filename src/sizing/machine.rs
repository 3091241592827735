//! How much of this machine's memory a process may use.

use std::path::{Path, PathBuf};
use std::{fs, thread};

use rustix::process::{Resource, getrlimit};

use super::driver_limits::DriverLimits;
use crate::base::env::Env;
use crate::spark::size::Mib;

/// The lowest of physical memory, the cgroup's limit and Slurm's grant.
pub fn memory(env: &Env) -> Option<Mib> {
    let cgroup = own_cgroups().iter().filter_map(Cgroup::limit).min();
    [Some(Mib::floor(physical_bytes())), cgroup, slurm_grant(env)]
        .into_iter()
        .flatten()
        .filter(|&memory| memory > Mib(0))
        .min()
}

/// What a new process could use now without taking it from another: the least of the machine's and each cgroup's.
pub fn available(env: &Env) -> Option<Mib> {
    // Slurm keeps a job's grant for it, whatever else runs on the node.
    let on_machine = if slurm_grant(env).is_some() { None } else { available_on_machine() };
    own_cgroups().iter().filter_map(Cgroup::available).chain(on_machine).min()
}

/// Those that this process may use, as Java counts them for `local[*]`.
pub fn cores() -> u64 {
    thread::available_parallelism().map_or(1, |cores| cores.get() as u64)
}

/// The limits of `ulimit`, which the driver inherits.
pub fn process_limits(env: &Env) -> DriverLimits {
    let limit = |resource| getrlimit(resource).current.map(Mib::floor);
    let address_space = limit(Resource::As);
    let data = limit(Resource::Data);
    if address_space.is_none() && data.is_none() {
        return DriverLimits::default();
    }
    let cores = cores();
    // glibc counts the machine's cores, also where a cgroup allows fewer.
    let all_cores = fs::read_to_string("/proc/stat").map_or(0, |stat| stat.matches("\ncpu").count() as u64);
    let set_arenas = env.text("MALLOC_ARENA_MAX").and_then(|count| count.parse().ok()).filter(|&count| count > 0);
    let malloc_arenas = set_arenas.unwrap_or(8 * all_cores.max(cores));
    DriverLimits { available: None, address_space, data, cores, malloc_arenas }
}

#[cfg(target_os = "linux")]
fn available_on_machine() -> Option<Mib> {
    let kib = figure(&fs::read_to_string("/proc/meminfo").ok()?, "MemAvailable:")?;
    Some(Mib(kib / 1024))
}

#[cfg(not(target_os = "linux"))]
fn available_on_machine() -> Option<Mib> {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    Some(Mib::floor(system.available_memory()))
}

/// The number after `name` in one of the kernel's tables.
fn figure(table: &str, name: &str) -> Option<u64> {
    let mut rows = table.lines().map(str::split_whitespace);
    rows.find_map(|mut words| if words.next()? == name { words.next()?.parse().ok() } else { None })
}

/// One system call. The `sysinfo` crate would read all of `/proc/stat` first, which is slow on a large machine.
#[cfg(target_os = "linux")]
fn physical_bytes() -> u64 {
    let system = rustix::system::sysinfo();
    (u128::from(system.totalram) * u128::from(system.mem_unit)) as u64
}

#[cfg(not(target_os = "linux"))]
fn physical_bytes() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    system.total_memory()
}

/// What one version of cgroups calls its memory files.
struct CgroupFiles {
    limit: &'static str,
    usage: &'static str,
    /// The rows of `memory.stat` for the file cache, which counts as used but is given up on demand.
    cache: [&'static str; 2],
}

const VERSION_1: CgroupFiles = CgroupFiles {
    limit: "memory.limit_in_bytes",
    usage: "memory.usage_in_bytes",
    cache: ["total_active_file", "total_inactive_file"],
};
const VERSION_2: CgroupFiles =
    CgroupFiles { limit: "memory.max", usage: "memory.current", cache: ["active_file", "inactive_file"] };

struct Cgroup {
    folder: PathBuf,
    files: &'static CgroupFiles,
}

impl Cgroup {
    fn bytes(&self, file: &str) -> Option<u64> {
        fs::read_to_string(self.folder.join(file)).ok()?.trim().parse().ok()
    }

    fn limit(&self) -> Option<Mib> {
        // Version 1 writes "no limit" as a number near the largest.
        self.bytes(self.files.limit).filter(|&bytes| bytes < 1 << 62).map(Mib::floor)
    }

    fn available(&self) -> Option<Mib> {
        let limit = self.limit()?;
        let usage = self.bytes(self.files.usage)?;
        let statistics = fs::read_to_string(self.folder.join("memory.stat")).unwrap_or_default();
        let cache = self.files.cache.iter().filter_map(|row| figure(&statistics, row)).sum();
        Some(limit - Mib::ceil(usage.saturating_sub(cache)))
    }
}

fn own_cgroups() -> Vec<Cgroup> {
    cgroups(&fs::read_to_string("/proc/self/cgroup").unwrap_or_default(), Path::new("/sys/fs/cgroup"))
}

/// The memory cgroups that `groups` lists, with their ancestors.
fn cgroups(groups: &str, mounted_at: &Path) -> Vec<Cgroup> {
    let listed = groups.lines().filter_map(|line| match line.splitn(3, ':').collect::<Vec<_>>()[..] {
        [_, "", group] => Some((mounted_at.to_owned(), group, &VERSION_2)),
        [_, controllers, group] if controllers.split(',').any(|name| name == "memory") => {
            Some((mounted_at.join("memory"), group, &VERSION_1))
        }
        _ => None,
    });
    let with_ancestors = listed.flat_map(|(root, group, files)| {
        Path::new(group.trim_start_matches('/'))
            .ancestors()
            .map(move |group| Cgroup { folder: root.join(group), files })
    });
    with_ancestors.collect()
}

fn slurm_grant(env: &Env) -> Option<Mib> {
    let number = |name| env.text(name)?.parse::<u64>().ok();
    number("SLURM_MEM_PER_NODE")
        .map(Mib)
        .or_else(|| Some(Mib(number("SLURM_MEM_PER_CPU")?) * number("SLURM_CPUS_ON_NODE")?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_ancestor_limits_a_cgroup_of_either_version() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("a/memory.max", "2147483648\n"),
            ("a/b/memory.max", "max\n"),
            ("a/memory.current", "1610612736\n"),
            ("a/memory.stat", "anon 1\ninactive_file 268435456\nactive_file 268435456\n"),
            ("memory/c/memory.limit_in_bytes", "1073741824\n"),
            ("memory/c/memory.usage_in_bytes", "1073741824\n"),
            ("memory/c/memory.stat", "inactive_file 1\ntotal_inactive_file 268435456\n"),
        ] {
            fs::create_dir_all(root.path().join(file).parent().unwrap()).unwrap();
            fs::write(root.path().join(file), limit).unwrap();
        }
        let limit_and_available = |groups| {
            let groups = cgroups(groups, root.path());
            [Cgroup::limit, Cgroup::available].map(|amount| groups.iter().filter_map(amount).min())
        };
        assert_eq!(limit_and_available("0::/a/b\n"), [Some(Mib::gib(2)), Some(Mib::gib(1))]);
        assert_eq!(limit_and_available("5:cpu:/x\n4:memory:/c/d\n"), [Some(Mib::gib(1)), Some(Mib(256))]);
        assert_eq!(limit_and_available("0::/\n"), [None, None]);
    }

    #[test]
    fn a_part_of_this_machine_is_available() {
        let available = available_on_machine().unwrap();
        assert!(Mib(0) < available && available <= Mib::floor(physical_bytes()));
    }
}
