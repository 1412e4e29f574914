//! The generative model's tables: the log odds of an empty slot, and of a filler by surface case and location.
//!
//! A cell is a log odds, identified by its relation and what it is conditioned on, and estimated from labelled text.

use renso_doc::{Exophor, Referent, Relation, Term};
use renso_learn::combine_hashes;
use smallvec::SmallVec;

use crate::case_frames::{Frame, Lexeme};
use crate::context::AnaphorContext;
use crate::discourse::Entity;
use crate::factors::{get_anaphor_rows, get_pair_row};
use crate::mention::Mention;
use crate::null_features::extract_null_features;
use crate::omitted_features::{self, Feature};
use crate::slot::{ScoredCandidate, Slot};
use crate::weights::{CELL_COUNT, CELL_UNIT, Tables};

/// The cell that holds the weight of the factors' score.
pub const FACTOR_WEIGHT_CELL: usize = 0;

/// Scores the candidates of one anaphor.
pub struct TableScorer<'a> {
    pub context: AnaphorContext<'a>,
    pub lexeme: &'a Lexeme<'a>,
    /// The anaphor's nearest arguments whose case marker is overt.
    pub overt_arguments: SmallVec<(Relation, usize), 3>,
    tables: &'a Tables,
    /// Whether candidates keep a trace of their cells, for training.
    is_traced: bool,
    anaphor_mention: &'a Mention,
    /// The keys of the log odds that nothing in the text fills a slot.
    null_features: [u32; 11],
    /// The keys of how often a noun's frames are filled.
    noun_rates: [u32; 2],
    /// The entities that fill a slot of the anaphor's ancestors, nearest first, and the key of that role.
    shared_roles: SmallVec<(u32, u32), 8>,
    /// One bit for each of those entities, which saves most searches.
    shared_role_bitset: u64,
}

/// A way to fill any of the anaphor's slots, with the keys of its cells. Only their family differs by relation.
pub enum CandidateFeatures {
    Null,
    Exophor(Exophor, [u32; 2]),
    Overt([u32; 7]),
    /// The base phrase of a zero pronoun's antecedent, whose keys are extracted on demand.
    Omitted(usize),
}

/// The sums of a candidate's cells for one slot.
#[derive(Clone, Copy, Default)]
pub struct TableScores {
    pub fill: i32,
    pub surface: i32,
    pub location: i32,
}

impl TableScores {
    /// In units of [`CELL_UNIT`].
    pub fn total(self) -> i32 {
        self.surface.wrapping_add(self.fill + self.location)
    }
}

/// The logarithmic bucket of `rate`, from 0 for a rate of 1, for use as a table key.
fn get_rate_bucket(rate: f32) -> u32 {
    (-1.5 * rate.max(1e-3).log2()) as u32
}

/// The first of the families of tables for one relation, and optionally one exophor.
fn get_family(relation: Relation, exophor: Option<Exophor>) -> u32 {
    (exophor.map_or(0, |exophor| exophor as u32 + 1) << 4 | relation as u32) << 4
}

#[inline(always)]
fn get_cell(family: u32, table: u32, key: u32) -> usize {
    combine_hashes(key, (family << 5) + table) as usize % CELL_COUNT
}

/// The term and the cell of an antecedent's feature, unless it has only a factor row.
#[inline(always)]
pub fn get_feature_cell(feature: Feature, relation: Relation) -> Option<(Term, usize)> {
    let (term, family, table) = feature.table?;
    Some((term, get_cell(get_family(relation, None) + family, table, feature.key)))
}

/// Visits one cell from each of several tables, whose hashes `family` separates from all others.
#[inline(always)]
fn visit_cells<const N: usize>(term: Term, family: u32, keys: &[u32; N], visit: &mut impl FnMut(Term, usize)) {
    for (table, &key) in keys.iter().enumerate() {
        visit(term, get_cell(family, table as u32, key));
    }
}

impl<'a> TableScorer<'a> {
    #[inline(always)]
    pub fn new(context: AnaphorContext<'a>, lexeme: &'a Lexeme<'a>, tables: &'a Tables, is_traced: bool) -> Self {
        let AnaphorContext { document, mentions, discourse, anaphor, .. } = context;
        let (anaphor_mention, base_phrases) = (&mentions[anaphor], &document.base_phrases);
        let mut scorer = Self {
            context,
            lexeme,
            overt_arguments: SmallVec::new(),
            tables,
            is_traced,
            anaphor_mention,
            null_features: extract_null_features(document, mentions, anaphor),
            noun_rates: lexeme.rates.map_or([99; 2], |(fill, modified)| {
                [get_rate_bucket(fill + lexeme.implicit_rate), get_rate_bucket(modified)]
            }),
            shared_roles: SmallVec::new(),
            shared_role_bitset: 0,
        };
        for &child in anaphor_mention.children.iter().rev().take(8) {
            if let Some(case) = mentions[child].marker.case() {
                scorer.overt_arguments.push((case, child));
            }
        }
        // The predicates above the anaphor are already resolved.
        let ancestors = std::iter::successors(base_phrases[anaphor].parent, |&phrase| base_phrases[phrase].parent);
        for (phrase, height) in ancestors.take(3).zip(1..) {
            for (relation, entity) in discourse.fillers(phrase) {
                let role_key = (height << 4 | relation as u32) << 2 | base_phrases[anaphor].dependency_type as u32;
                let role_key = combine_hashes(role_key, anaphor_mention.role.is_nominal().into());
                scorer.shared_roles.push((entity as u32, role_key));
                scorer.shared_role_bitset |= 1 << (entity % 64);
            }
        }
        scorer
    }

    pub fn is_overt(&self, relation: Relation) -> bool {
        self.overt_arguments.iter().any(|&(case, _)| case == relation)
    }

    #[inline(always)]
    pub fn extract_features(&self, referent: Option<Referent>) -> CandidateFeatures {
        match referent {
            None => CandidateFeatures::Null,
            Some(referent @ Referent::Exophor(exophor)) => {
                let entity = self.context.discourse.entity(referent);
                let has_zero_pronoun = self.context.discourse.history(entity).latest_zero_sentence.is_some();
                CandidateFeatures::Exophor(exophor, [self.find_shared_role(entity), has_zero_pronoun.into()])
            }
            Some(Referent::Phrase(phrase)) if self.context.document.are_attached(self.context.anaphor, phrase) => {
                CandidateFeatures::Overt(self.extract_overt_keys(phrase))
            }
            Some(Referent::Phrase(phrase)) => CandidateFeatures::Omitted(phrase),
        }
    }

    /// The generative engine sums these features by group instead, so only traces and older models need them.
    #[cold]
    fn collect_omitted_features(&self, phrase: usize) -> Vec<Feature> {
        let AnaphorContext { mentions, discourse, anaphor, .. } = self.context;
        let entity = discourse.entity(Referent::Phrase(phrase));
        omitted_features::collect_features(
            mentions,
            discourse,
            [anaphor, phrase],
            entity,
            self.find_shared_role(entity),
        )
    }

    /// The factor rows of the anaphor.
    pub fn get_anaphor_rows(&self) -> impl Iterator<Item = usize> {
        get_anaphor_rows(self.context.mentions, self.context.anaphor, self.null_features)
    }

    /// Visits the factor rows that depend on both the anaphor and a candidate.
    #[inline(always)]
    pub fn visit_pair_rows(&self, features: &CandidateFeatures, mut visit: impl FnMut(usize)) {
        let mut visit_keys = |keys: &[u32], first_template: u32| {
            keys.iter().zip(first_template..).for_each(|(&key, template)| visit(get_pair_row(key, template)))
        };
        match features {
            CandidateFeatures::Null => {}
            CandidateFeatures::Exophor(exophor, keys) => visit_keys(keys, 2 * *exophor as u32),
            CandidateFeatures::Overt(keys) => visit_keys(&keys[..1], 8),
            CandidateFeatures::Omitted(phrase) => {
                for Feature { key, row_template, .. } in self.collect_omitted_features(*phrase) {
                    row_template.into_iter().for_each(|template| visit_keys(&[key], template));
                }
            }
        }
    }

    /// Visits the cells that do not depend on the choice of a frame.
    #[inline(always)]
    fn visit(&self, relation: Relation, features: &CandidateFeatures, mut visit: impl FnMut(Term, usize)) {
        let (base_family, visit) = (get_family(relation, None), &mut visit);
        let exophor = match features {
            CandidateFeatures::Null => None,
            CandidateFeatures::Exophor(exophor, keys) => {
                visit_cells(Term::Location, get_family(relation, Some(*exophor)) + 1, keys, visit);
                Some(*exophor)
            }
            CandidateFeatures::Overt(keys) => return visit_cells(Term::Surface, base_family + 2, keys, visit),
            CandidateFeatures::Omitted(phrase) => {
                let features = self.collect_omitted_features(*phrase).into_iter();
                let cells = features.filter_map(|feature| get_feature_cell(feature, relation));
                return cells.for_each(|(term, cell)| visit(term, cell));
            }
        };
        visit_cells(Term::Fill, get_family(relation, exophor), &self.null_features, visit);
        if relation == Relation::No {
            self.visit_fill_rates(relation, exophor, self.noun_rates, visit);
        }
    }

    #[inline(always)]
    fn visit_fill_rates(
        &self,
        relation: Relation,
        exophor: Option<Exophor>,
        buckets: [u32; 2],
        visit: &mut impl FnMut(Term, usize),
    ) {
        visit_cells(
            Term::Fill,
            get_family(relation, exophor) + 7,
            &buckets.map(|bucket| combine_hashes(bucket, self.anaphor_mention.role as u32)),
            visit,
        );
    }

    fn add_cell(&self, candidate: &mut ScoredCandidate, term: Term, cell: usize, factor: f32) {
        candidate.terms[term as usize] += f32::from(self.tables[cell]) * CELL_UNIT * factor;
        if self.is_traced {
            candidate.trace.push((cell, factor));
        }
    }

    #[inline(always)]
    pub fn sum_cells(&self, relation: Relation, features: &CandidateFeatures) -> TableScores {
        let mut scores = TableScores::default();
        self.visit(relation, features, |term, cell| {
            *match term {
                Term::Fill => &mut scores.fill,
                Term::Surface => &mut scores.surface,
                _ => &mut scores.location,
            } += i32::from(self.tables[cell]);
        });
        scores
    }

    /// Converts the score that the factors give a ノ to cell units.
    #[inline(always)]
    pub fn weight_factor_score(&self, factor_score: f32) -> i32 {
        (factor_score * f32::from(self.tables[FACTOR_WEIGHT_CELL])) as i32
    }

    /// A candidate with the terms that do not depend on the choice of a frame.
    #[inline(always)]
    pub fn create_candidate(&self, referent: Option<Referent>, scores: TableScores) -> ScoredCandidate {
        let mut candidate = self.context.create_candidate(referent);
        for (term, sum) in
            [(Term::Fill, scores.fill), (Term::Surface, scores.surface), (Term::Location, scores.location)]
        {
            candidate.terms[term as usize] = sum as f32 * CELL_UNIT;
        }
        candidate
    }

    /// Adds the same terms to an existing candidate.
    pub fn add_table_terms(&self, relation: Relation, candidate: &mut ScoredCandidate) {
        let features = self.extract_features(candidate.referent);
        self.visit(relation, &features, |term, cell| self.add_cell(candidate, term, cell, 1.0));
    }

    /// Records the cells behind the table terms of each candidate.
    pub fn trace_cells(&self, slot: &mut Slot) {
        for ScoredCandidate { referent, trace, .. } in &mut slot.candidates {
            self.visit(slot.relation, &self.extract_features(*referent), |_, cell| trace.push((cell, 1.0)));
        }
    }

    /// The key of the nearest slot of the anaphor's ancestors that `entity` fills, or 0.
    #[inline(always)]
    pub fn find_shared_role(&self, entity: Entity) -> u32 {
        if self.shared_role_bitset >> (entity % 64) & 1 == 0 {
            return 0;
        }
        self.shared_roles.iter().find(|role| role.0 as Entity == entity).map_or(0, |role| role.1)
    }

    /// The keys of the log odds that a child, or the noun that the anaphor modifies, is the slot's overt filler.
    fn extract_overt_keys(&self, phrase: usize) -> [u32; 7] {
        let (anaphor_mention, other) = (self.anaphor_mention, &self.context.mentions[phrase]);
        let (dependent, is_child) =
            if phrase < self.context.anaphor { (phrase, true) } else { (self.context.anaphor, false) };
        let arc = (self.context.mentions[dependent].marker as u32) << 3
            | (self.context.document.base_phrases[dependent].dependency_type as u32) << 1
            | u32::from(is_child);
        let role = combine_hashes(arc, anaphor_mention.role as u32);
        [
            role,
            combine_hashes(role, self.context.mentions[dependent].ending),
            combine_hashes(role, other.pos as u32),
            combine_hashes(arc, anaphor_mention.word),
            combine_hashes(arc, other.word),
            combine_hashes(role, other.classes.0),
            combine_hashes(arc, combine_hashes(anaphor_mention.classes.0, other.classes.0)),
        ]
    }

    /// Adds a mention's lexical preference, from the logs of its ratios for the word and for its class.
    pub fn add_preference(&self, candidate: &mut ScoredCandidate, relation: Relation, [word, class]: [f32; 2]) {
        // The geometric mean of the two ratios, raised to an exponent that is fitted on gold data.
        let exponent_key = combine_hashes(
            combine_hashes(candidate.location as u32, self.anaphor_mention.role.is_nominal().into()),
            get_family(relation, None) + 6,
        );
        self.add_cell(candidate, Term::Word, exponent_key as usize % CELL_COUNT, word / 2.0);
        self.add_cell(candidate, Term::Class, exponent_key as usize % CELL_COUNT, class / 2.0);
    }

    /// Adds the term for the fill rate of `frame` to the empty slot and the exophors.
    pub fn add_fill_rate(&self, slot: &mut Slot, frame: Option<&Frame>) {
        let fill = frame.map_or(99, |frame| {
            frame.slot(slot.relation).map_or(98, |slot| get_rate_bucket(slot.fill() + slot.implicit_rate()))
        });
        for candidate in &mut slot.candidates {
            let exophor = match candidate.referent {
                None => None,
                Some(Referent::Exophor(exophor)) => Some(exophor),
                Some(Referent::Phrase(_)) => continue,
            };
            self.visit_fill_rates(slot.relation, exophor, [fill, 0], &mut |term, cell| {
                self.add_cell(candidate, term, cell, 1.0)
            });
        }
    }
}
