//! The provenance and corpus statistics of a frame file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::word::CLASS_COUNT;

/// One input file of a count file or a frame file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Source {
    /// The file name without its directory, which is specific to the machine.
    pub name: String,
    /// Japanese sentences, duplicates included.
    pub sentences: u64,
    /// Lines and sentences that are not Japanese.
    pub skipped: u64,
    /// Records that could not be parsed.
    pub bad_records: u64,
    /// The skipped records, pages and sentences other than `skipped`, invalid records included.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub skipped_by_cause: BTreeMap<String, u64>,
}

/// The inputs and settings that a file was built from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// The input files.
    pub sources: Vec<Source>,
    /// The build settings, by name.
    pub settings: BTreeMap<String, String>,
    /// The entries of input directories that were not read, by cause. It is reported but not stored, so that a file
    /// does not depend on what lay beside its corpus.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub skipped_files: BTreeMap<String, u64>,
}

/// The back-off frame of a noun class, for nouns that are too rare to have their own frame.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ClassFrame {
    /// P(class) over all nouns.
    pub share: f32,
    /// The fraction of occurrences in which the slot is filled overtly.
    pub fill: f32,
    /// P(class of the filler).
    pub rates: [f32; CLASS_COUNT],
}

/// Corpus statistics.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The inputs and settings.
    pub origin: Provenance,
    /// The number of sentences after deduplication.
    pub distinct_sentences: u64,
    /// The number of distinct sentences whose links were counted.
    #[serde(default)]
    pub resolved_sentences: u64,
    /// Occurrences of nouns.
    pub nouns: u64,
    /// Occurrences of "A の B".
    pub noun_phrases: u64,
    /// Distinct pairs of A and B.
    pub distinct_noun_phrases: u64,
    /// Distinct heads B.
    pub head_nouns: u64,
    /// Overt arguments of predicates.
    pub arguments: u64,
    /// The back-off frames, by class index.
    pub classes: [ClassFrame; CLASS_COUNT],
}
