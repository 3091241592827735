//! How much of this machine's memory a process may use.

use std::fs;
use std::path::Path;

use crate::env::Env;
use crate::spark::size::Mib;

/// The lowest of physical memory, the cgroup's limit and Slurm's grant.
pub fn memory(env: &Env) -> Option<Mib> {
    let cgroup = fs::read_to_string("/proc/self/cgroup")
        .ok()
        .and_then(|groups| cgroup_limit(&groups, Path::new("/sys/fs/cgroup")));
    [Some(Mib::floor(physical_bytes())), cgroup, slurm_grant(env)]
        .into_iter()
        .flatten()
        .filter(|&memory| memory > Mib(0))
        .min()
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

fn cgroup_limit(groups: &str, mounted_at: &Path) -> Option<Mib> {
    let limit_files = groups.lines().filter_map(|line| match line.splitn(3, ':').collect::<Vec<_>>()[..] {
        [_, "", group] => Some((mounted_at.to_owned(), group, "memory.max")),
        [_, controllers, group] if controllers.split(',').any(|name| name == "memory") => {
            Some((mounted_at.join("memory"), group, "memory.limit_in_bytes"))
        }
        _ => None,
    });
    let paths = limit_files.flat_map(|(root, group, file)| {
        Path::new(group.trim_start_matches('/')).ancestors().map(move |group| root.join(group).join(file))
    });
    paths.filter_map(|path| fs::read_to_string(path).ok()?.trim().parse().ok()).map(Mib::floor).min()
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
            ("memory/c/memory.limit_in_bytes", "1073741824\n"),
        ] {
            fs::create_dir_all(root.path().join(file).parent().unwrap()).unwrap();
            fs::write(root.path().join(file), limit).unwrap();
        }
        assert_eq!(cgroup_limit("0::/a/b\n", root.path()), Some(Mib::gib(2)));
        assert_eq!(cgroup_limit("5:cpu:/x\n4:memory:/c/d\n", root.path()), Some(Mib::gib(1)));
        assert_eq!(cgroup_limit("0::/\n", root.path()), None);
    }
}
