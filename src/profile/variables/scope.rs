//! The variables that the files set.

use std::collections::BTreeMap;

use super::secrets::SecretVariables;
use crate::profile::repository::Repository;
use crate::settings::Origin;

/// The variables that values name.
#[derive(Clone, Debug, Default)]
pub struct Vars(pub BTreeMap<String, Var>);

#[derive(Clone, Debug)]
pub struct Var {
    pub name: String,
    pub value: String,
    pub origin: Origin,
}

/// What all the files say about variables, whichever profiles apply.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub vars: &'a Vars,
    pub secrets: Option<&'a SecretVariables>,
    /// Set where references stay as they are written, for `sparkrig diff`.
    pub repository: Option<&'a Repository>,
}
