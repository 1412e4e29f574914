//! The properties of each base phrase that the resolver uses.

use renso_doc::{Document, Marker, Pos, Relation, Voice};
use renso_frames::Classes;
use renso_learn::{combine_hashes, hash};
use smallvec::SmallVec;

/// The kinds of base phrase whose slots behave alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Verb,
    PassiveVerb,
    CausativeVerb,
    Adjective,
    /// A noun with a copula.
    Copula,
    /// A サ変 noun without する.
    ActionNoun,
    Noun,
    /// A name, a number, a pronoun or a formal noun.
    OtherNoun,
    Other,
}

impl Role {
    /// In the order of their discriminants.
    pub const ALL: [Self; 9] = {
        use Role::*;
        [Verb, PassiveVerb, CausativeVerb, Adjective, Copula, ActionNoun, Noun, OtherNoun, Other]
    };

    /// The slots that the generative model tries to fill.
    pub fn relations(self) -> &'static [Relation] {
        use Relation::*;
        match self {
            Self::Verb | Self::PassiveVerb | Self::CausativeVerb => &[Ga, Wo, Ni, Ga2, De, To, Kara],
            Self::Adjective => &[Ga, Ni, Ga2, De, To],
            Self::Copula => &[No, Ga, Ga2],
            Self::ActionNoun => &[No, Ga, Wo, Ni],
            Self::Noun | Self::OtherNoun => &[No],
            Self::Other => &[],
        }
    }

    pub fn is_nominal(self) -> bool {
        matches!(self, Self::Copula | Self::ActionNoun | Self::Noun | Self::OtherNoun)
    }
}

pub struct Mention {
    pub role: Role,
    pub marker: Marker,
    /// The normalised forms for frame lookup; empty if the base phrase is not of that kind.
    pub noun: Box<str>,
    pub predicate: Box<str>,
    pub classes: Classes,
    /// The hash of the normalised form: the noun form, or else the predicate form, or else the lemma.
    pub word: u32,
    /// The hash of the function words.
    pub ending: u32,
    pub pos: Pos,
    /// With は, or at the end of the sentence.
    pub is_prominent: bool,
    pub is_named: bool,
    /// Whether it ends a compound.
    pub is_compound: bool,
    /// Whether it ends its sentence, or depends on the root.
    pub is_near_root: bool,
    /// Whether it is in the first phrase of its sentence.
    pub opens_sentence: bool,
    pub sentence: u32,
    /// Its parent and its grandparent, counted from 1 so that 0 can stand for none.
    pub ancestors: [u32; 2],
    /// In text order.
    pub children: SmallVec<usize, 2>,
}

pub fn collect_mentions(document: &Document) -> Vec<Mention> {
    let mut scratch = Default::default();
    let mut mentions: Vec<_> =
        (0..document.base_phrases.len()).map(|index| Mention::new(document, index, &mut scratch)).collect();
    for (index, base_phrase) in document.base_phrases.iter().enumerate() {
        if let Some(parent) = base_phrase.parent.filter(|&parent| parent != index) {
            mentions[parent].children.push(index);
        }
    }
    mentions
}

impl Mention {
    fn new(document: &Document, index: usize, [noun, predicate]: &mut [String; 2]) -> Self {
        let words = document.base_phrase_view(index);
        let (head, is_predicate) = (words.head(), words.is_predicate());
        let (pos, endings) = (head.tag.pos, words.function_words);
        noun.clear();
        predicate.clear();
        renso_frames::append_predicate_form(&words, predicate);
        let role = if words.is_nominal() {
            renso_frames::append_noun_form(&words, noun);
            match pos {
                _ if is_predicate && pos != Pos::ActionNoun => Role::Copula,
                Pos::ActionNoun => Role::ActionNoun,
                _ if pos.is_name() || matches!(pos, Pos::Numeral | Pos::Counter | Pos::Pronoun | Pos::FormalNoun) => {
                    Role::OtherNoun
                }
                _ => Role::Noun,
            }
        } else {
            match words.voice() {
                _ if !is_predicate => Role::Other,
                Voice::Passive => Role::PassiveVerb,
                Voice::Causative => Role::CausativeVerb,
                _ if pos == Pos::Adjective
                    || endings.first().is_some_and(|word| word.tag.pos == Pos::AdjectivalNounSuffix) =>
                {
                    Role::Adjective
                }
                _ => Role::Verb,
            }
        };
        let normalized_form =
            [&*noun, &*predicate].into_iter().find(|word| !word.is_empty()).map_or(&document[head.lemma], |word| word);
        let endings = endings.iter().filter(|word| !word.tag.pos.is_punctuation());
        let base_phrase = &document.base_phrases[index];
        let grandparent = base_phrase.parent.and_then(|parent| document.base_phrases[parent].parent);
        Self {
            role,
            marker: words.marker(),
            word: hash(normalized_form),
            ending: endings
                .fold(head.tag.form.into(), |combined, word| combine_hashes(combined, hash(&document[word.surface]))),
            classes: if role.is_nominal() { Classes::of(&words) } else { Classes::default() },
            noun: noun.as_str().into(),
            predicate: predicate.as_str().into(),
            pos,
            is_prominent: document.is_topic(index) || document.ends_sentence(index),
            is_named: head.entity.is_some(),
            is_compound: words.previous_in_compound().is_some(),
            is_near_root: document.ends_sentence(index) || grandparent.is_none(),
            opens_sentence: document.sentences[base_phrase.sentence].phrases.start == base_phrase.phrase,
            sentence: base_phrase.sentence as u32,
            ancestors: [base_phrase.parent, grandparent].map(|phrase| phrase.map_or(0, |index| index as u32 + 1)),
            children: SmallVec::new(),
        }
    }

    /// Whether the phrase is the writer's word for themselves or their business.
    pub fn is_first_person(&self) -> bool {
        matches!(&*self.noun, "私" | "僕" | "弊社" | "当社" | "当店")
    }
}
