//! The stored dictionary: surface forms, their entries, and the lattice scores.

use std::ops::Range;

use renso_doc::{Categories, Document, Morpheme, Pos, Tag};
use renso_store::{Strings, prefetch};

use crate::lattice::{Lattice, Scores};
use crate::trie::Trie;

/// The lexeme of an unknown-word entry.
#[cfg(feature = "train")]
pub const NO_LEXEME: u32 = u32::MAX;
/// The factor from the perceptron's scores to the stored scores.
pub const SCORE_SCALE: f32 = 32.0;

#[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Lexicon {
    /// A crawdad trie from surface form to group index.
    pub trie: Vec<u8>,
    /// The index of each group's first entry, followed by the entry count.
    pub groups: Vec<u32>,
    pub entries: Vec<Entry>,
    /// Three for each lexeme: lemma, the lemma's reading, and representative form.
    pub strings: Strings,
    /// For each lexeme.
    pub categories: Vec<u32>,
    pub class_count: u32,
    /// Indexed by right class, then left class.
    pub connections: Vec<i16>,
    pub boundaries: Vec<i16>,
}

#[derive(Clone, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub struct Entry {
    pub lexeme: u32,
    pub score: i16,
    pub class: u16,
    pub tag: [u8; 4],
}

#[cfg(feature = "train")]
pub fn pack_tag(tag: Tag) -> [u8; 4] {
    [tag.pos as u8, tag.conjugation, tag.form, tag.form_id]
}

pub fn unpack_tag([pos, conjugation, form, form_id]: [u8; 4]) -> Tag {
    Tag { pos: Pos::from_index(pos).unwrap_or(Pos::Unknown), conjugation, form, form_id }
}

/// Applies to `word` the suffix change from `from` to `to`: 書く, 書いた and かく give かいた.
pub fn reinflect<'a>(from: &str, to: &'a str, word: &'a str) -> (&'a str, &'a str) {
    let prefix_length: usize =
        from.chars().zip(to.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    word.strip_suffix(&from[prefix_length..]).map_or((word, ""), |stem| (stem, &to[prefix_length..]))
}

impl Scores for ArchivedLexicon {
    const BEAM_WIDTH: i32 = 30 * SCORE_SCALE as i32;

    fn get_entries(&self, group: u32) -> Range<u32> {
        let get_bound = |index: u32| self.groups.get(index as usize).map_or(0, |get_bound| get_bound.to_native());
        get_bound(group)..get_bound(group + 1)
    }

    fn score_entry(&self, entry: u32) -> Option<(u16, i32)> {
        self.entries.get(entry as usize).map(|entry| (entry.class.to_native(), entry.score.to_native().into()))
    }

    fn score_connection(&self, left: u16, right: u16) -> i32 {
        let index = usize::from(right) * self.class_count.to_native() as usize + usize::from(left);
        self.connections.get(index).map_or(0, |score| score.to_native().into())
    }

    fn score_boundary(&self, feature: usize) -> i32 {
        self.boundaries.get(feature).map_or(0, |score| score.to_native().into())
    }

    fn prefetch(&self, entry: u32) {
        self.entries.get(entry as usize).into_iter().for_each(prefetch);
    }
}

impl ArchivedLexicon {
    pub fn trie(&self) -> Trie<'_> {
        Trie::new(&self.trie)
    }

    /// Returns the lemma, its reading and the representative form, with the categories.
    pub fn get_lexeme(&self, lexeme: u32) -> Option<([&str; 3], Categories)> {
        let categories = Categories(self.categories.get(lexeme as usize)?.to_native());
        Some((self.strings.get_consecutive(3 * lexeme as usize), categories))
    }

    /// Appends the words of the lattice's best path.
    pub fn add_morphemes(&self, lattice: &Lattice, document: &mut Document) {
        // A separate read-only loop lets the cache misses overlap.
        for node in &lattice.path {
            let lexeme = self.entries[node.entry as usize].lexeme.to_native() as usize;
            self.categories.get(lexeme).into_iter().for_each(prefetch);
            self.strings.bytes(lexeme.wrapping_mul(3)).first().into_iter().for_each(prefetch);
        }
        let mut inflected = String::with_capacity(64);
        for node in &lattice.path {
            let chars = &lattice.chars[node.start as usize..node.end as usize];
            let entry = &self.entries[node.entry as usize];
            let surface = document.store_chars(chars.iter().map(|item| item.char));
            let mut morpheme = Morpheme {
                span: chars[0].start..chars[chars.len() - 1].end,
                surface,
                reading: surface,
                lemma: surface,
                representative: Default::default(),
                tag: unpack_tag(entry.tag),
                categories: Categories::default(),
                entity: None,
                features: None,
            };
            if let Some(([lemma, reading, representative], categories)) = self.get_lexeme(entry.lexeme.to_native()) {
                (morpheme.representative, morpheme.categories) = (document.store_string(representative), categories);
                if lemma == &document[surface] {
                    morpheme.reading = document.store_string(reading);
                } else {
                    morpheme.lemma = document.store_string(lemma);
                    inflected.clear();
                    inflected.extend(inflect_reading(lemma, &document[surface], reading));
                    morpheme.reading = document.store_string(&inflected);
                }
            }
            document.morphemes.push(morpheme);
        }
    }
}

fn inflect_reading<'a>(lemma: &str, surface: &'a str, reading: &'a str) -> [&'a str; 2] {
    match (lemma, reinflect(lemma, surface, reading)) {
        // The only verb whose kanji reading changes with inflection.
        ("来る", (_, ending @ ("い" | "よ" | "よう"))) => ["こ", ending],
        ("来る", (_, ending)) if !ending.starts_with('れ') => ["き", ending],
        (_, (stem, ending)) => [stem, ending],
    }
}

/// Sets the representative forms and categories of externally analysed morphemes from the dictionary.
pub fn annotate_morphemes(lexicon: &ArchivedLexicon, document: &mut Document) {
    let trie = lexicon.trie();
    for index in 0..document.morphemes.len() {
        let morpheme = &document.morphemes[index];
        let Some(group) = trie.exact_match(document[morpheme.surface].chars()) else { continue };
        let entries = lexicon.get_entries(group).filter_map(|entry| lexicon.entries.get(entry as usize));
        let candidates = entries.filter_map(|entry| {
            let (tag, lexeme) = (unpack_tag(entry.tag), lexicon.get_lexeme(entry.lexeme.to_native())?);
            let match_rank = (lexeme.0[0] == &document[morpheme.lemma], tag.pos == morpheme.tag.pos);
            (tag.pos.major() == morpheme.tag.pos.major()).then_some((match_rank, lexeme))
        });
        if let Some((_, ([_, _, representative], categories))) = candidates.max_by_key(|(match_rank, _)| *match_rank) {
            let representative = document.store_string(representative);
            let morpheme = &mut document.morphemes[index];
            (morpheme.representative, morpheme.categories) = (representative, categories);
        }
    }
}
