//! Trains the resolver's tables and weights.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use renso_eval::{iter_gold, map_documents, read_gold};
use renso_frames::Frames;
use renso_parse::Analyser;
use renso_resolve::demonstrative::Bundle;
use renso_resolve::train::{LabelledDocument, fit_interpolation, fit_tables};
use renso_resolve::{Engine, ModelSize, Resolver, Settings, Term, Weights};

/// The number of passages that are labelled in one parallel step.
const LABEL_BATCH_SIZE: usize = 2000;

#[derive(clap::Args)]
pub struct Arguments {
    /// Gold files for the tables. Without any, the tables of the output file stay.
    gold: Vec<PathBuf>,
    #[arg(long)]
    frames: Option<PathBuf>,
    /// Outputs of `label`. Without any, the tables and the factors are fitted on gold data alone.
    #[arg(long, requires = "gold")]
    labels: Vec<PathBuf>,
    /// Gold files for the hybrid engine's weights.
    #[arg(long)]
    dev: Vec<PathBuf>,
    /// Terms that the hybrid engine must do without, for ablations.
    #[arg(long, value_delimiter = ',')]
    without: Vec<String>,
    #[arg(short, long)]
    output: PathBuf,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let frames = arguments.frames.iter().map(|path| Frames::open(path)).collect::<Result<_, _>>()?;
    let mut weights = if arguments.gold.is_empty() {
        Weights::open(&arguments.output)?.with_untrained_interpolation()
    } else {
        Weights::untrained()
    };
    let resolver = Resolver::with_models(frames, Analyser::bundled()?, weights.clone())?;
    let term = |name: &String| {
        Term::ALL
            .into_iter()
            .filter(|&term| term != Term::Correction)
            .find(|term| term.name() == name)
            .context("no such term")
    };
    let without = arguments.without.iter().map(term).collect::<Result<Vec<_>, _>>()?;
    let gold = read_gold(&arguments.gold)?;
    if !gold.is_empty() {
        fit_tables(&resolver, &mut weights, &read_labels(&arguments.labels)?, &gold)?;
    }
    fit_interpolation(&resolver, &mut weights, &read_gold(&arguments.dev)?, &without)?;
    Ok(weights.save(&arguments.output)?)
}

#[derive(clap::Args)]
pub struct LabelArguments {
    /// The output of `sample`.
    passages: PathBuf,
    #[arg(long)]
    frames: PathBuf,
    #[arg(long, default_value = "large")]
    model_size: String,
    /// The index of the first passage to label.
    #[arg(long, default_value_t = 0)]
    start: usize,
    /// The maximum number of passages to label.
    #[arg(long)]
    count: usize,
}

/// Writes each labelled passage to standard output, serialised with postcard.
pub fn label_passages(arguments: &LabelArguments) -> anyhow::Result<()> {
    let resolver = Resolver::new(vec![Frames::open(&arguments.frames)?])?;
    let model_size = ModelSize::from_name(&arguments.model_size);
    let settings = Settings { model_size: model_size.context("no such model size")?, ..Settings::new(Engine::Hybrid) };
    let mut passages = iter_gold(std::slice::from_ref(&arguments.passages)).skip(arguments.start).take(arguments.count);
    let mut output = BufWriter::new(io::stdout().lock());
    loop {
        let batch = passages.by_ref().take(LABEL_BATCH_SIZE).collect::<Result<Vec<_>, _>>()?;
        if batch.is_empty() {
            return Ok(output.flush()?);
        }
        for labelled in map_documents(&resolver, &batch, |worker, passage| {
            LabelledDocument::new(worker, passage.clone(), settings)
        })? {
            output.write_all(&postcard::to_vec(&labelled)?)?;
        }
    }
}

fn read_labels(paths: &[PathBuf]) -> anyhow::Result<Vec<LabelledDocument>> {
    let mut documents = Vec::new();
    for path in paths {
        let bytes = std::fs::read(path).with_context(|| path.display().to_string())?;
        let mut remaining = &bytes[..];
        while !remaining.is_empty() {
            let document;
            (document, remaining) = postcard::take_from_bytes(remaining)?;
            documents.push(document);
        }
    }
    Ok(documents)
}

pub fn demonstratives(gold: &[PathBuf], frames: &Path, output: &Path) -> anyhow::Result<()> {
    let resolver = Resolver::new(vec![Frames::open(frames)?])?;
    let examples = renso_eval::demonstrative::examples(&resolver, &read_gold(gold)?, None)?;
    Ok(Bundle::train(&examples.iter().flatten().collect::<Vec<_>>())?.save(output)?)
}
