//! Renders the previous sentence as a clause that can modify ため, こと or 後.

use super::{Edit, SentenceEditor, apply_edits, has_reference};
use crate::rule::Rule;
use crate::{Marker, Morpheme, Pos, Relation};

const MAX_CLAUSE_CHARS: usize = 60;
/// The limit if the connective can be removed instead, which is better than doubling the sentence.
const MAX_OPTIONAL_CLAUSE_CHARS: usize = 40;
/// A sentence that ends in one of these gives the reason for the previous one.
const REASON_ENDINGS: [&str; 6] = ["ためで", "ためだ", "ため。", "からで", "からだ", "による"];
/// For each ending of a consonant verb, those of its past and its negative.
#[rustfmt::skip]
const CONSONANT_ENDINGS: [(char, &str, &str); 9] = [
    ('く', "いた", "かない"), ('ぐ', "いだ", "がない"), ('す', "した", "さない"), ('つ', "った", "たない"), ('ぬ', "んだ", "なない"),
    ('ぶ', "んだ", "ばない"), ('む', "んだ", "まない"), ('る', "った", "らない"), ('う', "った", "わない"),
];

impl SentenceEditor<'_, '_> {
    /// Replaces a leading このことが, その理由は or the これは of a reason with the previous sentence.
    pub(super) fn replace_clause_pronoun(&mut self) -> Option<()> {
        let (document, start) = (self.document, self.body_start);
        let rest = &document.text[start..self.get_sentence_end()];
        let word =
            ["これ", "このこと", "そのこと", "その理由", "その原因"].into_iter().find(|word| rest.starts_with(word))?;
        let particle = rest[word.len()..].chars().next().filter(|char| "はがも".contains(*char))?;
        let ending = &rest[rest.floor_char_boundary(rest.len().saturating_sub("ためであった。".len()))..];
        let is_reason = particle == 'は'
            && !ending.contains([')', '）'])
            && REASON_ENDINGS.iter().any(|reason| ending.contains(reason));
        if word == "これ" && !is_reason {
            return None;
        }
        let noun = word.strip_prefix("その").unwrap_or(if is_reason { "の" } else { "こと" });
        let name = self.render_previous_clause(noun, false)? + noun;
        let (relation, probability) = (Some(Relation::Coreference), Rule::ClauseConnective.estimate_probability(0));
        self.add_edit(Edit { bytes: start..start + word.len(), name, particle: "", relation, probability });
        Some(())
    }

    /// Returns the previous sentence, or its last clauses, in the form that precedes `noun`. Returns `None` if it is
    /// too long or needs context itself.
    pub(super) fn render_previous_clause(&self, noun: &str, is_optional: bool) -> Option<String> {
        let document = self.document;
        let sentence =
            &document.sentences[document.base_phrases[self.sentence.base_phrases.start].sentence.checked_sub(1)?];
        let main = sentence.base_phrases.end - 1;
        // A copy would attribute one speaker's words to another.
        if document.find_turn(main) != document.find_turn(main + 1) {
            return None;
        }
        let (end, ending) = self.create_plain_ending(document.words(main))?;
        let previous = self.history.previous_sentence.as_ref().filter(|previous| previous.body_start < end)?;
        if previous.edits.iter().any(|edit| edit.name.ends_with("こと") || edit.name.ends_with('の')) {
            return None;
        }
        let mut edits = previous.edits.clone();
        // A topic cannot be inside a clause that modifies a noun, but it can precede a reason.
        if noun != "ため" {
            self.convert_topics(main, &mut edits);
        }
        let has_comma = |index: usize| document.words(index).last().is_some_and(|word| word.tag.pos == Pos::Comma);
        let mut starts: Vec<_> = self
            .get_dependents(main)
            .filter(|&index| document.is_predicate(index) && has_comma(index))
            .filter(|&index| {
                self.has_subject_after(main, index)
                    || document.source(document.base_phrases[index].morphemes.clone()).ends_with("が、")
            })
            .map(|index| document.words(index + 1)[0].span.start)
            .collect();
        // The clause before an adversative が is not part of the cause.
        let adversative = starts.iter().position(|&start| document.text[..start].ends_with("が、"));
        starts.push(previous.body_start);
        starts.truncate(adversative.map_or(usize::MAX, |index| index + 1));
        let max_length = if is_optional { MAX_OPTIONAL_CLAUSE_CHARS } else { MAX_CLAUSE_CHARS };
        let starts = starts.into_iter().rev().filter(|&start| previous.body_start <= start && start < end);
        let mut clauses = starts.map(|start| apply_edits(&document.text, start..end, &edits) + &ending);
        let clause = clauses.find(|clause| clause.chars().count() <= max_length)?;
        let needs_past = matches!(noun, "結果" | "後" | "際" | "とき" | "時");
        let is_completed = clause.ends_with(['た', 'だ'])
            && !["いた", "あった", "だった", "かった"].iter().any(|stative| clause.ends_with(stative));
        let is_plain =
            !["ます", "です", "ません", "ました", ":", "：", "\n", "\r"].iter().any(|word| clause.contains(word));
        // A clause that has its own reason would nest one ため in another.
        let has_reason = ["ため", "ので、", "から、"].iter().any(|word| clause.contains(word));
        (!has_reference(&clause) && is_plain && !has_reason && (is_completed || !needs_past)).then_some(clause)
    }

    fn has_subject_after(&self, predicate: usize, start: usize) -> bool {
        self.get_dependents(predicate).take_while(|&index| index > start).any(|index| self.is_subject(index))
    }

    /// Adds the edits that change は to the case particle of each topic of `predicate`.
    fn convert_topics(&self, predicate: usize, edits: &mut Vec<Edit>) {
        let document = self.document;
        if self.get_dependents(predicate).any(|index| document.marker(index) == Marker::Ga) {
            return;
        }
        edits.iter_mut().filter(|edit| edit.particle == "は").for_each(|edit| edit.particle = "が");
        for link in document.links_of(predicate) {
            let particle = match link.relation {
                Relation::Ga => "が",
                Relation::Wo => "を",
                _ => continue,
            };
            let topic = link.referent.phrase().filter(|&index| self.is_bare_topic(index));
            let words = topic.map_or(&[][..], |index| document.function_words(index));
            if let Some(word) = words.iter().find(|word| &document[word.surface] == "は") {
                let bytes = word.span.clone();
                edits.push(Edit { bytes, name: String::new(), particle, relation: None, probability: 1.0 });
            }
        }
        edits.sort_by_key(|edit| (edit.bytes.start, edit.bytes.end));
    }

    /// Returns the byte at which to cut a sentence that ends in `words`, and the plain attributive ending to append.
    /// Returns `None` unless the sentence is a statement.
    fn create_plain_ending(&self, words: &[Morpheme]) -> Option<(usize, String)> {
        let document = self.document;
        let [rest @ .., last, period] = words else { return None };
        let (surface, form) = (&document[last.surface], last.tag.form_name());
        if !matches!(&document[period.surface], "。" | "．")
            || rest.last().is_some_and(|word| &document[word.surface] == "の")
        {
            return None;
        }
        if matches!(surface, "ます" | "ました" | "ません") {
            return Some((rest.last()?.span.start, self.conjugate_verb(rest.last()?, surface)?));
        }
        if rest.last().is_some_and(|word| &document[word.surface] == "ませ") {
            let verb = rest.iter().nth_back(1).filter(|_| surface == "ん")?;
            return Some((verb.span.start, self.conjugate_verb(verb, "ません")?));
        }
        let is_verb = matches!(last.tag.pos, Pos::Verb | Pos::VerbalSuffix);
        if last.tag.conjugation == 0 {
            return (last.tag.pos == Pos::CommonNoun).then(|| (last.span.end, "である".into()));
        }
        let is_modal = (last.tag.pos == Pos::Auxiliary && surface != "です")
            || rest.iter().any(|word| word.tag.pos == Pos::FormalNoun);
        let is_elliptical = last.tag.pos == Pos::Copula
            && rest.last().is_some_and(|word| word.tag.pos.is_particle() || word.tag.form_name().contains("連用"));
        if is_modal || is_elliptical || !(form.ends_with("基本形") || form.ends_with("タ形")) {
            return None;
        }
        let follows_inflection = surface == "です" && rest.last().is_some_and(|word| word.tag.conjugation != 0);
        let copulas =
            [("です", if follows_inflection { "" } else { "である" }), ("でした", "であった"), ("だ", "である")];
        let copula =
            copulas.into_iter().find(|copula| !is_verb && document.text[last.span.clone()].ends_with(copula.0));
        Some(
            copula
                .map_or((last.span.end, String::new()), |(polite, plain)| (last.span.end - polite.len(), plain.into())),
        )
    }

    /// Returns the plain form of a continuative `verb` and its polite `suffix`.
    fn conjugate_verb(&self, verb: &Morpheme, suffix: &str) -> Option<String> {
        let (lemma, conjugation) = (&self.document[verb.lemma], verb.tag.conjugation_name());
        if verb.tag.form_name() != "基本連用形" {
            return None;
        }
        let (stem, past, negative) = if conjugation.starts_with("子音") {
            let (stem, past, negative) = CONSONANT_ENDINGS
                .into_iter()
                .find_map(|(ending, past, negative)| Some((lemma.strip_suffix(ending)?, past, negative)))?;
            (stem, if conjugation.ends_with("促音便形") { "った" } else { past }, negative)
        } else {
            (&self.document[verb.surface], "た", "ない")
        };
        Some(match (suffix, lemma) {
            ("ます", _) => lemma.into(),
            ("ました", _) => [stem, past].concat(),
            (_, "ある") => "ない".into(),
            (_, "くる") => "こない".into(),
            _ => [stem, negative].concat(),
        })
    }
}
