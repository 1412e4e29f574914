//! Scores against gold corpora, sweeps of the decay rate, and the experiments of the two papers.

#![deny(missing_docs)]

mod analysis;
mod anaphora;
mod bootstrap;
mod corpus;
pub mod demonstrative;
mod errors;
pub mod experiment;
mod metrics;
mod plot;
mod predictions;
mod runner;
pub mod system;

pub use anaphora::label_predictions;
pub use bootstrap::{Estimate, SweepEstimate, bootstrap, bootstrap_sweep};
pub use corpus::{GoldError, iter_gold, join_paths, parse_gold_lines, read_gold, read_split, retain_split};
pub use errors::{PredictionError, collect_errors};
pub use metrics::{Counts, MetricCounts};
pub use plot::plot;
use renso_doc::{Document, Gold};
use renso_parse::Given;
use renso_resolve::{Error, Resolver, Settings};

pub use crate::runner::map_documents;
use crate::runner::{collect_input_links, parse_gold};

/// Resolves each gold document from the annotation level `given`.
pub fn predict(
    resolver: &Resolver,
    gold: &[Document],
    given: Given,
    settings: Settings,
) -> Result<Vec<Document>, Error> {
    map_documents(resolver, gold, |worker, gold| {
        let (mut document, coreference) = parse_gold(worker, gold, given);
        let input_links = collect_input_links(&coreference, gold, given, settings);
        worker.link(&mut document, given, &input_links, settings).map(|()| document)
    })
}

/// Scores one document's links, and the analysis that was not given. Both documents must have the same text.
pub fn score(gold: &Document, predicted: &Document, given: Given) -> MetricCounts {
    let mut metrics = analysis::score(gold, predicted, given);
    anaphora::score(&mut metrics, gold, &Gold::new(gold), predicted);
    metrics
}

/// Resolves each gold document from the annotation level `given`, and scores the result.
pub fn evaluate(
    resolver: &Resolver,
    gold: &[Document],
    given: Given,
    settings: Settings,
) -> Result<MetricCounts, Error> {
    Ok(sweep(resolver, gold, given, &[settings])?.remove(0))
}

/// Like [`evaluate`] for several settings, parsing each document once.
pub fn sweep(
    resolver: &Resolver,
    gold: &[Document],
    given: Given,
    settings: &[Settings],
) -> Result<Vec<MetricCounts>, Error> {
    Ok(sweep_documents(resolver, gold, given, settings)?.iter().map(|documents| documents.iter().sum()).collect())
}

/// As [`sweep`], but returns the counts of each document, indexed by setting and then by document.
pub fn sweep_documents(
    resolver: &Resolver,
    gold: &[Document],
    given: Given,
    settings: &[Settings],
) -> Result<Vec<Vec<MetricCounts>>, Error> {
    let by_document = map_documents(resolver, gold, |worker, gold| {
        let (mut document, coreference) = parse_gold(worker, gold, given);
        let (analysis, annotations) = (analysis::score(gold, &document, given), Gold::new(gold));
        let link = |&settings: &Settings| {
            worker.link(&mut document, given, &collect_input_links(&coreference, gold, given, settings), settings)?;
            let mut metrics = analysis.clone();
            anaphora::score(&mut metrics, gold, &annotations, &document);
            Ok(metrics)
        };
        settings.iter().map(link).collect::<Result<Vec<_>, _>>()
    })?;
    let mut by_setting = vec![Vec::with_capacity(gold.len()); settings.len()];
    for document_metrics in by_document {
        by_setting.iter_mut().zip(document_metrics).for_each(|(documents, metrics)| documents.push(metrics));
    }
    Ok(by_setting)
}
