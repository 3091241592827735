//! This machine: its files, its Spark install, its memory, its network, its programs, its user and its terminal.

pub mod built_ins;
pub mod files;
pub mod git;
pub mod hadoop_site;
pub mod http;
pub mod install;
pub mod launcher;
pub mod locale;
pub mod machine;
pub mod process;
pub mod profiles;
pub mod spark_env;
pub mod terminal;
pub mod user;
