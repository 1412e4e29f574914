//! Connects the resolver to mining, since neither crate imports the other.

use std::sync::Arc;

use renso_build::{LinkResolver, ResolveDocument};

use crate::{Engine, Error, Files, Given, ModelSize, Resolver, Settings};

struct HybridLinkResolver {
    resolver: Resolver,
    settings: Settings,
    fingerprint: String,
}

/// Returns the hybrid engine with the models of `files`, for [`renso_build::Resolution`].
pub fn create_link_resolver(files: &Files, model_size: ModelSize) -> Result<Arc<dyn LinkResolver>, Error> {
    let weights_path = files.model.as_ref().map(|directory| directory.join(Files::WEIGHTS_FILE_NAME));
    let modified = weights_path.and_then(|path| path.metadata().ok()?.modified().ok());
    Ok(Arc::new(HybridLinkResolver {
        resolver: files.resolver()?,
        settings: Settings { model_size, ..Settings::new(Engine::Hybrid) },
        fingerprint: format!("{:?}", (model_size, files, modified)),
    }))
}

impl LinkResolver for HybridLinkResolver {
    fn get_fingerprint(&self) -> String {
        self.fingerprint.clone()
    }

    fn create_worker(&self) -> ResolveDocument<'_> {
        let mut worker = self.resolver.worker();
        Box::new(move |document, on_passage| {
            Ok(worker.resolve_passages(document, Given::Text, self.settings, |passage| {
                on_passage(passage);
                Ok::<_, Error>(())
            })?)
        })
    }
}
