//! Requests, offers and thanks, whose grammar says which person of a turn fills a case.

use crate::{Document, Exophor, Link, Pos, Referent, Relation};

/// A final て can also end an explanation, so it does not override a link of at least this probability.
const MAX_OVERRIDDEN_PROBABILITY: f32 = 0.6;
/// The number of て clauses before a request or an offer that share its subject.
const MAX_CHAIN_LENGTH: usize = 3;
/// The share of J-CRe3's training split in which 持ってくる has the other person as its ニ.
const RECIPIENT_PRECISION: f32 = 0.7;
const MAX_ENDING_BYTES: usize = 72;
/// These auxiliary verbs keep the subject of the main verb. Each is listed in its て form and its stem.
const AUXILIARY_TE_FORMS: [&str; 6] = ["おいて", "きて", "来て", "いって", "みて", "あげて"];
const AUXILIARY_STEMS: [&str; 6] = ["おき", "き", "来", "いき", "み", "あげ"];

/// With くる, these verbs bring a thing to the other person.
const FETCHING_VERBS: [&str; 3] = ["持つ", "取る", "買う"];

/// A case, the person who fills it, and the probability.
pub(crate) type Assignment = (Relation, Exophor, f32);

#[derive(Clone, Copy, PartialEq, Eq)]
enum SpeechAct {
    /// てください, てくれる？: the addressee is the subject.
    Request,
    /// A sentence that ends in て.
    BareRequest,
    /// てもらえる？, てほしい: the speaker is the subject, and the addressee acts.
    IndirectRequest,
    /// ましょうか, てもいい？: the speaker is the subject.
    Offer,
    /// ますね, after an action: the speaker is the subject.
    Promise,
}

impl SpeechAct {
    /// Returns the approximate share of J-CRe3's training split in which the act's subject is the expected person.
    fn get_precision(self) -> f32 {
        match self {
            Self::Request | Self::Offer | Self::Promise => 0.9,
            Self::BareRequest => 0.7,
            Self::IndirectRequest => 0.6,
        }
    }
}

fn find_index(links: &[Link], relation: Relation) -> Option<usize> {
    links.iter().position(|link| link.relation == relation)
}

fn strip_any_prefix<'a>(text: &'a str, prefixes: &[&str]) -> Option<&'a str> {
    prefixes.iter().find_map(|prefix| text.strip_prefix(prefix))
}

/// Returns whether `ending` is an optional polite or negative suffix and a question marker.
pub(crate) fn is_question(ending: &str) -> bool {
    let rest = strip_any_prefix(ending, &["る", "ない", "ます", "ません", "です", "でしょう"]).unwrap_or(ending);
    let rest = strip_any_prefix(rest, &["です", "でしょう"]).unwrap_or(rest);
    rest.starts_with(['？', '?']) || (rest.starts_with('か') && !rest.starts_with("から") && !rest.starts_with("かも"))
}

/// `verb` is the inflected verb, and `ending` the text after it in the sentence.
fn classify_ending(verb: &str, ending: &str) -> Option<SpeechAct> {
    let asks_permission = |rest| strip_any_prefix(rest, &["いい", "良い", "よい", "よろしい"]).is_some_and(is_question);
    if !verb.ends_with(['て', 'で']) {
        if ending.starts_with("ますね") {
            return Some(SpeechAct::Promise);
        }
        let is_conditional = verb.ends_with('ば') || verb.ends_with("たら");
        return (ending.starts_with("ましょうか") || (is_conditional && asks_permission(ending)))
            .then_some(SpeechAct::Offer);
    }
    let rest = std::iter::successors(Some(ending), |rest| strip_any_prefix(rest, &AUXILIARY_TE_FORMS)).last()?;
    let polite_rest = strip_any_prefix(rest, &AUXILIARY_STEMS).unwrap_or_default();
    Some(match rest.trim_end_matches(['。', '！', '!']) {
        "" if rest.len() == ending.len() => SpeechAct::BareRequest,
        "" | "ね" | "よ" | "くれ" => SpeechAct::Request,
        _ if strip_any_prefix(rest, &["ください", "下さい", "ちょうだい"]).is_some() => SpeechAct::Request,
        _ if rest.strip_prefix("くれ").is_some_and(is_question) => SpeechAct::Request,
        _ if strip_any_prefix(rest, &["もらえ", "いただけ", "頂け"]).is_some_and(is_question) => {
            SpeechAct::IndirectRequest
        }
        _ if strip_any_prefix(rest, &["ほしい", "欲しい"]).is_some() => SpeechAct::IndirectRequest,
        _ if polite_rest.starts_with("ましょうか") => SpeechAct::Offer,
        _ if polite_rest.starts_with("ますね") => SpeechAct::Promise,
        _ if asks_permission(rest.strip_prefix('も').unwrap_or(rest)) => SpeechAct::Offer,
        _ if strip_any_prefix(rest, &["くれば", "おけば"]).is_some_and(asks_permission) => SpeechAct::Offer,
        _ => return None,
    })
}

impl Document {
    /// Revises the case links of `anaphor`, a base phrase of a turn. A link to an antecedent is never changed.
    pub(crate) fn apply_speech_act(&self, anaphor: usize, links: &mut Vec<Link>) {
        let speaker = Referent::Exophor(Exophor::Writer);
        let subject_index = find_index(links, Relation::Ga);
        // In the annotation scheme, the ガ of thanks is the favour, and the person who is grateful is ガ２.
        if self[self.head(anaphor).surface].starts_with("ありがと") && find_index(links, Relation::Ga2).is_none() {
            if let Some(index) = subject_index.filter(|&index| links[index].referent == speaker) {
                links[index] = Link::new(anaphor, Relation::Ga2, speaker, links[index].probability);
            }
            return;
        }
        for (relation, person, probability) in self.find_formula_persons(anaphor, links) {
            if find_index(links, relation).is_none() {
                // The person who has a feeling is not also the thing that causes it.
                links.retain(|link| link.referent != Referent::Exophor(person));
                links.push(Link::new(anaphor, relation, Referent::Exophor(person), probability));
            }
        }
        self.revise_subject(anaphor, links);
        self.add_recipient(anaphor, links);
    }

    /// Gives 持ってくる the other person as its ニ, if one person is its subject and it has no destination.
    fn add_recipient(&self, anaphor: usize, links: &mut Vec<Link>) {
        let is_fetching = FETCHING_VERBS.contains(&&self[self.head(anaphor).lemma])
            && self.function_words(anaphor).first().is_some_and(|word| matches!(&self[word.lemma], "くる" | "来る"));
        let find_link = |relation| links.iter().find(|link| link.relation == relation);
        let Some(subject) = find_link(Relation::Ga).filter(|_| is_fetching && find_link(Relation::Ni).is_none()) else {
            return;
        };
        let recipient = match subject.referent {
            Referent::Exophor(Exophor::Writer) => Exophor::Reader,
            Referent::Exophor(Exophor::Reader) => Exophor::Writer,
            _ => return,
        };
        let probability = subject.probability.min(RECIPIENT_PRECISION);
        links.push(Link::new(anaphor, Relation::Ni, Referent::Exophor(recipient), probability));
    }

    fn revise_subject(&self, anaphor: usize, links: &mut Vec<Link>) {
        let [speaker, addressee] = [Exophor::Writer, Exophor::Reader].map(Referent::Exophor);
        let subject_index = find_index(links, Relation::Ga);
        let Some(act) = self.find_speech_act(anaphor) else { return };
        let is_request = matches!(act, SpeechAct::Request | SpeechAct::BareRequest);
        let (subject, other) = if is_request { (addressee, speaker) } else { (speaker, addressee) };
        let is_final = |link: &Link| {
            link.referent.phrase().is_some()
                || link.referent == Referent::Exophor(Exophor::Topic)
                // ますね also describes a state, so it only decides between the two persons.
                || (act == SpeechAct::Promise && link.referent != addressee)
                || (act == SpeechAct::BareRequest && link.probability >= MAX_OVERRIDDEN_PROBABILITY)
        };
        if subject_index.map_or(act == SpeechAct::Promise, |index| is_final(&links[index])) {
            return;
        }
        let has_object = find_index(links, Relation::Ni).is_some();
        let mut set_link = |relation, referent| match find_index(links, relation) {
            Some(index) if links[index].referent == referent => {}
            Some(index) => links[index] = Link::new(anaphor, relation, referent, act.get_precision()),
            None => links.push(Link::new(anaphor, relation, referent, act.get_precision())),
        };
        set_link(Relation::Ga, subject);
        let is_object = |link: &Link| link.relation == Relation::Ni && link.referent == subject;
        if self.links_of(anaphor).iter().any(is_object) || (act == SpeechAct::IndirectRequest && !has_object) {
            set_link(Relation::Ni, other);
        }
        links.retain(|link| link.relation == Relation::Ga || link.referent != subject);
    }

    /// Returns the speech act of `base_phrase`, or of the verb that its て clause leads to.
    fn find_speech_act(&self, mut base_phrase: usize) -> Option<SpeechAct> {
        for chain_length in 0..=MAX_CHAIN_LENGTH {
            let (content, phrase) = (self.content(base_phrase), &self.base_phrases[base_phrase]);
            let index = (content.end - 1..phrase.morphemes.end)
                .take(2)
                .find(|&index| self.morphemes[index].tag.pos == Pos::Verb)?;
            let verb = &self.morphemes[index];
            let sentence_end = self.span(self.sentences[phrase.sentence].morphemes.clone()).end;
            let ending = &self.text[verb.span.end..sentence_end];
            let ending = &ending[..ending.floor_char_boundary(MAX_ENDING_BYTES)];
            // The auxiliary verb of てください can be a base phrase of its own.
            if matches!(&self[verb.lemma], "くださる" | "下さる" | "くれる" | "もらう" | "いただく") {
                return None;
            }
            if let Some(act) = classify_ending(&self[verb.surface], ending) {
                let is_indirect = act == SpeechAct::IndirectRequest;
                return Some(if is_indirect && chain_length > 0 { SpeechAct::Request } else { act });
            }
            let is_te_clause = self[verb.surface].ends_with(['て', 'で'])
                && self.morphemes[index + 1..phrase.morphemes.end].iter().all(|word| word.tag.pos.is_punctuation());
            base_phrase = phrase.parent.filter(|_| is_te_clause)?;
        }
        None
    }
}
