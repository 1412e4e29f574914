//! The frame and the competing candidates behind a link.

use renso_doc::{Candidate, Explanation, Relation, Term};

use crate::case_frames::FrameLookup;
use crate::context::AnaphorContext;
use crate::slot::{ScoredCandidate, Slot};

const MAX_EXAMPLES: usize = 5;
const MAX_CANDIDATES: usize = 6;

pub fn explain_link(
    context: &AnaphorContext,
    frame_lookup: &FrameLookup,
    slot: &Slot,
    selected: &ScoredCandidate,
) -> Explanation {
    let lexeme = frame_lookup.get_lexeme(context.anaphor, &context.mentions[context.anaphor]);
    let frames = if slot.relation == Relation::No { lexeme.nominal() } else { lexeme.verbal };
    let frame = selected.frame.map(|index| &frames[index]);
    let frame_slot = frame.and_then(|frame| frame.slot(slot.relation));
    let examples = frame_slot.map(renso_frames::Slot::examples).unwrap_or_default().into_iter().take(MAX_EXAMPLES);
    let explain_candidate = |(index, probability): (usize, f32)| {
        let ScoredCandidate { referent, entity, terms, .. } = slot.candidates[index];
        Candidate {
            referent,
            salience: entity.map_or(0.0, |entity| context.discourse.salience.score(entity)),
            terms: Term::ALL.into_iter().zip(terms).filter(|(_, score)| *score != 0.0).collect(),
            probability,
        }
    };
    let mut ranked = Vec::new();
    slot.rank_entities(0.0, &mut ranked);
    Explanation {
        frame: frame.map(|frame| format!("{}({})", frame.entry.headword().word, frame.sense + 1)),
        slot: frame_slot.map(|slot| slot.label().into()),
        examples: examples.map(|(word, count)| (word.into(), count)).collect(),
        candidates: ranked.into_iter().take(MAX_CANDIDATES).map(explain_candidate).collect(),
    }
}
