//! The few settings of each profile that bear on another's. All of a large base, for each profile, would be quadratic.

use std::collections::HashMap;

use crate::profile::format::file::Tables;
use crate::profile::format::properties::WrittenSetting;
use crate::profile::library::Library;
use crate::spark::key::Key;

pub struct Part<'a>(HashMap<*const Tables, Vec<&'a WrittenSetting>>);

impl<'a> Part<'a> {
    pub fn of(library: &'a Library, is_wanted: impl Fn(&Key) -> bool) -> Self {
        let wanted = |tables: &'a Tables| tables.settings().filter(|entry| is_wanted(&entry.setting.key)).collect();
        Self(library.all_tables().map(|tables| (std::ptr::from_ref(tables), wanted(tables))).collect())
    }

    /// `tables` must be of the library that this was made of.
    pub(super) fn settings(&self, tables: &Tables) -> &[&'a WrittenSetting] {
        &self.0[&std::ptr::from_ref(tables)]
    }
}
