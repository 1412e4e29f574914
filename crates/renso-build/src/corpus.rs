//! Reads a corpus file as records, and reports progress in bytes of the file.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use renso_input::{Error, ReadMode, ReadOptions, Record, SkipCounts};

use crate::{Observer, Options};

struct CountingReader<R> {
    reader: R,
    byte_count: Arc<AtomicU64>,
}

impl<R: Read> Read for CountingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer).inspect(|&count| _ = self.byte_count.fetch_add(count as u64, Ordering::Relaxed))
    }
}

pub fn read_records(
    path: &Path,
    options: &Options,
    skip_counts: &SkipCounts,
    observer: &dyn Observer,
) -> Result<impl Iterator<Item = Result<Record, Error>>, Error> {
    let byte_count = Arc::new(AtomicU64::new(0));
    let reader = renso_input::open(path).map_err(|error| Error::new(path, error))?;
    let reader = CountingReader { reader, byte_count: byte_count.clone() };
    let mode = if options.resolution.is_some() { ReadMode::CorpusDocuments } else { ReadMode::Corpus };
    let options = ReadOptions { mode, ..options.input.clone() };
    let records = renso_input::read_stream(path, reader, &options, skip_counts);
    Ok(records.inspect(move |_| match byte_count.swap(0, Ordering::Relaxed) {
        0 => {}
        count => observer.advance(count),
    }))
}

/// Approximately the bytes that a record occupies.
pub fn estimate_size(record: &Record) -> usize {
    size_of::<Record>() + record.text.len() * if record.analysis.is_some() { 40 } else { 1 }
}
