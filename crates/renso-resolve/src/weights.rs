//! The resolver's learned parameters: the feature tables, and the hybrid engine's interpolation weights.

use std::path::Path;
use std::sync::OnceLock;

use renso_doc::{Relation, Term};
use renso_store::{Error, Format};

use crate::ModelSize;
use crate::adaptation::{Adaptation, StoredAdaptation};
use crate::factors::{Factors, create_zero_factors};
use crate::partial_scores::DenseScores;
use crate::slot::Location;

/// Version 1 has one set of interpolation weights, and version 2 one for each model size.
const FORMAT: Format = Format { kind: "resolver model", magic: *b"renso-weight", version: 2 };
/// Version 3 adds the correction term, and may omit the other weights.
const ADAPTED_FORMAT: Format = Format { version: 3, ..FORMAT };
/// The number of cells in the hashed feature tables.
pub(crate) const CELL_COUNT: usize = 1 << 18;
/// The natural-log value of a cell that stores 1.
pub(crate) const CELL_UNIT: f32 = 1.0 / 256.0;

/// The cells as they are stored, which takes half the cache that floats would.
pub(crate) type Tables = [i16; CELL_COUNT];

/// The terms that come from the tables.
pub(crate) const TABLE_TERMS: [Term; 3] = [Term::Fill, Term::Surface, Term::Location];

/// The terms that have interpolation weights, in their stored order.
pub(crate) const INTERPOLATED_TERMS: [Term; 7] =
    [Term::Fill, Term::Word, Term::Class, Term::Surface, Term::Location, Term::Salience, Term::Encoder];

/// Groups of relations that share term weights: ノ, ガ, the other cases, and coreference.
const GROUP_COUNT: usize = 4;
const TERM_WEIGHT_COUNT: usize = GROUP_COUNT * 2 * INTERPOLATED_TERMS.len();
const INTERPOLATION_WEIGHT_COUNT: usize = TERM_WEIGHT_COUNT + Relation::ALL.len() * Location::COUNT;

pub(crate) type InterpolationWeights = [f32; INTERPOLATION_WEIGHT_COUNT];

#[derive(rkyv::Archive, rkyv::Serialize)]
struct StoredWeights {
    /// The cells, followed from version 2 on by the components of the factors, two in each item.
    tables: Vec<i16>,
    interpolation: Vec<f32>,
}

#[derive(rkyv::Archive, rkyv::Serialize)]
struct StoredAdaptedWeights {
    /// `None` stands for the weights of the release that opens the file, which match its encoders.
    base: Option<StoredWeights>,
    adaptation: StoredAdaptation,
}

/// The contents of `resolver.model`.
#[derive(Clone)]
pub struct Weights {
    pub(crate) tables: Box<Tables>,
    pub(crate) factors: Box<Factors>,
    /// Derived from `tables` and `factors` on first use. Code that changes those must clear it.
    pub(crate) dense_scores: OnceLock<Box<DenseScores>>,
    /// By [`ModelSize`].
    pub(crate) interpolation: [InterpolationWeights; ModelSize::ALL.len()],
    pub(crate) adaptation: Adaptation,
}

/// The index of a term's weight. A word outside the encoder's vocabulary has its own weights.
pub(crate) fn get_term_index(relation: Relation, is_in_vocabulary: bool, term: Term) -> usize {
    let group = match relation {
        Relation::No => 0,
        Relation::Ga => 1,
        Relation::Coreference => 3,
        _ => 2,
    };
    (group * 2 + usize::from(is_in_vocabulary)) * INTERPOLATED_TERMS.len() + term as usize
}

/// The index of the bias for candidates in one location.
pub(crate) fn get_bias_index(relation: Relation, location: Location) -> usize {
    TERM_WEIGHT_COUNT + relation as usize * Location::COUNT + location as usize
}

impl Weights {
    /// Empty tables, and interpolation weights that pass the encoder's scores through.
    pub fn untrained() -> Self {
        let is_encoder =
            |index| index < TERM_WEIGHT_COUNT && index % INTERPOLATED_TERMS.len() == Term::Encoder as usize;
        let interpolation = ModelSize::ALL.map(|_| std::array::from_fn(|index| f32::from(is_encoder(index))));
        Self {
            tables: vec![0; CELL_COUNT].try_into().expect("the length is CELL_COUNT"),
            factors: create_zero_factors(),
            dense_scores: OnceLock::new(),
            interpolation,
            adaptation: Adaptation::default(),
        }
    }

    /// Keeps the tables and the factors, and resets the interpolation weights.
    pub fn with_untrained_interpolation(self) -> Self {
        Self { tables: self.tables, factors: self.factors, ..Self::untrained() }
    }

    /// The weights that are bundled with renso.
    pub fn bundled() -> Result<Self, Error> {
        Self::from_stored(FORMAT.root(renso_store::bundled!("resolver.model"))?)
    }

    /// Opens a file that [`save`](Self::save) or [`save_adapted`](Self::save_adapted) wrote, in this release or an earlier one.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let bytes = ADAPTED_FORMAT.open(path)?;
        if ADAPTED_FORMAT.read_body(&bytes)?.0 < ADAPTED_FORMAT.version {
            return Self::from_stored(FORMAT.root(&bytes)?);
        }
        let ArchivedStoredAdaptedWeights { base, adaptation } = ADAPTED_FORMAT.root(&bytes)?;
        Ok(Self { adaptation: adaptation.into(), ..base.as_ref().map_or_else(Self::bundled, Self::from_stored)? })
    }

    fn from_stored(stored: &ArchivedStoredWeights) -> Result<Self, Error> {
        let (cells, components) = match stored.tables.split_at_checked(CELL_COUNT) {
            Some((cells, components)) if size_of_val(components) == size_of::<Factors>() => (cells, components),
            _ => (&stored.tables[..], &[][..]),
        };
        let (tables, mut factors) = (Vec::from_iter(cells.iter().map(|cell| cell.to_native())), create_zero_factors());
        for (pair, stored_pair) in factors.as_flattened_mut().as_chunks_mut().0.iter_mut().zip(components) {
            *pair = stored_pair.to_native().to_le_bytes().map(u8::cast_signed);
        }
        let length_error =
            |array, expected, actual| Error::InvalidLength { kind: FORMAT.kind, array, expected, actual };
        let interpolation_error = || {
            length_error(
                "interpolation weights",
                ModelSize::ALL.len() * INTERPOLATION_WEIGHT_COUNT,
                stored.interpolation.len(),
            )
        };
        let sets: [_; ModelSize::ALL.len()] = match stored.interpolation.as_chunks::<INTERPOLATION_WEIGHT_COUNT>() {
            (&[shared], []) => ModelSize::ALL.map(|_| shared),
            (sets, []) => sets.try_into().map_err(|_| interpolation_error())?,
            _ => return Err(interpolation_error()),
        };
        let interpolation = sets.map(|set| set.map(|weight| weight.to_native()));
        Ok(Self {
            tables: tables.try_into().map_err(|_| length_error("table cells", CELL_COUNT, stored.tables.len()))?,
            factors,
            dense_scores: OnceLock::new(),
            interpolation,
            adaptation: Adaptation::default(),
        })
    }

    pub(crate) fn get_dense_scores(&self) -> &DenseScores {
        self.dense_scores.get_or_init(|| Box::new(DenseScores::new(self)))
    }

    fn to_stored(&self) -> StoredWeights {
        StoredWeights { tables: self.pack_tables(), interpolation: self.interpolation.as_flattened().to_vec() }
    }

    /// Writes the tables and the interpolation weights atomically.
    pub fn save(&self, path: &Path) -> std::io::Result<()> {
        FORMAT.save(&self.to_stored(), path)
    }

    /// Writes the correction term atomically, with the other weights unless they are the bundled ones.
    pub fn save_adapted(&self, path: &Path) -> std::io::Result<()> {
        let bundled = Self::bundled().map_err(std::io::Error::other)?;
        let is_bundled = self.tables == bundled.tables
            && self.factors == bundled.factors
            && self.interpolation == bundled.interpolation;
        let (base, adaptation) = ((!is_bundled).then(|| self.to_stored()), (&self.adaptation).into());
        ADAPTED_FORMAT.save(&StoredAdaptedWeights { base, adaptation }, path)
    }

    fn pack_tables(&self) -> Vec<i16> {
        let pairs = self.factors.as_flattened().as_chunks().0.iter();
        self.tables.iter().copied().chain(pairs.map(|pair| i16::from_le_bytes(pair.map(i8::cast_unsigned)))).collect()
    }
}
