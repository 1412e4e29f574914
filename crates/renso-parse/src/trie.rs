//! Reads a serialised crawdad trie in place, so that start-up copies nothing and searches can be interleaved.

use std::hint::select_unpredictable;

/// In a node's `base`, marks a leaf whose other bits are its value. In `check`, marks that the node at `base` is a
/// leaf.
const LEAF_FLAG: u32 = 1 << 31;
/// The code of a character that occurs in no key.
const NO_CODE: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
pub struct Trie<'a> {
    /// Indexed by code point.
    codes: &'a [[u8; 4]],
    /// A node's children are at its base xor their code, and their check is its index.
    nodes: &'a [[[u8; 4]; 2]],
}

/// An occurrence of a key in a text.
#[derive(Clone, Copy, Default)]
pub struct Match {
    pub start: u32,
    pub length: u32,
    pub value: u32,
}

#[derive(Clone, Copy, Default)]
struct Cursor {
    node: u32,
    base: u32,
    check: u32,
}

impl Cursor {
    /// Returns whether a key ends at this node, and the leaf that holds its value.
    fn get_leaf(self) -> (bool, u32) {
        (
            (self.base | self.check) & LEAF_FLAG != 0,
            select_unpredictable(self.base & LEAF_FLAG != 0, self.node, self.base),
        )
    }
}

/// Scratch buffers for [`Trie::find_all`].
#[derive(Default)]
pub struct Search {
    codes: Vec<u32>,
    /// The start index and the cursor of each active search.
    cursors: Vec<(u32, Cursor)>,
}

impl<'a> Trie<'a> {
    /// Reads the output of `crawdad::Trie::serialize_to_vec`. The trie is empty if `bytes` is truncated.
    pub fn new(bytes: &'a [u8]) -> Self {
        let parse_layout = || {
            let (length, remaining) = bytes.as_chunks().0.split_first()?;
            let (codes, remaining) = remaining.split_at_checked(u32::from_le_bytes(*length) as usize)?;
            // Skip the alphabet size and the node count.
            Some(Self { codes, nodes: remaining.get(2..)?.as_chunks().0 })
        };
        parse_layout().unwrap_or_default()
    }

    #[inline]
    pub fn get_code(self, char: char) -> u32 {
        self.codes.get(char as usize).map_or(NO_CODE, |code| u32::from_le_bytes(*code))
    }

    fn get_cursor(self, node: u32) -> Cursor {
        let [base, check] = self.nodes.get(node as usize).map_or([!LEAF_FLAG; 2], |node| node.map(u32::from_le_bytes));
        Cursor { node, base, check }
    }

    /// Returns whether the child for `code` exists, and its cursor.
    fn get_child(self, parent: Cursor, code: u32) -> (bool, Cursor) {
        let child = self.get_cursor(parent.base ^ code);
        (child.check & !LEAF_FLAG == parent.node, child)
    }

    fn get_value(self, leaf: u32) -> u32 {
        self.get_cursor(leaf).base & !LEAF_FLAG
    }

    pub fn exact_match(self, mut key: impl Iterator<Item = char>) -> Option<u32> {
        let advance = |parent, char| {
            let (exists, child) = self.get_child(parent, self.get_code(char));
            exists.then_some(child)
        };
        let (is_key_end, leaf) = key.try_fold(self.get_cursor(0), advance)?.get_leaf();
        is_key_end.then(|| self.get_value(leaf))
    }

    /// Replaces `matches` with all occurrences of keys in `text`, shortest first.
    ///
    /// Most steps cause a cache miss. The searches from all start positions advance together without data-dependent
    /// branches, so that the misses overlap.
    pub fn find_all(self, text: impl Iterator<Item = char>, search: &mut Search, matches: &mut Vec<Match>) {
        let Search { codes, cursors } = search;
        codes.clear();
        codes.extend(text.map(|char| self.get_code(char)));
        cursors.clear();
        cursors.extend((0..codes.len() as u32).map(|start| (start, self.get_cursor(0))));
        codes.push(NO_CODE);
        matches.clear();
        let mut length = 0;
        while !cursors.is_empty() {
            length += 1;
            let code = |start: u32| codes.get((start + length - 1) as usize).copied().unwrap_or(NO_CODE);
            let (mut match_count, mut active_count) = (matches.len(), 0);
            for &(start, cursor) in cursors.iter() {
                self.nodes.get((cursor.base ^ code(start)) as usize).into_iter().for_each(renso_store::prefetch);
            }
            matches.resize(match_count + cursors.len(), Match::default());
            for index in 0..cursors.len() {
                let (start, cursor) = cursors[index];
                let (exists, child) = self.get_child(cursor, code(start));
                let (is_key_end, leaf) = child.get_leaf();
                matches[match_count] = Match { start, length, value: leaf };
                match_count += usize::from(exists & is_key_end);
                cursors[active_count] = (start, child);
                active_count += usize::from(exists & (child.base & LEAF_FLAG == 0));
            }
            matches.truncate(match_count);
            cursors.truncate(active_count);
        }
        matches.iter_mut().for_each(|item| item.value = self.get_value(item.value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_equal_those_of_crawdad() {
        let reference = crawdad::Trie::from_keys(["世", "世界", "世界中", "世論調査", "界", "統計調査"]).unwrap();
        let bytes = reference.serialize_to_vec();
        let (trie, text) = (Trie::new(&bytes), Vec::from_iter("世界中の統計世論調査😀世界".chars()));
        let (mut matches, mut expected) = (Vec::new(), Vec::new());
        trie.find_all(text.iter().copied(), &mut Search::default(), &mut matches);
        matches.sort_by_key(|item| item.start);
        for start in 0..text.len() {
            let prefixes = reference.common_prefix_search(text[start..].iter().copied());
            expected.extend(prefixes.map(|(value, length)| (start as u32, length as u32, value)));
            for key in (start..=text.len()).map(|end| text[start..end].iter().copied()) {
                assert_eq!(trie.exact_match(key.clone()), reference.exact_match(key));
            }
        }
        assert_eq!(Vec::from_iter(matches.iter().map(|item| (item.start, item.length, item.value))), expected);
    }

    #[test]
    fn truncated_trie_is_empty() {
        assert_eq!(Trie::new(&[9, 0, 0, 0, 1]).exact_match("世".chars()), None);
    }
}
