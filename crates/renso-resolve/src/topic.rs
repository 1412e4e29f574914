//! Makes a document's topic a candidate, by decoding a copy whose first line names the topic.
//!
//! The line is このXは, to which the encoder links omitted subjects and owners more often than to a bare X. It keeps the
//! first sentence in every window.

use std::ops::Range;

use renso_doc::{AnaphoraType, Demonstrative, Document, Exophor, Link, Passage, Referent, Relation, Turn};
use renso_parse::Given;

/// Only this many characters of a topic are analysed, so that it fits in the opening of a window.
const MAX_TOPIC_LENGTH: usize = 48;

/// Returns the head of the first sentence, if that sentence is the document's topic.
pub fn find_topic_head(document: &Document) -> Option<usize> {
    let (topic, sentence) = (document.metadata.get_topic()?, document.sentences.first()?);
    (document.source(sentence.morphemes.clone()).trim() == topic).then_some(sentence.base_phrases.end - 1)
}

/// A copy of a document's sentences and links, after a line that names the topic.
pub struct TitledDocument {
    pub document: Document,
    /// The number of sentences in the title line.
    pub title_sentence_count: usize,
    title_phrase_count: usize,
    /// The base phrases of the title that stand for the topic: those after its last modifier with a particle.
    topic_phrases: Range<usize>,
}

impl TitledDocument {
    /// Returns `None` if `source` has no topic, has no sentence, or already starts with its topic.
    pub fn new(source: &Document, analyser: &mut renso_parse::Worker) -> Option<Self> {
        let topic = source.metadata.get_topic().filter(|_| find_topic_head(source).is_none())?;
        let bytes = source.morphemes.first()?.span.start..source.morphemes.last()?.span.end;
        let topic = String::from_iter(topic.chars().take(MAX_TOPIC_LENGTH));
        let mut document = Document::new("", format!("この{topic}は"));
        analyser.parse(&mut document, Given::Text);
        let title = document.sentences.first()?.clone();
        document.metadata.topic = Some(document.source(title.morphemes).into());
        let has_particle = |&phrase: &usize| document.words(phrase).iter().any(|word| word.tag.pos.is_particle());
        let last_modifier = (0..title.base_phrases.end - 1).rfind(has_particle);
        // Base phrase 0 is この.
        let topic_phrases = (last_modifier.unwrap_or(0) + 1).min(title.base_phrases.end - 1)..title.base_phrases.end;
        let (title_sentence_count, title_phrase_count) = (document.sentences.len(), document.base_phrases.len());

        document.text.push('\n');
        let (text_start, first_morpheme) = (document.text.len(), document.morphemes.len());
        document.text.push_str(&source.text[bytes.clone()]);
        Passage::from(source).append_to(&mut document);
        let shift = |offset: usize| offset - bytes.start + text_start;
        for morpheme in &mut document.morphemes[first_morpheme..] {
            morpheme.span = shift(morpheme.span.start)..shift(morpheme.span.end);
        }
        // The decoder reads only whether the document is a dialogue, so one anonymous turn stands for all.
        if !source.metadata.turns.is_empty() {
            document.metadata.turns = Turn::from_ranges(&document.text, [("", 0..document.text.len())]);
        }
        Some(Self { document, title_sentence_count, title_phrase_count, topic_phrases })
    }

    /// Converts links of the source to the indices of the copy.
    pub fn import_links(&self, links: &[Link]) -> Vec<Link> {
        let shift = |phrase| phrase + self.title_phrase_count;
        let import = |link: &Link| Link {
            anaphor: shift(link.anaphor),
            referent: link.referent.phrase().map_or(link.referent, |phrase| Referent::Phrase(shift(phrase))),
            ..link.clone()
        };
        links.iter().map(import).collect()
    }

    /// Moves the links, demonstratives and salience from `first_sentence` of `target` on back to it.
    pub fn export_results(mut self, target: &mut Document, first_sentence: usize) {
        let start = target.ranges_from_sentence(first_sentence).base_phrases.start;
        let (mut demonstratives, mut latest_mention) = (Vec::new(), None);
        for anaphor in 0..target.base_phrases.len() {
            let is_mention = target.is_topic_mention(anaphor);
            if anaphor >= start {
                let links = self.export_links(anaphor, is_mention, latest_mention);
                if let Some(demonstrative) = self.document.demonstrative(anaphor + self.title_phrase_count) {
                    // An antecedent in the title is outside the text, unless the text mentions the topic.
                    let antecedent = demonstrative.antecedent.and_then(|phrase| {
                        let is_linked =
                            |&mention: &usize| links.iter().any(|link| link.referent.phrase() == Some(mention));
                        phrase.checked_sub(self.title_phrase_count).or(latest_mention.filter(is_linked))
                    });
                    let kind = if antecedent.is_some() { demonstrative.kind } else { AnaphoraType::Exophora };
                    demonstratives.push(Demonstrative { anaphor, kind, antecedent, ..*demonstrative });
                }
                target.links.extend(links);
            }
            latest_mention = is_mention.then_some(anaphor).or(latest_mention);
        }
        target.demonstratives = demonstratives;
        let salience = std::mem::take(&mut self.document.salience);
        let sentence_count = target.sentences.len() - first_sentence;
        target.salience.truncate(first_sentence);
        target.salience.extend(salience[salience.len().saturating_sub(sentence_count)..].iter().map(|entities| {
            entities.iter().filter_map(|&(entity, score)| Some((self.export_referent(entity)?, score))).collect()
        }));
    }

    /// `is_mention` says whether `anaphor` is the topic verbatim, and `latest_mention` is the last such base phrase.
    fn export_links(&self, anaphor: usize, is_mention: bool, latest_mention: Option<usize>) -> Vec<Link> {
        let links = self.document.links_of(anaphor + self.title_phrase_count);
        let is_topic = |link: &&Link| link.referent.phrase().is_some_and(|phrase| self.topic_phrases.contains(&phrase));
        // The parts of the title are separate entities to the decoder, but the topic fills only one slot.
        let topic_link = links.iter().filter(is_topic).max_by(|a, b| a.probability.total_cmp(&b.probability));
        let export = |link: &Link| {
            let mut referent = self.export_referent(link.referent)?;
            if is_topic(&link) {
                let is_coreference = link.relation == Relation::Coreference;
                let is_valid = match (is_mention, is_coreference) {
                    (true, _) => is_coreference && latest_mention.is_some(),
                    (false, true) => self.can_denote_topic(link),
                    (false, false) => true,
                };
                if !is_valid || topic_link != Some(link) {
                    return None;
                }
                referent = latest_mention.map_or(referent, Referent::Phrase);
            }
            let mut link = Link { anaphor, referent, ..link.clone() };
            if let Some(explanation) = &mut link.explanation {
                explanation.candidates.retain_mut(|candidate| {
                    let referent = candidate.referent.as_mut();
                    referent.is_none_or(|old| self.export_referent(*old).map(|new| *old = new).is_some())
                });
            }
            Some(link)
        };
        links.iter().filter_map(export).collect()
    }

    /// A name that corefers with a part of the title, as 東京 does with 東京ホテル, is not the topic.
    fn can_denote_topic(&self, link: &Link) -> bool {
        let (document, head) = (&self.document, self.document.head(link.anaphor));
        let is_name = head.entity.is_some() || head.tag.pos.is_name();
        let repeats_head = document[head.surface] == document[document.head(self.topic_phrases.end - 1).surface];
        !document.is_inside_compound(link.anaphor) && (!is_name || repeats_head)
    }

    /// Returns `None` for a part of the title that does not stand for the topic.
    pub fn export_referent(&self, referent: Referent) -> Option<Referent> {
        match referent {
            Referent::Phrase(phrase) if self.topic_phrases.contains(&phrase) => Some(Referent::Exophor(Exophor::Topic)),
            Referent::Phrase(phrase) => phrase.checked_sub(self.title_phrase_count).map(Referent::Phrase),
            Referent::Exophor(_) => Some(referent),
        }
    }
}
