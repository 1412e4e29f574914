//! Fits the generative engine's tables and factors to gold documents, and to the hybrid engine's probabilities.

use renso_doc::{Document, Gold, Link, Referent, Relation};
use renso_parse::Given;
use serde::{Deserialize, Serialize};

use super::log_linear::AdaGrad;
use crate::case_frames::Lexeme;
use crate::context::AnaphorContext;
use crate::decoder::SlotObserver;
use crate::factors::{COMPONENT_UNIT, OMISSION_COMPONENT, PAIR_ROW_COUNT, RANK, ROW_COUNT, get_candidate_rows};
use crate::feature_tables::{FACTOR_WEIGHT_CELL, TableScorer};
use crate::slot::{Location, ScoredCandidate, Slot};
use crate::weights::{CELL_COUNT, CELL_UNIT};
use crate::worker::DecodeRequest;
use crate::{Engine, Error, Resolver, Settings, Weights, Worker};

const EPOCH_COUNT: usize = 2;
/// Each gold document is used this many times in an epoch.
const GOLD_REPEAT_COUNT: usize = 2;
/// The initial learning rates. They decay linearly, to this proportion.
const TABLE_LEARNING_RATE: f32 = 0.2;
const FACTOR_LEARNING_RATE: f32 = 0.1;
const FINAL_RATE_SCALE: f32 = 0.1;
/// The weight of the loss of the omission log odds, against that of the choice of a candidate.
const OMISSION_LOSS_WEIGHT: f32 = 0.5;
/// A smaller probability is not stored, and goes to the empty slot.
const MIN_LABEL_PROBABILITY: f32 = 0.01;
/// The decoder's copy of the weights is updated after this many documents.
const QUANTIZATION_INTERVAL: usize = 1000;

/// A parsed document with the hybrid engine's probabilities.
#[derive(Serialize, Deserialize)]
pub struct LabelledDocument {
    document: Document,
    coreference: Vec<Link>,
    /// Every probable candidate of every slot, sorted by anaphor.
    labels: Vec<Link>,
}

struct LabelCollector(Vec<Link>);

impl SlotObserver for LabelCollector {
    fn record_slot(&mut self, context: &AnaphorContext, slot: &Slot) {
        let candidates = slot.candidates.iter().filter(|candidate| candidate.probability >= MIN_LABEL_PROBABILITY);
        self.0.extend(candidates.filter_map(|candidate| {
            Some(Link::new(context.anaphor, slot.relation, candidate.referent?, candidate.probability))
        }));
    }
}

impl LabelledDocument {
    /// Resolves `document`, whose syntax is given, with `settings`.
    pub fn new(worker: &mut Worker, mut document: Document, settings: Settings) -> Result<Self, Error> {
        let (proposals, mut collector) = (worker.parse(&mut document, Given::Syntax), LabelCollector(Vec::new()));
        let request = DecodeRequest::new(&document, Given::Syntax, &proposals, settings);
        let mut coreference = worker.decode(request, Some(&mut collector))?.links;
        coreference.retain(|link| link.relation == Relation::Coreference);
        collector.0.sort_by_key(|link| link.anaphor);
        Ok(Self { document, coreference, labels: collector.0 })
    }
}

enum Targets<'a> {
    Gold(Gold<'a>),
    Labels(&'a [Link]),
}

impl Targets<'_> {
    /// Distributes the target probability among a slot's candidates. The mentions of one referent share its probability
    /// in proportion to `predicted`. The empty slot, which is last, has that of the referents that are not candidates.
    fn compute_distribution(&self, context: &AnaphorContext, slot: &Slot, predicted: &[f32]) -> Vec<f32> {
        let mut targets = vec![0.0; predicted.len()];
        let mut add_referent = |probability: f32, is_mention: &dyn Fn(Referent) -> bool| {
            let mentions =
                || (0..predicted.len()).filter(|&index| slot.candidates[index].referent.is_some_and(is_mention));
            let total: f32 = mentions().map(|index| predicted[index] + 1e-12).sum();
            mentions().for_each(|index| targets[index] += probability * (predicted[index] + 1e-12) / total);
        };
        match self {
            Self::Gold(gold) => {
                let accepted = gold.accepted(context.anaphor, slot.relation);
                add_referent(1.0, &|referent| accepted.contains(&referent));
            }
            Self::Labels(labels) => {
                let labels = &labels[labels.partition_point(|label| label.anaphor < context.anaphor)..];
                let labels = labels.iter().take_while(|label| label.anaphor == context.anaphor);
                for label in labels.filter(|label| label.relation == slot.relation) {
                    let entity = context.discourse.entity(label.referent);
                    add_referent(label.probability, &|referent| context.discourse.entity(referent) == entity);
                }
            }
        }
        targets[predicted.len() - 1] = 1.0 - targets.iter().sum::<f32>();
        targets
    }
}

type Vector = [f32; RANK];

/// The weights at full precision, with their optimisers.
struct Parameters {
    cells: Vec<f32>,
    rows: Vec<Vector>,
    cell_optimizer: AdaGrad,
    row_optimizer: AdaGrad,
}

impl Parameters {
    fn new(random: &mut fastrand::Rng) -> Self {
        let mut rows = vec![[0.0; RANK]; ROW_COUNT];
        // If all rows were zero, so would be all gradients. The row of an unseen word must stay zero.
        for row in &mut rows[..PAIR_ROW_COUNT] {
            row.fill_with(|| 0.2 * (random.f32() - 0.5));
            row[OMISSION_COMPONENT] = 0.0;
        }
        let (mut cells, mut cell_optimizer) = (vec![0.0; CELL_COUNT], AdaGrad::new(CELL_COUNT, TABLE_LEARNING_RATE));
        cells[FACTOR_WEIGHT_CELL] = 1.0;
        cell_optimizer.freeze(FACTOR_WEIGHT_CELL);
        Self { cells, rows, cell_optimizer, row_optimizer: AdaGrad::new(ROW_COUNT, FACTOR_LEARNING_RATE) }
    }

    /// Sets the learning rates for `progress`, from 0 to 1.
    fn decay_learning_rates(&mut self, progress: f32) {
        let scale = 1.0 - (1.0 - FINAL_RATE_SCALE) * progress;
        self.cell_optimizer.learning_rate = scale * TABLE_LEARNING_RATE;
        self.row_optimizer.learning_rate = scale * FACTOR_LEARNING_RATE;
    }

    fn quantize_into(&self, weights: &mut Weights) {
        weights.dense_scores.take();
        for (stored, cell) in weights.tables.iter_mut().zip(&self.cells) {
            *stored = (cell / CELL_UNIT).round() as i16;
        }
        for (stored, row) in weights.factors.iter_mut().zip(&self.rows) {
            *stored = row.map(|component| (component / COMPONENT_UNIT).round() as i8);
        }
    }

    fn sum_rows(&self, rows: &[usize]) -> Vector {
        rows.iter().fold([0.0; RANK], |sum, &row| std::array::from_fn(|index| sum[index] + self.rows[row][index]))
    }

    fn update_rows(&mut self, rows: &[usize], gradient: &Vector) {
        let squared_gradient = compute_dot_product(gradient, gradient) / RANK as f32;
        for &row in rows {
            let step_size = self.row_optimizer.compute_step_size(row, squared_gradient);
            self.rows[row]
                .iter_mut()
                .zip(gradient)
                .for_each(|(component, gradient)| *component -= step_size * gradient);
        }
    }
}

fn compute_dot_product(a: &Vector, b: &Vector) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Takes one gradient step for each slot that the decoder scores.
struct Trainer<'a> {
    parameters: &'a mut Parameters,
    weights: &'a Weights,
    targets: Targets<'a>,
}

impl Trainer<'_> {
    /// The factor rows of the anaphor, and of each candidate. Only ノ has any.
    fn collect_rows(&self, context: &AnaphorContext, slot: &Slot) -> (Vec<usize>, Vec<Vec<usize>>) {
        let mut candidate_rows = vec![Vec::new(); slot.candidates.len()];
        if slot.relation != Relation::No {
            return (Vec::new(), candidate_rows);
        }
        let lexeme = Lexeme::default();
        let scorer = TableScorer::new(*context, &lexeme, &self.weights.tables, false);
        for (rows, referent) in
            candidate_rows.iter_mut().zip(slot.candidates.iter().map_while(|candidate| candidate.referent))
        {
            rows.extend(referent.phrase().into_iter().flat_map(|phrase| get_candidate_rows(context.mentions, phrase)));
            scorer.visit_pair_rows(&scorer.extract_features(Some(referent)), |row| rows.push(row));
        }
        (scorer.get_anaphor_rows().collect(), candidate_rows)
    }
}

impl SlotObserver for Trainer<'_> {
    fn record_slot(&mut self, context: &AnaphorContext, slot: &Slot) {
        let (anaphor_rows, candidate_rows) = self.collect_rows(context, slot);
        let parameters = &mut *self.parameters;
        let anaphor_vector = parameters.sum_rows(&anaphor_rows);
        let vectors: Vec<_> = candidate_rows.iter().map(|rows| parameters.sum_rows(rows)).collect();
        let compute_score = |(candidate, vector): (&ScoredCandidate, _)| {
            candidate.trace.iter().map(|&(cell, value)| parameters.cells[cell] * value).sum::<f32>()
                + compute_dot_product(&anaphor_vector, vector)
        };
        let mut predicted: Vec<f32> = slot.candidates.iter().zip(&vectors).map(compute_score).collect();
        renso_learn::softmax(&mut predicted);
        let targets = self.targets.compute_distribution(context, slot, &predicted);
        let (mut anaphor_gradient, mut omission_target) = ([0.0; RANK], 0.0);
        for (index, candidate) in slot.candidates.iter().enumerate() {
            let error = predicted[index] - targets[index];
            omission_target += if candidate.location == Location::Zero { targets[index] } else { 0.0 };
            if error.abs() > 1e-3 {
                parameters.cell_optimizer.update_weights(&mut parameters.cells, &candidate.trace, error);
                anaphor_gradient.iter_mut().zip(vectors[index]).for_each(|(sum, component)| *sum += error * component);
                let mut gradient = anaphor_vector.map(|component| error * component);
                gradient[OMISSION_COMPONENT] = 0.0;
                parameters.update_rows(&candidate_rows[index], &gradient);
            }
        }
        if slot.candidates.iter().any(|candidate| candidate.location == Location::Zero) {
            anaphor_gradient[OMISSION_COMPONENT] =
                OMISSION_LOSS_WEIGHT * (1.0 / (1.0 + (-anaphor_vector[OMISSION_COMPONENT]).exp()) - omission_target);
        }
        parameters.update_rows(&anaphor_rows, &anaphor_gradient);
    }
}

/// Replaces the tables and the factors in `weights` by those fitted on `labelled` and `gold` together. Either
/// may be empty.
pub fn fit_tables(
    resolver: &Resolver,
    weights: &mut Weights,
    labelled: &[LabelledDocument],
    gold: &[Document],
) -> Result<(), Error> {
    let (mut worker, mut random) = (resolver.worker(), fastrand::Rng::with_seed(1));
    let mut parameters = Parameters::new(&mut random);
    let parse_gold = |gold: &Document| {
        let mut document = gold.clone();
        let coreference = worker.parse(&mut document, Given::Coreference);
        LabelledDocument { document, coreference, labels: Vec::new() }
    };
    let parsed_gold: Vec<_> = gold.iter().map(parse_gold).collect();
    let gold_examples = parsed_gold.iter().zip(gold.iter().map(Some));
    let mut examples: Vec<_> = labelled.iter().zip(std::iter::repeat(None)).collect();
    (0..GOLD_REPEAT_COUNT).for_each(|_| examples.extend(gold_examples.clone()));
    for epoch in 0..EPOCH_COUNT {
        random.shuffle(&mut examples);
        for (batch, start) in examples.chunks(QUANTIZATION_INTERVAL).zip((0..).step_by(QUANTIZATION_INTERVAL)) {
            let progress = (epoch * examples.len() + start) as f32 / (EPOCH_COUNT * examples.len()) as f32;
            parameters.decay_learning_rates(progress);
            parameters.quantize_into(weights);
            for &(LabelledDocument { document, coreference, labels }, gold) in batch {
                let targets = gold.map_or(Targets::Labels(labels), |gold| Targets::Gold(Gold::new(gold)));
                // The tables must serve any decay rate.
                let alpha = [0.5, 0.5, 1.0][random.usize(..3)];
                let settings = Settings { alpha, ..Settings::new(Engine::Generative) };
                let request = DecodeRequest::new(document, Given::Coreference, coreference, settings);
                let mut trainer = Trainer { parameters: &mut parameters, weights, targets };
                worker.decode(DecodeRequest { weights: Some(weights), ..request }, Some(&mut trainer))?;
            }
        }
    }
    parameters.quantize_into(weights);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `text` has the form "AとBを見た。Cは…". The label gives the ノ of C to the base phrase at `antecedent`.
    fn label_text(worker: &mut Worker, text: &str, antecedent: usize) -> LabelledDocument {
        let mut document = Document::new("", text);
        worker.parse(&mut document, Given::Text);
        let anaphor = document.sentences[1].base_phrases.start;
        let labels = vec![Link::new(anaphor, Relation::No, Referent::Phrase(antecedent), 0.9)];
        LabelledDocument { document, coreference: Vec::new(), labels }
    }

    #[test]
    fn factors_learn_which_antecedent_suits_each_noun() {
        let (resolver, mut weights) = (Resolver::new(Vec::new()).unwrap(), Weights::untrained());
        let mut worker = resolver.worker();
        // The two candidates have one class and take both positions, so no cell of the tables can separate them.
        let cases = [
            ("椅子と机を見た。脚は黒い。", 0),
            ("机と椅子を見た。脚は黒い。", 1),
            ("椅子と机を見た。棚は黒い。", 1),
            ("机と椅子を見た。棚は黒い。", 0),
        ];
        let labelled: Vec<_> = cases
            .iter()
            .cycle()
            .take(1200)
            .map(|&(text, antecedent)| label_text(&mut worker, text, antecedent))
            .collect();
        fit_tables(&resolver, &mut weights, &labelled, &[]).unwrap();

        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("resolver.model");
        weights.save(&path).unwrap();
        let (weights, settings) = (Weights::open(&path).unwrap(), Settings::new(Engine::Generative));
        for LabelledDocument { document, labels, .. } in &labelled[..cases.len()] {
            let request = DecodeRequest::new(document, Given::Coreference, &[], settings);
            let links = worker.decode(DecodeRequest { weights: Some(&weights), ..request }, None).unwrap().links;
            let link =
                links.iter().find(|link| (link.anaphor, link.relation) == (labels[0].anaphor, Relation::No)).unwrap();
            assert_eq!(link.referent, labels[0].referent, "{}", document.text);
            assert!(link.probability > 0.7, "{}: {}", document.text, link.probability);
        }
    }
}
