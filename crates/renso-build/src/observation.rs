//! The occurrences of nouns and predicates that are extracted from a sentence.

use renso_frames::{Classes, Headword};
use serde::{Deserialize, Serialize};

/// Serialised with postcard, it starts with its headword, so sorting groups a headword's observations.
#[derive(Serialize, Deserialize)]
pub struct Observation<'a> {
    /// The noun or predicate.
    #[serde(borrow)]
    pub headword: Headword<'a>,
    /// The context of its occurrence.
    #[serde(borrow)]
    pub fact: Fact<'a>,
}

/// The context in which a headword occurs. Count files store the variant index, so append new variants.
#[derive(Serialize, Deserialize)]
pub enum Fact<'a> {
    /// The noun occurs, with these classes.
    Noun(Classes),
    /// It occurs as the whole of a compound, whose last part is also counted.
    CompoundNoun(Classes),
    /// "A の B", with the noun as B.
    Genitive(#[serde(borrow)] Example<'a>),
    /// "AB", with the noun as B.
    Compounded(#[serde(borrow)] Example<'a>),
    /// The predicate occurs with these cases (as [`renso_doc::Relation`] numbers) and arguments, nearest first.
    Clause(#[serde(borrow)] Vec<(u8, Example<'a>)>),
    /// The headword occurs in resolved text. For a noun, only occurrences that end their compound count.
    Resolved,
    /// The resolver fills a slot of such an occurrence. Its count is the probability times [`CERTAIN_LINK_COUNT`].
    Link(#[serde(borrow)] SlotLink<'a>),
}

impl<'a> Fact<'a> {
    pub(crate) fn as_implicit_link(&self) -> Option<SlotLink<'a>> {
        match *self {
            Self::Link(link) if link.is_implicit => Some(link),
            _ => None,
        }
    }
}

/// The count of a [`Fact::Link`] whose probability is 1.
pub const CERTAIN_LINK_COUNT: u64 = 100;

/// A link from a headword to the filler of one of its slots.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct SlotLink<'a> {
    /// A [`renso_doc::Relation`] number.
    pub relation: u8,
    /// Whether the filler has no dependency with the headword.
    pub is_implicit: bool,
    /// The filler. The writer and the reader are persons whose word is empty.
    #[serde(borrow)]
    pub filler: Example<'a>,
}

impl SlotLink<'_> {
    /// The number of examples that links with a total count of `count` add to their slot.
    pub(crate) fn count_examples(self, count: u64) -> u64 {
        // An overt filler is also observed as a phrase or a clause.
        if self.is_implicit && !self.filler.word.is_empty() {
            (count + CERTAIN_LINK_COUNT / 2) / CERTAIN_LINK_COUNT
        } else {
            0
        }
    }
}

/// A noun that fills a slot.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Example<'a> {
    /// Its normalised form.
    pub word: &'a str,
    /// Its categories and named-entity class.
    pub classes: Classes,
}
