//! Sentences that need no context, one JSON object a line. Offsets count code points.

use std::io::{self, Write};

use serde::Serialize;

use super::json::{Offset, round_score};
use crate::edit::{Editor, apply_edits};
use crate::{Document, EntityTracker, Passage, Relation};

/// A sentence after its edits.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Sentence {
    /// The offset of the source sentence in the document's text.
    pub start: usize,
    /// The offset after the source sentence.
    pub end: usize,
    /// The source sentence with `edits` applied.
    pub text: String,
    /// In text order, without overlap.
    pub edits: Vec<Edit>,
}

/// Replaces a range of the document's text. An insertion has an empty range.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Edit {
    /// The offset of the range.
    pub start: usize,
    /// The offset after the range.
    pub end: usize,
    /// The replacement.
    pub text: String,
    /// The [name](crate::Relation::name) of the link's relation, or `connective` if the edit removes one.
    pub relation: &'static str,
    /// The lowest probability among the links from the anaphor to the name, or the precision of a rule.
    pub probability: f32,
}

#[derive(Serialize)]
struct Record<Id> {
    id: Id,
    #[serde(flatten)]
    sentence: Sentence,
}

/// Rewrites the passages of one document, which it must receive in order.
pub struct Writer {
    editor: Editor,
    entities: EntityTracker,
    offset: Offset,
}

impl Writer {
    /// Creates a writer that uses only links of at least `min_probability`.
    pub fn new(min_probability: f32) -> Self {
        Self { editor: Editor::new(min_probability), entities: EntityTracker::default(), offset: Offset::default() }
    }

    /// Writes one line for each sentence of `passage`.
    pub fn write(&mut self, passage: &Passage, id: impl Serialize, out: &mut impl Write) -> io::Result<()> {
        for sentence in self.rewrite_passage(passage) {
            serde_json::to_writer(&mut *out, &Record { id: &id, sentence })?;
            out.write_all(b"\n")?;
        }
        Ok(())
    }

    fn rewrite_passage(&mut self, passage: &Passage) -> impl Iterator<Item = Sentence> {
        let (document, names) = (passage.document, self.entities.name_entities(passage));
        passage.sentences().map(move |(_, sentence)| {
            let (source, bytes) = (&document.text, document.span(sentence.morphemes.clone()));
            let edits = self.editor.select_edits(document, &names, sentence);
            let text = apply_edits(source, bytes.clone(), edits);
            let start = self.offset.advance(source, bytes.start);
            let convert = |edit: &crate::edit::Edit| Edit {
                start: self.offset.advance(source, edit.bytes.start),
                end: self.offset.advance(source, edit.bytes.end),
                text: [&edit.name, edit.particle].concat(),
                relation: edit.relation.map_or("connective", Relation::name),
                probability: round_score(edit.probability),
            };
            let edits = edits.iter().map(convert).collect();
            Sentence { start, end: self.offset.advance(source, bytes.end), text, edits }
        })
    }
}

impl Document {
    /// Returns each sentence with its pronouns replaced and its omitted phrases restored, from the links of at least
    /// `min_probability`.
    pub fn standalone(&self, min_probability: f32) -> Vec<Sentence> {
        Writer::new(min_probability).rewrite_passage(&self.into()).collect()
    }
}
