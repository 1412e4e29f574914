//! renso's stored files: a magic number and a format version, then data that is memory-mapped and read in place.

#![deny(missing_docs)]

mod arrays;
mod bundle;
mod bytes;
mod error;
mod format;
mod output;
mod prefetch;
mod string_table;

pub use arrays::{find_hash, find_insertion_index, get_row};
pub use bundle::{unpack, unpack_parts};
pub use bytes::Bytes;
pub use error::Error;
pub use format::{Accessible, Archivable, Format, HEADER_BYTES, archive};
pub use output::Output;
pub use prefetch::{prefetch, prefetch_index};
pub use string_table::{ArchivedStrings, Strings};
