//! Rust's errors as Python's exceptions.

use std::io;
use std::path::Path;

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::{PyErr, PyResult, import_exception};
use renso::train::TrainError;
use renso_parse::UserDictionaryError;

import_exception!(renso._errors, RensoError);
import_exception!(renso._errors, FormatError);
import_exception!(renso._errors, InputError);

/// Python selects the subclass, such as `FileNotFoundError`, by the errno.
fn convert_io_error(error: io::Error, path: &Path) -> PyErr {
    match error.raw_os_error() {
        Some(number) => {
            let message = error.to_string().replace(&format!(" (os error {number})"), "");
            PyOSError::new_err((number, message, path.as_os_str().to_owned()))
        }
        None => io::Error::new(error.kind(), format!("{}: {error}", path.display())).into(),
    }
}

pub fn convert_store_error(error: renso_store::Error) -> PyErr {
    match error {
        renso_store::Error::Io(error) => error.into(),
        renso_store::Error::WithPath { path, cause } => match *cause {
            renso_store::Error::Io(error) => convert_io_error(error, &path),
            cause => FormatError::new_err(cause.with_path(&path).to_string()),
        },
        error => FormatError::new_err(error.to_string()),
    }
}

pub fn convert_resolve_error(error: renso::Error) -> PyErr {
    match error {
        renso::Error::Store(error) => convert_store_error(error),
        renso::Error::UserDictionary(UserDictionaryError::Io { path, cause }) => convert_io_error(cause, &path),
        renso::Error::UserDictionary(error) => InputError::new_err(error.to_string()),
        error => RensoError::new_err(error.to_string()),
    }
}

pub fn convert_invalid_setting(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// Returns 0, which means one thread per core, for `None`.
pub fn validate_thread_count(threads: Option<i64>) -> PyResult<usize> {
    threads.map_or(Ok(0), renso::validate_thread_count).map_err(convert_invalid_setting)
}

pub fn convert_gold_error(error: renso_eval::GoldError) -> PyErr {
    match error {
        renso_eval::GoldError::Input(error) => convert_input_error(error),
        error => InputError::new_err(error.to_string()),
    }
}

pub fn convert_train_error(error: TrainError) -> PyErr {
    match error {
        TrainError::Input(error) => convert_input_error(error),
        TrainError::Ids(error) => convert_gold_error(error),
        TrainError::Resolver(error) => convert_resolve_error(error),
        error => InputError::new_err(error.to_string()),
    }
}

pub fn convert_input_error(error: renso_input::Error) -> PyErr {
    match error.kind {
        renso_input::ErrorKind::Io(cause) if cause.raw_os_error().is_some() => convert_io_error(cause, &error.path),
        _ => InputError::new_err(format_input_error(&error)),
    }
}

/// The message, with the keyword that can fix the error.
pub fn format_input_error(error: &renso_input::Error) -> String {
    let Some(hint) = error.kind.get_hint() else { return error.to_string() };
    let keyword = if hint.option == "from" { "from_" } else { hint.option };
    let value = hint.example_value.map(|value| format!("{value:?}")).unwrap_or_default();
    format!("{error}; {} {keyword}={value}", hint.action)
}

/// `warnings` has the errors of the inputs that failed.
pub fn convert_build_error(error: renso_build::Error, warnings: &[String]) -> PyErr {
    match error {
        renso_build::Error::File { path, cause } => convert_store_error(cause.with_path(&path)),
        renso_build::Error::Model(cause) => convert_store_error(cause),
        renso_build::Error::Input(error) => convert_input_error(error),
        renso_build::Error::Busy(_) => RensoError::new_err(error.to_string()),
        error => InputError::new_err([warnings, &[error.to_string()]].concat().join("\n")),
    }
}

pub fn convert_other_error(error: impl ToString) -> PyErr {
    RensoError::new_err(error.to_string())
}
