//! The count file: a header, a JSON manifest, and a run with one record for each distinct sentence.
//!
//! A key is the sentence's hash, then its observations. They are not yet summed, because a sentence that two shards
//! share must count once.

mod block;
mod codec;
mod key;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

pub use block::KeyBatch;
pub use key::{KeyBuilder, decode_key};
use renso_frames::Provenance;
use renso_store::{Format, HEADER_BYTES};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::key::HASH_BYTES;
use crate::observation::Observation;
use crate::sort::{self, Merge, Run};
use crate::{Error, with_path};

pub const FORMAT: Format = Format { kind: "counts", magic: *b"renso-counts", version: 2 };

/// A reader takes up to 3 MB. This many fit in the reserved memory, and each further one needs a share of the budget.
const MIN_FAN_IN: usize = 8;
const BUDGET_PER_READER: usize = 32 << 20;
/// An encoder thread takes about a third of this.
const BUDGET_PER_ENCODER: usize = 32 << 20;
/// Merging cannot feed more threads.
const MAX_ENCODER_COUNT: usize = 8;

/// Returns the number of threads that encode one file, given the `budget` in bytes.
pub fn count_encoder_threads(budget: usize) -> usize {
    (budget / BUDGET_PER_ENCODER).clamp(1, MAX_ENCODER_COUNT).min(rayon::current_num_threads())
}

/// Merges `runs` through `directory` until `budget` bytes allow reading all at once.
pub fn reduce_runs(runs: &mut Vec<Run>, directory: &Path, budget: usize) -> Result<(), Error> {
    sort::reduce_runs(runs, (MIN_FAN_IN + budget / BUDGET_PER_READER).min(sort::FAN_IN), |runs| {
        let (merge, thread_count) = (Merge::new(runs, directory)?, count_encoder_threads(budget));
        Run::create_temporary(directory, codec::open_blocks, |file, path| {
            codec::write_blocks(merge, file, path, thread_count)
        })
    })
}

/// Writes the distinct sentences of `merge` to `path`, and encodes them on `thread_count` threads.
pub fn write(path: &Path, manifest: &impl Serialize, merge: Merge, thread_count: usize) -> Result<(), Error> {
    let create_output = || {
        let (mut output, manifest) = (FORMAT.create_output(path)?, serde_json::to_vec(manifest)?);
        output.write_all(&FORMAT.header())?;
        output.write_all(&(manifest.len() as u64).to_le_bytes())?;
        output.write_all(&manifest)?;
        io::Result::Ok(output)
    };
    let mut output = create_output().map_err(with_path(path))?;
    codec::write_blocks(merge, &mut output, path, thread_count)?;
    output.commit().map_err(with_path(path))
}

pub fn open<T: DeserializeOwned>(path: &Path) -> Result<(T, Run), renso_store::Error> {
    let (mut file, mut start) = (File::open(path)?, Vec::new());
    Read::by_ref(&mut file).take(HEADER_BYTES as u64 + 8).read_to_end(&mut start)?;
    let (version, length) = FORMAT.read_body(&start)?;
    let length = u64::from_le_bytes(length.try_into().map_err(|_| FORMAT.create_corrupt_error())?);
    let offset = length.saturating_add(start.len() as u64);
    if offset >= file.metadata()?.len() {
        return Err(FORMAT.create_corrupt_error());
    }
    let manifest =
        serde_json::from_reader(io::BufReader::new(file.take(length))).map_err(|_| FORMAT.create_corrupt_error())?;
    let open = if version == 1 { codec::open_version_1 } else { codec::open_blocks };
    Ok((manifest, Run::Stored { path: path.to_owned(), offset, open, _owner: None }))
}

/// The distinct sentences of several runs.
pub struct Sentences {
    merge: Merge,
    previous_hash: Option<[u8; HASH_BYTES]>,
}

pub fn merge_sentences(runs: Vec<Run>, directory: &Path) -> Result<Sentences, Error> {
    Merge::new(runs, directory).map(Sentences::new)
}

impl Sentences {
    fn new(merge: Merge) -> Self {
        Self { merge, previous_hash: None }
    }

    /// Calls `visit` with the next keys, up to the one that reaches `byte_count`. Returns whether there were any.
    ///
    /// If a sentence has several analyses, the first in key order is kept, so that mining order has no effect.
    fn visit_keys(
        &mut self,
        byte_count: usize,
        mut visit: impl FnMut(&[u8]) -> Result<(), Error>,
    ) -> Result<bool, Error> {
        let mut visited_byte_count = 0;
        while visited_byte_count < byte_count
            && let Some((key, _)) = self.merge.next()?
        {
            let hash = key.first_chunk().copied();
            if std::mem::replace(&mut self.previous_hash, hash) != hash {
                visit(key)?;
                visited_byte_count += key.len();
            }
        }
        Ok(visited_byte_count > 0)
    }

    /// Replaces `batch` with the keys of [`visit_keys`](Self::visit_keys).
    pub fn read_batch(&mut self, batch: &mut KeyBatch, byte_count: usize) -> Result<bool, Error> {
        batch.clear();
        self.visit_keys(byte_count, |key| {
            batch.push(key);
            Ok(())
        })
    }
}

/// Calls `visit` with each observation of a count file.
pub fn for_each_observation(path: &Path, mut visit: impl FnMut(Observation)) -> Result<(), Error> {
    let mut merge = Merge::new(vec![open::<Provenance>(path).map_err(with_path(path))?.1], path)?;
    while let Some((key, _)) = merge.next()? {
        let result = decode_key(key, |observation, _| visit(observation));
        result.ok_or_else(|| with_path(path)(FORMAT.create_corrupt_error()))?;
    }
    Ok(())
}
