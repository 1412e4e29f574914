//! The stored form of one headword's frames.

use renso_store::Strings;
use serde::Serialize;

use crate::word::CLASS_COUNT;

/// The maximum number of slots per headword. A frame stores its slots as a 64-bit set.
pub const MAX_SLOTS: usize = 64;
/// Class rates are stored in thousandths.
pub const RATE_SCALE: f32 = 1000.0;

/// The analysis that made a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, rkyv::Archive, rkyv::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SlotType {
    /// A predicate's case.
    Case,
    /// A word of the noun's definition.
    Dictionary,
    /// The other party of a relationship, such as kinship.
    Relationship,
    /// The entity that a quantity or a position is relative to.
    Obligatory,
    /// The organisation that a person belongs to.
    Affiliation,
    /// The agent of an event.
    Agent,
    /// The owner.
    Possession,
    /// The location.
    Place,
    /// Any other relation.
    Other,
}

impl SlotType {
    /// All types, in the order of their stored values.
    pub const ALL: [Self; 9] = {
        use SlotType::*;
        [Case, Dictionary, Relationship, Obligatory, Affiliation, Agent, Possession, Place, Other]
    };
}

#[derive(rkyv::Archive, rkyv::Serialize)]
pub(crate) struct Record {
    pub word: Vec<u8>,
    pub is_noun: bool,
    pub frequency: u32,
    pub modified_count: u32,
    /// Most headwords are rare nouns with only a frequency.
    pub body: Option<Box<Body>>,
}

#[derive(rkyv::Archive, rkyv::Serialize)]
pub(crate) struct Body {
    pub frames: Vec<FrameRow>,
    pub slots: Vec<SlotRow>,
    /// Each slot's label, then each frame's definition.
    pub labels: Strings,
    /// The examples of all slots, sorted, so that one search serves every frame.
    pub examples: Strings,
    /// The end index of each example's postings. A posting is `count * MAX_SLOTS + slot_index`.
    pub posting_ends: Vec<u32>,
    pub postings: Vec<u32>,
}

#[derive(rkyv::Archive, rkyv::Serialize)]
pub(crate) struct FrameRow {
    pub slots: u64,
    pub count: u64,
}

#[derive(rkyv::Archive, rkyv::Serialize)]
pub(crate) struct SlotRow {
    pub total: u32,
    pub fill: f32,
    pub rates: [u16; CLASS_COUNT],
    pub relation: u8,
    pub kind: u8,
    /// In thousandths. Older files have zero padding here.
    pub implicit_rate: u16,
}

const _: () = assert!(size_of::<ArchivedSlotRow>() == 72, "the stored layout must not change within a format version");
