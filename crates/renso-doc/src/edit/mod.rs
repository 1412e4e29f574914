//! Selects the edits that make a sentence independent of its context. Standalone and filled text both render them.

mod clause;
mod connective;
mod date;
mod description;
mod headword;
mod insertion;
mod position;
mod replacement;

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use crate::bracket::{BracketKind, BracketPair, find_bracket_pairs};
use crate::entity::Mention;
use crate::name::NameKind;
use crate::{Document, EntityNames, Link, Marker, Referent, Relation, Script, Sentence};

/// The default `min_probability` of standalone and filled text.
pub const CONFIDENT: f32 = 0.6;
/// A longer sentence is a list or noise. The limit also bounds the quadratic searches within a sentence.
const MAX_SENTENCE_BASE_PHRASES: usize = 200;
const MAX_NAME_CHARS: usize = 40;
/// These corefer with an entity in 正式名称は…だ, but do not denote it.
const NAMING_NOUNS: [&str; 5] = ["名称", "通称", "略称", "愛称", "別名"];
#[rustfmt::skip]
const REFERENCES: &[&str] = &[
    "この", "その", "これ", "それ", "ここ", "そこ", "こうし", "そうし", "こういう", "そういう", "以下の", "次の", "上記", "前述", "今回", "今般",
    "本件", "当該", "問題の", "一方で", "彼",
];

/// Replaces `bytes` of the text with `name` and `particle`. An insertion has an empty range.
#[derive(Clone, Debug)]
pub(crate) struct Edit {
    pub bytes: Range<usize>,
    pub name: String,
    pub particle: &'static str,
    /// `None` if the edit removes a connective.
    pub relation: Option<Relation>,
    pub probability: f32,
}

/// An entity that an edit can name.
struct Target<'a> {
    name: Cow<'a, str>,
    kind: NameKind,
    /// Whether the document is about the entity, which makes a link to it more often correct.
    is_primary: bool,
    /// `None` for an entity outside the text.
    entity_id: Option<usize>,
    probability: f32,
}

struct SentenceEditor<'a, 'b> {
    document: &'a Document,
    names: &'b EntityNames<'a>,
    sentence: &'a Sentence,
    history: &'b History,
    /// The byte after the leading connectives and the attribution of a source.
    body_start: usize,
    /// The bracket pairs whose text is never edited.
    protected: Vec<BracketPair>,
    /// The entities that the sentence names or has a pronoun for.
    mentioned_entities: HashSet<usize>,
    min_probability: f32,
    edits: Vec<Edit>,
}

/// Selects the edits of one document's sentences, which it must receive in order.
pub(crate) struct Editor {
    min_probability: f32,
    history: History,
}

/// What the edits of a sentence need to know about the earlier ones.
#[derive(Default)]
struct History {
    previous_sentence: Option<EditedSentence>,
    /// The number of sentences since the last one that named the headword.
    headword_distance: usize,
}

struct EditedSentence {
    body_start: usize,
    edits: Vec<Edit>,
}

impl Editor {
    pub fn new(min_probability: f32) -> Self {
        Self { min_probability, history: History::default() }
    }

    /// Returns the edits of `sentence`, in text order and without overlap.
    pub fn select_edits(&mut self, document: &Document, names: &EntityNames, sentence: &Sentence) -> &[Edit] {
        if sentence.base_phrases.len() > MAX_SENTENCE_BASE_PHRASES {
            self.history.previous_sentence = None;
            return &[];
        }
        let mut editor = create_sentence_editor(document, names, sentence, self);
        editor.edit_connectives();
        editor.replace_clause_pronoun();
        editor.replace_dates();
        editor.replace_anaphors();
        editor.insert_antecedents();
        if !editor.mentions_headword() {
            editor.insert_headword();
        }
        let mentions_headword = editor.mentions_headword();
        let SentenceEditor { body_start, mut edits, .. } = editor;
        // At one offset, a topic precedes an owner, which precedes a date.
        edits.sort_by_key(|edit| (edit.bytes.start, edit.bytes.end, edit.particle.is_empty(), edit.particle == "の"));
        self.history.headword_distance = if mentions_headword { 0 } else { self.history.headword_distance + 1 };
        &self.history.previous_sentence.insert(EditedSentence { body_start, edits }).edits
    }
}

/// Returns `text[bytes]` with those of the sorted `edits` that lie within it applied.
pub(crate) fn apply_edits(text: &str, bytes: Range<usize>, edits: &[Edit]) -> String {
    let (mut result, mut position) = (String::new(), bytes.start);
    for edit in edits {
        if position <= edit.bytes.start && edit.bytes.end <= bytes.end {
            result.extend([&text[position..edit.bytes.start], &edit.name, edit.particle]);
            position = edit.bytes.end;
        }
    }
    result + &text[position..bytes.end]
}

/// Returns whether `text` has a word that refers outside it, so that a copy of it would need context too.
fn has_reference(text: &str) -> bool {
    text.starts_with('同') || REFERENCES.iter().any(|word| text.contains(word))
}

/// A headword separates the family name from the given name, but running text does not.
fn remove_name_spaces(name: Cow<str>) -> Cow<str> {
    let is_foreign = || name.contains(|char| matches!(Script::of(char), Script::Alphabet | Script::Katakana));
    if name.contains([' ', '　']) && !is_foreign() { name.replace([' ', '　'], "").into() } else { name }
}

fn create_sentence_editor<'a, 'b>(
    document: &'a Document,
    names: &'b EntityNames<'a>,
    sentence: &'a Sentence,
    Editor { min_probability, history }: &'b Editor,
) -> SentenceEditor<'a, 'b> {
    let protected = find_bracket_pairs(&document.text, document.span(sentence.morphemes.clone()));
    let identifies_entity = |&index: &usize| {
        let (mention, offset) = (&names.mentions[index], document.head(index).span.start);
        let kind = document.classify_name(index, document.get_name_morphemes(index));
        let is_name = kind >= mention.name.kind && !document.is_predicate(index) && mention.probability >= 0.9;
        // A description such as the 議長 of 議長に就任した does not identify its entity, unless it is a subject.
        let is_subject = matches!(document.marker(index), Marker::Wa | Marker::Ga | Marker::Mo);
        let is_reference = (is_subject || kind == NameKind::Pronoun) && mention.probability >= 0.5;
        let is_in_title = protected.iter().any(|pair| pair.kind == BracketKind::Title && pair.inner.contains(&offset));
        (is_name || is_reference) && !is_in_title
    };
    let mentioned_entities =
        sentence.base_phrases.clone().filter(identifies_entity).map(|index| names.get_entity_id(index)).collect();
    SentenceEditor {
        document,
        names,
        sentence,
        history,
        protected,
        mentioned_entities,
        body_start: document.span(sentence.morphemes.clone()).start,
        min_probability: *min_probability,
        edits: Vec::new(),
    }
}

impl<'a> SentenceEditor<'a, '_> {
    /// Returns the referent of `link`, if it has an informative name.
    fn find_target(&self, link: &Link) -> Option<Target<'a>> {
        match link.referent {
            Referent::Phrase(antecedent) => self.find_phrase_target(antecedent, link.probability),
            Referent::Exophor(exophor) => {
                let name = Some(self.names.get_referent_name(link)).filter(|name| name != exophor.name())?;
                Some(Target {
                    name,
                    kind: NameKind::Proper,
                    is_primary: true,
                    entity_id: None,
                    probability: link.probability,
                })
            }
        }
    }

    /// Uses the best name up to `base_phrase`, since a later name depends on links of unknown probability.
    fn find_phrase_target(&self, base_phrase: usize, probability: f32) -> Option<Target<'a>> {
        let mention = &self.names.mentions[base_phrase];
        let headword = self.names.headword.as_ref().filter(|headword| headword.entity_id == mention.entity_id);
        self.create_target(headword.unwrap_or(mention), probability.min(mention.probability))
    }

    /// Returns the headword of an article.
    fn find_headword_target(&self) -> Option<Target<'a>> {
        self.create_target(self.names.headword.as_ref()?, 1.0)
    }

    fn create_target(&self, mention: &Mention, probability: f32) -> Option<Target<'a>> {
        let name = remove_name_spaces(mention.name.get_text(self.document));
        let is_informative =
            mention.name.kind >= NameKind::Common && !NAMING_NOUNS.iter().any(|noun| name.ends_with(noun));
        (is_informative && name.chars().count() <= MAX_NAME_CHARS).then(|| Target {
            name,
            kind: mention.name.kind,
            is_primary: mention.name.is_primary,
            entity_id: Some(mention.entity_id),
            probability: probability.min(mention.probability),
        })
    }

    /// Returns whether `probability` covers the fraction `margin` of the interval from `min_probability` to 1.
    fn is_probable(&self, probability: f32, margin: f32) -> bool {
        probability >= self.min_probability + margin * (1.0 - self.min_probability).max(0.0)
    }

    fn is_protected(&self, offset: usize) -> bool {
        self.protected.iter().any(|pair| pair.outer.start < offset && offset < pair.outer.end)
    }

    /// Returns whether `name` is in an edit, or in the sentence before byte `end`.
    fn contains_name(&self, name: &str, end: usize) -> bool {
        let start = self.document.span(self.sentence.morphemes.clone()).start;
        self.document.text[start..end].contains(name) || self.edits.iter().any(|edit| edit.name.contains(name))
    }

    fn get_sentence_end(&self) -> usize {
        self.document.span(self.sentence.morphemes.clone()).end
    }

    /// Adds `edit`, unless it is improbable, is inside brackets, precedes a parenthesis or overlaps another edit.
    fn add_edit(&mut self, edit: Edit) {
        let overlaps = |other: &Edit| other.bytes.start < edit.bytes.end && edit.bytes.start < other.bytes.end;
        let is_protected = self.is_protected(edit.bytes.start) || self.is_protected(edit.bytes.end);
        // A parenthesis belongs to the word before it.
        let splits_gloss = edit.bytes.is_empty() && self.document.text[edit.bytes.end..].starts_with(['(', '（']);
        if self.is_probable(edit.probability, 0.0) && !is_protected && !splits_gloss && !self.edits.iter().any(overlaps)
        {
            self.edits.push(edit);
        }
    }

    /// Returns the first base phrase that can depend on `base_phrase`, which may be in an earlier sentence.
    fn get_search_start(&self, base_phrase: usize) -> usize {
        let sentence = &self.document.sentences[self.document.base_phrases[base_phrase].sentence];
        sentence.base_phrases.start.max(base_phrase.saturating_sub(MAX_SENTENCE_BASE_PHRASES))
    }

    /// Returns the base phrases of other phrases that depend on the phrase of `base_phrase`, nearest first.
    fn get_dependents(&self, base_phrase: usize) -> impl Iterator<Item = usize> {
        let base_phrases = &self.document.base_phrases;
        let phrase = self.document.phrases[base_phrases[base_phrase].phrase].base_phrases.clone();
        (self.get_search_start(base_phrase)..phrase.start)
            .rev()
            .filter(move |&index| base_phrases[index].parent.is_some_and(|parent| phrase.contains(&parent)))
    }
}

impl<'a> Target<'a> {
    /// Returns `margin`, or zero for the primary entity.
    fn get_margin(&self, margin: f32) -> f32 {
        if self.is_primary { 0.0 } else { margin }
    }

    fn into_edit(self, bytes: Range<usize>, particle: &'static str, relation: Relation) -> Edit {
        Edit { bytes, name: self.name.into(), particle, relation: Some(relation), probability: self.probability }
    }
}
