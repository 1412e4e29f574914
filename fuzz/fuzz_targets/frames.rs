//! Any frame file is rejected, or can be listed and used.

#![no_main]

use renso::{Document, Engine, Frames, Given, Resolver, Settings};
use renso_frames::report::{Listing, Statistics};
use renso_store::Bytes;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Ok(frames) = Frames::new(Bytes::copy(data)) else { return };
    frames.entries().flatten().for_each(|entry| _ = Listing::from(entry).to_string());
    _ = (frames.check(), Statistics::new(&frames).map(|statistics| statistics.to_string()));
    let resolver = Resolver::new(vec![frames]).unwrap();
    let mut document = Document::new("d", "商品を買った。価格が高い。車のレバーを引いた。");
    for engine in [Engine::Generative, Engine::Hybrid] {
        _ = resolver.worker().resolve(&mut document, Given::Text, Settings { explain: true, ..Settings::new(engine) });
    }
});
