//! Whether a JVM that starts in an environment reads its arguments as UTF-8.

use std::process::{Command, Stdio};

use crate::base::env::Env;

/// The variables do not tell: a locale that they name may not be installed, and the JVM then falls back to ASCII.
pub fn is_utf8(env: &Env) -> bool {
    let is_about_locale = |name: &str| name.starts_with("LC_") || ["LANG", "PATH"].contains(&name);
    let variables = env.iter().filter(|(name, _)| name.to_str().is_some_and(is_about_locale));
    let output = Command::new("locale").arg("charmap").env_clear().envs(variables).stdin(Stdio::null()).output();
    output.is_ok_and(|output| output.stdout == b"UTF-8\n" && output.stderr.is_empty())
}
