//! The built-in variables of profiles that come from this machine.

use std::sync::LazyLock;
use std::time::Duration;

use super::context::Host;
use crate::base::env::Env;
use crate::sys::user;

pub const HOST: Host = Host { user, today };

/// The user who launches, not the one whom Hadoop is told to act as.
fn user(env: &Env) -> Option<String> {
    let env = env.iter().filter(|(name, _)| *name != "HADOOP_USER_NAME").collect();
    user::names(&env, Duration::from_secs(5)).next()
}

/// In the local time zone. It is read once, so that a launch at midnight has one date.
fn today() -> String {
    static TODAY: LazyLock<String> = LazyLock::new(|| jiff::ZonedDateTime::now().date().to_string());
    TODAY.clone()
}
