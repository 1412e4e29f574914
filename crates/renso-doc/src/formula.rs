//! Replies, thanks and other fixed expressions of dialogue, whose words say which person fills a case.

use crate::speech_act::{Assignment, is_question};
use crate::{Document, Exophor, Link, Relation};

const SPEAKER: Exophor = Exophor::Writer;
const ADDRESSEE: Exophor = Exophor::Reader;
/// The speaker has these feelings, unless the sentence asks about them.
const FEELINGS: [&str; 9] = ["大丈夫", "いい", "良い", "よい", "よろしい", "助かる", "了解", "必要", "要る"];

impl Document {
    /// Returns the persons of `anaphor` if it is a fixed expression. Each probability is the rule's precision on the
    /// slots of J-CRe3's training split that the resolver leaves without a person.
    pub(crate) fn find_formula_persons(&self, anaphor: usize, links: &[Link]) -> Vec<Assignment> {
        let head = self.head(anaphor);
        let (surface, lemma) = (&self[head.surface], &self[head.lemma]);
        let address = |probability| vec![(Relation::Ga, SPEAKER, probability), (Relation::Ni, ADDRESSEE, probability)];
        let Some(turn) = self.find_turn(anaphor) else { return Vec::new() };
        let starts_turn = head.span.start == turn.bytes.start;
        match surface {
            "はい" if starts_turn => return address(0.65),
            // Otherwise うん is more often a backchannel, which has no arguments.
            "うん" if starts_turn && self.follows_question(anaphor) => return address(0.5),
            "よろしく" | "どうぞ" if self.ends_sentence(anaphor) => return address(0.7),
            _ => {}
        }
        let is_feeling = FEELINGS.contains(&lemma.trim_end_matches('だ')) && self.ends_sentence(anaphor);
        if !is_feeling || links.iter().any(|link| link.relation == Relation::Ga2) {
            return Vec::new();
        }
        let ending = self.source(self.base_phrases[anaphor].morphemes.clone());
        let is_asked = ending.char_indices().any(|(offset, _)| offset > 0 && is_question(&ending[offset..]));
        // In てもいいですか, the clause is what is good, and nobody feels it.
        let follows_clause = anaphor > 0 && self.are_attached(anaphor - 1, anaphor) && self.is_predicate(anaphor - 1);
        if follows_clause {
            Vec::new()
        } else {
            vec![(Relation::Ga2, if is_asked { ADDRESSEE } else { SPEAKER }, 0.45)]
        }
    }

    /// Returns whether the sentence before that of `base_phrase` asks a question or seeks confirmation.
    fn follows_question(&self, base_phrase: usize) -> bool {
        let previous = self.base_phrases[base_phrase].sentence.checked_sub(1).map(|index| &self.sentences[index]);
        previous.is_some_and(|sentence| {
            self.source(sentence.morphemes.clone()).trim_end_matches('。').ends_with(['？', '?', 'か', 'ね'])
        })
    }
}
