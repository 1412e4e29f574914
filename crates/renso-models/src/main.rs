//! The steps of `scripts/rebuild-models` that run in Rust, and measurements for the docs.
//! Users never need this program.

mod analyser;
mod associations;
mod extract;
mod frame_projection;
mod measure;
mod plsi;
mod resolver;
mod sample;
mod shallow;
mod wordnet;

use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
enum Step {
    /// Train the analyser.
    Analyser(analyser::Arguments),
    /// Train the shallow parser on the bundled analyser's output.
    Skimmer {
        raw: PathBuf,
        output: PathBuf,
        /// Learn from one line in this many.
        #[arg(long, default_value_t = 2)]
        every: usize,
    },
    /// Measure how closely the shallow parser follows the analyser on a text.
    Agreement { text: PathBuf },
    /// Compile the thesaurus from WordNet and its Japanese lemmas.
    Thesaurus {
        lexicon: PathBuf,
        /// Text whose word counts choose among a synset's Japanese names.
        text: PathBuf,
        output: PathBuf,
    },
    /// Compile the word associations from mined text and lists of words.
    Associations(associations::Arguments),
    /// Train the models of anaphora type.
    Demonstratives {
        output: PathBuf,
        gold: Vec<PathBuf>,
        #[arg(long)]
        frames: PathBuf,
    },
    /// Fit the projection from a noun's frames to its embedding.
    FrameProjection {
        frames: PathBuf,
        output: PathBuf,
        /// Nouns to leave out of the fit.
        #[arg(long, value_delimiter = ',')]
        without: Vec<String>,
    },
    /// Label parsed passages with the hybrid engine's probabilities, for `resolver --labels`.
    Label(resolver::LabelArguments),
    /// Train the resolver's tables and the hybrid engine's weights.
    Resolver(resolver::Arguments),
    /// Measure how many gold links a frame file admits.
    Admission(measure::Arguments),
    /// Measure how often links are correct, by their probability.
    Calibration(measure::Arguments),
    /// Join gold documents into longer ones.
    Join { count: usize, gold: Vec<PathBuf> },
    /// Check that KNP files are written back unchanged.
    RoundTrip { directory: PathBuf },
    /// Write a large frame file, for timing look-ups.
    SyntheticFrames { megabytes: usize, output: PathBuf },
    /// Plot accuracy against corpus size, as SVG.
    CorpusSize { gold: PathBuf, frames: Vec<PathBuf> },
    /// Sample passages from the raw corpus, and write them parsed, as KNP.
    Sample {
        raw: PathBuf,
        /// A table of file-name prefixes and the number of sentences to draw from each such file.
        quotas: PathBuf,
    },
    /// Write the base phrases of gold files or texts as input for the encoder's training scripts.
    Extract(extract::Arguments),
}

fn main() -> anyhow::Result<()> {
    match Step::parse() {
        Step::Analyser(arguments) => analyser::run(&arguments),
        Step::Skimmer { raw, output, every } => shallow::train(&raw, &output, every),
        Step::Agreement { text } => shallow::measure_agreement(&text),
        Step::Thesaurus { lexicon, text, output } => wordnet::run(&lexicon, &text, &output),
        Step::Associations(arguments) => associations::run(&arguments),
        Step::Demonstratives { output, gold, frames } => resolver::demonstratives(&gold, &frames, &output),
        Step::FrameProjection { frames, output, without } => {
            frame_projection::fit_projection(&frames, &output, &without)
        }
        Step::Label(arguments) => resolver::label_passages(&arguments),
        Step::Resolver(arguments) => resolver::run(&arguments),
        Step::Admission(arguments) => measure::measure_admission(&arguments),
        Step::Calibration(arguments) => measure::measure_calibration(&arguments),
        Step::Join { count, gold } => measure::join_documents(&gold, count),
        Step::RoundTrip { directory } => measure::check_round_trip(&directory),
        Step::SyntheticFrames { megabytes, output } => measure::write_synthetic_frames(megabytes, &output),
        Step::CorpusSize { gold, frames } => measure::plot_corpus_size(&gold, &frames),
        Step::Sample { raw, quotas } => sample::run(&raw, &quotas),
        Step::Extract(arguments) => extract::run(&arguments),
    }
}
