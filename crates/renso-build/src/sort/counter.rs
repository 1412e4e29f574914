//! Gathers keys with counts in memory until a budget is spent, and then sorts them.

use std::io;
use std::ops::Range;

use super::codec::RecordReader;

/// The slots of the table of recent keys, which is small enough to stay in the processor's cache.
const RECENT_SLOT_COUNT: usize = 1 << 16;

/// The number of records between the one that is read and the one whose key is prefetched.
const PREFETCH_DISTANCE: usize = 8;

/// Past this many records, room is reserved for the whole budget.
const RESERVE_THRESHOLD: usize = 1 << 7;

struct Record {
    /// The key's first bytes, which decide most comparisons without reading the key.
    prefix: u128,
    count: u64,
    start: u32,
    length: u32,
}

/// An argument of [`Counter::count`].
pub struct HashedItem {
    pub hash: u128,
    pub byte_range: Range<usize>,
    pub count: u64,
}

/// Filled by [`count`](Self::count) or by [`push`](Self::push), not by both. The merge sums the records of one key.
pub struct Counter {
    keys: Vec<u8>,
    records: Vec<Record>,
    /// Some bits of a key's hash, and its record.
    recent: Vec<(u32, u32)>,
    budget: usize,
}

impl Record {
    fn key<'a>(&self, keys: &'a [u8]) -> &'a [u8] {
        &keys[self.start as usize..][..self.length as usize]
    }
}

impl Counter {
    pub fn new(budget: usize) -> Self {
        Self { keys: Vec::new(), records: Vec::new(), recent: Vec::new(), budget: budget.min(u32::MAX as usize / 2) }
    }

    /// Adds to the counts of `items`, whose keys are each a hash of some of `bytes` and then those bytes.
    ///
    /// Common keys take few records. Several items at a time let the cache misses overlap.
    pub fn count(&mut self, items: &[HashedItem], bytes: &[u8]) {
        self.recent.resize(RECENT_SLOT_COUNT, (0, u32::MAX));
        for item in items {
            let (_, index) = self.recent[item.hash as usize % RECENT_SLOT_COUNT];
            renso_store::prefetch_index(&self.records, index as usize);
        }
        items.iter().for_each(|item| self.count_key(item.hash, &bytes[item.byte_range.clone()], item.count));
    }

    fn count_key(&mut self, hash: u128, rest: &[u8], count: u64) {
        let (check, index) = &mut self.recent[hash as usize % RECENT_SLOT_COUNT];
        let existing = (*check == (hash >> 32) as u32).then(|| self.records.get_mut(*index as usize)).flatten();
        if let Some(record) = existing.filter(|record| record.prefix == hash) {
            record.count += count;
        } else {
            (*check, *index) = ((hash >> 32) as u32, self.records.len() as u32);
            self.add(hash, [&hash.to_be_bytes(), rest], count);
        }
    }

    /// Counts a key that rarely repeats.
    pub fn push(&mut self, key: &[u8]) {
        self.add(u128::from_be_bytes(std::array::from_fn(|index| key.get(index).copied().unwrap_or(0))), [key, &[]], 1);
    }

    fn add(&mut self, prefix: u128, parts: [&[u8]; 2], count: u64) {
        // Doubling would leave the allocator with freed blocks that it keeps. Room that is never written costs nothing.
        if self.records.len() == RESERVE_THRESHOLD {
            _ = self.keys.try_reserve_exact(self.budget);
            _ = self.records.try_reserve_exact(self.budget / size_of::<Record>());
        }
        let start = self.keys.len();
        parts.into_iter().for_each(|part| self.keys.extend_from_slice(part));
        self.records.push(Record { prefix, count, start: start as u32, length: (self.keys.len() - start) as u32 });
    }

    pub fn is_full(&self) -> bool {
        self.keys.len() + size_of_val(&self.records[..]) >= self.budget
    }

    /// Sorts the keys, and resets the counter.
    pub fn take(&mut self) -> Sorted {
        let Self { keys, mut records, recent, .. } = std::mem::replace(self, Self::new(self.budget));
        records.sort_unstable_by_key(|record| record.prefix);
        if recent.is_empty() {
            for alike in records.chunk_by_mut(|a, b| a.prefix == b.prefix) {
                alike.sort_unstable_by(|a, b| a.key(&keys).cmp(b.key(&keys)));
            }
        } else {
            // Under `count`, a prefix is its key's hash.
            records.dedup_by(|later, first| {
                later.prefix == first.prefix && {
                    first.count += later.count;
                    true
                }
            });
        }
        Sorted { keys, records: records.into_iter() }
    }
}

/// A counter's keys in order, which read as a stored run does.
pub struct Sorted {
    keys: Vec<u8>,
    records: std::vec::IntoIter<Record>,
}

impl Sorted {
    pub fn size(&self) -> usize {
        self.keys.len() + size_of_val(self.records.as_slice())
    }
}

impl RecordReader for Sorted {
    fn read_record(&mut self, key: &mut Vec<u8>) -> io::Result<Option<u64>> {
        if let Some(record) = self.records.as_slice().get(PREFETCH_DISTANCE) {
            record.key(&self.keys).iter().step_by(64).for_each(renso_store::prefetch);
        }
        let record = self.records.next().inspect(|record| record.key(&self.keys).clone_into(key));
        Ok(record.map(|record| record.count))
    }
}
