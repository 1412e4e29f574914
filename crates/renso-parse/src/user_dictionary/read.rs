//! Reads a user dictionary from a table of word, reading and category.

use std::io;
use std::path::{Path, PathBuf};

use super::{InvalidEntry, UserDictionary, parse_categories, parse_reading};

/// The header names of the word, reading and category columns.
const COLUMN_NAMES: [&[&str]; 3] = [
    &["word", "surface", "単語", "表記", "見出し語"],
    &["reading", "読み", "よみ", "ふりがな", "フリガナ"],
    &["category", "カテゴリ", "カテゴリー", "分類"],
];

/// Why a user dictionary could not be read.
#[derive(Debug, thiserror::Error)]
pub enum UserDictionaryError {
    /// The file could not be read.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The error.
        cause: io::Error,
    },
    /// A row is invalid.
    #[error("{}: line {line}: {cause}", path.display())]
    Row {
        /// The file.
        path: PathBuf,
        /// The line number, from 1.
        line: usize,
        /// The error.
        cause: InvalidRow,
    },
    /// The file at this path has no entries.
    #[error("{}: the user dictionary has no words", .0.display())]
    Empty(PathBuf),
}

/// What is wrong with a row.
#[derive(Debug, thiserror::Error)]
pub enum InvalidRow {
    #[error("not UTF-8 text; save the file as UTF-8, which in Excel is CSV UTF-8")]
    Encoding,
    #[error("expected at most 3 columns (word, reading, category), or a header that names them; got {0} columns")]
    ColumnCount(usize),
    #[error("expected tabs or commas (half-width) between columns, got {0:?}; if that is one word, add its reading")]
    Delimiter(String),
    #[error("expected tabs or commas between columns, got spaces in {0:?}; if that is one word, add its reading")]
    SpaceDelimiter(String),
    #[error("a quotation mark is not closed on its line")]
    UnclosedQuote,
    #[error(transparent)]
    Entry(#[from] InvalidEntry),
}

/// The indices of the word, reading and category columns.
type Columns = [Option<usize>; 3];

fn parse_header(cells: &[&str]) -> Option<Columns> {
    let find_column = |names: &[&str]| cells.iter().position(|cell| names.contains(&&*cell.to_lowercase()));
    Some(COLUMN_NAMES.map(find_column)).filter(|columns| columns[0].is_some())
}

/// Whether a row's only cell looks like columns that spaces separate. A word may have spaces too, as `Lumo X200` has.
fn has_space_delimiter(cell: &str) -> bool {
    let parts: Vec<_> = cell.split_whitespace().collect();
    // A word in kana is its own reading, so other kana after it continue the word.
    let word_reading = parts.first().and_then(|word| parse_reading(word).ok());
    let is_reading = |part: &&str| {
        parse_reading(part)
            .is_ok_and(|reading| reading.is_some() && word_reading.as_ref().is_none_or(|word| *word == reading))
    };
    let is_category = |part: &&str| parse_categories(part).is_ok_and(|parsed| parsed != (None, None));
    parts.iter().skip(1).any(|part| is_reading(part) || is_category(part))
        || parse_header(&parts).is_some_and(|columns| columns.iter().flatten().count() > 1)
}

/// Splits one line. A cell cannot span lines, since no word does.
fn split_cells(parser: &mut csv_core::Reader, line: &str) -> Result<Vec<String>, InvalidRow> {
    let input = [line.as_bytes(), b"\n"].concat();
    let (mut bytes, mut ends, mut start) = (vec![0; input.len()], vec![0; input.len()], 0);
    parser.reset();
    let (csv_core::ReadRecordResult::Record, .., cell_count) = parser.read_record(&input, &mut bytes, &mut ends) else {
        return Err(InvalidRow::UnclosedQuote);
    };
    let get_cell = |&end: &usize| String::from_utf8_lossy(&bytes[std::mem::replace(&mut start, end)..end]).into();
    Ok(ends[..cell_count].iter().map(get_cell).collect())
}

impl UserDictionary {
    /// Reads a table of word, reading and category. Its delimiter is the first of tab, `,` and `;` that it has.
    ///
    /// It is UTF-8, unless a byte-order mark says otherwise. A header is optional, and `#` starts a comment line.
    pub fn open(path: &Path) -> Result<Self, UserDictionaryError> {
        let bytes = std::fs::read(path).map_err(|cause| UserDictionaryError::Io { path: path.into(), cause })?;
        let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n");
        match Self::parse_table(text.trim_end_matches('\x1a')) {
            Ok(dictionary) if dictionary.entries.is_empty() => Err(UserDictionaryError::Empty(path.into())),
            result => result.map_err(|(line, cause)| UserDictionaryError::Row { path: path.into(), line, cause }),
        }
    }

    pub(super) fn parse_table(text: &str) -> Result<Self, (usize, InvalidRow)> {
        // Files joined by `cat` keep their byte-order marks.
        let lines = (1..).zip(text.split(['\n', '\r']).map(|line| line.trim_start_matches('\u{feff}')));
        let rows = lines.filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'));
        let is_used = |&delimiter: &u8| rows.clone().any(|(_, line)| line.trim_end().as_bytes().contains(&delimiter));
        let delimiter = b"\t,;".iter().copied().find(is_used).unwrap_or(b',');
        let mut parser = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
        let (mut dictionary, mut header) = (Self::default(), None);
        for (line_number, line) in rows {
            dictionary.add_row(&mut parser, line, &mut header).map_err(|cause| (line_number, cause))?;
        }
        Ok(dictionary)
    }

    fn add_row(
        &mut self,
        parser: &mut csv_core::Reader,
        line: &str,
        header: &mut Option<Columns>,
    ) -> Result<(), InvalidRow> {
        // ISO-2022-JP is valid UTF-8, with escape characters.
        if line.contains([char::REPLACEMENT_CHARACTER, '\0', '\x1b']) {
            return Err(InvalidRow::Encoding);
        }
        let cells = split_cells(parser, line)?;
        let mut cells: Vec<_> = cells.iter().map(|cell| cell.trim()).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        // After the first entry, a lone 単語 or Word is an entry.
        let is_header = |columns: &Columns| self.entries.is_empty() || columns.iter().flatten().count() > 1;
        if let Some(columns) = parse_header(&cells).filter(is_header) {
            *header = Some(columns);
            return Ok(());
        }
        match cells[..] {
            [] => return Ok(()),
            [cell] if cell.contains(['|', '，']) => return Err(InvalidRow::Delimiter(cell.into())),
            [cell] if has_space_delimiter(cell) => return Err(InvalidRow::SpaceDelimiter(cell.into())),
            [_, _, _, _, ..] if header.is_none() => return Err(InvalidRow::ColumnCount(cells.len())),
            _ => {}
        }
        let get_cell = |index: Option<usize>| index.and_then(|index| cells.get(index)).copied().unwrap_or_default();
        let [word, reading, categories] = header.unwrap_or([0, 1, 2].map(Some)).map(get_cell);
        Ok(self.add_word(word, reading, categories)?)
    }
}
