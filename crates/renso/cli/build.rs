//! `renso mine` and `renso build`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use renso_build::{Observer, Options, Resolution, Thresholds};

use super::options::{InputArgs, ModelDirectoryArgs, create_model_size_parser};
use crate::{ModelSize, create_link_resolver};

#[derive(clap::Args)]
pub struct CorpusArgs {
    /// Corpus files, directories, .counts shards, or - for standard input
    #[arg(value_name = "INPUT", default_value = "-")]
    inputs: Vec<PathBuf>,
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The memory limit, such as 256M or 8G; further counts spill to disk next to the output
    #[arg(long, value_name = "SIZE", default_value = "1G", value_parser = parse_memory)]
    memory: usize,
    /// Parse every sentence in full, which finds more arguments and takes many times as long; so does a --model that has an analyser
    #[arg(long)]
    full_parse: bool,
    /// Also resolve whole documents and count their implicit links; with a value, only that fraction of the documents
    #[arg(long, value_name = "FRACTION", num_args = 0..=1, require_equals = true, default_missing_value = "1", value_parser = parse_fraction)]
    resolve: Option<f32>,
    /// The size of the encoder for --resolve
    #[arg(long, default_value = "base", value_parser = create_model_size_parser(), requires = "resolve")]
    model_size: ModelSize,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    model: ModelDirectoryArgs,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    corpora: CorpusArgs,
    /// Japanese definitions: wnjpn-def.tab, or a table of word and definition
    #[arg(long, value_name = "FILE")]
    dictionary: Option<PathBuf>,
    /// Multiplies the minimum relative frequency of a slot; a higher value keeps fewer slots
    #[arg(long, value_name = "FACTOR", default_value_t = Thresholds::default().scale, value_parser = parse_threshold)]
    threshold: f32,
    /// The minimum number of examples for a slot: "A の B" phrases and implicit links
    #[arg(long, value_name = "N", default_value_t = Thresholds::default().count)]
    min_count: u64,
}

fn parse_threshold(text: &str) -> anyhow::Result<f32> {
    Ok(Thresholds { scale: text.parse()?, ..Thresholds::default() }.validate()?.scale)
}

fn parse_fraction(text: &str) -> anyhow::Result<f32> {
    Ok(Resolution::validate_fraction(text.parse()?)?)
}

/// As for `sort` and the JVM, 256M is 256 MiB.
fn parse_memory(text: &str) -> Result<usize, String> {
    let binary = if text.ends_with(['K', 'M', 'G', 'T', 'k', 'm', 'g', 't']) { "iB" } else { "" };
    let bytes = usize::try_from(format!("{text}{binary}").parse::<ByteSize>()?.0).unwrap_or(usize::MAX);
    renso_build::validate_memory(bytes).map_err(|error| error.to_string())
}

impl CorpusArgs {
    fn to_options(&self) -> anyhow::Result<Options> {
        let Self { memory, full_parse, .. } = *self;
        let create_resolution = |fraction| {
            anyhow::Ok(Resolution::new(create_link_resolver(&self.model.to_files(), self.model_size)?, fraction)?)
        };
        let resolution = self.resolve.map(create_resolution).transpose()?;
        Ok(Options { memory, input: self.input.to_options(), full_parse, resolution, ..Options::default() })
    }
}

/// Drawn only on a terminal.
struct Progress(ProgressBar);

impl Progress {
    fn new() -> Self {
        let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(200));
        }
        Self(bar)
    }
}

impl Observer for Progress {
    fn start(&self, stage: &'static str, bytes: u64) {
        let template =
            if bytes > 0 { "{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left" } else { "{msg} {spinner} {elapsed}" };
        self.0.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
        self.0.set_message(stage);
        self.0.set_length(bytes);
        self.0.reset();
    }

    fn advance(&self, bytes: u64) {
        self.0.inc(bytes);
    }

    fn warn(&self, message: &str) {
        self.0.suspend(|| super::report(message));
    }

    fn report_input_error(&self, error: &renso_input::Error) {
        self.warn(&format!("{error}{}", super::format_hint(&error.kind)));
    }
}

pub fn mine(corpora: &CorpusArgs) -> anyhow::Result<()> {
    let provenance = renso_build::mine(
        &corpora.inputs,
        &corpora.output,
        &corpora.model.load_analyser()?,
        &corpora.to_options()?,
        &Progress::new(),
    )?;
    _ = writeln!(io::stderr(), "{provenance}");
    Ok(())
}

pub fn build(Arguments { corpora, dictionary, threshold, min_count }: Arguments) -> anyhow::Result<()> {
    let options =
        Options { dictionary, thresholds: Thresholds { scale: threshold, count: min_count }, ..corpora.to_options()? };
    let summary = renso_build::build(
        &corpora.inputs,
        &corpora.output,
        &corpora.model.load_analyser()?,
        &options,
        &Progress::new(),
    )?;
    _ = write!(io::stderr(), "{summary}");
    Ok(())
}
