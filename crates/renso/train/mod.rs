//! Training on a user's corrections or annotated KNP files. It needs the Cargo feature `train`.
//!
//! ```no_run
//! use renso::{Files, ModelSize};
//!
//! let documents = renso::train::read_documents(&["corrections.jsonl".into()], None)?;
//! let model = renso::train::train(&Files::default(), &documents, ModelSize::Base)?;
//! println!("{}", model.report);
//! model.save("my-model".as_ref())?;
//! let resolver = Files { model: Some("my-model".into()), ..Files::default() }.resolver()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analyser;
mod corrections;
mod inputs;
mod report;

use std::path::{Path, PathBuf};

pub use renso_resolve::train::{AnnotatedDocument, Correction, Filler, SlotAccuracy};
use renso_resolve::train::{SampleLinks, fit_adaptation};

pub use self::analyser::AnalyserReport;
pub use self::corrections::InvalidCorrections;
pub use self::inputs::read_documents;
pub use self::report::Report;
use crate::{Error, Files, ModelSize, Resolver};

/// Why training failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TrainError {
    /// An input is unreadable or invalid.
    #[error(transparent)]
    Input(#[from] renso_input::Error),
    /// The id file is invalid, or does not match the inputs.
    #[error(transparent)]
    Ids(#[from] renso_eval::GoldError),
    /// A JSON record is not valid corrections.
    #[error("{}: document {number} (id {id:?}): {cause}", path.display())]
    Corrections {
        /// The file.
        path: PathBuf,
        /// The record's position in the file, from 1.
        number: usize,
        /// The record's id.
        id: String,
        /// The error.
        cause: InvalidCorrections,
    },
    /// These comma-separated paths contain no document.
    #[error("{0}: no .knp files with documents, and no corrections in JSON")]
    NoDocuments(String),
    /// This file may be corrections or only the output of `resolve`, and its directory has KNP files too.
    #[error("{}: JSON with links is in a directory of .knp files; move it, or name each file to train on", .0.display())]
    MixedDirectory(PathBuf),
    /// Every slot of the KNP documents would be trained as empty.
    #[error("the gold files have no <rel> tags")]
    NoTags,
    /// There is nothing to train on.
    #[error("the corrections have no links")]
    NoLinks,
    /// The output directory at this path holds the initial model.
    #[error("{}: the output is also an input", .0.display())]
    Overwrite(PathBuf),
    /// A model could not be loaded, run or saved.
    #[error(transparent)]
    Resolver(#[from] Error),
    /// The analyser could not be refitted.
    #[error(transparent)]
    Analyser(#[from] renso_parse::train::Error),
}

/// The result of [`train`].
pub struct TrainedModel {
    /// How much the model learned, and how much else changed.
    pub report: Report,
    resolver: Resolver,
    has_own_analyser: bool,
}

/// Fails if saving to `output_directory` would replace the model that `files` loads.
pub fn check_output_directory(files: &Files, output_directory: &Path) -> Result<(), TrainError> {
    let is_output = |model: &PathBuf| same_file::is_same_file(model, output_directory).unwrap_or(false);
    if files.model.iter().any(is_output) { Err(TrainError::Overwrite(output_directory.into())) } else { Ok(()) }
}

/// Trains the models of `files` on `documents`. `model_size` selects the encoder whose errors are corrected.
pub fn train(
    files: &Files,
    documents: &[AnnotatedDocument],
    model_size: ModelSize,
) -> Result<TrainedModel, TrainError> {
    let (mut gold, mut correction_count) = (Vec::new(), 0);
    for document in documents {
        match document {
            AnnotatedDocument::Complete(document) => gold.push(document),
            AnnotatedDocument::Partial(_, corrections) => correction_count += corrections.len(),
        }
    }
    if gold.is_empty() && correction_count == 0 {
        return Err(TrainError::NoLinks);
    }
    if !gold.is_empty() && gold.iter().all(|document| document.annotations.is_empty()) {
        return Err(TrainError::NoTags);
    }
    let mut resolver = files.resolver()?;
    let links_before = SampleLinks::resolve(&resolver, model_size)?;
    // This precedes the analyser's refit, which would leak into the held-out accuracy.
    let accuracy = fit_adaptation(&mut resolver, documents, model_size)?;
    let analyser = analyser::refit_analyser(&mut resolver, &gold)?;
    let is_refitted = analyser.is_some_and(|report| report.is_refitted);
    let report = Report {
        document_count: documents.len(),
        accuracy,
        sample_link_count: links_before.count_links(),
        changed_link_count: links_before.count_changes(&SampleLinks::resolve(&resolver, model_size)?),
        analyser,
    };
    Ok(TrainedModel { report, resolver, has_own_analyser: is_refitted || files.find_analyser_path().is_some() })
}

impl TrainedModel {
    /// Writes the model to `directory`, for [`Files::model`].
    pub fn save(&self, directory: &Path) -> Result<(), Error> {
        let add_path = |result: std::io::Result<()>, path: &Path| {
            result.map_err(|cause| Error::from(renso_store::Error::from(cause).with_path(path)))
        };
        add_path(std::fs::create_dir_all(directory), directory)?;
        let [analyser_path, weights_path] =
            [Files::ANALYSER_FILE_NAME, Files::WEIGHTS_FILE_NAME].map(|it| directory.join(it));
        // An earlier model's analyser must not stay in the directory.
        if self.has_own_analyser || analyser_path.exists() {
            add_path(self.resolver.analyser().save(&analyser_path), &analyser_path)?;
        }
        add_path(self.resolver.weights().save_adapted(&weights_path), &weights_path)
    }
}
