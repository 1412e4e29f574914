//! Reads gold corpora.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use renso_doc::Document;
use renso_input::{Error, ErrorKind, Lines, RecordError, split_knp_documents};

/// The documents of KNP files, and of the `.knp` files under directories, in name order.
pub fn iter_gold(paths: &[PathBuf]) -> impl Iterator<Item = Result<Document, Error>> {
    let files = paths.iter().flat_map(|path| match renso_input::files(path) {
        Ok(files) => {
            files.into_iter().filter(|file| file == path || renso_input::extension(file) == "knp").map(Ok).collect()
        }
        Err(error) => vec![Err(error)],
    });
    files.flat_map(|path| -> Box<dyn Iterator<Item = _>> {
        match path.and_then(|path| Ok((Lines::open(&path, None).map_err(|error| Error::new(&path, error))?, path))) {
            Ok((lines, path)) => Box::new(parse_gold_lines(path, lines)),
            Err(error) => Box::new([Err(error)].into_iter()),
        }
    })
}

/// The documents of one KNP file. `path` names it in errors.
pub fn parse_gold_lines(path: PathBuf, lines: Lines) -> impl Iterator<Item = Result<Document, Error>> {
    let documents = split_knp_documents(lines).map(|source| source?.parse().map_err(ErrorKind::from));
    documents.map(move |document| document.map_err(|cause| Error::new(&path, remove_encoding_hint(cause))))
}

/// Joins `paths` with commas, for an error message.
pub fn join_paths(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>().join(", ")
}

/// Gold files have no encoding option, so the error must not suggest one.
fn remove_encoding_hint(cause: ErrorKind) -> ErrorKind {
    match cause {
        ErrorKind::Record(position, RecordError::Encoding(_) | RecordError::Iso2022Jp) => {
            ErrorKind::Record(position, RecordError::NotUtf8)
        }
        _ => cause,
    }
}

/// Why a gold corpus could not be read.
#[derive(Debug, thiserror::Error)]
pub enum GoldError {
    /// A file is unreadable or invalid.
    #[error(transparent)]
    Input(#[from] Error),
    /// These comma-separated paths contain no document.
    #[error("{0}: no .knp files with documents")]
    Empty(String),
    /// The id file at this path has no ids.
    #[error("{}: no document ids", .0.display())]
    NoIds(PathBuf),
    /// Some ids match no gold document, so the scores would be those of a partial split.
    #[error("{}: {missing_count} of {id_count} ids match no gold document, such as {example:?}; expected one id on each line", path.display())]
    UnknownIds {
        /// The id file.
        path: PathBuf,
        /// The number of ids without a document.
        missing_count: usize,
        /// The number of distinct ids.
        id_count: usize,
        /// One id without a document.
        example: String,
    },
}

/// Collects [`iter_gold`]. It is an error if `paths` is not empty and contains no document.
pub fn read_gold(paths: &[PathBuf]) -> Result<Vec<Document>, GoldError> {
    let documents = iter_gold(paths).collect::<Result<Vec<_>, _>>()?;
    if documents.is_empty() && !paths.is_empty() {
        return Err(GoldError::Empty(join_paths(paths)));
    }
    Ok(documents)
}

/// As [`read_gold`], but if `ids_path` is given, keeps only the documents whose ids that file lists, one on each line.
pub fn read_split(paths: &[PathBuf], ids_path: Option<&Path>) -> Result<Vec<Document>, GoldError> {
    let mut documents = read_gold(paths)?;
    ids_path.map_or(Ok(()), |path| retain_split(&mut documents, |document| &document.id, path))?;
    Ok(documents)
}

/// Keeps the `documents` whose ids the file at `path` lists. It is an error if an id matches no document.
pub fn retain_split<T>(documents: &mut Vec<T>, get_id: fn(&T) -> &String, path: &Path) -> Result<(), GoldError> {
    let mut ids = BTreeSet::new();
    for line in Lines::open(path, None).map_err(|error| Error::new(path, error))? {
        let line = line.map_err(|cause| Error::new(path, remove_encoding_hint(cause)))?;
        ids.insert(line.trim_start_matches('\u{feff}').trim().to_owned());
    }
    ids.remove("");
    if ids.is_empty() {
        return Err(GoldError::NoIds(path.into()));
    }
    let id_count = ids.len();
    documents.retain(|document| ids.contains(get_id(document)));
    documents.iter().for_each(|document| _ = ids.remove(get_id(document)));
    match (ids.len(), ids.pop_first()) {
        (missing_count, Some(example)) => {
            Err(GoldError::UnknownIds { path: path.into(), missing_count, id_count, example })
        }
        _ => Ok(()),
    }
}
