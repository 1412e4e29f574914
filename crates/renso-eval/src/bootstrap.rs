//! The percentile bootstrap over documents, paired if there are two systems.

use serde::Serialize;

use crate::{Counts, MetricCounts};

const SAMPLE_COUNT: usize = 2000;

/// An F1, or the difference of two, with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// The value on all documents.
    pub value: f64,
    /// The 2.5th percentile.
    pub low: f64,
    /// The 97.5th percentile.
    pub high: f64,
    /// The two-sided p-value: twice the proportion of samples in the smaller tail at zero.
    pub p: f64,
}

/// Estimates the F1 of `row`, minus that of `baseline` on the same documents if it is given.
pub fn bootstrap(row: &str, documents: &[MetricCounts], baseline: Option<&[MetricCounts]>) -> Estimate {
    let baseline = |index: usize| baseline.map_or_else(Counts::default, |baseline| baseline[index].get_row(row));
    let counts: Vec<_> =
        documents.iter().enumerate().map(|(index, metrics)| (metrics.get_row(row), baseline(index))).collect();
    let compute_f1_difference = |sample: &mut dyn Iterator<Item = usize>| {
        let add = |(a, b): (Counts, Counts), index: usize| (a + counts[index].0, b + counts[index].1);
        let (system, other) = sample.fold(Default::default(), add);
        ((system.f1() - other.f1()) * 100.0).round() / 100.0
    };
    let (mut random, document_count) = (fastrand::Rng::with_seed(1), counts.len());
    let mut values: Vec<_> = (0..SAMPLE_COUNT)
        .map(|_| compute_f1_difference(&mut (0..document_count).map(|_| random.u32(..document_count as u32) as usize)))
        .collect();
    values.sort_by(f64::total_cmp);
    let tail_count =
        values.partition_point(|&value| value <= 0.0).min(SAMPLE_COUNT - values.partition_point(|&value| value < 0.0));
    Estimate {
        value: compute_f1_difference(&mut (0..document_count)),
        low: values[SAMPLE_COUNT / 40],
        high: values[SAMPLE_COUNT - 1 - SAMPLE_COUNT / 40],
        p: (2.0 * (tail_count + 1) as f64 / SAMPLE_COUNT as f64).min(1.0),
    }
}

/// The F1 of one setting of a sweep, with its 95% interval and its comparison with the best setting.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct SweepEstimate {
    /// The 2.5th percentile of the F1.
    pub low: f64,
    /// The 97.5th percentile of the F1.
    pub high: f64,
    /// The paired p-value of the difference from the best setting, which itself has 1.
    pub p: f64,
}

/// Returns the index of the first setting with the highest F1 in `row`, and the estimate of each setting.
///
/// `by_setting` is the result of [`sweep_documents`](crate::sweep_documents).
pub fn bootstrap_sweep(row: &str, by_setting: &[Vec<MetricCounts>]) -> (usize, Vec<SweepEstimate>) {
    let compute_f1 = |documents: &Vec<MetricCounts>| documents.iter().sum::<MetricCounts>().get_row(row).f1();
    let scores = by_setting.iter().map(compute_f1).enumerate();
    let best_index = scores.rev().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index);
    let estimate_setting = |documents: &Vec<MetricCounts>| {
        let Estimate { low, high, .. } = bootstrap(row, documents, None);
        SweepEstimate { low, high, p: bootstrap(row, documents, Some(&by_setting[best_index])).p }
    };
    (best_index, by_setting.iter().map(estimate_setting).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_documents(is_correct: impl Fn(usize) -> bool) -> Vec<MetricCounts> {
        let metrics = |index| {
            let mut metrics = MetricCounts::default();
            metrics.add("row", is_correct(index), true, true);
            metrics
        };
        (0..400).map(metrics).collect()
    }

    #[test]
    fn matches_the_binomial_interval_of_a_proportion() {
        let Estimate { value, low, high, .. } = bootstrap("row", &create_documents(|index| index % 2 == 0), None);
        assert!(value == 50.0 && (low - 45.1).abs() < 0.6 && (high - 54.9).abs() < 0.6, "{low} {high}");
    }

    #[test]
    fn sweep_separates_only_the_settings_that_are_consistently_worse() {
        let settings = [
            create_documents(|index| index < 180),
            create_documents(|index| index < 200),
            create_documents(|index| index > 200),
        ];
        let (best_index, estimates) = bootstrap_sweep("row", &settings);
        assert_eq!((best_index, estimates[1].p), (1, 1.0));
        // The intervals overlap, so only the paired test detects this difference.
        assert!(estimates[0].p < 0.01 && estimates[0].high > estimates[1].low);
        assert!(estimates[2].p > 0.5);
    }

    #[test]
    fn paired_test_detects_a_small_consistent_difference() {
        let (weaker, stronger) = (create_documents(|index| index < 200), create_documents(|index| index < 208));
        assert!(bootstrap("row", &stronger, Some(&weaker)).p < 0.01);
        assert_eq!(bootstrap("row", &weaker, Some(&weaker)), Estimate { value: 0.0, low: 0.0, high: 0.0, p: 1.0 });
    }
}
