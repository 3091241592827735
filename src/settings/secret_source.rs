//! Reads a profile's secret from its variable or its file.

use super::secret::Secret;
use super::setting::Setting;
use crate::base::env::Env;
use crate::base::error::{Error, Result};
use crate::sys::files;

/// The value of the secret that `setting` is.
pub fn read_secret(setting: &Setting, secret: &Secret, env: &Env) -> Result<String> {
    let error = |cause: &str, fix: &str| {
        Error::new(format!("{} ({}) is a secret in {secret}, which {cause}", setting.key, setting.origin.brief()))
            .fix(fix)
    };
    let absent = |cause: &str, fix: &str| {
        let slip = "write the name of a variable or a file there, not the secret itself";
        error(cause, if secret.is_plainly_named() { fix } else { slip })
    };
    let value = match secret {
        Secret::Variable(name) => {
            let value = env.raw(name).ok_or_else(|| absent("is not set", &format!("export {name}=...")))?;
            value.to_str().map(str::to_owned)
        }
        Secret::File { folder, name } => {
            let path = folder.join(name);
            // A pipe or a device may never end, and a read takes its data from whoever it was meant for.
            let is_trusted = setting.origin.place().is_none_or(|place| place.document.is_trusted.get());
            if !is_trusted && path.exists() && !path.is_file() {
                let fix = "if you trust the profile's file, name it with --profiles-file";
                let cause = "is no regular file and is not read for an untrusted profile; it may be empty";
                return Err(error(cause, fix));
            }
            let bytes = files::read(&path).map_err(|cause| {
                absent(&format!("cannot be read: {cause}"), "create it, readable by this user alone")
            })?;
            let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
            let line = text.strip_suffix('\n').map_or(&*text, |line| line.strip_suffix('\r').unwrap_or(line));
            (!is_malformed).then(|| line.to_owned())
        }
    };
    let value = value.ok_or_else(|| error("is not UTF-8", "Spark takes only text; encode it, as with base64"))?;
    if value.is_empty() { Err(error("is empty", "put the secret there")) } else { Ok(value) }
}
