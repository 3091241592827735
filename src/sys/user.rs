//! Who runs this launch.

use std::time::Duration;

use super::process;
use crate::base::env::Env;

/// The account may be in a directory service.
pub const MAX_WAIT: Duration = Duration::from_secs(30);

/// The names by which Hadoop may know this user. A program runs only for a caller that reads on to the account's name,
/// which cron, sudo and containers do not always put in a variable.
pub fn names(env: &Env, timeout: Duration) -> impl Iterator<Item = String> {
    let chosen = env.text("HADOOP_USER_NAME");
    let stated = chosen.or(env.text("USER")).or(env.text("LOGNAME"));
    let account = chosen.is_none().then_some(env).into_iter().filter_map(move |env| account(env, timeout));
    stated.map(String::from).into_iter().chain(account)
}

pub fn account(env: &Env, timeout: Duration) -> Option<String> {
    let path = format!("/usr/bin:{}", env.text("PATH").unwrap_or("/bin"));
    let name = process::output(duct::cmd!("id", "-un").env("PATH", path).full_env(env.iter()), timeout)?;
    Some(name.trim().to_owned()).filter(|name| !name.is_empty())
}

/// The account's home folder, which bash looks up when `HOME` is not set.
pub fn home(env: &Env, timeout: Duration) -> Option<String> {
    let path = env.text("PATH").unwrap_or("/usr/bin:/bin");
    let bash = duct::cmd!("bash", "--norc", "-c", "printf %s ~").full_env([("PATH", path)]);
    process::output(bash, timeout).filter(|home| home.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hadoops_variable_hides_the_others_and_the_account_comes_last() {
        let names = |variables: &[(&str, &str)]| {
            names(&variables.iter().copied().collect(), Duration::from_secs(60)).collect::<Vec<_>>()
        };
        let account = duct::cmd!("id", "-un").read().unwrap();
        assert_eq!(names(&[("HADOOP_USER_NAME", "etl"), ("USER", "analyst")]), ["etl"]);
        assert_eq!(names(&[("USER", "analyst"), ("PATH", "/nonexistent")]), ["analyst", &account]);
    }
}
