//! The embedding table of renso's encoders, for a build script to decompress.

/// A zstd stream, or a part of one.
pub static BYTES: &[u8] = include_bytes!("part.zst");
