//! Training on corrections or gold files.

use std::path::PathBuf;

use pyo3::prelude::*;
use renso::{Files, ModelSize};

use crate::resolver::parse_choice;
use crate::{error, interrupt};

/// Returns the report as JSON.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub fn train(
    py: Python,
    inputs: Vec<PathBuf>,
    output: PathBuf,
    ids: Option<PathBuf>,
    frames: Vec<PathBuf>,
    bundled_frames: bool,
    model: Option<PathBuf>,
    user_dictionary: Option<PathBuf>,
    model_size: &str,
    threads: Option<i64>,
) -> PyResult<String> {
    let model_size = parse_choice("model_size", model_size, ModelSize::ALL, ModelSize::name)?;
    let files = Files { frames, no_bundled_frames: !bundled_frames, model, user_dictionary };
    renso::train::check_output_directory(&files, &output).map_err(error::convert_train_error)?;
    let job = move || renso::train::train(&files, &renso::train::read_documents(&inputs, ids.as_deref())?, model_size);
    let result = interrupt::wait(py, &mut interrupt::spawn(error::validate_thread_count(threads)?, job)?)?;
    // Saving on this thread keeps an interrupted call from writing later.
    let model = result.map_err(error::convert_train_error)?;
    model.save(&output).map_err(error::convert_resolve_error)?;
    serde_json::to_string(&model.report).map_err(error::convert_other_error)
}
