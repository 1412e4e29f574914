//! Japanese documents: morphemes, base phrases, phrases, sentences and the links between them.
//!
//! Every unit points into the unchanged input. Analysis reads a normalised copy, and output quotes the original.

#![deny(missing_docs)]

mod base_phrase;
mod bracket;
mod class;
mod dialogue;
mod document;
mod edit;
mod entity;
mod event;
mod format;
mod formula;
mod gloss;
mod gold;
mod link;
mod mention;
mod metadata;
mod name;
mod normalize;
mod passage;
mod person;
mod predicate;
mod quotation;
mod relation;
mod rule;
mod speech_act;
mod syntax;
mod tag;
mod word_set;

pub use base_phrase::{BasePhraseSummary, BasePhraseView, Voice};
pub use class::{Categories, Category, EntityClass};
pub use document::{
    BasePhrase, DependencyType, Document, MAX_DOCUMENT_BYTES, Morpheme, NamedEntity, Phrase, Sentence, StringRef,
};
pub use edit::CONFIDENT;
pub use entity::{Entity, EntityNames, EntityTracker};
pub use event::{Argument, Event};
pub use format::{csv, events, filled, html, json, knp, standalone, tree};
pub use gold::Gold;
pub use link::{AnaphoraType, Annotation, Candidate, Demonstrative, Exophor, Explanation, Link, Referent, Term};
pub use metadata::{Metadata, Turn};
pub use normalize::{
    NormalizedChar, Script, append_normalized_chars, is_line_break, is_terminator, normalize, normalized,
};
pub use passage::{Passage, PassageOffsets};
pub use predicate::{Modality, Tense};
pub use relation::{Marker, MarkerSet, Relation, RelationSet};
pub use tag::{Pos, Tag};
