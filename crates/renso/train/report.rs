//! What training reports.

use std::fmt;

use super::{AnalyserReport, SlotAccuracy};

/// How much a model learned, and how much else changed.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Report {
    /// The number of training documents.
    pub document_count: usize,
    /// The accuracy on their labelled slots.
    #[serde(flatten)]
    pub accuracy: SlotAccuracy,
    /// The number of links in a bundled sample of general text, before training.
    pub sample_link_count: usize,
    /// The number of links that training added, removed or changed in that sample.
    pub changed_link_count: usize,
    /// `None` with fewer than 50 KNP documents.
    pub analyser: Option<AnalyserReport>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let SlotAccuracy { slot_count, correct_before, correct_held_out, correct_after } = self.accuracy;
        let format_ratio = |count: usize, total: usize| {
            format!("{:.1}% ({count} of {total})", 100.0 * count as f64 / total.max(1) as f64)
        };
        let held_out = correct_held_out.map(|count| format_ratio(count, slot_count));
        let mut rows = vec![
            ("documents", self.document_count.to_string()),
            ("accuracy before", format_ratio(correct_before, slot_count)),
            ("accuracy after, held out", held_out.unwrap_or("needs at least 2 documents".into())),
            ("accuracy after, trained on", format_ratio(correct_after, slot_count)),
            ("sample links changed", format_ratio(self.changed_link_count, self.sample_link_count)),
        ];
        if let Some(AnalyserReport { f1_before, f1_after, is_refitted }) = self.analyser {
            let outcome = if is_refitted { "refitted" } else { "unchanged" };
            rows.push(("analyser", format!("{outcome} (held-out F1 {f1_before:.1}, or {f1_after:.1} with a refit)")));
        }
        rows.iter().try_for_each(|(name, value)| writeln!(f, "{name:<28}{value}"))
    }
}
