//! Asks a cluster manager for its shape.

mod errand;
mod standalone;
mod web;

use std::path::Path;

use crate::env::Env;
use crate::error::{Error, Result};
use crate::shape::{Limits, Shape};
use crate::spark::conf::Conf;
use crate::spark::master::Master;
use errand::Errand;

/// The launch on whose behalf we ask.
pub struct Query<'a> {
    pub master: &'a Master,
    pub conf: &'a Conf,
    pub env: &'a Env,
    pub proxy_user: Option<&'a str>,
    pub spark_conf_dir: Option<&'a Path>,
}

/// Takes at most 2 seconds whatever happens, and leaves no process behind. The error is one line.
pub fn detect(query: &Query) -> Result<Shape> {
    let (master, conf) = (query.master.clone(), query.conf.clone());
    Errand::run(query.env, move |errand| match &master {
        Master::Standalone(masters) => standalone::detect(errand, masters, &conf),
        _ => Err(Error::new("this master has no cluster manager that sparkrig can ask")),
    })
}

/// The limits that the manager's configuration files state outright, for a declared shape. Contacts nothing.
pub fn configured_limits(query: &Query) -> Limits {
    match query.master {
        Master::Yarn => Limits { memory_step: crate::spark::size::Mib::gib(1), ..Limits::default() },
        _ => Limits::default(),
    }
}
