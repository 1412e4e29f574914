//! The text with the omitted antecedents in （）: 古い家を買った。（家の）屋根は白い。

use crate::edit::Editor;
use crate::{Document, EntityTracker, Passage, Relation};

/// Fills the passages of one document.
pub struct Filler {
    editor: Editor,
    entities: EntityTracker,
}

impl Filler {
    /// Creates a filler that uses only links of at least `min_probability`.
    pub fn new(min_probability: f32) -> Self {
        Self { editor: Editor::new(min_probability), entities: EntityTracker::default() }
    }

    /// Returns the filled text of `passage`. Call it once for each passage, in order.
    pub fn fill_passage(&mut self, passage: &Passage) -> String {
        let (document, names) = (passage.document, self.entities.name_entities(passage));
        let (mut filled, mut position) = (String::with_capacity(passage.bytes.len()), passage.bytes.start);
        for (_, sentence) in passage.sentences() {
            for edit in self.editor.select_edits(document, &names, sentence).iter().filter(|edit| !edit.name.is_empty())
            {
                // An annotation shows the case, which は would hide.
                let is_subject = edit.relation == Some(Relation::Ga) && edit.particle == "は";
                let particle = if is_subject { "が" } else { edit.particle.trim_end_matches('、') };
                filled.extend([&document.text[position..edit.bytes.end], "（", &edit.name, particle, "）"]);
                position = edit.bytes.end;
            }
        }
        filled + &document.text[position..passage.bytes.end]
    }
}

impl Document {
    /// Returns the text with the edits of [`standalone`](Self::standalone) in （）. No source text is removed.
    pub fn filled(&self, min_probability: f32) -> String {
        Filler::new(min_probability).fill_passage(&self.into())
    }
}
