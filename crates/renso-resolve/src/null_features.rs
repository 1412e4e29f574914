//! The features of an anaphor that predict an empty slot.

use renso_doc::{Document, Marker, MarkerSet};
use renso_learn::combine_hashes;

use crate::mention::{Mention, Role};

/// The keys of the log odds that nothing in the text fills a slot.
pub fn extract_null_features(document: &Document, mentions: &[Mention], anaphor: usize) -> [u32; 11] {
    let (anaphor_mention, base_phrase) = (&mentions[anaphor], &document.base_phrases[anaphor]);
    let (role, nearest) = (anaphor_mention.role as u32, anaphor_mention.children.last().map(|&child| &mentions[child]));
    // その屋根 needs an antecedent; 家の屋根 has one.
    let modifier =
        nearest.map_or(0, |child| if child.role == Role::Other { child.word } else { child.marker as u32 + 1 });
    const CHILD_MARKERS: MarkerSet =
        MarkerSet::new(&[Marker::Ga, Marker::Wo, Marker::Ni, Marker::No, Marker::Wa, Marker::Mo, Marker::Compound]);
    let markers =
        anaphor_mention.children.iter().rev().take(6).map(|&child| mentions[child].marker).collect::<MarkerSet>();
    [
        role,
        combine_hashes(anaphor_mention.word, role),
        combine_hashes(anaphor_mention.ending, role),
        combine_hashes(anaphor_mention.classes.0, anaphor_mention.pos as u32),
        combine_hashes(modifier, role),
        combine_hashes(markers.intersection(CHILD_MARKERS).bits(), role),
        combine_hashes(anaphor_mention.marker as u32 * 2 + u32::from(anaphor_mention.is_named), role),
        combine_hashes(base_phrase.sentence.min(1) as u32 * 2 + u32::from(document.ends_sentence(anaphor)), role),
        combine_hashes(base_phrase.parent.map_or(0, |parent| mentions[parent].word), role),
        // The last character (長, 費, 内) predicts the slots of a rare word.
        combine_hashes(
            anaphor_mention.noun.chars().next_back().map_or(0, u32::from),
            anaphor_mention.children.is_empty().into(),
        ),
        combine_hashes(
            anaphor_mention.marker as u32 * 2 + u32::from(anaphor_mention.children.is_empty()),
            base_phrase.sentence.min(1) as u32,
        ),
    ]
}
