//! What the caller knows about a document apart from its text.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Document, Exophor, Referent};

/// The topic and the speakers of a document. It is empty by default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Metadata {
    /// What the document is about, such as the product of a review. It is a candidate in every sentence.
    pub topic: Option<String>,
    /// The turns of a dialogue, in text order. If there are any, the text outside them is not analysed.
    pub turns: Vec<Turn>,
}

/// One person's utterance.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    /// A byte range of the text, without the speaker's label.
    pub bytes: Range<usize>,
    /// The name of 著者 in this turn, if it is known.
    pub speaker: Option<String>,
    /// The name of 読者 in this turn, if it is known.
    pub addressee: Option<String>,
}

impl Metadata {
    /// Returns the topic without surrounding white space, unless it is blank.
    pub fn get_topic(&self) -> Option<&str> {
        self.topic.as_deref().map(str::trim).filter(|topic| !topic.is_empty())
    }
}

impl Document {
    /// Sets what the document is about.
    pub fn with_topic(mut self, topic: impl Into<String>) -> Self {
        self.metadata.topic = Some(topic.into());
        self
    }

    /// Returns whether the mention that ends in `base_phrase` is the topic verbatim.
    pub fn is_topic_mention(&self, base_phrase: usize) -> bool {
        self.metadata.get_topic().is_some_and(|topic| {
            let prefix = &self.text[..self.span(self.content(base_phrase)).end];
            // 前の炊飯器 is another thing of the topic's kind.
            let has_owner = |text: &str| text.strip_suffix('の').is_some_and(|owner| !owner.ends_with(['こ', 'そ']));
            let mention = self.source(self.mention_range(base_phrase));
            // A topic of several phrases is longer than the mention, and that of a longer compound is shorter.
            !self.is_inside_compound(base_phrase)
                && mention.len() <= topic.len()
                && prefix.strip_suffix(topic).is_some_and(|before| !has_owner(before))
        })
    }

    /// Returns the turn that contains `base_phrase`.
    pub fn find_turn(&self, base_phrase: usize) -> Option<&Turn> {
        let (turns, offset) = (&self.metadata.turns, self.words(base_phrase)[0].span.start);
        turns.get(turns.partition_point(|turn| turn.bytes.end <= offset)).filter(|turn| turn.bytes.contains(&offset))
    }

    /// Returns the topic or the speaker that `base_phrase` mentions, with the probability that it does.
    ///
    /// `personal_name` is the base phrase's name without its title, if it denotes a person.
    pub(crate) fn find_label(&self, base_phrase: usize, personal_name: Option<&String>) -> Option<(&str, f32)> {
        if self.metadata.topic.is_none() && self.metadata.turns.is_empty() {
            return None;
        }
        if self.is_topic_mention(base_phrase) {
            return Some((self.metadata.get_topic()?, 1.0));
        }
        if let Some(link) = self.find_coreference_link(base_phrase)
            && let Referent::Exophor(exophor) = link.referent
        {
            return Some((self.find_exophor_name(exophor, base_phrase)?, link.probability));
        }
        let turn = self.find_turn(base_phrase)?;
        let mut participants = [&turn.speaker, &turn.addressee].into_iter().flatten();
        Some((participants.find(|&name| Some(name) == personal_name)?, 1.0))
    }

    /// Returns the name that the metadata gives to `exophor` at the base phrase `anaphor`.
    pub fn find_exophor_name(&self, exophor: Exophor, anaphor: usize) -> Option<&str> {
        match exophor {
            Exophor::Writer => self.find_turn(anaphor)?.speaker.as_deref(),
            Exophor::Reader => self.find_turn(anaphor)?.addressee.as_deref(),
            Exophor::Topic => self.metadata.get_topic(),
            Exophor::Somebody | Exophor::Something => None,
        }
    }
}
