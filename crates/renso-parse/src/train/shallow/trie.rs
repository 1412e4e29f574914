//! Lays out the trie of the patterns, with the most frequently visited nodes first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::shallow::trie::{NO_CODE, NO_VALUE, Node, PatternTrie, get_filter_bit};
use crate::train::error::Error;

/// Its code matches no character.
const EMPTY_NODE: Node = Node { value: NO_VALUE, base: 0, code: u16::MAX, child_filter: 0 };

pub struct Key {
    pub text: String,
    pub value: u32,
    /// The number of occurrences in the training text.
    pub match_count: usize,
}

/// A node before it has an index in the double array.
#[derive(Default)]
struct Prefix {
    value: Option<u32>,
    /// The summed `match_count` of the longer keys that start with this prefix.
    weight: usize,
    children: BTreeMap<u16, usize>,
}

pub fn build_trie(keys: &[Key]) -> Result<PatternTrie, Error> {
    let (codes, code_count) = assign_codes(keys)?;
    let mut prefixes = vec![Prefix::default()];
    for key in keys {
        let mut index = 0;
        for char in key.text.chars() {
            let new_index = prefixes.len();
            prefixes[index].weight += key.match_count;
            index = *prefixes[index].children.entry(codes[char as usize]).or_insert(new_index);
            prefixes.resize_with(new_index.max(index + 1), Prefix::default);
        }
        prefixes[index].value = Some(key.value);
    }
    let bases = assign_bases(&prefixes, code_count);
    // Any code can be added to any base.
    let mut nodes = vec![EMPTY_NODE; bases.iter().max().unwrap_or(&0) + code_count];
    // A prefix follows its parent, whose value is then final.
    let mut values = vec![NO_VALUE; prefixes.len()];
    for (parent, prefix) in prefixes.iter().enumerate() {
        for (&code, &child) in &prefix.children {
            values[child] = prefixes[child].value.unwrap_or(values[parent]);
            let child_filter = prefixes[child].children.keys().fold(0, |filter, &code| filter | get_filter_bit(code));
            nodes[bases[parent] + usize::from(code)] =
                Node { value: values[child], base: bases[child] as u32, code, child_filter };
        }
    }
    Ok(PatternTrie { codes, nodes })
}

/// Returns the code of each code point, and the number of codes including [`NO_CODE`].
fn assign_codes(keys: &[Key]) -> Result<(Vec<u16>, usize), Error> {
    let mut counts = BTreeMap::<char, usize>::new();
    keys.iter().for_each(|key| key.text.chars().for_each(|char| *counts.entry(char).or_default() += key.match_count));
    if counts.len() >= usize::from(EMPTY_NODE.code) {
        return Err(Error::TrieConstruction(format!("{} distinct characters exceed 16-bit codes", counts.len())));
    }
    let mut codes = vec![NO_CODE; counts.last_key_value().map_or(0, |(&char, _)| char as usize + 1)];
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts.iter().zip(NO_CODE + 1..).for_each(|(&(char, _), code)| codes[char as usize] = code);
    Ok((codes, counts.len() + 1))
}

/// Gives each parent, in order of weight, the lowest unused base at which its children are on free nodes.
fn assign_bases(prefixes: &[Prefix], code_count: usize) -> Vec<usize> {
    let mut parents = Vec::from_iter((1..prefixes.len()).filter(|&index| !prefixes[index].children.is_empty()));
    parents.sort_by_key(|&index| Reverse(prefixes[index].weight));
    let (mut bases, mut used_bases) = (vec![0; prefixes.len()], BTreeSet::from([0]));
    // The root takes the first `code_count` nodes, and every node after the end of `is_used` is free.
    let (mut is_used, mut free_nodes) = (vec![true; code_count], BTreeSet::new());
    for parent in parents {
        let codes = Vec::from_iter(prefixes[parent].children.keys().map(|&code| usize::from(code)));
        let is_valid = |base: &usize| {
            codes.iter().all(|code| is_used.get(base + code) != Some(&true)) && !used_bases.contains(base)
        };
        let candidates = free_nodes.iter().copied().chain(is_used.len()..).map(|node| node - codes[0]);
        let base = { candidates }.find(is_valid).expect("the candidates are unbounded");
        let end = is_used.len().max(base + codes[codes.len() - 1] + 1);
        free_nodes.extend(is_used.len()..end);
        is_used.resize(end, false);
        for code in codes {
            is_used[base + code] = true;
            free_nodes.remove(&(base + code));
        }
        used_bases.insert(base);
        bases[parent] = base;
    }
    bases
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shallow::trie::ArchivedPatternTrie;

    fn create_text(random: &mut fastrand::Rng, length: usize, alphabet_size: u32) -> String {
        (0..length).filter_map(|_| char::from_u32('ぁ' as u32 + random.u32(..alphabet_size))).collect()
    }

    #[test]
    fn longest_matches_equal_those_of_a_linear_search() {
        let mut random = fastrand::Rng::with_seed(1);
        for (key_count, alphabet_size) in [(0, 1), (3, 1), (20, 3), (300, 5), (1000, 40)] {
            let texts =
                BTreeSet::from_iter((0..key_count).map(|index| create_text(&mut random, 1 + index % 5, alphabet_size)));
            let create_key = |(text, value)| Key { text, value, match_count: random.usize(..100) };
            let keys = Vec::from_iter(texts.into_iter().zip(0..).map(create_key));
            let bytes = renso_store::archive(&build_trie(&keys).unwrap()).unwrap();
            let trie = rkyv::access::<ArchivedPatternTrie, rkyv::rancor::Failure>(&bytes).unwrap();
            let (mut codes, mut expected, mut actual) = (Vec::new(), Vec::new(), Vec::new());
            for length in 0..40 {
                // One character is in no key.
                let text = create_text(&mut random, length, alphabet_size + 1);
                trie.append_codes(text.chars(), &mut codes);
                for start in text.char_indices().map(|(start, _)| start).chain([text.len()]) {
                    let matches = keys.iter().filter(|key| text[start..].starts_with(&key.text));
                    expected.push(matches.max_by_key(|key| key.text.len()).map_or(NO_VALUE, |key| key.value));
                }
            }
            trie.find_longest(&codes, &mut Vec::new(), &mut actual);
            assert_eq!(actual, expected);
        }
    }
}
