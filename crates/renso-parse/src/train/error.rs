//! Training errors.

/// The reason that training failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The keys do not fit in a trie.
    #[error("cannot build the trie: {0}")]
    TrieConstruction(String),
    /// The word ids of the shallow parser would overflow.
    #[error("the shallow parser's vocabulary has {actual} words, but the maximum is {max}")]
    VocabularyTooLarge {
        /// The number of words.
        actual: usize,
        /// The limit.
        max: usize,
    },
    /// A model could not be serialised or read.
    #[error(transparent)]
    Store(#[from] renso_store::Error),
}
