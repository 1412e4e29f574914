//! The directory beside an output that holds its sorted runs, and lets a killed run resume.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use renso_frames::Source;
use renso_store::Format;
use same_file::Handle;
use serde::{Deserialize, Serialize};

use crate::sort::{Merge, Run};
use crate::{Error, counts, with_path};

/// What a checkpoint's run holds. Inputs are known by a fingerprint of their name, size, date and options.
#[derive(Default, Serialize, Deserialize)]
pub struct Checkpoint {
    /// Inputs of which the run may hold sentences.
    pub touched: BTreeSet<u64>,
    /// Inputs that this run and those before it hold in full.
    pub finished: BTreeMap<u64, Source>,
}

pub struct Workspace {
    directory: PathBuf,
    /// The file that the output will replace. Windows cannot replace an open file, so no handle is kept.
    existing_output: Option<PathBuf>,
    _lock: File,
}

impl Workspace {
    pub fn open(output: &Path, format: Format) -> Result<Self, Error> {
        let mut directory = std::path::absolute(output).map_err(with_path(output))?.into_os_string();
        directory.push(renso_input::WORKSPACE_SUFFIX);
        let directory = PathBuf::from(directory);
        // Fail before mining if the output cannot be written.
        format.create_output(output).map_err(with_path(output))?;
        fs::create_dir_all(&directory).map_err(with_path(&directory))?;
        let lock = File::create(directory.join("lock")).map_err(with_path(&directory))?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::Busy(output.to_owned()));
        }
        Ok(Self { directory, existing_output: output.exists().then(|| output.to_owned()), _lock: lock })
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// Rejects an input that the output would replace.
    pub fn reject_output_as_input(&self, input: &Path) -> Result<(), Error> {
        // Opening and closing a named pipe would terminate its writer.
        let open = || {
            if renso_input::is_stdin(input) {
                Handle::stdin().ok()
            } else {
                input.is_file().then(|| Handle::from_path(input).ok())?
            }
        };
        let output = self.existing_output.as_ref().and_then(|path| Handle::from_path(path).ok());
        if output.is_some() && open() == output { Err(Error::Overwrite(input.to_owned())) } else { Ok(()) }
    }

    /// The earlier runs that hold only current inputs, and the inputs that need no reading again.
    ///
    /// A run that holds part of an unfinished input stays, since sentences read twice count once.
    pub fn resume(&self, inputs: &BTreeSet<u64>) -> Result<(Vec<Run>, BTreeMap<u64, Source>), Error> {
        let (mut runs, mut finished, mut stale) = (Vec::new(), BTreeMap::new(), Vec::new());
        let mut invalidated_inputs = BTreeSet::new();
        for entry in fs::read_dir(&self.directory).map_err(with_path(&self.directory))? {
            let path = entry.map_err(with_path(&self.directory))?.path();
            match path.extension().is_some_and(|it| it == "run").then(|| counts::open::<Checkpoint>(&path)) {
                Some(Ok((checkpoint, run))) => runs.push((checkpoint, run, path)),
                Some(Err(cause)) => return Err(Error::File { path, cause }),
                None if path.ends_with("lock") => {}
                None => stale.push(path),
            }
        }
        for (checkpoint, _, path) in runs.extract_if(.., |(checkpoint, ..)| !checkpoint.touched.is_subset(inputs)) {
            invalidated_inputs.extend(checkpoint.touched);
            stale.push(path);
        }
        // A run that marks an input as finished is deleted first if any other run with part of that input is deleted.
        for (.., path) in runs.extract_if(.., |(checkpoint, ..)| {
            checkpoint.finished.keys().any(|input| invalidated_inputs.contains(input))
        }) {
            stale.insert(0, path);
        }
        stale.iter().try_for_each(|path| fs::remove_file(path).map_err(with_path(path)))?;
        runs.iter_mut().for_each(|(checkpoint, ..)| finished.append(&mut checkpoint.finished));
        Ok((runs.into_iter().map(|(_, run, _)| run).collect(), finished))
    }

    pub fn save(&self, checkpoint: &Checkpoint, runs: Vec<Run>, thread_count: usize) -> Result<Run, Error> {
        let path = self.directory.join(format!("{:016x}.run", fastrand::u64(..)));
        counts::write(&path, checkpoint, Merge::new(runs, &self.directory)?, thread_count)?;
        Ok(counts::open::<Checkpoint>(&path).map_err(with_path(&path))?.1)
    }

    pub fn remove(self) -> Result<(), Error> {
        fs::remove_dir_all(&self.directory).map_err(with_path(&self.directory))
    }
}

/// A run that failed before it mined anything leaves no directory behind.
impl Drop for Workspace {
    fn drop(&mut self) {
        if fs::read_dir(&self.directory).is_ok_and(|entries| entries.count() == 1) {
            _ = fs::remove_dir_all(&self.directory);
        }
    }
}
