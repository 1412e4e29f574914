//! Plain text and Markdown.

use renso_doc::{Document, MAX_DOCUMENT_BYTES};

use crate::aozora;
use crate::context::{Context, RecordIter};
use crate::error::{ErrorKind, Position, RecordError};
use crate::lines::{Lines, is_blank_line};
use crate::options::ReadMode;
use crate::record::{Record, Value};

type Line = Result<String, ErrorKind>;

/// A corpus file may have no blank line at all.
const MAX_CORPUS_DOCUMENT_BYTES: usize = 16 << 10;

pub fn read_document(lines: Lines, context: Context) -> Result<Record, ErrorKind> {
    Ok(Record::new(Value::Text(context.input_name), join_until_error(lines, 1)?))
}

/// A blank line is also a record, so that output lines match input lines.
pub fn read_lines(lines: Lines, context: Context) -> RecordIter {
    Box::new(
        lines.zip(1..).map(move |(line, number)| Ok(Record::new(context.generate_id(number), trim_line_break(line?)))),
    )
}

pub fn read_paragraphs(lines: Lines, context: Context) -> RecordIter {
    let mut lines = lines.zip(1..);
    Box::new(std::iter::from_fn(move || {
        let (first, line_number) = lines.find(|(line, _)| !is_blank_line(line))?;
        let rest = lines.by_ref().map(|(line, _)| line).take_while(|line| !is_blank_line(line));
        let text = join_lines([first].into_iter().chain(rest), line_number);
        Some(text.map(|text| Record::new(context.generate_id(line_number), trim_line_break(text))))
    }))
}

/// A paragraph is a dialogue. In a corpus, its text has no speaker labels.
pub fn read_dialogues(lines: Lines, context: Context) -> RecordIter {
    let mode = context.options.mode;
    let convert = move |Record { id, text, .. }| {
        let dialogue = Document::from_dialogue("", text);
        if mode != ReadMode::Documents {
            let utterances: Vec<_> =
                dialogue.metadata.turns.iter().map(|turn| &dialogue.text[turn.bytes.clone()]).collect();
            return Record::new(id, utterances.join("\n"));
        }
        Record::from_document(id, dialogue)
    };
    Box::new(read_paragraphs(lines, context).map(move |record| record.map(convert)))
}

/// One record for each non-blank line, without Aozora Bunko's markup.
pub fn read_corpus(lines: Lines, context: Context) -> RecordIter {
    let lines = aozora::read_body(lines, context.skip_counts).filter(|line| !is_blank_line(line));
    Box::new(lines.map(|line| Ok(Record::new(Value::Text(String::new()), line?))))
}

/// As [`read_corpus`], with one record for consecutive non-blank lines. An invalid line also ends a record.
pub fn read_corpus_documents(lines: Lines, context: Context) -> RecordIter {
    let mut lines = aozora::read_body(lines, context.skip_counts).peekable();
    Box::new(std::iter::from_fn(move || {
        let first = lines.find(|line| !is_blank_line(line))?;
        Some(first.map(|mut text| {
            while text.len() <= MAX_CORPUS_DOCUMENT_BYTES
                && let Some(Ok(line)) = lines.next_if(|line| line.is_ok() && !is_blank_line(line))
            {
                text += &line;
            }
            Record::new(Value::Text(String::new()), text)
        }))
    }))
}

/// Concatenates the lines of a document. It consumes all of them even after an error.
pub fn join_lines(lines: impl Iterator<Item = Line>, first_line_number: usize) -> Result<String, ErrorKind> {
    let mut lines = lines.fuse();
    join_until_error(&mut lines, first_line_number).map_err(|error| {
        let stream_error = lines.filter_map(Result::err).find(|later| matches!(later, ErrorKind::Stream(..)));
        stream_error.unwrap_or(error)
    })
}

fn join_until_error(lines: impl Iterator<Item = Line>, first_line_number: usize) -> Result<String, ErrorKind> {
    let mut text = String::new();
    for line in lines {
        text += &line?;
        if text.len() > MAX_DOCUMENT_BYTES {
            return Err(ErrorKind::Record(Position::Line(first_line_number), RecordError::DocumentTooLong));
        }
    }
    Ok(text)
}

fn trim_line_break(mut text: String) -> String {
    text.truncate(text.trim_end_matches(['\r', '\n']).len());
    text
}
