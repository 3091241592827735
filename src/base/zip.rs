//! The files in a jar, in an archive that Python imports from, or in a History Server's download.

use std::collections::BTreeMap;
use std::io::{self, Read};

use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder};

const MAX_FILES: usize = 500_000;

pub struct Zip<R> {
    archive: ZipArchive<R>,
    files: BTreeMap<String, (ZipArchiveEntryWayfinder, CompressionMethod)>,
}

impl<R: ReaderAt> Zip<R> {
    /// `open` is one of `ZipArchive`'s constructors, which need a buffer.
    pub fn new(open: impl FnOnce(&mut [u8]) -> Result<ZipArchive<R>, rawzip::Error>) -> io::Result<Self> {
        let damaged = |_| io::Error::other("it is damaged, or not a zip file");
        let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
        let archive = open(&mut buffer).map_err(damaged)?;
        let mut files = BTreeMap::new();
        let mut entries = archive.entries(&mut buffer);
        while let Some(entry) = entries.next_entry().map_err(damaged)? {
            if files.len() == MAX_FILES {
                return Err(io::Error::other(format!("it holds over {MAX_FILES} files")));
            }
            let name = String::from_utf8_lossy(entry.file_path().as_ref()).into_owned();
            files.insert(name, (entry.wayfinder(), entry.compression_method()));
        }
        Ok(Self { archive, files })
    }

    /// `folder` ends with a slash, or is empty.
    pub fn names_under(&self, folder: &str) -> impl Iterator<Item = &str> {
        let names = self.files.range(folder.to_owned()..).map(|(name, _)| name.as_str());
        names.take_while(move |name| name.starts_with(folder))
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.contains_key(name)
    }

    /// The unpacked size that the archive claims for a file.
    pub fn size(&self, name: &str) -> u64 {
        self.files.get(name).map_or(0, |(place, _)| place.uncompressed_size_hint())
    }

    /// Stops after `max_bytes`, whatever size the archive claims.
    pub fn read(&self, name: &str, max_bytes: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.reader(name)?.take(max_bytes).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// It fails at the file's end if the checksum is wrong.
    pub fn reader(&self, name: &str) -> io::Result<impl Read + use<'_, R>> {
        let &(place, method) = self.files.get(name).ok_or(io::ErrorKind::NotFound)?;
        let entry = self.archive.get_entry(place).map_err(io::Error::other)?;
        let unpacked: Box<dyn Read> = match method {
            CompressionMethod::STORE => Box::new(entry.reader()),
            _ => Box::new(DeflateDecoder::new(entry.reader())),
        };
        Ok(entry.verifying_reader(unpacked))
    }
}
