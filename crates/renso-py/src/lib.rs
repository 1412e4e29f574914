//! The native part of the Python package. `python/renso` defines the public API.

#![deny(missing_docs)]

mod analysis;
mod error;
mod frames;
mod interrupt;
mod metadata;
mod pool_cache;
mod records;
mod resolver;
mod stream;
mod train;

use pyo3::prelude::*;

#[pyfunction]
fn main(py: Python, arguments: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| renso::cli::main(arguments))
}

#[pymodule]
mod _renso {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        analysis::Analysis,
        frames::{build_frames, look_up},
        main,
        metadata::{join_turns, split_turns},
        records::RecordReader,
        resolver::Resolver,
        stream::Stream,
        train::train,
    };

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))?;
        module.add("CONFIDENT", renso::CONFIDENT)
    }
}
