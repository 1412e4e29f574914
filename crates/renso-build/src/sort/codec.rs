//! Reads stored runs, and writes the plain kind: one zstd frame, in which a record is the length of its key, its count,
//! and the key.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use super::Merge;
use crate::{Error, with_path};

/// A longer key means a corrupt file.
pub const MAX_KEY_BYTES: usize = 1 << 20;
const BUFFER_BYTES: usize = 1 << 16;
/// zstd's level for a run that is soon read back and deleted.
const COMPRESSION_LEVEL: i32 = -100;

pub trait RecordReader: Send {
    /// Replaces `key` with the next record's key, and returns its count. It is not called again after the end.
    fn read_record(&mut self, key: &mut Vec<u8>) -> io::Result<Option<u64>>;
}

/// Creates the reader of a stored run, which starts at the file's current offset.
pub type OpenRecords = fn(File) -> io::Result<Box<dyn RecordReader>>;

pub fn open_plain_records(file: File) -> io::Result<Box<dyn RecordReader>> {
    Ok(Box::new(PlainReader(decompress_file(file)?)))
}

pub fn decompress_file(file: File) -> io::Result<impl BufRead + Send> {
    let mut decoder = zstd::Decoder::with_buffer(BufReader::with_capacity(BUFFER_BYTES, file))?;
    decoder.window_log_max(20)?;
    Ok(BufReader::with_capacity(BUFFER_BYTES, decoder))
}

/// `path` names `output` in an error.
pub fn write_plain_records(mut merge: Merge, output: &mut impl Write, path: &Path) -> Result<(), Error> {
    let mut encoder = zstd::Encoder::new(output, COMPRESSION_LEVEL).map_err(with_path(path))?;
    encoder.include_checksum(true).map_err(with_path(path))?;
    let mut writer = BufWriter::with_capacity(BUFFER_BYTES, encoder);
    while let Some((key, count)) = merge.next()? {
        let parts = [&(key.len() as u32).to_le_bytes()[..], &count.to_le_bytes(), key];
        parts.into_iter().try_for_each(|part| writer.write_all(part)).map_err(with_path(path))?;
    }
    writer.into_inner().map_err(io::Error::from).and_then(zstd::Encoder::finish).map(drop).map_err(with_path(path))
}

struct PlainReader<R>(R);

impl<R: BufRead + Send> RecordReader for PlainReader<R> {
    fn read_record(&mut self, key: &mut Vec<u8>) -> io::Result<Option<u64>> {
        let Self(reader) = self;
        if reader.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let (mut length, mut count) = ([0; 4], [0; 8]);
        reader.read_exact(&mut length)?;
        reader.read_exact(&mut count)?;
        match u32::from_le_bytes(length) as usize {
            length @ ..=MAX_KEY_BYTES => key.resize(length, 0),
            _ => return Err(io::ErrorKind::InvalidData.into()),
        }
        reader.read_exact(key)?;
        Ok(Some(u64::from_le_bytes(count)))
    }
}
