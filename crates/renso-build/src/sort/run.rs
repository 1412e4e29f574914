//! Sorted runs of keys with counts, in memory or on disk, and their merge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::codec::{OpenRecords, RecordReader, open_plain_records, write_plain_records};
use super::counter::Sorted;
use crate::{Error, with_path};

/// Runs open at once. A plain run holds a decompressor of under a megabyte.
pub const FAN_IN: usize = 32;

/// Records in key order.
pub enum Run {
    /// The records start at `offset`. A temporary run's `_owner` deletes it when it is dropped.
    Stored {
        path: PathBuf,
        offset: u64,
        open: OpenRecords,
        _owner: Option<TempPath>,
    },
    InMemory(Sorted),
}

/// Replaces at most `fan_in` of `runs` at a time with the result of `spill`, until at most `fan_in` remain.
pub fn reduce_runs(
    runs: &mut Vec<Run>,
    fan_in: usize,
    spill: impl Fn(Vec<Run>) -> Result<Run, Error>,
) -> Result<(), Error> {
    while runs.len() > fan_in {
        let merged = spill(runs.drain(..fan_in.min(runs.len() - fan_in + 1)).collect())?;
        runs.push(merged);
    }
    Ok(())
}

impl From<Sorted> for Run {
    fn from(sorted: Sorted) -> Self {
        Self::InMemory(sorted)
    }
}

impl Run {
    /// Merges runs into a plain one on disk.
    pub fn spill(runs: Vec<Self>, directory: &Path) -> Result<Self, Error> {
        let merge = Merge::new(runs, directory)?;
        Self::create_temporary(directory, open_plain_records, |file, path| write_plain_records(merge, file, path))
    }

    /// Creates a run whose file lasts until it is dropped. `open` must read what `write` writes.
    pub fn create_temporary(
        directory: &Path,
        open: OpenRecords,
        write: impl FnOnce(&mut File, &Path) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let (mut file, path) = tempfile::Builder::new()
            .prefix(".renso-")
            .tempfile_in(directory)
            .map_err(with_path(directory))?
            .into_parts();
        write(&mut file, &path)?;
        Ok(Self::Stored { path: path.to_path_buf(), offset: 0, open, _owner: Some(path) })
    }

    /// The bytes of memory that it takes.
    pub fn size(&self) -> usize {
        if let Self::InMemory(sorted) = self { sorted.size() } else { 0 }
    }

    fn open(self) -> Result<Reader, Error> {
        let (stream, path, _owner): (Box<dyn RecordReader>, _, _) = match self {
            Self::InMemory(sorted) => (Box::new(sorted), PathBuf::new(), None),
            Self::Stored { path, offset, open, _owner } => {
                let file = File::open(&path).and_then(|mut file| file.seek(SeekFrom::Start(offset)).map(|_| file));
                (file.and_then(open).map_err(with_path(&path))?, path, _owner)
            }
        };
        Ok(Reader { stream, path, _owner })
    }
}

struct Reader {
    stream: Box<dyn RecordReader>,
    path: PathBuf,
    _owner: Option<TempPath>,
}

impl Reader {
    /// Reads the next record's key into `key`, and returns its count.
    fn next(&mut self, key: &mut Vec<u8>) -> Result<Option<u64>, Error> {
        self.stream.read_record(key).map_err(|error| {
            let cause =
                if error.raw_os_error().is_some() { error.into() } else { renso_store::Error::Corrupt("counts") };
            Error::File { path: self.path.clone(), cause }
        })
    }
}

/// The records of several runs in key order, with the counts of equal keys summed.
pub struct Merge {
    readers: Vec<Reader>,
    /// Each run's next key, its index in `readers`, and its count.
    heads: BinaryHeap<Reverse<(Vec<u8>, usize, u64)>>,
    key: Vec<u8>,
}

impl Merge {
    /// Merges in passes through `directory` if there are too many runs to open at once.
    pub fn new(mut runs: Vec<Run>, directory: &Path) -> Result<Self, Error> {
        reduce_runs(&mut runs, FAN_IN, |runs| Run::spill(runs, directory))?;
        let mut merge = Self { readers: Vec::new(), heads: BinaryHeap::new(), key: Vec::new() };
        for run in runs {
            let (mut reader, mut key) = (run.open()?, Vec::new());
            if let Some(count) = reader.next(&mut key)? {
                merge.heads.push(Reverse((key, merge.readers.len(), count)));
            }
            merge.readers.push(reader);
        }
        Ok(merge)
    }

    pub fn peek(&self) -> Option<&[u8]> {
        self.heads.peek().map(|head| &head.0.0[..])
    }

    pub fn next(&mut self) -> Result<Option<(&[u8], u64)>, Error> {
        let mut total = None;
        while let Some(mut head) = self.heads.peek_mut().filter(|head| total.is_none() || head.0.0 == self.key) {
            let Reverse((key, index, count)) = &mut *head;
            std::mem::swap(key, &mut self.key);
            total = Some(count.saturating_add(total.unwrap_or(0)));
            match self.readers[*index].next(key)? {
                Some(next) => *count = next,
                None => _ = PeekMut::pop(head),
            }
        }
        Ok(total.map(|total| (&self.key[..], total)))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::sort::Counter;

    #[test]
    fn spilled_counts_merge_to_the_exact_totals() {
        let directory = tempfile::tempdir().unwrap();
        let (mut random, mut expected) = (fastrand::Rng::with_seed(1), BTreeMap::new());
        let (mut counter, mut runs) = (Counter::new(2000), Vec::new());
        for remaining in (0..5000).rev() {
            let key: Vec<u8> = (0..random.usize(..24)).map(|index| u8::from(index % 4 == 0 && random.bool())).collect();
            counter.push(&key);
            *expected.entry(key).or_insert(0) += 1;
            if counter.is_full() || remaining == 0 {
                runs.push(Run::spill(vec![counter.take().into()], directory.path()).unwrap());
            }
        }
        assert!(runs.len() > 2 * FAN_IN);
        random.shuffle(&mut runs);
        let (mut merge, mut actual) = (Merge::new(runs, directory.path()).unwrap(), Vec::new());
        while let Some((key, count)) = merge.next().unwrap() {
            actual.push((key.to_vec(), count));
        }
        assert_eq!(actual, Vec::from_iter(expected));
    }
}
