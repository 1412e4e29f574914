//! Any count file is rejected, or builds.

#![no_main]

use std::sync::LazyLock;

use renso_build::{Observer, Options};
use renso_parse::Analyser;

static ANALYSER: LazyLock<Analyser> = LazyLock::new(|| Analyser::bundled().unwrap());

struct SilentObserver;

impl Observer for SilentObserver {
    fn warn(&self, _: &str) {}
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    // No mutation would get past the compressed stream's checksum, so most inputs are the records inside it.
    let file = if data.starts_with(b"renso") {
        data.to_vec()
    } else {
        let manifest = br#"{"sources":[{"name":"a","sentences":1,"skipped":0,"bad_records":0}],"settings":{}}"#;
        let (length, records) = ((manifest.len() as u64).to_le_bytes(), zstd::bulk::compress(data, 1).unwrap());
        let version = 1 + data.len() as u32 % 2;
        [&b"renso-counts"[..], &version.to_le_bytes(), &length, manifest, &records].concat()
    };
    let directory = tempfile::tempdir().unwrap();
    let (input, output) = (directory.path().join("a.counts"), directory.path().join("a.frames"));
    std::fs::write(&input, file).unwrap();
    _ = renso_build::build(&[input], &output, &ANALYSER, &Options::default(), &SilentObserver);
});
