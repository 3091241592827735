//! An index of a jar's files. It takes one pass over the zip's directory, which is too quick to be worth a cache.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, FileReader, ZipArchive, ZipArchiveEntryWayfinder, ZipFileHeaderRecord};
use twox_hash::XxHash3_64;

use crate::runtime::contents::MANIFEST;
use crate::runtime::machine::{Jar, Unopened};
use crate::runtime::samples::Samples;
use crate::sys::files;

const MAX_FILES: usize = 2_000_000;
const MAX_FILE_BYTES: u64 = 16 << 20;
/// Holds the longest entry that a zip's directory can have.
const BUFFER_BYTES: usize = 256 << 10;
/// The end of a zip is nearly always within this.
const END_BYTES: usize = 4 << 10;

/// For reading directories. All jars share one.
pub type Buffer = Rc<RefCell<Vec<u8>>>;

pub fn open(path: &Path, buffer: &Buffer) -> Result<Rc<dyn Jar>, Unopened> {
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Err(Unopened::Missing),
        Ok(metadata) if metadata.is_dir() => Ok(Rc::new(Folder(path.to_owned()))),
        Ok(metadata) if metadata.is_file() && metadata.len() == 0 => Err(Unopened::Empty),
        Ok(metadata) if metadata.is_file() => Ok(Rc::new(Zip::index(path, buffer)?)),
        _ => Err(Unopened::Unreadable),
    }
}

/// The file is opened again for each read, since a class path may have more jars than a process may keep open.
struct Zip {
    path: PathBuf,
    buffer: Buffer,
    /// Of each file's name. The names themselves would take ten times the memory.
    hashes: Vec<u64>,
    places: Vec<(ZipArchiveEntryWayfinder, CompressionMethod)>,
    samples: Samples,
}

impl Zip {
    fn index(path: &Path, buffer: &Buffer) -> Result<Self, Unopened> {
        let zip = Self {
            path: path.to_owned(),
            buffer: Rc::clone(buffer),
            hashes: Vec::new(),
            places: Vec::new(),
            samples: Samples::default(),
        };
        let archive = zip.archive()?;
        let count = MAX_FILES.min(archive.entries_hint() as usize);
        let mut hashes = Vec::with_capacity(count);
        let mut places = Vec::with_capacity(count);
        let mut aliases = Vec::new();
        let mut samples = Samples::default();
        zip.each_entry(&archive, |entry| {
            let name = entry.file_path();
            let place = (entry.wayfinder(), entry.compression_method());
            hashes.push(XxHash3_64::oneshot(name.as_ref()));
            places.push(place);
            samples.see(name.as_ref());
            aliases
                .extend(alias(name.as_ref()).map(|(java, name)| (java, XxHash3_64::oneshot(name.as_bytes()), place)));
        })?;
        // Of several files for one name, the one for the oldest Java is read.
        aliases.sort_by_key(|(java, ..)| *java);
        for (_, hash, place) in aliases {
            hashes.push(hash);
            places.push(place);
        }
        Ok(Self { hashes, places, samples, ..zip })
    }

    fn archive(&self) -> Result<ZipArchive<FileReader>, Unopened> {
        let file = File::open(&self.path).map_err(|_| Unopened::Unreadable)?;
        ZipArchive::from_file(file, &mut [0; END_BYTES]).map_err(|_| Unopened::Damaged)
    }

    fn each_entry(
        &self,
        archive: &ZipArchive<FileReader>,
        mut visit: impl FnMut(&ZipFileHeaderRecord),
    ) -> Result<(), Unopened> {
        // Taken and not borrowed, since `visit` may look into another jar.
        let mut buffer = self.buffer.take();
        buffer.resize(BUFFER_BYTES, 0);
        let mut entries = archive.entries(&mut buffer);
        let mut count = 0;
        while let Some(entry) = entries.next_entry().map_err(|_| Unopened::Damaged)? {
            count += 1;
            if count > MAX_FILES {
                return Err(Unopened::Unreadable);
            }
            visit(&entry);
        }
        self.buffer.replace(buffer);
        Ok(())
    }
}

/// Another name by which Java finds a file, and from which version of Java.
fn alias(name: &[u8]) -> Option<(u16, &str)> {
    if name.eq_ignore_ascii_case(MANIFEST.as_bytes()) {
        return Some((0, MANIFEST));
    }
    let (java, name) = str::from_utf8(name.strip_prefix(b"META-INF/versions/")?).ok()?.split_once('/')?;
    Some((java.parse().ok()?, name))
}

impl Jar for Zip {
    fn has(&self, name: &str) -> bool {
        self.hashes.contains(&XxHash3_64::oneshot(name.as_bytes()))
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        let hash = XxHash3_64::oneshot(name.as_bytes());
        let (place, method) = self.places[self.hashes.iter().position(|&other| other == hash)?];
        let archive = self.archive().ok()?;
        let mut bytes = Vec::new();
        let packed = archive.get_entry(place).ok()?.reader();
        let unpacked: Box<dyn Read> =
            if method == CompressionMethod::STORE { Box::new(packed) } else { Box::new(DeflateDecoder::new(packed)) };
        let length = unpacked.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
        (length as u64 == place.uncompressed_size_hint()).then_some(bytes)
    }

    fn each_name(&self, visit: &mut dyn FnMut(&str)) {
        let Ok(archive) = self.archive() else { return };
        // The directory was whole when it was indexed.
        _ = self
            .each_entry(&archive, |entry| str::from_utf8(entry.file_path().as_ref()).into_iter().for_each(&mut *visit));
    }

    fn samples(&self) -> Samples {
        self.samples.clone()
    }
}

struct Folder(PathBuf);

impl Jar for Folder {
    fn has(&self, name: &str) -> bool {
        self.0.join(name).is_file()
    }

    fn read(&self, name: &str) -> Option<Vec<u8>> {
        regular_file(&self.0.join(name))
    }

    fn each_name(&self, _: &mut dyn FnMut(&str)) {}

    fn samples(&self) -> Samples {
        Samples::default()
    }
}

/// Reading a pipe would empty it, or wait for ever.
pub fn regular_file(path: &Path) -> Option<Vec<u8>> {
    if path.is_file() { files::read(path).ok() } else { None }
}
