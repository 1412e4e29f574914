//! From raw corpora to case frames, in bounded memory.
//!
//! ```text
//! corpus ─ parse ─ observe ─▶ sorted runs ─ merge ─▶ .counts
//!                                             └─ sum by headword ─ slots and senses ─▶ .frames
//! ```
//!
//! Each stage's result depends only on the set of distinct sentences, so files, order, threads and memory do not
//! change the frames.

#![deny(missing_docs)]

mod compile;
mod corpus;
mod counts;
mod definitions;
mod dictionary;
mod link_miner;
mod matching;
mod miner;
mod mining;
mod nominal;
mod observation;
mod selection;
mod slot;
mod sort;
mod verbal;
mod workspace;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use counts::for_each_observation;
pub use dictionary::{DefinitionNoun, find_definition_nouns};
pub use link_miner::{LinkResolver, Resolution, ResolveDocument, ResolveError};
pub use observation::{CERTAIN_LINK_COUNT, Example, Fact, Observation, SlotLink};
use renso_frames::{Provenance, Summary};
use renso_input::ReadOptions;
use renso_parse::Analyser;
pub use selection::Thresholds;

use crate::dictionary::Dictionary;
use crate::sort::Merge;
use crate::workspace::Workspace;

/// Memory for the analyser, the thesaurus, the decoders and one headword's examples, at any corpus size.
const RESERVED_MEMORY: usize = 96 << 20;
const THREAD_MEMORY: usize = 8 << 20;
const MIN_BUDGET: usize = 16 << 20;
/// The minimum of [`Options::memory`].
const MIN_MEMORY: usize = 128 << 20;

/// Why mining or building failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// This number of inputs failed. The others were mined, and a later run resumes after them.
    #[error("{0} of the inputs failed, so nothing was written; the next run will not re-read the others")]
    Inputs(usize),
    /// A shard, a temporary file or the output could not be read or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// The error.
        cause: renso_store::Error,
    },
    /// A bundled model is invalid.
    #[error(transparent)]
    Model(renso_store::Error),
    /// An input could not be read.
    #[error(transparent)]
    Input(#[from] renso_input::Error),
    /// A dictionary row has the wrong columns.
    #[error("{}: line {line}: expected a word, a tab (a comma in .csv) and a definition, or the four columns of wnjpn-def.tab", path.display())]
    Dictionary {
        /// The file.
        path: PathBuf,
        /// The line number, from 1.
        line: usize,
    },
    /// A dictionary line is invalid in the input encoding.
    #[error("{}: line {line}: not in the encoding of the corpora; if the two differ, save this as UTF-8 with a byte-order mark, which is Excel's CSV UTF-8", path.display())]
    DictionaryEncoding {
        /// The file.
        path: PathBuf,
        /// The line number, from 1.
        line: usize,
    },
    /// The dictionary at this path defines no noun.
    #[error("{}: the dictionary has no definitions of nouns", .0.display())]
    EmptyDictionary(PathBuf),
    /// The inputs contain no Japanese sentence.
    #[error("the inputs hold no Japanese sentences, so nothing was written ({0})")]
    Empty(Provenance),
    /// Another process holds the lock of this output.
    #[error("{}: another renso is writing this output", .0.display())]
    Busy(PathBuf),
    /// This input is the output file.
    #[error("{}: the output is also an input", .0.display())]
    Overwrite(PathBuf),
    /// [`Thresholds::scale`] is negative or not finite.
    #[error("the threshold must be a finite number of at least 0, got {0}")]
    InvalidThreshold(f32),
    /// The fraction of a [`Resolution`] is not in (0, 1].
    #[error("the fraction of documents to resolve must be above 0 and at most 1, got {0}")]
    InvalidFraction(f32),
    /// [`Options::resolution`] is set, but every input is a shard. The path is the first one's.
    #[error("{}: cannot resolve a .counts shard, which has no text; pass the corpus, or omit the resolve option to use the shard as it is", .0.display())]
    NothingToResolve(PathBuf),
    /// The [`LinkResolver`] failed.
    #[error(transparent)]
    Resolver(ResolveError),
    /// [`Options::memory`] is below the minimum.
    #[error("memory must be at least {}M, got {} bytes", MIN_MEMORY >> 20, .0)]
    InvalidMemory(usize),
    /// [`Observer::is_stopped`] returned true.
    #[error("stopped; the next run resumes")]
    Stopped,
}

/// Returns `bytes` if it is a valid value of [`Options::memory`].
pub fn validate_memory(bytes: usize) -> Result<usize, Error> {
    if bytes < MIN_MEMORY { Err(Error::InvalidMemory(bytes)) } else { Ok(bytes) }
}

/// Adds a path to an error.
fn with_path<E: Into<renso_store::Error>>(path: &Path) -> impl FnOnce(E) -> Error {
    move |cause| Error::File { path: path.to_owned(), cause: cause.into() }
}

/// The settings of [`mine`] and [`build`].
#[derive(Clone)]
pub struct Options {
    /// The memory limit of the process, in bytes.
    pub memory: usize,
    /// How the corpora are read.
    pub input: ReadOptions,
    /// Definitions that replace WordNet's for the words that they define.
    pub dictionary: Option<PathBuf>,
    /// The minimum size of a noun's slot.
    pub thresholds: Thresholds,
    /// Whether raw text goes through the full analyser. If that is not the bundled one, it always does.
    pub full_parse: bool,
    /// If set, the links of resolved documents are counted beside the overt phrases.
    pub resolution: Option<Resolution>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            memory: 1 << 30,
            input: ReadOptions::default(),
            dictionary: None,
            thresholds: Thresholds::default(),
            full_parse: false,
            resolution: None,
        }
    }
}

impl Options {
    /// Bytes for counts held in memory.
    fn budget(&self) -> usize {
        self.memory.saturating_sub(RESERVED_MEMORY + rayon::current_num_threads() * THREAD_MEMORY).max(MIN_BUDGET)
    }

    /// Runs a job on no more threads than the memory allows.
    fn limit_threads<T: Send>(&self, job: impl FnOnce() -> T + Send) -> T {
        let max_threads = (self.memory.saturating_sub(RESERVED_MEMORY + MIN_BUDGET) / THREAD_MEMORY).max(1);
        let smaller_pool = (max_threads < rayon::current_num_threads())
            .then(|| rayon::ThreadPoolBuilder::new().num_threads(max_threads).build());
        match smaller_pool {
            Some(Ok(pool)) => pool.install(job),
            _ => job(),
        }
    }
}

/// Receives the progress and the warnings of a run, and can cancel it.
pub trait Observer: Sync {
    /// Called at the start of a stage, with its size in bytes or 0 if that is unknown.
    fn start(&self, _stage: &'static str, _bytes: u64) {}
    /// Called with the number of bytes that were processed since the last call.
    fn advance(&self, _bytes: u64) {}
    /// Called with each warning.
    fn warn(&self, message: &str);
    /// Called for an invalid record or a failed input. The run continues.
    fn report_input_error(&self, error: &renso_input::Error) {
        self.warn(&error.to_string());
    }
    /// Polled during the run. If it returns true, the run ends with [`Error::Stopped`].
    fn is_stopped(&self) -> bool {
        false
    }
}

fn check_stopped(observer: &dyn Observer) -> Result<(), Error> {
    if observer.is_stopped() { Err(Error::Stopped) } else { Ok(()) }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Mines corpora, and merges count files, into one count file.
pub fn mine(
    inputs: &[PathBuf],
    output: &Path,
    analyser: &Analyser,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Provenance, Error> {
    validate_memory(options.memory)?;
    let workspace = Workspace::open(output, counts::FORMAT)?;
    let (runs, mut origin) = options.limit_threads(|| mining::mine(inputs, &workspace, analyser, options, observer))?;
    let skipped_files = std::mem::take(&mut origin.skipped_files);
    observer.start("merging", 0);
    options.limit_threads(|| {
        counts::write(
            output,
            &origin,
            Merge::new(runs, workspace.directory())?,
            counts::count_encoder_threads(options.budget()),
        )
    })?;
    workspace.remove()?;
    Ok(Provenance { skipped_files, ..origin })
}

/// Builds a frame file from corpora and count files.
pub fn build(
    inputs: &[PathBuf],
    output: &Path,
    analyser: &Analyser,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Summary, Error> {
    options.thresholds.validate()?;
    validate_memory(options.memory)?;
    let workspace = Workspace::open(output, renso_frames::FORMAT)?;
    options.dictionary.iter().try_for_each(|path| workspace.reject_output_as_input(path))?;
    let dictionary = Dictionary::load(options, analyser, workspace.directory())?;
    let options = &Options { memory: options.memory.saturating_sub(dictionary.get_memory_size()), ..options.clone() };
    let summary = options.limit_threads(|| {
        let (runs, mut origin) = mining::mine(inputs, &workspace, analyser, options, observer)?;
        if origin.sources.iter().all(|source| source.sentences == 0) {
            return Ok(Err(Error::Empty(origin)));
        }
        let name = options.dictionary.as_deref().map_or("WordNet".into(), mining::file_name);
        origin.settings.extend([("dictionary".into(), name), ("thresholds".into(), options.thresholds.to_string())]);
        let skipped_files = std::mem::take(&mut origin.skipped_files);
        let mut summary = compile::compile(runs, origin, output, &workspace, &dictionary, options, observer)?;
        summary.origin.skipped_files = skipped_files;
        Ok::<_, Error>(Ok(summary))
    })?;
    workspace.remove()?;
    let summary = summary?;
    if let Some(path) = options.dictionary.as_ref().filter(|_| !dictionary.was_used()) {
        observer.warn(&format!(
            "{}: no noun that has a frame is defined here; is the word in the first column?",
            path.display()
        ));
    }
    Ok(summary)
}
