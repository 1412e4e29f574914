//! Detects the format of an input.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::de::IgnoredAny;

use crate::columns::{find_id_column, find_text_column};
use crate::error::ErrorKind;
use crate::lines::Lines;
use crate::options::{Format, ReadOptions};

/// Enough for the comments, prolog or indentation before the line that identifies a format.
const SAMPLE_LINE_COUNT: usize = 12;

pub fn match_magic(magic: &[u8]) -> Option<Format> {
    match magic {
        [b'P', b'A', b'R', b'1', ..] => Some(Format::Parquet),
        [b'W', b'A', b'R', b'C', b'/', b'0'..=b'9', ..] => Some(Format::Warc),
        _ => None,
    }
}

pub fn match_extension(extension: &str) -> Option<Format> {
    match extension {
        "md" | "markdown" => Some(Format::Text),
        "ndjson" => Some(Format::JsonLines),
        "htm" | "xhtml" => Some(Format::Html),
        "wet" => Some(Format::Warc),
        "juman" => Some(Format::Jumanpp),
        "csv" | "tsv" | "jsonl" | "json" | "parquet" | "warc" | "html" | "knp" | "jumanpp" => {
            Format::from_name(extension)
        }
        _ => None,
    }
}

/// Unicode classes would take a millisecond to compile.
static SIGNATURES: LazyLock<[(Regex, Format); 4]> = LazyLock::new(|| {
    [
        (r"\A(#.*\s+)*[^\r\n]+( [^ ]+ [0-9]+){4}( [^\r\n]*)?[\r\n]", Format::Jumanpp),
        (r"\A(#.*\s+)*(# S-ID:|\* ([0-9]+ )?-?[0-9]+[DPAI]( <.*)?\s+\+ )", Format::Knp),
        (r#"\A<doc id=""#, Format::Wikiextractor),
        (r"\A(?s:<\?xml.*?>\s*|<!--.*?-->\s*)*<(?i:!doctype html|html|head|body|meta)[\s>]", Format::Html),
    ]
    .map(|(pattern, format)| (RegexBuilder::new(pattern).unicode(false).build().expect("a valid pattern"), format))
});

/// Reads only one line of JSON Lines or a table, so that an interactive pipe gets its first result without more input.
pub fn match_content(lines: &mut Lines, extension: &str, options: &ReadOptions) -> Result<Format, ErrorKind> {
    let first_line = String::from_utf8_lossy(&lines.peek_lines(1)?).into_owned();
    if first_line.contains('{') && starts_json(first_line.trim()) {
        return Ok(Format::Json);
    }
    if is_table_header(first_line.trim(), options) {
        return Ok(Format::Csv);
    }
    let sample = String::from_utf8_lossy(&lines.peek_lines(SAMPLE_LINE_COUNT)?).into_owned();
    let sample = sample.trim_start();
    Ok(match SIGNATURES.iter().find(|(signature, _)| signature.is_match(sample.as_bytes())) {
        Some((_, format)) => *format,
        None if starts_json(sample) => Format::Json,
        // Title rows may precede the header, but sentences may not.
        None if sample
            .lines()
            .take_while(|line| !line.contains('。'))
            .any(|line| is_table_header(line.trim(), options)) =>
        {
            Format::Csv
        }
        // Plain text has no fields, so the table reader finds a title row or lists the columns.
        None if options.field.is_some() && (extension.is_empty() || sample.contains('\t')) => Format::Csv,
        None => Format::Text,
    })
}

/// Whether `text` starts a JSON record, possibly truncated or invalid. Prose may also start with a value, but continues.
fn starts_json(text: &str) -> bool {
    let parts: Vec<_> = text.splitn(3, '"').collect();
    let opening: String = parts[0].split_whitespace().collect();
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let first_value = values.next();
    let is_followed_by_prose = || !text[values.byte_offset()..].lines().next().unwrap_or_default().is_ascii();
    match (opening.as_str(), parts.get(2), first_value) {
        ("{" | "[{", Some(after_key), Some(value)) if after_key.trim_start().starts_with(':') => {
            value.is_err() || !is_followed_by_prose()
        }
        ("[" | "[]", _, Some(Ok(_))) => text[values.byte_offset()..].trim().is_empty(),
        ("[", Some(_), Some(Err(error))) => error.is_eof(),
        _ => false,
    }
}

/// Whether `line` has several cells, of which one names the text or the id.
fn is_table_header(line: &str, options: &ReadOptions) -> bool {
    let names = line.split([',', ';', '\t']).map(|name| name.trim_matches('"'));
    let has_id = || matches!(find_id_column(names.clone(), options), Ok(Some(_)));
    // Prose has a space after its punctuation.
    let is_prose = options.field.is_none() && (line.contains(", ") || line.contains("; "));
    !is_prose
        && names.clone().count() > 1
        && !line.starts_with(['#', '['])
        && (find_text_column(names.clone(), options).is_ok() || has_id())
}
