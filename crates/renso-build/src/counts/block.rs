//! A block of consecutive keys, stored by column with a dictionary of its terms.
//!
//! Blocks are independent, so threads encode them in parallel and a reader holds one at a time.

use std::cmp::Reverse;
use std::io::{self, Read};

use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_64;

use super::key::{HASH_BYTES, Term, append_operations, append_term, split_key};

/// A block ends with the key that reaches this size. Smaller blocks would repeat more of their dictionaries.
pub const BLOCK_BYTES: usize = 4 << 20;
/// The size of a term of one character.
const TYPICAL_TERM_BYTES: usize = 8;
/// About half the distinct terms of a full block.
const INITIAL_ENTRY_CAPACITY: usize = 25_000;
/// A key of version 1 grows when it is converted.
pub const MAX_STORED_KEY_BYTES: usize = 2 * crate::sort::MAX_KEY_BYTES;
/// A longer column means a corrupt file.
const MAX_COLUMN_BYTES: usize = 2 * BLOCK_BYTES;
/// The base-2 logarithm of zstd's window, which each reader allocates.
const WINDOW_LOG: u32 = 17;

/// The symbol of a term that has no rank, and is the next of those in the dictionary.
const UNRANKED_SYMBOL: u8 = 0;
/// The symbols up to this one are ranks, counted from 1. Each higher symbol is a range of 256 ranks.
const SHORT_RANK_COUNT: usize = 127;
const MAX_RANK_COUNT: usize = SHORT_RANK_COUNT + 128 * 256;

/// Each column is a zstd frame, whose Huffman code then fits the column's own distribution.
#[derive(Default)]
struct Columns<T> {
    /// For each key, the difference from the previous hash, most significant byte first.
    hash_deltas: [T; HASH_BYTES],
    term_counts: T,
    operation_lengths: T,
    operations: T,
    /// For each occurrence of a term.
    symbols: T,
    rank_low_bytes: T,
    /// The number of ranked terms, and then the text length of each term of the dictionary.
    term_lengths: T,
    term_tags: T,
    term_texts: T,
}

impl<T> Columns<T> {
    /// Iterates in file order, with each column's compression level. Only text has matches that repay a higher one.
    fn iter_mut(&mut self) -> impl Iterator<Item = (&mut T, i32)> {
        let others = [
            &mut self.term_counts,
            &mut self.operation_lengths,
            &mut self.operations,
            &mut self.symbols,
            &mut self.rank_low_bytes,
            &mut self.term_lengths,
            &mut self.term_tags,
        ];
        self.hash_deltas.iter_mut().chain(others).map(|column| (column, 1)).chain([(&mut self.term_texts, 3)])
    }
}

fn append_integer(column: &mut Vec<u8>, value: usize) {
    // Writing to a vector cannot fail.
    _ = postcard::to_extend(&value, column);
}

/// Keys in order.
#[derive(Default)]
pub struct KeyBatch {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl KeyBatch {
    pub fn push(&mut self, key: &[u8]) {
        self.bytes.extend_from_slice(key);
        self.ends.push(self.bytes.len());
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let mut start = 0;
        self.ends.iter().map(move |&end| &self.bytes[std::mem::replace(&mut start, end)..end])
    }
}

/// A distinct term of a block. It is packed, so that the table takes fewer cache lines.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct DictionaryEntry {
    /// Identifies the term, as a hash does a sentence. Comparing the bytes would cost a cache miss.
    hash: u64,
    /// The index in [`BlockEncoder::term_starts`].
    index: u32,
}

/// Encodes blocks, and reuses its buffers.
pub struct BlockEncoder {
    columns: Columns<Vec<u8>>,
    previous_hash: u64,
    /// The distinct terms, in order of first occurrence.
    terms: Vec<u8>,
    /// The byte offset of each in `terms`.
    term_starts: Vec<u32>,
    entries: HashTable<DictionaryEntry>,
    /// For each occurrence of a term, its index in `term_starts`.
    occurrences: Vec<u32>,
}

/// Growing the buffers would touch twice the memory, and capacity that is never written costs nothing.
impl Default for BlockEncoder {
    fn default() -> Self {
        Self {
            columns: Columns::default(),
            previous_hash: 0,
            terms: Vec::with_capacity(BLOCK_BYTES),
            term_starts: Vec::with_capacity(BLOCK_BYTES / TYPICAL_TERM_BYTES),
            entries: HashTable::with_capacity(INITIAL_ENTRY_CAPACITY),
            occurrences: Vec::with_capacity(BLOCK_BYTES / TYPICAL_TERM_BYTES),
        }
    }
}

impl BlockEncoder {
    pub fn add_key(&mut self, key: &[u8]) -> io::Result<()> {
        let Self { columns, previous_hash, terms, term_starts, entries, occurrences } = self;
        let (hash, key_terms, operations) = split_key(key).ok_or(io::ErrorKind::InvalidData)?;
        let delta = hash.wrapping_sub(std::mem::replace(previous_hash, hash));
        columns.hash_deltas.iter_mut().zip(delta.to_be_bytes()).for_each(|(column, byte)| column.push(byte));
        let first_occurrence = occurrences.len();
        for Term(bytes) in key_terms {
            let hash = xxh3_64(bytes);
            let existing = entries.find(hash, |entry| entry.hash == hash).map(|entry| entry.index);
            let index = existing.unwrap_or_else(|| {
                let index = term_starts.len() as u32;
                term_starts.push(terms.len() as u32);
                terms.extend_from_slice(bytes);
                entries.insert_unique(hash, DictionaryEntry { hash, index }, |entry| entry.hash);
                index
            });
            occurrences.push(index);
        }
        append_integer(&mut columns.term_counts, occurrences.len() - first_occurrence);
        append_integer(&mut columns.operation_lengths, operations.len());
        columns.operations.extend_from_slice(operations);
        Ok(())
    }

    /// Returns the stored form of the block, and starts the next. A block without keys ends a file.
    pub fn finish_block(&mut self) -> io::Result<Vec<u8>> {
        self.encode_terms();
        self.previous_hash = 0;
        self.terms.clear();
        self.entries.clear();
        self.term_starts.clear();
        self.occurrences.clear();
        drain_and_compress(&mut self.columns)
    }

    /// Writes the dictionary and the symbols. The dictionary has the repeated terms by rank, and then the others as they
    /// occur.
    fn encode_terms(&mut self) {
        let Self { columns, terms, term_starts, occurrences, .. } = self;
        let mut counts = vec![0u32; term_starts.len()];
        occurrences.iter().for_each(|&index| counts[index as usize] += 1);
        let repeated = counts.into_iter().zip(0u32..).filter(|&(count, _)| count > 1);
        let mut ranked: Vec<_> = repeated.map(|(count, index)| (Reverse(count), index)).collect();
        ranked.sort_by_key(|(count, _)| *count);
        ranked.truncate(MAX_RANK_COUNT);
        columns.term_texts.reserve(terms.len() + size_of::<u32>());
        columns.symbols.reserve(occurrences.len() + size_of::<u32>());
        append_integer(&mut columns.term_lengths, ranked.len());
        let mut append_entry = |index: u32| {
            let end = term_starts.get(index as usize + 1).map_or(terms.len(), |&next| next as usize);
            let term = Term(&terms[term_starts[index as usize] as usize..end]);
            append_integer(&mut columns.term_lengths, term.get_text().len());
            append_integer(&mut columns.term_tags, term.get_tag() as usize);
            columns.term_texts.extend_from_slice(term.get_text());
        };
        let mut codes = vec![[UNRANKED_SYMBOL, 0]; term_starts.len()];
        for (rank, &(_, index)) in ranked.iter().enumerate() {
            append_entry(index);
            codes[index as usize] = match rank.checked_sub(SHORT_RANK_COUNT) {
                None => [rank as u8 + 1, 0],
                Some(offset) => [(SHORT_RANK_COUNT + 1 + offset / 256) as u8, offset as u8],
            };
        }
        columns.symbols.extend(occurrences.iter().map(|&index| codes[index as usize][0]));
        // Every low byte is written and some are overwritten, which avoids an unpredictable branch.
        columns.rank_low_bytes.resize(occurrences.len(), 0);
        let mut length = 0;
        for &index in occurrences.iter() {
            let [symbol, low_byte] = codes[index as usize];
            columns.rank_low_bytes[length] = low_byte;
            length += usize::from(usize::from(symbol) > SHORT_RANK_COUNT);
            if symbol == UNRANKED_SYMBOL {
                append_entry(index);
            }
        }
        columns.rank_low_bytes.truncate(length);
    }
}

fn drain_and_compress(columns: &mut Columns<Vec<u8>>) -> io::Result<Vec<u8>> {
    let (mut output, mut compressor) = (Vec::new(), zstd::bulk::Compressor::default());
    compressor.window_log(WINDOW_LOG)?;
    compressor.include_checksum(true)?;
    for (column, level) in columns.iter_mut() {
        // Contiguous input and output save zstd's streaming buffers.
        let (length, start) = (column.len() as u32, output.len() as u64);
        column.splice(..0, length.to_le_bytes());
        output.reserve(zstd::zstd_safe::compress_bound(column.len()));
        let mut cursor = io::Cursor::new(&mut output);
        cursor.set_position(start);
        compressor.set_parameter(zstd::stream::raw::CParameter::CompressionLevel(level))?;
        compressor.compress_to_buffer(column, &mut cursor)?;
        column.clear();
    }
    Ok(output)
}

#[derive(Default)]
struct ColumnReader {
    bytes: Vec<u8>,
    position: usize,
}

impl ColumnReader {
    fn read_bytes(&mut self, length: usize) -> Option<&[u8]> {
        let bytes = self.bytes[self.position..].get(..length)?;
        self.position += length;
        Some(bytes)
    }

    fn read_byte(&mut self) -> Option<u8> {
        Some(self.read_bytes(1)?[0])
    }

    fn read_integer(&mut self) -> Option<u32> {
        let (value, rest) = postcard::take_from_bytes(&self.bytes[self.position..]).ok()?;
        self.position = self.bytes.len() - rest.len();
        Some(value)
    }
}

/// Decodes the keys of one block at a time.
#[derive(Default)]
pub struct BlockDecoder {
    columns: Columns<ColumnReader>,
    /// By rank: the tag, and the byte offset and length in `term_texts`.
    ranked_terms: Vec<[u32; 3]>,
    previous_hash: u64,
}

impl BlockDecoder {
    /// Reads the next block from the decompressed stream.
    pub fn read_block(&mut self, stream: &mut impl Read) -> io::Result<()> {
        for (column, _) in self.columns.iter_mut() {
            let mut length = [0; 4];
            stream.read_exact(&mut length)?;
            let length = u32::from_le_bytes(length) as usize;
            if length > MAX_COLUMN_BYTES {
                return Err(io::ErrorKind::InvalidData.into());
            }
            column.position = 0;
            column.bytes.reserve_exact(length.saturating_sub(column.bytes.len()));
            column.bytes.resize(length, 0);
            stream.read_exact(&mut column.bytes)?;
        }
        self.previous_hash = 0;
        self.read_ranked_terms().ok_or(io::ErrorKind::InvalidData.into())
    }

    fn read_ranked_terms(&mut self) -> Option<()> {
        self.ranked_terms.clear();
        for _ in 0..self.columns.term_lengths.read_integer().filter(|&count| count as usize <= MAX_RANK_COUNT)? {
            let entry = self.read_dictionary_entry()?;
            self.ranked_terms.push(entry);
        }
        Some(())
    }

    fn read_dictionary_entry(&mut self) -> Option<[u32; 3]> {
        let Columns { term_lengths, term_tags, term_texts, .. } = &mut self.columns;
        let (start, length) = (term_texts.position, term_lengths.read_integer()?);
        term_texts.read_bytes(length as usize)?;
        Some([term_tags.read_integer()?, start as u32, length])
    }

    pub fn has_keys(&self) -> bool {
        let column = &self.columns.hash_deltas[0];
        column.position < column.bytes.len()
    }

    /// Replaces `key` with the next key. Returns `None` if the block is corrupt.
    pub fn read_key(&mut self, key: &mut Vec<u8>) -> Option<()> {
        let mut delta_columns = self.columns.hash_deltas.iter_mut();
        let delta = delta_columns.try_fold(0, |delta, column| Some(delta << 8 | u64::from(column.read_byte()?)))?;
        self.previous_hash = self.previous_hash.checked_add(delta)?;
        key.clear();
        key.extend(self.previous_hash.to_be_bytes());
        for _ in 0..self.columns.term_counts.read_integer()? {
            let [tag, start, length] = match usize::from(self.columns.symbols.read_byte()?) {
                0 => self.read_dictionary_entry()?,
                symbol @ ..=SHORT_RANK_COUNT => *self.ranked_terms.get(symbol - 1)?,
                symbol => {
                    let low_byte = usize::from(self.columns.rank_low_bytes.read_byte()?);
                    *self.ranked_terms.get(SHORT_RANK_COUNT + (symbol - SHORT_RANK_COUNT - 1) * 256 + low_byte)?
                }
            };
            append_term(key, tag, &self.columns.term_texts.bytes[start as usize..][..length as usize]);
            if key.len() > MAX_STORED_KEY_BYTES {
                return None;
            }
        }
        let length = self.columns.operation_lengths.read_integer()?;
        append_operations(key, self.columns.operations.read_bytes(length as usize)?);
        (key.len() <= MAX_STORED_KEY_BYTES).then_some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_batch(random: &mut fastrand::Rng, key_count: usize, vocabulary_size: u32) -> KeyBatch {
        let mut hashes: Vec<u64> = (0..key_count).map(|_| random.u64(..)).collect();
        hashes.sort_unstable();
        let mut batch = KeyBatch::default();
        for hash in hashes {
            let mut key = hash.to_be_bytes().to_vec();
            for _ in 0..random.usize(..20) {
                let word = random.u32(..vocabulary_size);
                let repetitions = if word.is_multiple_of(1000) { 200 } else { word as usize % 3 };
                append_term(&mut key, word.reverse_bits(), word.to_string().repeat(repetitions).as_bytes());
            }
            append_operations(&mut key, &Vec::from_iter((0..random.usize(..9)).map(|_| random.u8(..))));
            batch.push(&key);
        }
        batch
    }

    fn decode_block(mut decompressed: &[u8]) -> Option<Vec<Vec<u8>>> {
        let (mut decoder, mut keys) = (BlockDecoder::default(), Vec::new());
        decoder.read_block(&mut decompressed).ok()?;
        while decoder.has_keys() {
            decoder.read_key(keys.push_mut(Vec::new()))?;
        }
        Some(keys)
    }

    fn encode_and_decompress(batch: &KeyBatch) -> Vec<u8> {
        let mut encoder = BlockEncoder::default();
        batch.iter().for_each(|key| encoder.add_key(key).unwrap());
        zstd::decode_all(&encoder.finish_block().unwrap()[..]).unwrap()
    }

    #[test]
    fn random_keys_round_trip() {
        let mut random = fastrand::Rng::with_seed(1);
        // The last case has more repeated terms than ranks.
        for (key_count, vocabulary_size) in [(0, 1), (1, 1), (50, 100), (300, 1000), (15_000, 50_000)] {
            let batch = create_batch(&mut random, key_count, vocabulary_size);
            assert!(decode_block(&encode_and_decompress(&batch)).unwrap().iter().eq(batch.iter()));
        }
    }

    #[test]
    fn corrupt_columns_give_an_error_or_valid_keys() {
        let mut random = fastrand::Rng::with_seed(1);
        let original = encode_and_decompress(&create_batch(&mut random, 60, 300));
        for _ in 0..3000 {
            let mut corrupt = original.clone();
            corrupt[random.usize(..original.len())] = random.u8(..);
            for key in decode_block(&corrupt).into_iter().flatten() {
                assert!(split_key(&key).is_some());
                _ = super::super::key::decode_key(&key, |_, _| {});
            }
        }
    }
}
