//! One headword's frames before they are written.

use std::collections::BTreeMap;

use renso_doc::Relation;
use renso_store::Strings;

use crate::record::{Body, FrameRow, MAX_SLOTS, RATE_SCALE, Record, SlotRow, SlotType};
use crate::word::{CLASS_COUNT, Headword, Kind};

/// The frames of a headword, as input to [`Writer::add`](crate::Writer::add).
pub struct Draft<'a> {
    /// The word and its kind.
    pub headword: Headword<'a>,
    /// Occurrences in the corpus.
    pub frequency: u64,
    /// For a noun, the number of occurrences that "A の" modifies.
    pub modified: u64,
    /// One frame per sense, most frequent first.
    pub frames: Vec<FrameDraft>,
    /// At most [`MAX_SLOTS`].
    pub slots: Vec<SlotDraft<'a>>,
}

/// One sense of a headword.
pub struct FrameDraft {
    /// Occurrences of the headword in this sense.
    pub count: u64,
    /// The dictionary definition of the sense, or its typical arguments.
    pub definition: String,
    /// Indices into [`Draft::slots`]; frames may share a slot.
    pub slots: Vec<usize>,
}

/// One slot of a frame, with its examples.
pub struct SlotDraft<'a> {
    /// The relation between the filler and the headword.
    pub relation: Relation,
    /// The analysis that produced the slot.
    pub kind: SlotType,
    /// The display name, such as `[建物]` or `ヲ`.
    pub label: String,
    /// The total count of examples, including those not in `examples`.
    pub total: u64,
    /// The fraction of the frame's occurrences in which the slot is filled overtly.
    pub fill: f32,
    /// The fraction of its occurrences in resolved text in which an implicit link fills it.
    pub implicit_rate: f32,
    /// P(class | slot), by class index.
    pub rates: [f32; CLASS_COUNT],
    /// The example words and their counts.
    pub examples: Vec<(&'a str, u64)>,
}

fn saturate_to_u32(count: u64) -> u32 {
    count.try_into().unwrap_or(u32::MAX)
}

impl Draft<'_> {
    pub(crate) fn to_record(&self) -> Record {
        Record {
            word: self.headword.word.into(),
            is_noun: self.headword.kind == Kind::Noun,
            frequency: saturate_to_u32(self.frequency),
            modified_count: saturate_to_u32(self.modified),
            body: (!self.frames.is_empty()).then(|| Box::new(self.build_body())),
        }
    }

    fn build_body(&self) -> Body {
        let mut postings_by_word = BTreeMap::<_, Vec<_>>::new();
        for (slot, draft) in (0..).zip(&self.slots) {
            for &(word, count) in &draft.examples {
                postings_by_word
                    .entry(word)
                    .or_default()
                    .push(saturate_to_u32(count).min(u32::MAX / MAX_SLOTS as u32) * MAX_SLOTS as u32 + slot);
            }
        }
        let (mut labels, mut examples, mut posting_ends, mut postings) =
            (Strings::default(), Strings::default(), vec![], vec![]);
        let texts = self.slots.iter().map(|slot| &slot.label).chain(self.frames.iter().map(|frame| &frame.definition));
        texts.for_each(|text| _ = labels.push(text));
        for (word, word_postings) in postings_by_word {
            examples.push(word);
            postings.extend(word_postings);
            posting_ends.push(postings.len() as u32);
        }
        let frame =
            |frame: &FrameDraft| FrameRow { slots: frame.slots.iter().map(|slot| 1 << slot).sum(), count: frame.count };
        let slot = |slot: &SlotDraft| SlotRow {
            total: saturate_to_u32(slot.total),
            fill: slot.fill,
            rates: slot.rates.map(|rate| (rate * RATE_SCALE).round() as u16),
            relation: slot.relation as u8,
            kind: slot.kind as u8,
            implicit_rate: (slot.implicit_rate * RATE_SCALE).round() as u16,
        };
        let (frames, slots) = (self.frames.iter().map(frame).collect(), self.slots.iter().map(slot).collect());
        Body { frames, slots, labels, examples, posting_ends, postings }
    }
}
