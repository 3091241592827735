//! The configuration that a ResourceManager shows of itself.

use std::io::Read;

use crate::cluster::fault::{Answer, DetectError, one_line};
use crate::install::hadoop_site::Site;

const MAX_PAGE_BYTES: u64 = 16 << 20;

impl Site {
    /// The page may not make us read a file.
    pub fn from_page(page: impl Read) -> Answer<Self> {
        let mut bytes = Vec::new();
        if page.take(MAX_PAGE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_PAGE_BYTES {
            return Err(DetectError::Other(format!("it is over {} MiB", MAX_PAGE_BYTES >> 20)));
        }
        let mut site = Self::default();
        site.add_text(&String::from_utf8_lossy(&bytes), None)
            .map_err(|cause| DetectError::Other(one_line(&cause.to_string())))?;
        Ok(site)
    }
}
