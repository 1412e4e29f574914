//! Anaphoric links: predicted and annotated.

use serde::{Deserialize, Serialize};

use crate::{Relation, named};

/// A referent outside the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Exophor {
    /// `著者`: the writer, or the speaker of a turn.
    Writer,
    /// `読者`: the reader, or the addressee of a turn.
    Reader,
    /// `不特定:人`
    Somebody,
    /// `不特定:物`
    Something,
    /// `topic`: the [topic](crate::Metadata::topic) of the document.
    Topic,
}

impl Exophor {
    /// The exophors that models score and corpora annotate, in the order of the model files. The topic is not one.
    pub const ALL: [Self; 4] = [Self::Writer, Self::Reader, Self::Somebody, Self::Something];

    /// The name of the variant in text.
    pub fn name(self) -> &'static str {
        match self {
            Self::Writer => "著者",
            Self::Reader => "読者",
            Self::Somebody => "不特定:人",
            Self::Something => "不特定:物",
            Self::Topic => "topic",
        }
    }

    /// Returns the member of [`ALL`](Self::ALL) with this [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|exophor| exophor.name() == name)
    }
}

/// What an anaphor refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Referent {
    /// An index in [`Document::base_phrases`](crate::Document::base_phrases), not in `phrases`.
    Phrase(usize),
    /// A referent outside the text.
    Exophor(Exophor),
}

impl Referent {
    /// The base-phrase index, or `None` for an exophor.
    pub fn phrase(self) -> Option<usize> {
        match self {
            Self::Phrase(index) => Some(index),
            Self::Exophor(_) => None,
        }
    }
}

/// A filled slot, or a coreference between two mentions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    /// The index of the anaphor's base phrase.
    pub anaphor: usize,
    /// The slot, or coreference.
    pub relation: Relation,
    /// The antecedent or exophor.
    pub referent: Referent,
    /// From 0 to 1.
    pub probability: f32,
    /// Present only if explanations were requested.
    pub explanation: Option<Box<Explanation>>,
}

impl Link {
    /// A link with no explanation.
    pub fn new(anaphor: usize, relation: Relation, referent: Referent, probability: f32) -> Self {
        Self { anaphor, relation, referent, probability, explanation: None }
    }
}

named! {
    /// Whether a phrase corefers with its antecedent, is associated with it, or refers outside the text.
    #[derive(Serialize, Deserialize)]
    AnaphoraType {
        Direct "direct",
        Indirect "indirect",
        Exophora "exophora",
    }
}

/// A base phrase that この, その or あの modifies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Demonstrative {
    /// The index of the modified base phrase.
    pub anaphor: usize,
    /// The anaphora type.
    pub kind: AnaphoraType,
    /// A base-phrase index; `None` for exophora.
    pub antecedent: Option<usize>,
    /// The probability of the type.
    pub probability: f32,
}

/// Why a link was selected.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    /// The case frame, such as `屋根(1)`, if the word has one.
    pub frame: Option<String>,
    /// The label of the frame's slot.
    pub slot: Option<String>,
    /// The slot's most frequent examples, with their counts.
    pub examples: Vec<(String, u32)>,
    /// In descending order of probability.
    pub candidates: Vec<Candidate>,
}

named! {
    /// The parts of a candidate's log score.
    #[derive(Serialize, Deserialize)]
    Term {
        /// How often the slot is filled at all, and by each exophor.
        Fill "fill",
        /// The frame's preference for the word.
        Word "word",
        /// The frame's preference for the word's category or named-entity class.
        Class "class",
        /// How the candidate is marked.
        Surface "surface",
        /// The candidate's position relative to the anaphor.
        Location "location",
        /// The salience of the candidate's entity.
        Salience "salience",
        /// The context encoder's log probability.
        Encoder "encoder",
        /// What `renso train` learned from the user's documents.
        Correction "correction",
    }
}

/// One way to fill a slot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// `None` leaves the slot empty.
    pub referent: Option<Referent>,
    /// The salience of the candidate's entity.
    pub salience: f32,
    /// Log scores, whose sum ranks the candidate.
    pub terms: Vec<(Term, f32)>,
    /// The probability among the slot's candidates.
    pub probability: f32,
}

/// A `<rel>` tag of a KNP file, as written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Annotation {
    /// The index of the tagged base phrase.
    pub anaphor: usize,
    /// The `type` attribute.
    pub relation: String,
    /// `AND`, `OR` or `？` on a further target of the same relation.
    pub mode: Option<String>,
    /// The `target` attribute.
    pub target: String,
    /// The base phrase that `target` quotes; none for exophora.
    pub antecedent: Option<usize>,
}

impl Annotation {
    /// Whether the tag's type starts with `=`, including non-identical (`≒`) types.
    pub fn is_coreference(&self) -> bool {
        self.relation.starts_with('=')
    }

    /// Whether the tag is one of several alternatives.
    pub fn is_alternative(&self) -> bool {
        matches!(self.mode.as_deref(), Some("OR" | "？"))
    }
}
