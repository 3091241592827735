//! What a manager is asked with.

use std::path::Path;

use crate::base::env::Env;
use crate::spark::conf::Conf;
use crate::spark::master::Master;

/// The launch on whose behalf we ask.
pub struct Query<'a> {
    pub master: &'a Master,
    pub conf: &'a Conf,
    pub env: &'a Env,
    pub proxy_user: Option<&'a str>,
    pub spark_conf_dir: Option<&'a Path>,
}
