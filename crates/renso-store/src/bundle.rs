//! Data that is compressed in the repository and plain in the binary, so that start-up reads none of it.

use std::fs::{self, File};
use std::io;
use std::path::Path;

/// For build scripts: decompresses the crate's `{name}.zst` for [`bundled!`](crate::bundled).
pub fn unpack(name: &str) -> io::Result<()> {
    println!("cargo::rerun-if-changed={name}.zst");
    unpack_parts(name, &[&fs::read(format!("{name}.zst"))?])
}

/// As [`unpack`], for a file whose compressed stream is divided among data crates, each under crates.io's 10 MiB.
pub fn unpack_parts(name: &str, parts: &[&[u8]]) -> io::Result<()> {
    let output_directory = std::env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("not run by cargo"))?;
    zstd::stream::copy_decode(&parts.concat()[..], File::create(Path::new(&output_directory).join(name))?)
}

/// As [`Format::root`](crate::Format::root) for static `$bytes`, which are validated once in a process.
///
/// With debug assertions, the compiler keeps a loop over every item of every array in the validation.
#[macro_export]
macro_rules! static_root {
    ($format:expr, $root:ty, $bytes:expr) => {{
        static ROOT: ::std::sync::LazyLock<Option<&$root>> = ::std::sync::LazyLock::new(|| $format.root($bytes).ok());
        ROOT.ok_or($format.create_corrupt_error())
    }};
}

/// The bytes of a file that the build script passed to [`unpack`].
#[macro_export]
macro_rules! bundled {
    ($name:literal) => {{
        #[repr(C, align(64))]
        struct Aligned<T: ?Sized>(T);
        static DATA: &Aligned<[u8]> = &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/", $name)));
        &DATA.0
    }};
}
