//! Any file, in any input format, gives records or counted errors. Topics and dialogues are resolved and written.

#![no_main]

#[path = "../../tests/common/invariants.rs"]
mod invariants;

use std::io::Cursor;

use renso::{Document, Given};
use renso_input::{Format, ReadMode, ReadOptions, Record, SkipCounts, read_stream};

/// libFuzzer aborts at any panic, but renso catches those of the Parquet library. An uncaught panic still aborts.
fn abort_only_on_own_panics() {
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |info| {
        if info.location().is_some_and(|location| !location.file().contains("registry")) {
            abort(info);
        }
    }));
}

libfuzzer_sys::fuzz_target!(init: abort_only_on_own_panics(), |data: &[u8]| {
    // The last byte selects the options, so that a sample file needs only that suffix to be a seed.
    let Some((&selector, bytes)) = data.split_last() else { return };
    let format = Format::ALL.get(usize::from(selector % 16)).map(|entry| entry.0);
    let mode = if selector & 16 == 0 { ReadMode::Documents } else { ReadMode::Corpus };
    let (options, skip_counts) =
        (ReadOptions { format, mode, keep_fields: true, ..ReadOptions::default() }, SkipCounts::default());
    let mut error_count = 0;
    for record in read_stream("-".as_ref(), Cursor::new(bytes.to_vec()), &options, &skip_counts) {
        error_count += u64::from(record.is_err());
        // The `text` target has no topics or turns.
        if let Ok(Record { text, metadata, .. }) = record
            && (metadata.topic.is_some() || !metadata.turns.is_empty())
        {
            let (engine, mut document) = (invariants::select_fuzz_engine(&text), Document::new("d", text));
            document.metadata = metadata;
            invariants::check_outputs(&invariants::resolve_document(document, Given::Text, engine));
        }
    }
    assert!(skip_counts.to_map().values().sum::<u64>() >= error_count);
});
