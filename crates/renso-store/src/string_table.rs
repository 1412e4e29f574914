//! A table of strings that is searched in its archived form.

use std::ops::Range;

use crate::arrays::{get_end_offset, get_row};
use crate::{prefetch, prefetch_index};

/// Many strings in two flat arrays.
#[derive(Default, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Strings {
    bytes: Vec<u8>,
    ends: Vec<u32>,
}

impl Strings {
    /// Adds a string and returns its index.
    pub fn push(&mut self, string: &str) -> u32 {
        self.bytes.extend_from_slice(string.as_bytes());
        self.ends.push(self.bytes.len() as u32);
        self.ends.len() as u32 - 1
    }
}

impl ArchivedStrings {
    /// The number of strings.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether the table has no strings.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The string at `index`, or an empty string if the file is corrupt.
    pub fn get(&self, index: usize) -> &str {
        str::from_utf8(self.bytes(index)).unwrap_or_default()
    }

    /// As [`get`](Self::get), without UTF-8 validation.
    #[inline]
    pub fn bytes(&self, index: usize) -> &[u8] {
        get_row(&self.bytes, &self.ends, index)
    }

    /// `N` strings from index `first`. One UTF-8 validation covers all of them.
    #[inline]
    pub fn get_consecutive<const N: usize>(&self, first: usize) -> [&str; N] {
        let start = |index: usize| get_end_offset(&self.ends, first.wrapping_add(index).wrapping_sub(1));
        let all = str::from_utf8(self.bytes.get(start(0)..start(N)).unwrap_or_default()).unwrap_or_default();
        let offset = |index: usize| start(index).wrapping_sub(start(0));
        std::array::from_fn(|index| all.get(offset(index)..offset(index + 1)).unwrap_or_default())
    }

    /// The offsets near those that the first three steps of a binary search read.
    #[inline]
    fn iter_pivot_offsets(&self) -> impl Iterator<Item = &rkyv::Archived<u32>> {
        (1..8).filter_map(|eighth| self.ends.get((self.len() * eighth / 8).saturating_sub(1)))
    }

    /// Prefetches the offsets that a binary search reads first.
    #[inline]
    pub fn prefetch_pivot_offsets(&self) {
        self.iter_pivot_offsets().for_each(prefetch);
    }

    /// Reads those offsets, and prefetches their strings.
    #[inline]
    pub fn prefetch_pivots(&self) {
        self.iter_pivot_offsets().for_each(|offset| prefetch_index(&self.bytes, offset.to_native() as usize));
    }

    fn prefetch(&self, indices: Range<usize>) {
        let [start, end] =
            [indices.start.wrapping_sub(1), indices.end - 1].map(|index| get_end_offset(&self.ends, index));
        self.ends.get(indices).unwrap_or_default().iter().step_by(16).for_each(prefetch);
        self.bytes.get(start..end).unwrap_or_default().iter().step_by(64).for_each(prefetch);
    }

    #[inline(always)]
    fn get_prefix_key(&self, index: usize) -> u64 {
        let [start, end] = [index.wrapping_sub(1), index].map(|index| get_end_offset(&self.ends, index));
        compute_prefix_key(self.bytes.get(start..).unwrap_or_default(), end.wrapping_sub(start))
    }

    /// The index of `string`, if the strings were pushed in sorted order.
    pub fn find(&self, string: &str) -> Option<usize> {
        let mut result = None;
        self.find_each(&[string], |index| result = index);
        result
    }

    /// Calls `on_result` with the result of [`find`](Self::find) for each string.
    ///
    /// The searches advance in lockstep without data-dependent branches, so that their cache misses overlap.
    pub fn find_each(&self, strings: &[&str], mut on_result: impl FnMut(Option<usize>)) {
        const BATCH_SIZE: usize = 16;
        // The last steps fall within a few cache lines, which are fetched at once.
        const PREFETCH_RANGE: usize = 64;
        for strings in strings.chunks(BATCH_SIZE) {
            let mut searches = [(0, 0); BATCH_SIZE];
            let searches = &mut searches[..strings.len()];
            searches
                .iter_mut()
                .zip(strings)
                .for_each(|(search, string)| search.0 = compute_prefix_key(string.as_bytes(), string.len()));
            let mut size = self.len();
            while size > 1 {
                let half = size / 2;
                if (PREFETCH_RANGE / 2 < size || size == self.len()) && size <= PREFETCH_RANGE {
                    searches.iter().for_each(|&(_, low)| self.prefetch(low..low + size));
                }
                for ((key, low), string) in searches.iter_mut().zip(strings) {
                    let middle = *low + half;
                    let middle_key = self.get_prefix_key(middle);
                    let mut is_reached = middle_key <= *key;
                    if middle_key == *key && string.len() >= size_of_val(key) {
                        is_reached = self.bytes(middle) <= string.as_bytes();
                    }
                    *low = std::hint::select_unpredictable(is_reached, middle, *low);
                }
                size -= half;
            }
            for (&(key, index), string) in searches.iter().zip(strings) {
                let is_equal = |&index: &usize| {
                    self.get_prefix_key(index) == key
                        && (string.len() < size_of_val(&key) || self.bytes(index) == string.as_bytes())
                };
                on_result(Some(index).filter(|&index| index < self.len()).filter(is_equal));
            }
        }
    }
}

/// An integer with the sort order of the first `length` bytes: seven bytes, then the length capped at 8.
#[inline]
fn compute_prefix_key(bytes: &[u8], length: usize) -> u64 {
    let padded = || (0..8).fold(0, |all, index| all << 8 | u64::from(bytes.get(index).copied().unwrap_or(0)));
    let all = bytes.first_chunk().map_or_else(padded, |&first| u64::from_be_bytes(first));
    all & !(u64::MAX >> (8 * length.min(7))) | length.min(8) as u64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Format;

    const FORMAT: Format = Format { kind: "test", magic: *b"renso-test\0\0", version: 1 };

    #[test]
    fn finds_strings_that_share_their_first_bytes() {
        let mut all =
            ["", "a", "a\0", "abcdefg", "abcdefg\0", "abcdefgh", "abcdefghi", "家", "家具", "家具屋", "家具店"];
        all.sort_unstable();
        for mask in 0..1 << all.len() {
            let selected: Vec<_> =
                (0..all.len()).filter(|index| mask >> index & 1 == 1).map(|index| all[index]).collect();
            let (mut strings, mut actual) = (Strings::default(), Vec::new());
            selected.iter().for_each(|string| _ = strings.push(string));
            let bytes = FORMAT.pack(&strings).unwrap();
            FORMAT.root::<ArchivedStrings>(&bytes).unwrap().find_each(&all, |index| actual.push(index));
            assert_eq!(actual, all.map(|string| selected.binary_search(&string).ok()));
        }
    }
}
