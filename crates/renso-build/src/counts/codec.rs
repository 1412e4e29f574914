//! The record streams of both format versions.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, Write};
use std::path::Path;
use std::thread::ScopedJoinHandle;

use super::Sentences;
use super::block::{BLOCK_BYTES, BlockDecoder, BlockEncoder, KeyBatch, MAX_STORED_KEY_BYTES};
use super::key::{HASH_BYTES, KeyBuilder};
use crate::sort::{Merge, RecordReader, decompress_file, open_plain_records};
use crate::{Error, with_path};

/// Writes the distinct sentences of `merge`. The bytes do not depend on `thread_count`.
pub fn write_blocks(merge: Merge, output: &mut impl Write, path: &Path, thread_count: usize) -> Result<(), Error> {
    let mut write_block =
        |block: io::Result<Vec<u8>>| block.and_then(|block| output.write_all(&block)).map_err(with_path(path));
    let (mut sentences, mut encoder) = (Sentences::new(merge), BlockEncoder::default());
    if thread_count > 1 {
        encode_in_parallel(&mut sentences, path, thread_count, &mut write_block)?;
    }
    // One thread needs no copy of a block's keys.
    while sentences.visit_keys(BLOCK_BYTES, |key| encoder.add_key(key).map_err(with_path(path)))? {
        write_block(encoder.finish_block())?;
    }
    write_block(encoder.finish_block())
}

/// Does not use rayon: a worker that waits runs other jobs, which may need a lock that it holds.
fn encode_in_parallel(
    sentences: &mut Sentences,
    path: &Path,
    thread_count: usize,
    mut write_block: impl FnMut(io::Result<Vec<u8>>) -> Result<(), Error>,
) -> Result<(), Error> {
    let join_thread =
        |thread: ScopedJoinHandle<_>| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    std::thread::scope(|scope| {
        let (mut threads, mut batch) = (VecDeque::new(), KeyBatch::default());
        while sentences.read_batch(&mut batch, BLOCK_BYTES)? {
            // The buffers are reused, which saves their page faults.
            let (mut keys, mut encoder) = Default::default();
            if threads.len() == thread_count
                && let Some(thread) = threads.pop_front()
            {
                let block;
                (block, keys, encoder) = join_thread(thread);
                write_block(block)?;
            }
            std::mem::swap(&mut keys, &mut batch);
            let encode = move || (encode_batch(&keys, &mut encoder), keys, encoder);
            threads.push_back(std::thread::Builder::new().spawn_scoped(scope, encode).map_err(with_path(path))?);
        }
        threads.into_iter().try_for_each(|thread| write_block(join_thread(thread).0))
    })
}

fn encode_batch(keys: &KeyBatch, encoder: &mut BlockEncoder) -> io::Result<Vec<u8>> {
    keys.iter().try_for_each(|key| encoder.add_key(key))?;
    encoder.finish_block()
}

struct BlockReader<R> {
    stream: R,
    decoder: BlockDecoder,
}

pub fn open_blocks(file: File) -> io::Result<Box<dyn RecordReader>> {
    Ok(Box::new(BlockReader { stream: decompress_file(file)?, decoder: BlockDecoder::default() }))
}

impl<R: BufRead + Send> RecordReader for BlockReader<R> {
    fn read_record(&mut self, key: &mut Vec<u8>) -> io::Result<Option<u64>> {
        if !self.decoder.has_keys() {
            self.decoder.read_block(&mut self.stream)?;
        }
        let result = if self.decoder.has_keys() {
            self.decoder.read_key(key).map(|()| Some(1))
        } else {
            // Nothing may follow the end marker.
            self.stream.fill_buf()?.is_empty().then_some(None)
        };
        result.ok_or(io::ErrorKind::InvalidData.into())
    }
}

/// A key of version 1 is the hash, and then each serialised observation after its length.
struct Version1Reader {
    records: Box<dyn RecordReader>,
    builder: KeyBuilder,
}

pub fn open_version_1(file: File) -> io::Result<Box<dyn RecordReader>> {
    Ok(Box::new(Version1Reader { records: open_plain_records(file)?, builder: KeyBuilder::default() }))
}

impl RecordReader for Version1Reader {
    fn read_record(&mut self, key: &mut Vec<u8>) -> io::Result<Option<u64>> {
        let Some(count) = self.records.read_record(key)? else { return Ok(None) };
        let (hash, mut rest) = key.split_first_chunk::<HASH_BYTES>().ok_or(io::ErrorKind::InvalidData)?;
        self.builder.start_key(u64::from_be_bytes(*hash));
        while !rest.is_empty() {
            let observation;
            (observation, rest) = postcard::take_from_bytes(rest).map_err(|_| io::ErrorKind::InvalidData)?;
            let (headword, fact) = postcard::take_from_bytes(observation).map_err(|_| io::ErrorKind::InvalidData)?;
            self.builder.add_serialized_fact(headword, fact, 1);
        }
        self.builder.finish_key().clone_into(key);
        if key.len() > MAX_STORED_KEY_BYTES { Err(io::ErrorKind::InvalidData.into()) } else { Ok(Some(count)) }
    }
}
