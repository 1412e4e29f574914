//! Reads an input of any format as a sequence of records.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::context::{Context, RecordIter};
use crate::error::{Error, ErrorKind, Position};
use crate::formats::{html, json, knp, parquet, table, text, warc, wikiextractor};
use crate::lines::Lines;
use crate::options::{Format, ReadMode, ReadOptions};
use crate::paths::{extension, walk_files};
use crate::record::Record;
use crate::skipped::SkipCounts;
use crate::topic::apply_topic_options;
use crate::{aozora, detect, stream};

/// An invalid record is an error at its position in the sequence, and the following records are still read.
pub type Records = Box<dyn Iterator<Item = Result<Record, Error>> + Send>;

/// Reads files and directories in order. The path `-` is standard input.
pub fn read_paths(paths: Vec<PathBuf>, options: ReadOptions, skip_counts: &SkipCounts) -> Records {
    let files: Vec<_> = paths.iter().flat_map(|path| walk_files(path, skip_counts)).collect();
    let skip_counts = skip_counts.clone();
    Box::new(files.into_iter().flat_map(move |file| match file {
        Ok(path) => read_file(&path, &options, &skip_counts),
        Err(error) => Box::new(std::iter::once(Err(error))),
    }))
}

fn read_file(path: &Path, options: &ReadOptions, skip_counts: &SkipCounts) -> Records {
    match stream::open(path) {
        Ok(reader) => read_stream(path, reader, options, skip_counts),
        Err(error) => attach_path(path, Err(error.into()), skip_counts),
    }
}

/// Reads one file, whose bytes come from `reader`.
pub fn read_stream(
    path: &Path,
    reader: impl Read + Send + 'static,
    options: &ReadOptions,
    skip_counts: &SkipCounts,
) -> Records {
    let records = open_records(path, reader, Context::new(path, options, skip_counts));
    attach_path(
        path,
        records.map(|(records, format)| apply_topic_options(records, options.clone(), format)),
        skip_counts,
    )
}

/// Also counts each error.
fn attach_path(path: &Path, records: Result<RecordIter, ErrorKind>, skip_counts: &SkipCounts) -> Records {
    let (path, skip_counts) = (path.to_owned(), skip_counts.clone());
    let records = records.unwrap_or_else(|kind| Box::new(std::iter::once(Err(kind))));
    Box::new(records.map(move |record| {
        record.inspect_err(|kind| skip_counts.increment(kind.get_skip_cause())).map_err(|kind| Error::new(&path, kind))
    }))
}

fn open_records(
    path: &Path,
    reader: impl Read + Send + 'static,
    context: Context,
) -> Result<(RecordIter, Format), ErrorKind> {
    let (magic, stream) =
        stream::peek(stream::decompress(reader)?, 8).map_err(|error| ErrorKind::Stream(Position::Line(1), error))?;
    let (extension, mode) = (extension(path), context.options.mode);
    let format = context.options.format.or(detect::match_magic(&magic)).or(detect::match_extension(&extension));
    let (records, format) = match format {
        Some(format @ Format::Parquet) => (parquet::read_records(path, stream, context)?, format),
        Some(format @ Format::Warc) => (warc::read_records(stream, context), format),
        _ => {
            let mut lines = Lines::new(stream, context.options.encoding);
            let format = format.map_or_else(|| detect::match_content(&mut lines, &extension, &context.options), Ok)?;
            let records = match format {
                Format::Csv => table::read_records(lines, b',', context)?,
                Format::Tsv => table::read_records(lines, b'\t', context)?,
                Format::Json | Format::JsonLines => json::read_records(lines, context)?,
                Format::Html => Box::new(std::iter::once(html::read_record(lines, &context))),
                Format::Wikiextractor => wikiextractor::read_records(lines, context),
                Format::Knp => return Ok((knp::read_records(lines, true, context), format)),
                Format::Jumanpp => return Ok((knp::read_records(lines, false, context), format)),
                Format::Dialogue => text::read_dialogues(lines, context),
                _ if mode == ReadMode::CorpusDocuments && format != Format::Lines => {
                    return Ok((text::read_corpus_documents(lines, context), format));
                }
                _ if mode != ReadMode::Documents => return Ok((text::read_corpus(lines, context), format)),
                Format::Lines => text::read_lines(lines, context),
                Format::Paragraphs => text::read_paragraphs(lines, context),
                _ => Box::new(std::iter::once(text::read_document(lines, context))),
            };
            (records, format)
        }
    };
    let remove_markup = |record: Record| Record { text: aozora::remove_markup(record.text, false), ..record };
    if mode != ReadMode::Documents {
        return Ok((Box::new(records.map(move |record| record.map(remove_markup))), format));
    }
    Ok((records, format))
}
