//! Case frames: the slots of a noun or a predicate, and the words that fill them.
//!
//! A frame file is a sequence of small rkyv archives, one per headword, followed by an index. It is written as a
//! stream, and read in place through a memory map. `docs/formats.md` describes the layout.

#![deny(missing_docs)]

mod draft;
mod entry;
mod file;
mod record;
pub mod report;
mod summary;
mod word;

pub use draft::{Draft, FrameDraft, SlotDraft};
pub use entry::{Counts, Entry, Slot};
pub use file::{FORMAT, Frames, Writer};
pub use record::{MAX_SLOTS, SlotType};
pub use summary::{ClassFrame, Provenance, Source, Summary};
pub use word::{
    CLASS_COUNT, Classes, Headword, Kind, append_classified_noun_form, append_compound_form, append_noun_form,
    append_predicate_form, join_noun_forms,
};
