//! The compressed streams that Spark writes. Only zstd's is that format's standard one: the others are the framings
//! of the Java libraries lz4-java, snappy-java and compress-lzf.
//!
//! A stream that stops inside a block fails with `UnexpectedEof`, after all the blocks before it.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

use flate2::read::MultiGzDecoder;
use twox_hash::XxHash32;

const LZ4_MAGIC: &[u8] = b"LZ4Block";
const SNAPPY_MAGIC: &[u8] = b"\x82SNAPPY\0";
const LZF_MAGIC: &[u8] = b"ZV";

/// lz4-java's limit, and a thousand times Spark's default.
const MAX_BLOCK_BYTES: usize = 32 << 20;

/// The stream's text and its codec's name. The first bytes decide, so a renamed file or a pipe reads the same.
pub fn decode<'a>(mut source: impl Read + 'a) -> io::Result<(Box<dyn Read + 'a>, Option<&'static str>)> {
    let mut magic = Vec::new();
    source.by_ref().take(8).read_to_end(&mut magic)?;
    let source = Cursor::new(magic.clone()).chain(source);
    let blocks = |source, next| Box::new(Blocks { source: BufReader::new(source), next, block: Cursor::default() });
    Ok(match magic.as_slice() {
        [0x28, 0xb5, 0x2f, 0xfd, ..] => (Box::new(zstd::Decoder::new(source)?), Some("zstd")),
        [0x1f, 0x8b, ..] => (Box::new(MultiGzDecoder::new(source)), Some("gzip")),
        LZ4_MAGIC => (blocks(source, lz4_block as NextBlock), Some("lz4")),
        SNAPPY_MAGIC => (blocks(source, snappy_block), Some("snappy")),
        [b'Z', b'V', 0 | 1, ..] => (blocks(source, lzf_block), Some("lzf")),
        _ => (Box::new(source), None),
    })
}

type NextBlock = fn(&mut dyn Read) -> io::Result<Vec<u8>>;

struct Blocks<R> {
    source: BufReader<R>,
    next: NextBlock,
    block: Cursor<Vec<u8>>,
}

impl<R: Read> Read for Blocks<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.block.fill_buf()?.is_empty() && !self.source.fill_buf()?.is_empty() {
            self.block = Cursor::new((self.next)(&mut self.source)?);
        }
        self.block.read(into)
    }
}

/// The magic, a method, both lengths and a checksum, then the data.
fn lz4_block(source: &mut dyn Read) -> io::Result<Vec<u8>> {
    const STORED: u8 = 0x10;
    const COMPRESSED: u8 = 0x20;
    const SEED: u32 = 0x9747_b28c;
    expect(source, LZ4_MAGIC)?;
    let [method] = array(source)?;
    let [stored, length, checksum] = [array(source)?, array(source)?, array(source)?].map(u32::from_le_bytes);
    let data = bytes(source, stored as usize)?;
    let length = bounded(length as usize)?;
    let block = match method & 0xf0 {
        STORED => data,
        COMPRESSED => lz4_flex::block::decompress(&data, length).map_err(corrupt)?,
        _ => return Err(corrupt("a block has an unknown method")),
    };
    // lz4-java keeps 28 bits of the hash, and ends a stream with an empty block.
    let is_intact = block.len() == length && (length == 0 || XxHash32::oneshot(SEED, &block) & 0x0fff_ffff == checksum);
    if is_intact { Ok(block) } else { Err(corrupt("a block does not match its checksum")) }
}

/// A length, then the data; or the header, which starts every stream that the file holds.
fn snappy_block(source: &mut dyn Read) -> io::Result<Vec<u8>> {
    let start = array(source)?;
    if SNAPPY_MAGIC.starts_with(&start) {
        expect(source, &SNAPPY_MAGIC[4..])?;
        let _versions: [u8; 8] = array(source)?;
        return Ok(Vec::new());
    }
    let data = bytes(source, u32::from_be_bytes(start) as usize)?;
    bounded(snap::raw::decompress_len(&data).map_err(corrupt)?)?;
    snap::raw::Decoder::new().decompress_vec(&data).map_err(corrupt)
}

/// The magic, a method and the stored length; for compressed data also the full length; then the data.
fn lzf_block(source: &mut dyn Read) -> io::Result<Vec<u8>> {
    expect(source, LZF_MAGIC)?;
    let [method] = array(source)?;
    let stored = u16::from_be_bytes(array(source)?).into();
    match method {
        0 => bytes(source, stored),
        1 => {
            let length = u16::from_be_bytes(array(source)?).into();
            let block = lzf_expand(&bytes(source, stored)?, length);
            block.ok_or_else(|| corrupt("a block does not expand to its stated length"))
        }
        _ => Err(corrupt("a block has an unknown method")),
    }
}

/// LZF's crate is deprecated, and the format is small. Each item starts with a byte. Where its top three bits are
/// zero, the others count literal bytes. Else they are the length and the distance of a copy of earlier output.
fn lzf_expand(mut data: &[u8], length: usize) -> Option<Vec<u8>> {
    const LONG_COPY: usize = 7;
    let next = |data: &mut &[u8]| data.split_off_first().map(|&byte| usize::from(byte));
    let mut block = Vec::with_capacity(length);
    while let Some(first) = next(&mut data) {
        let low_bits = first & 0x1f;
        match first >> 5 {
            0 => block.extend_from_slice(data.split_off(..=low_bits)?),
            count => {
                let more = if count == LONG_COPY { next(&mut data)? } else { 0 };
                let distance = (low_bits << 8) + next(&mut data)? + 1;
                let start = block.len().checked_sub(distance)?;
                // A copy may run into its own output.
                for at in start..start + count + more + 2 {
                    block.push(block[at]);
                }
            }
        }
        if block.len() > length {
            return None;
        }
    }
    (block.len() == length).then_some(block)
}

fn expect(source: &mut dyn Read, magic: &[u8]) -> io::Result<()> {
    if bytes(source, magic.len())? == magic { Ok(()) } else { Err(corrupt("a block lacks its header")) }
}

fn array<const N: usize>(source: &mut dyn Read) -> io::Result<[u8; N]> {
    let mut array = [0; N];
    source.read_exact(&mut array).map(|()| array)
}

fn bytes(source: &mut dyn Read, count: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; bounded(count)?];
    source.read_exact(&mut bytes).map(|()| bytes)
}

fn bounded(length: usize) -> io::Result<usize> {
    if length <= MAX_BLOCK_BYTES { Ok(length) } else { Err(corrupt("a block claims to be over 32 MiB")) }
}

fn corrupt(cause: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause.to_string())
}
