//! The names in a tar file, such as a packed Python environment.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::runtime::machine::Listing;

/// A tar file has no index, and a launch cannot wait while a whole environment is unpacked.
const MAX_BYTES: u64 = 8 << 20;

pub fn of_tar(path: &Path) -> Listing {
    let mut names = Vec::new();
    let is_complete = path.is_file() && add_names(path, &mut names).unwrap_or(false);
    Listing { is_complete: is_complete && !names.is_empty(), names }
}

/// Gives whether it reached the end.
fn add_names(path: &Path, names: &mut Vec<String>) -> io::Result<bool> {
    let file = BufReader::new(File::open(path)?);
    let is_plain = path.extension().is_some_and(|extension| extension == "tar");
    let unpacked: Box<dyn Read> = if is_plain { Box::new(file) } else { Box::new(MultiGzDecoder::new(file)) };
    let mut archive = tar::Archive::new(unpacked.take(MAX_BYTES));
    for entry in archive.entries()? {
        names.push(String::from_utf8_lossy(&entry?.path_bytes()).trim_start_matches("./").to_owned());
    }
    Ok(archive.into_inner().limit() > 0)
}
