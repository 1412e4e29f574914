//! A self-contained HTML page. The documents are written between [`HEAD`] and [`TAIL`].

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use html_escape::{encode_single_quoted_attribute as encode_attribute, encode_text};
use serde_json::{Value, json};

use super::json::{MetadataRecord, Offset, RecordBuilder};
use crate::{Document, EntityNames, EntityTracker, Explanation, Link, Passage, Referent, Sentence};

/// The part of the page before the first document.
pub const HEAD: &str = concat!(
    include_str!("head.html"),
    "<style>\n",
    include_str!("page.css"),
    "</style>\n",
    include_str!("controls.html"),
    "<main>\n",
);
/// The part of the page after the last document.
pub const TAIL: &str = concat!(
    "</main>\n<script>\n\"use strict\";\n",
    include_str!("model.js"),
    include_str!("drawing.js"),
    include_str!("explanation.js"),
    include_str!("selection.js"),
    include_str!("corrections.js"),
    include_str!("main.js"),
    "</script>\n</html>\n",
);
/// Less probable candidates would be displayed as 0.00.
const MIN_CANDIDATE_PROBABILITY: f32 = 0.005;

/// An error message for the base phrase that contains the byte before `end`.
pub struct Note {
    /// A byte offset of the text.
    pub end: usize,
    /// The message.
    pub text: String,
}

/// Converts an index within `passage` to an index within the whole document.
fn get_global_index(passage: &Passage, base_phrase: usize) -> usize {
    passage.offsets.base_phrases + base_phrase
}

fn encode_referent(passage: &Passage, referent: Referent) -> Value {
    match referent {
        Referent::Phrase(base_phrase) => get_global_index(passage, base_phrase).into(),
        Referent::Exophor(exophor) => exophor.name().into(),
    }
}

fn encode_json_attribute(value: Value) -> String {
    encode_attribute(&value.to_string()).into_owned()
}

fn round_score(value: f32) -> f64 {
    (f64::from(value) * 100.0).round() / 100.0
}

/// Writes one document. A base phrase is a `span`, and a sentence is a `p` whose attributes hold its data as JSON.
pub fn write(document: &Document, notes: &[Note], out: &mut impl Write) -> io::Result<()> {
    let mut writer = Writer::default();
    for note in notes {
        writer.notes.entry(document.base_phrase_before(note.end)).or_default().push(&note.text);
    }
    writer.write(&document.into(), out)
}

/// As [`write()`], for the passages of one document.
#[derive(Default)]
pub struct Writer<'a> {
    /// The distinct descriptions of the frame slots that the explanations refer to.
    slots: Vec<String>,
    slot_indices: HashMap<String, usize>,
    /// The key is a base phrase index.
    notes: BTreeMap<usize, Vec<&'a str>>,
    entities: EntityTracker,
    offset: Offset,
}

impl Writer<'_> {
    /// Writes the next passage of the document.
    pub fn write(&mut self, passage: &Passage, out: &mut impl Write) -> io::Result<()> {
        if passage.is_first() {
            writeln!(out, "<section><h2>{}</h2>", encode_text(&passage.document.id))?;
        }
        let names = self.entities.name_entities(passage);
        let spans = RecordBuilder::new(passage.document, &mut self.offset);
        for (index, sentence) in passage.sentences() {
            // The script parses the first attribute on load, and the much larger second one on demand.
            let values = [encode_links(passage, sentence, &names), self.encode_details(passage, index, &spans)];
            let [links, details] = values.map(encode_json_attribute);
            write!(out, "<p data-links='{links}' data-details='{details}'>")?;
            self.write_spans(passage.document, sentence, out)?;
        }
        if passage.is_last() {
            // Exported corrections need the exact text, which the sentences do not preserve.
            let mut source = json!({ "id": passage.document.id, "text": passage.document.text });
            if let Some(metadata) = MetadataRecord::new(passage.document) {
                source["metadata"] = json!(metadata);
            }
            let [slots, source] = [json!(self.slots), source].map(encode_json_attribute);
            writeln!(out, "<data value='{slots}' data-source='{source}'></data></section>")?;
        }
        Ok(())
    }

    /// Encodes `[explanations, notes, salience, spans]`, with one explanation or null for each link.
    fn encode_details(&mut self, passage: &Passage, sentence: usize, spans: &RecordBuilder) -> Value {
        let document = passage.document;
        let base_phrases = document.sentences[sentence].base_phrases.clone();
        let links = base_phrases.clone().flat_map(|index| document.links_of(index));
        let explanations: Vec<_> =
            links.map(|link| Some(self.encode_explanation(passage, link.explanation.as_deref()?))).collect();
        let spans = base_phrases.clone().map(|index| spans.build_span(index)).map(|span| [span.start, span.end]);
        let notes =
            self.notes.range(base_phrases).flat_map(|(index, notes)| notes.iter().map(move |note| (index, note)));
        let salience = document.salience.get(sentence).into_iter().flatten();
        let salience = salience.map(|&(entity, score)| (encode_referent(passage, entity), round_score(score)));
        json!([explanations, notes.collect::<Vec<_>>(), salience.collect::<Vec<_>>(), spans.collect::<Vec<_>>()])
    }

    fn encode_explanation(&mut self, passage: &Passage, explanation: &Explanation) -> Value {
        let Explanation { frame, slot, examples, candidates } = explanation;
        let examples = examples.iter().map(|(word, count)| format!("{word}:{count}"));
        let description = frame.iter().chain(slot).cloned().chain(examples).collect::<Vec<_>>().join(" ");
        let slot_index = *self.slot_indices.entry(description).or_insert_with_key(|description| {
            self.slots.push(description.clone());
            self.slots.len() - 1
        });
        let candidates = candidates.iter().filter(|candidate| candidate.probability >= MIN_CANDIDATE_PROBABILITY);
        let candidates = candidates.map(|candidate| {
            let terms: Vec<_> =
                candidate.terms.iter().map(|(term, score)| format!("{}\u{a0}{score:+.1}", term.name())).collect();
            let referent = candidate.referent.map(|referent| encode_referent(passage, referent));
            json!([referent, round_score(candidate.probability), terms.join(", ")])
        });
        json!([slot_index, candidates.collect::<Vec<_>>()])
    }

    fn write_spans(&self, document: &Document, sentence: &Sentence, out: &mut impl Write) -> io::Result<()> {
        let (text, sentence_bytes) = (&document.text, document.span(sentence.morphemes.clone()));
        let mut offset = sentence_bytes.start;
        for index in sentence.base_phrases.clone() {
            let mention = document.span(document.mention_range(index));
            let span = document.span(document.content(index)).start.max(offset)..mention.end.max(offset);
            write!(out, "{}<span", encode_text(&text[offset..span.start]))?;
            if span != mention {
                write!(out, " data-name='{}'", encode_attribute(&text[mention]))?;
            }
            offset = span.end;
            let class = if self.notes.contains_key(&index) { " class=incorrect" } else { "" };
            write!(out, "{class}>{}</span>", encode_text(&text[span]))?;
        }
        writeln!(out, "{}</p>", encode_text(&text[offset..sentence_bytes.end]))
    }
}

/// Encodes `[links, demonstrative types, mentions]`, as `parseSentence` in `model.js` reads them.
fn encode_links(passage: &Passage, sentence: &Sentence, names: &EntityNames) -> Value {
    let (document, base_phrases) = (passage.document, sentence.base_phrases.clone());
    let encode_link = |link: &Link| {
        let get_phrase = |index: usize| document.base_phrases[index].phrase;
        let is_in_compound = document.is_compound_modifier(link.anaphor)
            || link.referent.phrase().is_some_and(|index| get_phrase(index) == get_phrase(link.anaphor));
        json!([
            get_global_index(passage, link.anaphor),
            link.relation.name(),
            encode_referent(passage, link.referent),
            names.get_referent_name(link),
            u8::from(document.is_implicit(link)),
            u8::from(is_in_compound),
            round_score(link.probability),
        ])
    };
    let links: Vec<_> = base_phrases.clone().flat_map(|index| document.links_of(index)).map(encode_link).collect();
    let encode_type = |index| Some((get_global_index(passage, index), document.demonstrative(index)?.kind.name()));
    let types: Vec<_> = base_phrases.clone().filter_map(encode_type).collect();
    let nouns = base_phrases.filter(|&index| document.is_nominal(index) && !document.is_compound_modifier(index));
    let mentions: Vec<_> = nouns
        .map(|index| (get_global_index(passage, index), names.get_entity_id(index), names.get_name(index)))
        .collect();
    json!([links, types, mentions])
}
