//! The state that the reader of every format receives.

use std::path::Path;

use renso_doc::Metadata;

use crate::columns::find_id_column;
use crate::error::{ErrorKind, FieldError};
use crate::options::{ReadMode, ReadOptions};
use crate::record::{Field, Record, Value};
use crate::skipped::SkipCounts;
use crate::stream::is_stdin;
use crate::topic::convert_title;

pub type RecordIter = Box<dyn Iterator<Item = Result<Record, ErrorKind>> + Send>;

pub struct Context {
    pub input_name: String,
    pub options: ReadOptions,
    pub skip_counts: SkipCounts,
}

impl Context {
    pub fn new(path: &Path, options: &ReadOptions, skip_counts: &SkipCounts) -> Self {
        let input_name = if is_stdin(path) { "stdin".into() } else { path.display().to_string() };
        let options =
            ReadOptions { keep_fields: options.keep_fields || options.topic_field.is_some(), ..options.clone() };
        Self { input_name, options, skip_counts: skip_counts.clone() }
    }

    /// The id of a record that has none. `number` is its line, row or record number.
    pub fn generate_id(&self, number: usize) -> Value {
        Value::Text(match self.options.mode {
            ReadMode::Documents => format!("{}:{number}", self.input_name),
            ReadMode::Corpus | ReadMode::CorpusDocuments => String::new(),
        })
    }

    /// `id`, or a generated one if it is absent or null.
    pub fn select_id(&self, id: Option<Value>, number: usize) -> Value {
        id.filter(|id| !id.is_null()).unwrap_or_else(|| self.generate_id(number))
    }

    /// The record of a web page or an article, whose id is one of its `metadata` fields.
    pub fn create_page_record<const N: usize>(
        &self,
        text: String,
        metadata: [(&str, Option<String>); N],
        number: usize,
    ) -> Result<Record, FieldError> {
        let id_index = find_id_column(metadata.iter().map(|entry| entry.0), &self.options)?;
        let title = metadata.iter().find(|entry| entry.0 == "title").and_then(|entry| entry.1.as_deref());
        let topic = title.and_then(convert_title);
        let (mut id, mut fields) = (None, Vec::new());
        for (index, (name, value)) in metadata.into_iter().enumerate() {
            let value = value.map(Value::Text);
            if Some(index) == id_index {
                id = value;
            } else if self.options.keep_fields {
                fields.push(Field { name: name.into(), value: value.unwrap_or(Value::Json(Box::default())) });
            }
        }
        let metadata = Metadata { topic, ..Metadata::default() };
        Ok(Record { fields, metadata, ..Record::new(self.select_id(id, number), text) })
    }
}
