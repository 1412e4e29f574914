//! Finds what Japanese text leaves unsaid: whose roof, the price of what, who did it.
//!
//! ```
//! use renso::{Referent, Relation};
//!
//! let document = renso::resolve("古い家を買った。屋根は白い。")?;
//! let link = document.links.iter().find(|link| link.relation == Relation::No).unwrap();
//! assert_eq!(document.quote(Referent::Phrase(link.anaphor)), "屋根");
//! assert_eq!(document.quote(link.referent), "家");
//! assert_eq!(document.filled(renso::CONFIDENT), "古い家を買った。（家の）屋根は白い。");
//! # Ok::<(), renso::Error>(())
//! ```
//!
//! For your own frames, other settings or many documents, share one [`Resolver`], and give each thread a [`Worker`]:
//!
//! ```
//! use renso::{Document, Engine, Files, Given, Settings};
//!
//! let resolver = Files::default().resolver()?;
//! let (mut worker, mut out) = (resolver.worker(), Vec::new());
//! for text in ["本を借りた。表紙は赤い。", "雨が降った。"] {
//!     let mut document = Document::new("note", text);
//!     worker.resolve(&mut document, Given::Text, Settings { alpha: 0.6, ..Settings::new(Engine::Generative) })?;
//!     renso::json::write(&document, &document.id, &mut out)?;
//! }
//! assert_eq!(String::from_utf8(out)?.lines().count(), 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The default feature `cli` is the command line; a library user turns it off with `default-features = false`.

#![deny(missing_docs)]

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "cli")]
mod link_resolver;
mod lookup;
mod model_files;
mod pool;
mod stream;
#[cfg(feature = "train")]
pub mod train;

use std::sync::OnceLock;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use link_resolver::create_link_resolver;
pub use lookup::look_up;
pub use model_files::Files;
pub use pool::{InvalidThreadCount, Pool, validate_thread_count};
pub use renso_doc::{
    AnaphoraType, Argument, CONFIDENT, Demonstrative, Document, Entity, EntityNames, EntityTracker, Event, Exophor,
    Link, Metadata, Modality, Passage, Referent, Relation, Tense, Turn, csv, events, filled, html, json, knp,
    standalone, tree,
};
pub use renso_frames::Frames;
pub use renso_parse::Given;
pub use renso_resolve::demonstrative::{Configuration, Typing};
pub use renso_resolve::{
    Ablation, Engine, Error, InvalidSetting, ModelSize, Resolver, Settings, Worker, ZeroAnaphora,
    validate_unit_interval,
};
pub use stream::{ChunkSender, DocumentSender, DocumentStream, StreamError, StreamItem};

/// The bundled case frames. They are embedded in the binary, and opening them copies nothing.
pub fn bundled_frames() -> Result<Frames, Error> {
    Ok(Frames::new(renso_frames_data::bytes())?)
}

/// Resolves a text with the bundled models and the default settings.
pub fn resolve(text: &str) -> Result<Document, Error> {
    static RESOLVER: OnceLock<Resolver> = OnceLock::new();
    let resolver = match RESOLVER.get() {
        Some(resolver) => resolver,
        None => Files::default().resolver().map(|resolver| RESOLVER.get_or_init(|| resolver))?,
    };
    let mut document = Document::new("text", text);
    resolver.worker().resolve(&mut document, Given::Text, Settings::new(Engine::Hybrid))?;
    Ok(document)
}
