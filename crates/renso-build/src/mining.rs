//! Reads corpora on all threads into sorted runs of sentences.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};

use rayon::prelude::*;
use renso_frames::{Provenance, Source};
use renso_input::{Record, SkipCause, SkipCounts};
use renso_parse::shallow::ShallowParser;
use renso_parse::{Analyser, UserDictionary};
use xxhash_rust::xxh3::xxh3_64;

use crate::link_miner::LinkMiner;
use crate::miner::Miner;
use crate::sort::{Counter, Run};
use crate::workspace::{Checkpoint, Workspace};
use crate::{Error, Observer, Options, Resolution, corpus, counts, lock, with_path};

/// Bytes of text that a thread takes at a time.
const BATCH_BYTES: usize = 1 << 16;
/// Files are mined in groups of at least this many bytes, with a checkpoint after each group.
const MIN_GROUP_BYTES: u64 = 1 << 18;
const MAX_GROUPS: u64 = 1000;
/// The maximum bytes of counts without a checkpoint: about two million sentences.
const MAX_UNSAVED_BYTES: usize = 256 << 20;
/// The maximum number of invalid records that are reported for each file.
const MAX_REPORTED_RECORDS: u64 = 3;

struct Input {
    path: PathBuf,
    bytes: u64,
    fingerprint: u64,
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

impl Input {
    fn new(path: PathBuf, analyser: &Analyser, options: &Options) -> Self {
        let metadata = path.metadata().ok().filter(|metadata| metadata.is_file() && !renso_input::is_stdin(&path));
        // The contents of a pipe may differ between runs.
        let fingerprint = metadata.as_ref().map_or_else(
            || fastrand::u64(..),
            |file| {
                let parser = (analyser.fingerprint(), analyser.user_dictionary().map(UserDictionary::fingerprint));
                let resolution = options.resolution.as_ref().map(Resolution::get_fingerprint);
                let read_settings = (parser, env!("CARGO_PKG_VERSION"), &options.input, options.full_parse, resolution);
                xxh3_64(
                    format!("{:?}", (path.canonicalize().ok(), file.len(), file.modified().ok(), read_settings))
                        .as_bytes(),
                )
            },
        );
        Self { bytes: metadata.map_or(0, |file| file.len()), path, fingerprint }
    }

    fn name(&self) -> Cow<'_, str> {
        if renso_input::is_stdin(&self.path) { "standard input".into() } else { self.path.to_string_lossy() }
    }

    fn is_counts(&self) -> bool {
        let by_magic = || !matches!(counts::open::<Provenance>(&self.path), Err(renso_store::Error::InvalidMagic(_)));
        renso_input::extension(&self.path) == "counts" || (self.bytes > 0 && by_magic())
    }
}

/// Returns runs that hold all the inputs' sentences, and where they came from.
pub fn mine(
    paths: &[PathBuf],
    workspace: &Workspace,
    analyser: &Analyser,
    options: &Options,
    observer: &dyn Observer,
) -> Result<(Vec<Run>, Provenance), Error> {
    let (mut inputs, skip_counts, mut unreadable_count) = (Vec::new(), SkipCounts::default(), 0);
    for file in paths.iter().flat_map(|path| renso_input::walk_files(path, &skip_counts)) {
        match file {
            Ok(file) => {
                workspace.reject_output_as_input(&file)?;
                inputs.push(Input::new(file, analyser, options));
            }
            Err(error) => {
                observer.report_input_error(&error);
                unreadable_count += usize::from(error.kind.get_skip_cause() == SkipCause::UnreadableFile);
            }
        }
    }
    let skipped_files = skip_counts.to_map();
    let mut seen = BTreeSet::new();
    inputs.retain(|input| seen.insert(input.fingerprint));
    let (mut runs, finished) = workspace.resume(&seen)?;
    inputs.retain(|input| !finished.contains_key(&input.fingerprint));
    let mut origin = Provenance { sources: finished.into_values().collect(), skipped_files, ..Provenance::default() };
    let shards = Vec::from_iter(inputs.extract_if(.., |input| input.is_counts()));
    if let (Some(_), [first, others @ ..]) = (&options.resolution, &shards[..]) {
        if shards.len() == seen.len() && unreadable_count == 0 {
            return Err(Error::NothingToResolve(first.path.clone()));
        }
        let others = if others.is_empty() { String::new() } else { format!(" and {} more", others.len()) };
        observer.warn(&format!("{}{others}: not resolved, because a .counts shard has no text", first.name()));
    }
    for input in shards {
        let (shard, run) = counts::open::<Provenance>(&input.path).map_err(with_path(&input.path))?;
        origin.sources.extend(shard.sources);
        runs.push(run);
    }

    let total = inputs.iter().map(|input| input.bytes).sum();
    observer.start("mining", total);
    let shallow_parser =
        (!inputs.is_empty() && !options.full_parse).then(ShallowParser::bundled).transpose().map_err(Error::Model)?;
    let shallow_parser = shallow_parser.filter(|shallow_parser| shallow_parser.is_distilled_from(analyser));
    let shallow_parser = shallow_parser.map(|shallow_parser| shallow_parser.with_user_dictionary_of(analyser));
    let (mut rest, mut failure_count) = (&inputs[..], unreadable_count);
    while !rest.is_empty() {
        let mut bytes = 0;
        let fits = |input: &&Input| {
            bytes < MIN_GROUP_BYTES.max(total / MAX_GROUPS) && {
                bytes += input.bytes;
                true
            }
        };
        let group;
        (group, rest) = rest.split_at(rest.iter().take_while(fits).count());
        let ends_run = rest.is_empty() && failure_count == 0;
        let job =
            Job { group, ends_run, workspace, analyser, shallow_parser: shallow_parser.as_ref(), options, observer };
        let sources = job.run(&mut runs)?;
        failure_count += group.len() - sources.len();
        origin.sources.extend(sources);
    }
    origin.sources.sort();
    if failure_count > 0 {
        return Err(Error::Inputs(failure_count));
    }
    counts::reduce_runs(&mut runs, workspace.directory(), options.budget())?;
    Ok((runs, origin))
}

/// One group of files.
struct Job<'a> {
    group: &'a [Input],
    /// Whether it is the last group, and all before it were read in full.
    ends_run: bool,
    workspace: &'a Workspace,
    analyser: &'a Analyser,
    shallow_parser: Option<&'a ShallowParser>,
    options: &'a Options,
    observer: &'a dyn Observer,
}

/// The outcome of reading one file.
#[derive(Default)]
struct ReadOutcome {
    bad_records: u64,
    skip_counts: SkipCounts,
    failed: bool,
}

impl Job<'_> {
    /// Adds to `runs`, and returns the files that were read in full.
    fn run(&self, runs: &mut Vec<Run>) -> Result<Vec<Source>, Error> {
        let touched = self.group.iter().map(|input| input.fingerprint).collect();
        let mut checkpoint = Checkpoint { touched, ..Checkpoint::default() };
        let sources = self.group.iter().map(|input| Source { name: file_name(&input.path), ..Source::default() });
        let (threads, mut spilled) = (rayon::current_num_threads(), Vec::new());
        let (mut sources, mut outcomes) = (sources.collect::<Vec<_>>(), Vec::new());
        let (shared, failure) = (Mutex::new((&mut sources, &mut spilled)), OnceLock::new());
        let thread_state = |_| {
            let (miner, link_miner) =
                (Miner::new(self.analyser, self.shallow_parser), self.options.resolution.as_ref().map(LinkMiner::new));
            Mutex::new((miner, Counter::new(self.options.budget() / threads), link_miner))
        };
        let thread_states: Vec<_> = (0..threads).map(thread_state).collect();
        let try_mine = |index: usize, batch: Vec<Record>| {
            crate::check_stopped(self.observer)?;
            let (miner, counter, link_miner) = &mut *lock(&thread_states[rayon::current_thread_index().unwrap_or(0)]);
            if let Some(link_miner) = link_miner {
                batch.iter().try_for_each(|record| link_miner.mine_record(record, counter))?;
            }
            let counts = miner.mine(batch, counter);
            let run = counter
                .is_full()
                .then(|| self.workspace.save(&checkpoint, vec![counter.take().into()], 1))
                .transpose()?;
            let (sources, spilled) = &mut *lock(&shared);
            sources[index].sentences += counts.mined;
            sources[index].skipped += counts.not_japanese;
            if counts.too_long > 0 {
                *sources[index].skipped_by_cause.entry("sentence too long".into()).or_default() += counts.too_long;
            }
            spilled.extend(run);
            Ok::<_, Error>(())
        };
        let mine = &|index, batch| _ = try_mine(index, batch).map_err(|error| failure.set(error));
        let waiting = &AtomicUsize::new(0);
        rayon::scope(|scope| {
            for (index, input) in self.group.iter().enumerate() {
                // The reader thread also mines whenever the queue is full.
                outcomes.push(self.read(input, |batch| {
                    if waiting.load(Ordering::Relaxed) < 3 * (threads - 1) {
                        waiting.fetch_add(1, Ordering::Relaxed);
                        scope.spawn(move |_| {
                            waiting.fetch_sub(1, Ordering::Relaxed);
                            mine(index, batch);
                        });
                    } else {
                        mine(index, batch);
                    }
                    failure.get().is_none()
                }));
            }
        });
        failure.into_inner().map_or(Ok(()), Err)?;
        let mut unsaved_runs: Vec<Run> =
            thread_states.into_par_iter().map(|thread_state| lock(&thread_state).1.take().into()).collect();
        for ((input, mut source), outcome) in
            self.group.iter().zip(sources).zip(outcomes).filter(|(_, outcome)| !outcome.failed)
        {
            if source.sentences == 0 && source.skipped > 0 {
                self.observer.warn(&format!("{}: no Japanese sentences", input.name()));
            }
            source.skipped_by_cause.extend(outcome.skip_counts.to_map());
            checkpoint.finished.insert(input.fingerprint, Source { bad_records: outcome.bad_records, ..source });
        }
        // A small final run is cheap to mine again and is merged next, so it needs no checkpoint.
        let is_small = self.shallow_parser.is_some()
            && self.options.resolution.is_none()
            && spilled.is_empty()
            && unsaved_runs.iter().map(Run::size).sum::<usize>() <= MAX_UNSAVED_BYTES.min(self.options.budget() / 2);
        if self.ends_run && is_small && checkpoint.finished.len() == self.group.len() {
            runs.append(&mut unsaved_runs);
        } else if !checkpoint.finished.is_empty() {
            runs.push(self.workspace.save(
                &checkpoint,
                unsaved_runs,
                counts::count_encoder_threads(self.options.budget()),
            )?);
        }
        runs.append(&mut spilled);
        Ok(checkpoint.finished.into_values().collect())
    }

    /// Sends a file's records in batches, until `send` returns false.
    fn read(&self, input: &Input, mut send: impl FnMut(Vec<Record>) -> bool) -> ReadOutcome {
        let (mut outcome, mut good_record_count) = (ReadOutcome::default(), 0);
        let (mut batch, mut batch_size) = (Vec::new(), 0);
        let skip_counts = outcome.skip_counts.clone();
        let records = corpus::read_records(&input.path, self.options, &skip_counts, self.observer);
        outcome.failed = records.as_ref().inspect_err(|error| self.observer.report_input_error(error)).is_err();
        for record in records.into_iter().flatten() {
            match record {
                Ok(record) if record.text.trim().is_empty() => skip_counts.increment(SkipCause::NoText),
                Ok(record) => {
                    // ASCII is valid in any encoding, so it is no evidence that the encoding is right.
                    good_record_count += u64::from(!record.text.is_ascii());
                    batch_size += corpus::estimate_size(&record);
                    batch.push(record);
                }
                Err(error) => {
                    outcome.bad_records += 1;
                    outcome.failed = error.kind.get_skip_cause() == SkipCause::UnreadableFile;
                    if outcome.failed || outcome.bad_records <= MAX_REPORTED_RECORDS {
                        self.observer.report_input_error(&error);
                    }
                }
            }
            if batch_size >= BATCH_BYTES {
                batch_size = 0;
                if !send(std::mem::take(&mut batch)) {
                    break;
                }
            }
            if outcome.failed {
                return outcome;
            }
        }
        send(batch);
        // A majority of invalid records means a wrong encoding or field.
        if outcome.bad_records > good_record_count {
            self.observer.warn(&format!("{}: most records are bad ({})", input.name(), outcome.bad_records));
            outcome.failed = true;
        }
        outcome
    }
}
