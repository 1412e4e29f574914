//! Fits the projection from a noun's frames to its embedding, by weighted ridge regression.

use std::path::Path;

use anyhow::Context;
use nalgebra::DMatrix;
use renso_doc::Document;
use renso_frames::{Frames, Kind};
use renso_parse::{Analyser, Given};
use renso_resolve::encoder::{PROJECTION_TENSOR, ProjectionExample};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

const MIN_EXAMPLE_COUNT: f32 = 5.0;
/// The ridge penalty, in units of each input's variance. The constant input therefore has none.
const PENALTY: f64 = 300.0;

fn collect_examples(frames: &Frames, excluded_words: &[&str]) -> anyhow::Result<Vec<ProjectionExample>> {
    let analyser = Analyser::bundled()?;
    let (mut worker, mut examples) = (analyser.worker(), Vec::new());
    for entry in frames.entries() {
        let entry = entry?;
        let headword = entry.headword();
        if headword.kind == Kind::Noun && entry.frame_count() > 0 && !excluded_words.contains(&headword.word) {
            let mut document = Document::new("", format!("{}がある。", headword.word));
            worker.parse(&mut document, Given::Text);
            examples.extend(ProjectionExample::new(entry, &document)?);
        }
    }
    examples.retain(|example| example.example_count >= MIN_EXAMPLE_COUNT);
    Ok(examples)
}

/// `excluded_words` are left out of the fit, so that a measurement on them is not optimistic.
pub fn fit_projection(frames_path: &Path, output: &Path, excluded_words: &[String]) -> anyhow::Result<()> {
    let excluded_words: Vec<_> = excluded_words.iter().map(String::as_str).collect();
    let examples = collect_examples(&Frames::open(frames_path)?, &excluded_words)?;
    let first = examples.first().context("the frames have no noun of the encoder's vocabulary")?;
    let (row_count, shape) = (examples.len(), [first.profile.len(), first.embedding.len()]);
    let inputs = DMatrix::from_fn(row_count, shape[0], |row, column| f64::from(examples[row].profile[column]));
    let targets = DMatrix::from_fn(row_count, shape[1], |row, column| f64::from(examples[row].embedding[column]));
    let get_weight = |row: usize| f64::from(examples[row].example_count.ln());
    let weighted = inputs.map_with_location(|row, _, value| value * get_weight(row)).transpose();
    // The small constant covers a class that no noun has.
    let penalties = DMatrix::from_diagonal(&(PENALTY * inputs.row_variance_tr()).add_scalar(1e-3));
    let factors = (&weighted * inputs + penalties).cholesky().context("the normal equations are singular")?;
    // nalgebra's order is by column, and that of safetensors by row.
    let projection = factors.solve(&(weighted * targets)).transpose();
    let bytes: Vec<_> = projection.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect();
    let tensor = TensorView::new(Dtype::F32, shape.into(), &bytes)?;
    Ok(safetensors::serialize_to_file([(PROJECTION_TENSOR, tensor)], None, output)?)
}
