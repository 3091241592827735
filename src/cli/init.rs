//! `sparkrig init`.

use crate::base::error::Result;
use crate::profile::init;
use crate::sys::terminal;

pub fn run() -> Result<()> {
    terminal::print(&init::write(include_str!("init.toml"))?)
}
