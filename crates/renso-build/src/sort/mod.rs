//! An external sort of keys with counts.

mod codec;
mod counter;
mod run;

pub use codec::{MAX_KEY_BYTES, RecordReader, decompress_file, open_plain_records};
pub use counter::{Counter, HashedItem};
pub use run::{FAN_IN, Merge, Run, reduce_runs};
