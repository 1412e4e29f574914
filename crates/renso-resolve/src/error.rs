//! The resolver's error type.

use renso_doc::MAX_DOCUMENT_BYTES;

use crate::config::InvalidSetting;

/// Why a model could not be loaded, or a document could not be resolved.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A thread for a passage of a long text could not be started.
    #[error("cannot start a thread: {0}")]
    Thread(std::io::Error),
    /// A frame or model file is unreadable, corrupt or of a newer format.
    #[error(transparent)]
    Store(#[from] renso_store::Error),
    /// The user dictionary is unreadable or invalid.
    #[error(transparent)]
    UserDictionary(#[from] renso_parse::UserDictionaryError),
    /// A setting is out of range.
    #[error(transparent)]
    InvalidSetting(#[from] InvalidSetting),
    /// The encoder's weights are invalid, or its thread could not be started.
    #[error("the encoder failed: {0}")]
    Encoder(String),
    /// The SVM solver failed.
    #[error("training failed: {0}")]
    Solver(String),
    /// The text exceeds the size limit.
    #[error("longer than the limit of {} MiB for one document", MAX_DOCUMENT_BYTES >> 20)]
    TooLong,
    /// The worker's cancellation flag was set.
    #[error("stopped")]
    Stopped,
}
