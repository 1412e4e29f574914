//! A double-array trie for longest-match search, laid out so that a search causes few cache misses.

use std::hint::select_unpredictable;

/// The code of a character that occurs in no key.
pub const NO_CODE: u16 = 0;
/// The value at a position where no key starts.
pub const NO_VALUE: u32 = u32::MAX;

#[derive(rkyv::Archive, rkyv::Serialize)]
pub struct PatternTrie {
    /// Indexed by code point. Frequent characters have low codes.
    pub codes: Vec<u16>,
    /// A node's children are at its base plus their code. Each parent has its own base, and the root's is 0.
    pub nodes: Vec<Node>,
}

#[derive(Clone, Copy, rkyv::Archive, rkyv::Serialize)]
pub struct Node {
    /// The value of the longest key on the path to this node.
    pub value: u32,
    pub base: u32,
    /// The code of the last character on the path.
    pub code: u16,
    /// The union of [`get_filter_bit`] over the children, which ends most searches without loading another node.
    pub child_filter: u16,
}

pub fn get_filter_bit(code: u16) -> u16 {
    1 << (code % 16)
}

/// A search that is about to load a node.
#[derive(Clone, Copy, Default)]
pub struct PendingStep {
    start: u32,
    node: u32,
}

impl ArchivedPatternTrie {
    /// Appends the code of each of `chars` to `codes`, and then [`NO_CODE`].
    #[inline]
    pub fn append_codes(&self, chars: impl Iterator<Item = char>, codes: &mut Vec<u16>) {
        let table = &self.codes[..];
        codes.extend(chars.map(|char| table.get(char as usize).map_or(NO_CODE, |code| code.to_native())));
        codes.push(NO_CODE);
    }

    /// Appends to `values` the value of the longest key at each of `codes`, which must end with [`NO_CODE`].
    ///
    /// The searches from all positions advance together without data-dependent branches, so that cache misses overlap.
    #[inline(never)]
    pub fn find_longest(&self, codes: &[u16], steps: &mut Vec<PendingStep>, values: &mut Vec<u32>) {
        let (nodes, first) = (&self.nodes[..], values.len());
        values.resize(first + codes.len(), NO_VALUE);
        steps.resize(steps.len().max(codes.len()), PendingStep::default());
        let (values, steps) = (&mut values[first..], &mut steps[..]);
        // Writes the next step over `step`, and returns 1 if the search continues.
        let schedule_step = |step: &mut PendingStep, start: usize, parent: &ArchivedNode, code: u16, exists: bool| {
            let is_active = exists & (parent.child_filter.to_native() & get_filter_bit(code) != 0);
            *step = PendingStep { start: start as u32, node: parent.base.to_native() + u32::from(code) };
            renso_store::prefetch_index(nodes, select_unpredictable(is_active, step.node, 0) as usize);
            usize::from(is_active)
        };
        let mut active_count = 0;
        for (start, (&[code, next_code], value)) in codes.array_windows().zip(&mut *values).enumerate() {
            let node = &nodes[usize::from(code)];
            *value = node.value.to_native();
            active_count += schedule_step(&mut steps[active_count], start, node, next_code, true);
        }
        let mut depth = 1;
        while active_count > 0 {
            for index in 0..std::mem::take(&mut active_count) {
                let (start, node) = (steps[index].start as usize, &nodes[steps[index].node as usize]);
                let exists = node.code == codes[start + depth];
                values[start] = select_unpredictable(exists, node.value.to_native(), values[start]);
                let next_code = codes.get(start + depth + 1).copied().unwrap_or(NO_CODE);
                active_count += schedule_step(&mut steps[active_count], start, node, next_code, exists);
            }
            depth += 1;
        }
    }
}
