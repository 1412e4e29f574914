//! Refits the analyser on KNP documents, and keeps the result only if it is better on held-out ones.

use renso_eval::MetricCounts;

use super::TrainError;
use crate::{Document, Engine, Error, Given, Resolver, Settings};

/// Every nth document is held out.
const HELD_OUT_INTERVAL: usize = 5;
/// A bootstrap over fewer documents underestimates the variance.
const MIN_HELD_OUT_COUNT: usize = 10;
/// The rows of `renso eval` that the refitted networks determine.
const ANALYSER_ROWS: [&str; 4] = ["phrases", "dependencies", "named entities", "coreference"];
const POOLED_ROW: &str = "analysis";

/// The analyser's F1 on held-out KNP documents, pooled over phrases, dependencies, named entities and coreference.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct AnalyserReport {
    /// The F1 of the initial analyser.
    pub f1_before: f64,
    /// The F1 of the refitted analyser.
    pub f1_after: f64,
    /// Whether the gain is significant, so that the model has the refitted analyser.
    pub is_refitted: bool,
}

fn score_analyser(resolver: &Resolver, gold: &[Document]) -> Result<Vec<MetricCounts>, Error> {
    // The generative engine reports the analyser's coreference links unchanged.
    let documents = renso_eval::sweep_documents(resolver, gold, Given::Words, &[Settings::new(Engine::Generative)])?;
    let pool_rows = |metrics: &MetricCounts| {
        let mut pooled = MetricCounts::default();
        for counts in ANALYSER_ROWS.map(|row| metrics.get_row(row)) {
            pooled.add(POOLED_ROW, counts.correct, counts.predicted, counts.gold);
        }
        pooled
    };
    Ok(documents.iter().flatten().map(pool_rows).collect())
}

/// The report is `None` if `gold` is too small to test a refit.
pub fn refit_analyser(resolver: &mut Resolver, gold: &[&Document]) -> Result<Option<AnalyserReport>, TrainError> {
    if gold.len() < HELD_OUT_INTERVAL * MIN_HELD_OUT_COUNT {
        return Ok(None);
    }
    let (mut training, mut held_out) = (Vec::new(), Vec::new());
    for (&document, number) in gold.iter().zip(1..) {
        if number % HELD_OUT_INTERVAL == 0 { &mut held_out } else { &mut training }.push(document.clone());
    }
    let model = renso_parse::train::refit(resolver.analyser(), &mut training)?;
    let before = score_analyser(resolver, &held_out)?;
    let initial_analyser = resolver.replace_analyser(resolver.analyser().with_model(&model).map_err(Error::from)?);
    let after = score_analyser(resolver, &held_out)?;
    let is_refitted = renso_eval::bootstrap(POOLED_ROW, &after, Some(&before)).low > 0.0;
    if !is_refitted {
        resolver.replace_analyser(initial_analyser);
    }
    let [f1_before, f1_after] = [before, after].map(|it| it.iter().sum::<MetricCounts>().get_row(POOLED_ROW).f1());
    Ok(Some(AnalyserReport { f1_before, f1_after, is_refitted }))
}
