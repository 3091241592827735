//! The zip in which a History Server hands out a log.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};

use flate2::read::DeflateDecoder;
use rawzip::{CompressionMethod, FileReader, RECOMMENDED_BUFFER_SIZE, ZipArchive, ZipArchiveEntryWayfinder};

pub struct Zip {
    archive: ZipArchive<FileReader>,
    files: BTreeMap<String, (ZipArchiveEntryWayfinder, CompressionMethod)>,
}

impl Zip {
    pub fn open(file: File) -> Result<Self, rawzip::Error> {
        let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
        let archive = ZipArchive::from_file(file, &mut buffer)?;
        let mut files = BTreeMap::new();
        let mut entries = archive.entries(&mut buffer);
        while let Some(entry) = entries.next_entry()? {
            if !entry.is_dir() {
                let name = String::from_utf8_lossy(entry.file_path().as_ref()).into_owned();
                files.insert(name, (entry.wayfinder(), entry.compression_method()));
            }
        }
        Ok(Self { archive, files })
    }

    /// Each file's name and full size.
    pub fn files(&self) -> impl Iterator<Item = (&str, u64)> {
        self.files.iter().map(|(name, (place, _))| (name.as_str(), place.uncompressed_size_hint()))
    }

    /// The reader fails at the file's end if its checksum is wrong.
    pub fn read(&self, name: &str) -> io::Result<Box<dyn Read + '_>> {
        let &(place, method) = self.files.get(name).ok_or(io::ErrorKind::NotFound)?;
        let entry = self.archive.get_entry(place).map_err(io::Error::other)?;
        match method {
            CompressionMethod::STORE => Ok(Box::new(entry.verifying_reader(entry.reader()))),
            CompressionMethod::DEFLATE => Ok(Box::new(entry.verifying_reader(DeflateDecoder::new(entry.reader())))),
            _ => Err(io::Error::other("it is compressed by another method than deflate")),
        }
    }
}
