//! The resolver, for one text, a stream of them, or a gold corpus.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use renso::{Engine, Files, Given, ModelSize, Pool, Settings, Typing};
use renso_eval::MetricCounts;
use serde_json::{Value, json};

use crate::analysis::Analysis;
use crate::metadata::Content;
use crate::pool_cache::PoolCache;
use crate::stream::Stream;
use crate::{error, interrupt};

/// After a longer text the worker is not reused, so that its large buffers are freed.
const MAX_REUSE_BYTES: usize = 1 << 14;

pub fn parse_choice<T: Copy>(
    parameter: &str,
    requested: &str,
    all: impl IntoIterator<Item = T>,
    name: fn(T) -> &'static str,
) -> PyResult<T> {
    let all: Vec<_> = all.into_iter().collect();
    let names = || all.iter().copied().map(name).collect::<Vec<_>>().join(", ");
    let matching = all.iter().copied().find(|&known| name(known) == requested);
    matching.ok_or_else(|| PyValueError::new_err(format!("{parameter} must be one of {}, got {requested:?}", names())))
}

#[pyclass(frozen, module = "renso._renso")]
pub struct Resolver {
    resolver: Arc<renso::Resolver>,
    settings: Settings,
    pool_cache: PoolCache,
}

#[pymethods]
impl Resolver {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn new(
        frames: Vec<PathBuf>,
        engine: &str,
        alpha: Option<f32>,
        bundled_frames: bool,
        model: Option<PathBuf>,
        user_dictionary: Option<PathBuf>,
        model_size: &str,
        demonstratives: Option<&str>,
        min_probability: f32,
        explain: bool,
    ) -> PyResult<Self> {
        let defaults = Settings::new(parse_choice("engine", engine, Engine::ALL, Engine::name)?);
        let settings = Settings {
            model_size: parse_choice("model_size", model_size, ModelSize::ALL, ModelSize::name)?,
            alpha: alpha.unwrap_or(defaults.alpha),
            typing: parse_choice(
                "demonstratives",
                demonstratives.unwrap_or(defaults.typing.name()),
                Typing::all(),
                Typing::name,
            )?,
            min_probability,
            explain,
            ..defaults
        }
        .validate()
        .map_err(error::convert_invalid_setting)?;
        let resolver = Files { frames, no_bundled_frames: !bundled_frames, model, user_dictionary }
            .resolver()
            .map_err(error::convert_resolve_error)?;
        // No thread can fork while the GIL is held, so no child process inherits a partially loaded model.
        resolver.prepare(settings).map_err(error::convert_resolve_error)?;
        Ok(Self { resolver: Arc::new(resolver), settings, pool_cache: PoolCache::default() })
    }

    fn resolve(&self, py: Python, content: Content, id: String) -> PyResult<Analysis> {
        let document = content.into_document(id)?;
        let (pool, settings) =
            (self.pool_cache.take(py).map_or_else(|| Pool::new(&self.resolver, 1), Ok)?, self.settings);
        let is_short = document.text.len() <= MAX_REUSE_BYTES;
        // On Ctrl-C the pool is dropped, which cancels the job.
        let result =
            interrupt::wait(py, &mut pool.submit(move |worker| Analysis::resolve(worker, document, settings)))?;
        if is_short {
            self.pool_cache.put(py, pool);
        }
        result
    }

    fn create_stream(&self, threads: Option<i64>) -> PyResult<Stream> {
        Ok(Stream::new(Pool::new(&self.resolver, error::validate_thread_count(threads)?)?, self.settings))
    }

    /// Returns the scores as JSON, for each of `alphas` or else for the resolver's decay rate.
    fn sweep(
        &self,
        py: Python,
        gold: Vec<PathBuf>,
        ids: Option<PathBuf>,
        given: &str,
        alphas: Option<Vec<f32>>,
        bootstrap: bool,
    ) -> PyResult<String> {
        let given =
            parse_choice("given", given, [Given::Text, Given::Words, Given::Syntax, Given::Coreference], Given::name)?;
        let with_alpha = |alpha| {
            Settings { alpha, explain: false, ..self.settings }.validate().map_err(error::convert_invalid_setting)
        };
        let settings =
            alphas.unwrap_or(vec![self.settings.alpha]).into_iter().map(with_alpha).collect::<PyResult<Vec<_>>>()?;
        let resolver = self.resolver.clone();
        let score = move || {
            let documents = renso_eval::read_split(&gold, ids.as_deref()).map_err(error::convert_gold_error)?;
            let by_setting = renso_eval::sweep_documents(&resolver, &documents, given, &settings)
                .map_err(error::convert_resolve_error)?;
            let metrics: Vec<MetricCounts> = by_setting.iter().map(|documents| documents.iter().sum()).collect();
            let mut scores = json!(metrics);
            let rows: BTreeSet<_> = metrics.iter().flat_map(MetricCounts::rows).map(|(row, _)| row).collect();
            for row in rows.into_iter().filter(|_| bootstrap) {
                for (index, estimate) in renso_eval::bootstrap_sweep(row, &by_setting).1.into_iter().enumerate() {
                    if let Some(Value::Object(cells)) = scores[index].get_mut(row) {
                        cells.extend([("low".into(), json!(estimate.low)), ("high".into(), json!(estimate.high))]);
                        cells.extend((settings.len() > 1).then(|| ("p".into(), json!(estimate.p))));
                    }
                }
            }
            Ok(scores.to_string())
        };
        interrupt::wait(py, &mut interrupt::spawn(0, score)?)?
    }
}
