//! Building frames, and looking words up.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use renso::{Files, Frames, ModelSize};
use renso_build::{Observer, Options, Resolution};

use crate::records::InputKeywords;
use crate::resolver::parse_choice;
use crate::{error, interrupt};

#[derive(Default)]
struct BuildObserver {
    warnings: Mutex<Vec<String>>,
    is_cancelled: AtomicBool,
}

impl Observer for BuildObserver {
    fn warn(&self, message: &str) {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner).push(message.into());
    }

    fn report_input_error(&self, error: &renso_input::Error) {
        self.warn(&error::format_input_error(error));
    }

    fn is_stopped(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}

/// The summary as JSON, and the warnings.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub fn build_frames(
    py: Python,
    inputs: Vec<PathBuf>,
    output: PathBuf,
    memory: Option<usize>,
    threads: Option<i64>,
    keywords: InputKeywords,
    dictionary: Option<PathBuf>,
    user_dictionary: Option<PathBuf>,
    full_parse: bool,
    resolve: Option<f32>,
    model_size: &str,
) -> PyResult<(String, Vec<String>)> {
    let model_size = parse_choice("model_size", model_size, ModelSize::ALL, ModelSize::name)?;
    let files = Files { user_dictionary, ..Files::default() };
    let create_resolution = |fraction| {
        let resolver = renso::create_link_resolver(&files, model_size).map_err(error::convert_resolve_error)?;
        Resolution::new(resolver, fraction).map_err(error::convert_invalid_setting)
    };
    let options = Options {
        memory: memory.unwrap_or(Options::default().memory),
        input: keywords.try_into()?,
        dictionary,
        full_parse,
        resolution: resolve.map(create_resolution).transpose()?,
        ..Options::default()
    };
    for path in inputs.iter().filter(|path| !renso_input::is_stdin(path)) {
        path.metadata().map_err(|cause| error::convert_input_error(renso_input::Error::new(path, cause)))?;
    }
    let analyser = files.load_analyser();
    let (analyser, observer) = (analyser.map_err(error::convert_resolve_error)?, Arc::new(BuildObserver::default()));
    let thread_observer = observer.clone();
    let build = move || renso_build::build(&inputs, &output, &analyser, &options, &*thread_observer);
    let mut result = interrupt::spawn(error::validate_thread_count(threads)?, build)?;
    let build_result = interrupt::wait(py, &mut result).inspect_err(|_| {
        // The build must release its output lock before the caller can start it again.
        observer.is_cancelled.store(true, Ordering::Relaxed);
        _ = interrupt::wait(py, &mut result);
    })?;
    let warnings = observer.warnings.lock().unwrap_or_else(PoisonError::into_inner).clone();
    let summary = build_result.map_err(|cause| error::convert_build_error(cause, &warnings))?;
    Ok((serde_json::to_string(&summary).map_err(error::convert_other_error)?, warnings))
}

/// A JSON list of entries.
#[pyfunction]
pub fn look_up(word: &str, frames: Option<PathBuf>) -> PyResult<String> {
    let open = |path: PathBuf| Ok(Frames::open(&path).map_err(|cause| cause.with_path(&path))?);
    let frames = frames.map_or_else(renso::bundled_frames, open).map_err(error::convert_resolve_error)?;
    serde_json::to_string(&renso::look_up(&frames, word).map_err(error::convert_resolve_error)?)
        .map_err(error::convert_other_error)
}
