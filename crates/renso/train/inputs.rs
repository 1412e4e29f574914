//! Reads the inputs of training: corrections in JSON, and annotated KNP files.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use renso_input::{Error, Format, Lines, ReadOptions, SkipCounts};
use renso_resolve::train::AnnotatedDocument;

use super::TrainError;
use super::corrections::convert_record;

fn has_json_extension(path: &Path) -> bool {
    matches!(&*renso_input::extension(path), "json" | "jsonl" | "ndjson")
}

/// A directory stands for its `.knp` files, or if it has none, for its JSON files.
fn list_files(path: &Path) -> Result<Vec<PathBuf>, TrainError> {
    let mut files = renso_input::files(path)?;
    let is_knp = |file: &Path| renso_input::extension(file) == "knp";
    let has_knp = files.iter().any(|file| is_knp(file));
    for file in files.iter().filter(|file| has_knp && has_json_extension(file)) {
        if read_file(file, &mut Vec::new()).is_ok() {
            return Err(TrainError::MixedDirectory(file.clone()));
        }
    }
    files.retain(|file| file == path || if has_knp { is_knp(file) } else { has_json_extension(file) });
    Ok(files)
}

fn read_file(path: &Path, documents: &mut Vec<AnnotatedDocument>) -> Result<(), TrainError> {
    let mut stream =
        renso_input::open(path).and_then(renso_input::decompress).map_err(|error| Error::new(path, error))?;
    let prefix = stream.fill_buf().map_err(|error| Error::new(path, error))?;
    let starts_json = matches!(prefix.iter().find(|byte| byte.is_ascii_graphic()), Some(b'{' | b'['));
    if !starts_json && !has_json_extension(path) {
        for document in renso_eval::parse_gold_lines(path.into(), Lines::new(stream, None)) {
            documents.push(AnnotatedDocument::Complete(document?));
        }
        return Ok(());
    }
    let options = ReadOptions { format: Some(Format::Json), keep_fields: true, ..ReadOptions::default() };
    for (record, number) in renso_input::read_stream(path, stream, &options, &SkipCounts::default()).zip(1..) {
        let record = record?;
        let add_context =
            |cause| TrainError::Corrections { path: path.into(), number, id: record.id.as_str().into(), cause };
        documents.push(convert_record(&record).map_err(add_context)?);
    }
    Ok(())
}

/// Reads the documents of `paths`, or only those whose ids the file `ids_path` lists.
pub fn read_documents(paths: &[PathBuf], ids_path: Option<&Path>) -> Result<Vec<AnnotatedDocument>, TrainError> {
    let mut documents = Vec::new();
    for path in paths {
        list_files(path)?.iter().try_for_each(|file| read_file(file, &mut documents))?;
    }
    if documents.is_empty() {
        return Err(TrainError::NoDocuments(renso_eval::join_paths(paths)));
    }
    if let Some(path) = ids_path {
        renso_eval::retain_split(&mut documents, |source| &source.document().id, path)?;
    }
    Ok(documents)
}
