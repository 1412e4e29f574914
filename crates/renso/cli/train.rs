//! `renso train`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::ValueEnum;

use super::options::{self, ModelArgs};
use crate::{ModelSize, train};

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// Corrections in the JSON of `resolve`, annotated KNP files, or directories of either
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// The output directory, for --model
    #[arg(short, long, value_name = "DIRECTORY")]
    output: PathBuf,
    /// Use only the documents whose ids this file lists, one a line
    #[arg(long, value_name = "FILE")]
    ids: Option<PathBuf>,
    /// The size of the encoder that you will resolve with
    #[arg(long, default_value = "base", value_parser = options::create_model_size_parser())]
    model_size: ModelSize,
    /// The format of the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    model_args: ModelArgs,
}

pub fn run(Arguments { inputs, output, ids, model_size, format, model_args }: &Arguments) -> anyhow::Result<()> {
    let files = model_args.to_files();
    train::check_output_directory(&files, output)?;
    let model = train::train(&files, &train::read_documents(inputs, ids.as_deref())?, *model_size)?;
    model.save(output)?;
    match format {
        Format::Text => write!(io::stdout(), "{}", model.report)?,
        Format::Json => writeln!(io::stdout(), "{}", serde_json::to_string(&model.report)?)?,
    }
    Ok(())
}
