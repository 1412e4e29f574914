//! The caller's choices for reading an input.

use encoding_rs::Encoding;

/// An input format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Plain text or Markdown; a file is a document.
    Text,
    /// Blank lines separate documents.
    Paragraphs,
    /// A line is a document.
    Lines,
    /// A line is a turn, as `名前：発話`; blank lines separate documents.
    Dialogue,
    /// A table with a header; a row is a document.
    Csv,
    /// A tab-separated table with a header.
    Tsv,
    /// One JSON object a line.
    JsonLines,
    /// A JSON array, or a sequence of objects.
    Json,
    /// A row is a document.
    Parquet,
    /// WARC or WET; a page is a document.
    Warc,
    /// The text of a web page.
    Html,
    /// wikiextractor's `<doc>` elements.
    Wikiextractor,
    /// KNP or KWJA output.
    Knp,
    /// Juman++ or JUMAN output.
    Jumanpp,
}

impl Format {
    /// Each format with its name and a description.
    pub const ALL: [(Self, &str, &str); 14] = [
        (Self::Text, "text", "Plain text or Markdown; a file is a document"),
        (Self::Paragraphs, "paragraphs", "Blank lines separate documents"),
        (Self::Lines, "lines", "A line is a document"),
        (Self::Dialogue, "dialogue", "A turn a line, as 名前：発話; blank lines separate dialogues"),
        (Self::Csv, "csv", "A table with a header; a row is a document"),
        (Self::Tsv, "tsv", "A tab-separated table with a header"),
        (Self::JsonLines, "jsonl", "One JSON object a line"),
        (Self::Json, "json", "A JSON array, or a sequence of objects"),
        (Self::Parquet, "parquet", "A row is a document"),
        (Self::Warc, "warc", "WARC or WET; a page is a document"),
        (Self::Html, "html", "The text of a web page"),
        (Self::Wikiextractor, "wikiextractor", "wikiextractor's <doc> elements"),
        (Self::Knp, "knp", "KNP or KWJA output"),
        (Self::Jumanpp, "jumanpp", "Juman++ or JUMAN output"),
    ];

    /// Returns the format with this name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }
}

/// What the records are for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReadMode {
    /// A record is a complete document with its text unchanged.
    #[default]
    Documents,
    /// For mining, which needs no document in memory: plain text is read by line and KNP by sentence. Aozora Bunko's
    /// markup is removed, and no id is generated.
    Corpus,
    /// As `Corpus`, for mining that needs context. KNP is read by document. In plain text a blank line ends a document,
    /// and so does the line that takes it past 16 KiB.
    CorpusDocuments,
}

/// How inputs are read.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// `None` detects the format from the extension and the first bytes.
    pub format: Option<Format>,
    /// The column or key of the text. The default is `text`, then `content`, then a table's only string column.
    pub field: Option<String>,
    /// The column or key of the id. The default is `id`, if present.
    pub id_field: Option<String>,
    /// The topic of every record. It replaces a page's title, and a blank one disables that.
    pub topic: Option<String>,
    /// The column or key of the topic. Where its value is null or blank, `topic` applies.
    pub topic_field: Option<String>,
    /// A byte-order mark overrides it. The default is UTF-8.
    pub encoding: Option<&'static Encoding>,
    /// Whether records are complete documents.
    pub mode: ReadMode,
    /// Whether to fill [`Record::fields`](crate::Record::fields). For Parquet that decodes every column.
    pub keep_fields: bool,
}
