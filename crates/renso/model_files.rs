//! The paths of user-supplied frames and models.

use std::path::{Path, PathBuf};

use renso_parse::{Analyser, UserDictionary};
use renso_resolve::Weights;

use crate::{Error, Frames, Resolver};

/// The files that a [`Resolver`] loads. The default selects the bundled frames and models.
#[derive(Clone, Debug, Default)]
pub struct Files {
    /// Frame files to use in addition to the bundled frames.
    pub frames: Vec<PathBuf>,
    /// Excludes the bundled frames.
    pub no_bundled_frames: bool,
    /// An output directory of `renso train`.
    pub model: Option<PathBuf>,
    /// A table of nouns that are each kept as one word, with optional reading and category columns.
    pub user_dictionary: Option<PathBuf>,
}

fn open_with_context<T>(
    path: &Path,
    open: fn(&Path) -> Result<T, renso_store::Error>,
) -> Result<T, renso_store::Error> {
    open(path).map_err(|error| error.with_path(path))
}

impl Files {
    pub(crate) const ANALYSER_FILE_NAME: &str = "analyser.model";
    pub(crate) const WEIGHTS_FILE_NAME: &str = "resolver.model";

    /// Opens the files. An error includes the path of the file that failed.
    pub fn resolver(&self) -> Result<Resolver, Error> {
        let mut frames = if self.no_bundled_frames { Vec::new() } else { vec![crate::bundled_frames()?] };
        for path in &self.frames {
            frames.push(open_with_context(path, Frames::open)?);
        }
        let weights = self.model.as_ref().map_or_else(Weights::bundled, |directory| {
            open_with_context(&directory.join(Self::WEIGHTS_FILE_NAME), Weights::open)
        });
        Resolver::with_models(frames, self.load_analyser()?, weights?)
    }

    /// `None` selects the bundled analyser, which a model that was trained on corrections keeps.
    pub(crate) fn find_analyser_path(&self) -> Option<PathBuf> {
        let directory = self.model.as_ref()?;
        let path = directory.join(Self::ANALYSER_FILE_NAME);
        (path.exists() || !directory.join(Self::WEIGHTS_FILE_NAME).exists()).then_some(path)
    }

    /// Opens only the analyser and the user dictionary, which is all that mining needs.
    pub fn load_analyser(&self) -> Result<Analyser, Error> {
        let analyser = self
            .find_analyser_path()
            .map_or_else(Analyser::bundled, |path| open_with_context(&path, Analyser::open))?;
        Ok(match &self.user_dictionary {
            Some(path) => analyser.with_user_dictionary(UserDictionary::open(path)?),
            None => analyser,
        })
    }
}
