//! Converts a record of `resolve`'s JSON to a document with corrections.

use std::collections::HashMap;
use std::ops::Range;

use renso_input::Record;
use renso_resolve::train::{AnnotatedDocument, Correction, Filler};
use serde::{Deserialize, Deserializer};

use crate::{Document, Exophor, Relation, Turn};

/// Why a record is not valid corrections.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidCorrections {
    /// The record has no `links`.
    #[error("no \"links\" key; expected the output of resolve --format json, with only the correct links")]
    NoLinks,
    /// This key's value has the wrong structure.
    #[error("{0}: {1}")]
    Structure(&'static str, String),
    /// A span is empty, outside the text, or not at its own `text`.
    #[error("the span {start} to {end} {problem}; offsets count code points of the unchanged text")]
    Span {
        /// The span's `start`.
        start: usize,
        /// The span's `end`.
        end: usize,
        /// What is wrong.
        problem: String,
    },
    /// This relation is unknown.
    #[error("unknown relation {0:?}; expected one of {names}", names = Relation::ALL.map(Relation::name).join(", "))]
    Relation(String),
    /// This exophor is unknown.
    #[error("unknown exophor {0:?}; expected topic, {names}", names = Exophor::ALL.map(Exophor::name).join(", "))]
    Exophor(String),
    /// A link refers to the topic, which the record does not name.
    #[error("a link's exophor is \"topic\", but there is no topic; add a \"topic\" key to the document")]
    NoTopic,
    /// The link of this anaphor has both kinds of referent, or does not say that it has neither.
    #[error("the link of {0:?} needs either an antecedent or an exophor, or both as null for an empty slot")]
    Referent(String),
    /// The slot of this anaphor is both empty and filled.
    #[error("a slot of {0:?} is marked both as empty and as filled")]
    Conflict(String),
}

#[derive(Deserialize)]
#[serde(expecting = "an object with start and end")]
struct JsonSpan {
    start: usize,
    end: usize,
    text: Option<String>,
}

#[derive(Deserialize)]
struct JsonLink {
    relation: String,
    anaphor: JsonSpan,
    /// `None` if the key is missing, so that a misspelt key is not read as an empty slot.
    #[serde(default, deserialize_with = "deserialize_present")]
    antecedent: Option<Option<JsonSpan>>,
    #[serde(default, deserialize_with = "deserialize_present")]
    exophor: Option<Option<String>>,
    referent: Option<String>,
}

#[derive(Deserialize)]
struct JsonTurn {
    speaker: Option<String>,
    start: usize,
    end: usize,
}

#[derive(Default, Deserialize)]
struct JsonMetadata {
    topic: Option<String>,
    #[serde(default)]
    turns: Vec<JsonTurn>,
}

fn deserialize_present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(value: D) -> Result<Option<T>, D::Error> {
    T::deserialize(value).map(Some)
}

fn parse_field<'a, T: Deserialize<'a>>(record: &'a Record, key: &'static str) -> Result<Option<T>, InvalidCorrections> {
    let value = record.get_field(key).filter(|value| !value.is_null());
    let convert_error = |error: serde_json::Error| {
        // The position counts from the start of the value, and not of the file.
        InvalidCorrections::Structure(key, error.to_string().split(" at line ").next().unwrap_or_default().into())
    };
    value.map(|value| serde_json::from_str(value.as_str()).map_err(convert_error)).transpose()
}

/// Converts offsets in code points to offsets in bytes.
struct SpanConverter<'a> {
    text: &'a str,
    byte_offsets: Vec<usize>,
}

impl SpanConverter<'_> {
    fn convert_range(&self, start: usize, end: usize) -> Result<Range<usize>, InvalidCorrections> {
        let offsets = self.byte_offsets.get(start..=end).filter(|offsets| !offsets.is_empty());
        let problem = || format!("is not within the text's {} characters", self.byte_offsets.len() - 1);
        offsets.map(|it| it[0]..it[it.len() - 1]).ok_or_else(|| InvalidCorrections::Span {
            start,
            end,
            problem: problem(),
        })
    }

    /// Returns the span's text, and the byte offset of its end.
    fn convert_span(&self, &JsonSpan { start, end, ref text }: &JsonSpan) -> Result<(&str, usize), InvalidCorrections> {
        let bytes = self.convert_range(start, end)?;
        let actual = &self.text[bytes.clone()];
        let problem = match text {
            Some(expected) if expected != actual => format!("is {actual:?}, but its \"text\" is {expected:?}"),
            _ if actual.trim().is_empty() => "is blank".into(),
            _ => return Ok((actual, bytes.end)),
        };
        Err(InvalidCorrections::Span { start, end, problem })
    }

    fn convert_link(&self, link: &JsonLink) -> Result<Correction, InvalidCorrections> {
        // ガ２ and 不特定:人 mix widths, which few people type.
        let is_named = |name: &str, typed: &str| renso_doc::normalized(name) == renso_doc::normalized(typed.trim());
        let relation = Relation::ALL.into_iter().find(|relation| is_named(relation.name(), &link.relation));
        let relation = relation.ok_or_else(|| InvalidCorrections::Relation(link.relation.clone()))?;
        let (anaphor, anaphor_end) = self.convert_span(&link.anaphor)?;
        let filler = match (&link.antecedent, &link.exophor) {
            (Some(None), Some(None)) => Filler::Nothing,
            (Some(Some(antecedent)), None | Some(None)) => Filler::MentionEnd(self.convert_span(antecedent)?.1),
            (None | Some(None), Some(Some(name))) => {
                let exophor = Exophor::ALL.into_iter().chain([Exophor::Topic]).find(|it| is_named(it.name(), name));
                Filler::Exophor(exophor.ok_or_else(|| InvalidCorrections::Exophor(name.clone()))?)
            }
            _ => return Err(InvalidCorrections::Referent(anaphor.into())),
        };
        Ok(Correction { anaphor_end, relation, filler })
    }
}

pub fn convert_record(record: &Record) -> Result<AnnotatedDocument, InvalidCorrections> {
    let links: Vec<JsonLink> = parse_field(record, "links")?.ok_or(InvalidCorrections::NoLinks)?;
    let metadata: JsonMetadata = parse_field(record, "metadata")?.unwrap_or_default();
    let text = &record.text;
    let byte_offsets = text.char_indices().map(|(offset, _)| offset).chain([text.len()]).collect();
    let converter = SpanConverter { text, byte_offsets };

    let mut document = Document::new(record.id.as_str(), text);
    document.metadata = record.metadata.clone();
    if !metadata.turns.is_empty() {
        if metadata.turns.array_windows().any(|[first, second]| first.end > second.start) {
            return Err(InvalidCorrections::Structure("metadata", "the turns overlap or are out of order".into()));
        }
        let convert_turn = |turn: &JsonTurn| converter.convert_range(turn.start, turn.end);
        let ranges = metadata.turns.iter().map(convert_turn).collect::<Result<Vec<_>, _>>()?;
        let speakers = metadata.turns.iter().map(|turn| turn.speaker.as_deref().unwrap_or_default());
        document.metadata.turns = Turn::from_ranges(text, speakers.zip(ranges));
    }
    let topic_field = record.get_field("topic").filter(|topic| !topic.is_null()).map(|topic| topic.as_str().into());
    document.metadata.topic = metadata.topic.or(topic_field);

    let (mut corrections, mut is_empty_by_slot) = (Vec::new(), HashMap::new());
    for link in &links {
        let correction = converter.convert_link(link)?;
        if correction.filler == Filler::Exophor(Exophor::Topic) && document.metadata.get_topic().is_none() {
            let name = link.referent.clone().filter(|name| !name.trim().is_empty());
            document.metadata.topic = Some(name.ok_or(InvalidCorrections::NoTopic)?);
        }
        let is_empty = correction.filler == Filler::Nothing;
        if is_empty_by_slot.insert((correction.anaphor_end, correction.relation), is_empty) == Some(!is_empty) {
            return Err(InvalidCorrections::Conflict(converter.convert_span(&link.anaphor)?.0.into()));
        }
        corrections.push(correction);
    }
    Ok(AnnotatedDocument::Partial(document, corrections))
}
