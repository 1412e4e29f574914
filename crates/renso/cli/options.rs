//! Flags that several commands share.

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::{Document, Engine, Files, Given, Resolver, Settings};
use anyhow::Context;
use clap::ValueEnum;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use renso_input::{Encoding, Format, ReadOptions, parse_encoding};
use renso_parse::Analyser;
use renso_resolve::demonstrative::Typing;
use renso_resolve::{Ablation, ModelSize, ZeroAnaphora};
use renso_store::Output;
use same_file::Handle;

pub fn format_path(path: &Path) -> String {
    path.display().to_string()
}

/// Without this check, `renso resolve a.txt >> a.txt` would read its own output indefinitely.
pub fn reject_output_as_input(inputs: &[PathBuf]) {
    let output = Handle::stdout().ok().filter(|out| out.as_file().metadata().is_ok_and(|file| file.is_file()));
    let is_output = |path: &&PathBuf| path.is_file() && Handle::from_path(path).ok() == output;
    if let Some(path) = inputs.iter().filter(|_| output.is_some()).find(is_output) {
        super::exit_with_usage_error(&format!("{}: the output is also an input", format_path(path)));
    }
}

pub fn save_svg(path: &Path, text: &str) -> anyhow::Result<()> {
    let write = |mut out: Output| out.write_all(text.as_bytes()).and_then(|()| out.commit());
    Output::create(path, "SVG", b"<svg").and_then(write).context(format_path(path))
}

#[derive(clap::Args)]
pub struct InputArgs {
    /// The input format [default: by extension or first bytes, or else text]
    #[arg(long, value_name = "FORMAT", value_parser = create_format_parser())]
    pub from: Option<Format>,
    /// The column or key of the text [default: text, content, or a table's only string column]
    #[arg(long, value_name = "NAME")]
    field: Option<String>,
    /// The column or key of the id [default: id]
    #[arg(long, value_name = "NAME")]
    id_field: Option<String>,
    /// The files' encoding, such as shift_jis or euc-jp [default: UTF-8, or what a byte-order mark says]
    #[arg(long, value_name = "LABEL", value_parser = parse_encoding)]
    encoding: Option<&'static Encoding>,
}

impl InputArgs {
    pub fn to_options(&self) -> ReadOptions {
        let (field, id_field) = (self.field.clone(), self.id_field.clone());
        ReadOptions { format: self.from, field, id_field, encoding: self.encoding, ..ReadOptions::default() }
    }
}

fn create_format_parser() -> impl TypedValueParser<Value = Format> {
    let values = Format::ALL.map(|(_, name, description)| PossibleValue::new(name).help(description));
    PossibleValuesParser::new(values).try_map(|name| Format::from_name(&name).ok_or("unknown format"))
}

#[derive(clap::Args)]
pub struct ModelDirectoryArgs {
    /// An output directory of `renso train`, to use instead of the bundled models
    #[arg(long, value_name = "DIRECTORY")]
    pub model: Option<PathBuf>,
    /// Nouns to keep as one word: a table of word, and optionally reading and category
    #[arg(long, value_name = "FILE")]
    user_dictionary: Option<PathBuf>,
}

impl ModelDirectoryArgs {
    pub fn to_files(&self) -> Files {
        Files { model: self.model.clone(), user_dictionary: self.user_dictionary.clone(), ..Files::default() }
    }

    pub fn load_analyser(&self) -> anyhow::Result<Analyser> {
        Ok(self.to_files().load_analyser()?)
    }
}

#[derive(clap::Args)]
pub struct ModelArgs {
    /// A frame file to use in addition to the bundled frames; may be repeated
    #[arg(long, value_name = "FILE")]
    frames: Vec<PathBuf>,
    /// Exclude the bundled frames
    #[arg(long)]
    no_bundled_frames: bool,
    #[command(flatten)]
    pub model: ModelDirectoryArgs,
}

impl ModelArgs {
    pub fn to_files(&self) -> Files {
        Files { frames: self.frames.clone(), no_bundled_frames: self.no_bundled_frames, ..self.model.to_files() }
    }

    pub fn load_resolver(&self) -> anyhow::Result<Resolver> {
        Ok(self.to_files().resolver()?)
    }
}

pub fn create_engine_parser() -> impl TypedValueParser<Value = Engine> {
    let description = [
        "Case frames, salience and a context encoder: the most accurate",
        "Sasano and Kurohashi's model (2009): the fastest",
        "Their baseline: the most salient entity",
        "Their other baseline: any entity",
        "The rules of Murata, Isahara and Nagao (1999)",
    ];
    let values = Engine::ALL
        .into_iter()
        .zip(description)
        .map(|(engine, description)| PossibleValue::new(engine.name()).help(description));
    PossibleValuesParser::new(values).try_map(|name| Engine::from_name(&name).ok_or("not an engine"))
}

pub fn create_model_size_parser() -> impl TypedValueParser<Value = ModelSize> {
    let names = PossibleValuesParser::new(ModelSize::ALL.map(ModelSize::name));
    names.try_map(|name| ModelSize::from_name(&name).ok_or("not a model size"))
}

fn create_typing_parser() -> impl TypedValueParser<Value = Typing> {
    PossibleValuesParser::new(Typing::all().map(Typing::name))
        .try_map(|name| Typing::from_name(&name).ok_or("unknown demonstrative model"))
}

#[derive(clap::Args)]
pub struct EngineArgs {
    #[arg(long, default_value = "hybrid", value_parser = create_engine_parser())]
    engine: Engine,
    /// The size of the hybrid engine's encoder; a size that is not bundled selects the largest that is, now tiny
    #[arg(long, default_value = "base", value_parser = create_model_size_parser())]
    model_size: ModelSize,
    /// How この, その and あの phrases get their anaphora type [default: informed for hybrid, else links]
    #[arg(long, value_name = "MODEL", value_parser = create_typing_parser())]
    demonstratives: Option<Typing>,
    /// Exclude links with a lower probability [default: 0.6 for filled and standalone, else none]
    #[arg(long, value_name = "P", value_parser = parse_unit_interval)]
    pub min_probability: Option<f32>,
    /// The seed of --engine random
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
}

impl EngineArgs {
    pub fn to_settings(&self, alpha: Option<f32>) -> Settings {
        let defaults = Settings::new(self.engine);
        Settings {
            model_size: self.model_size,
            alpha: alpha.unwrap_or(defaults.alpha),
            typing: self.demonstratives.unwrap_or(defaults.typing),
            min_probability: self.min_probability.unwrap_or(0.0),
            seed: self.seed.into(),
            ..defaults
        }
    }
}

#[derive(clap::Args)]
pub struct SalienceArgs {
    /// The rate at which salience decays at each sentence, from 0 to 1 [default: 0.7 for hybrid, else 0.5]
    #[arg(long, value_name = "A", value_parser = parse_unit_interval)]
    pub alpha: Option<f32>,
}

#[derive(clap::Args)]
pub struct AblationArgs {
    /// Do not generalise the examples of frames to categories
    #[arg(long)]
    no_categories: bool,
    /// Do not generalise the examples of frames to named-entity classes
    #[arg(long)]
    no_named_entities: bool,
    /// The source of predicates' omitted arguments
    #[arg(long, value_enum, default_value = "automatic")]
    zero_anaphora: ZeroAnaphoraName,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ZeroAnaphoraName {
    Off,
    #[value(alias = "auto")]
    Automatic,
    Gold,
}

impl AblationArgs {
    pub fn to_ablation(&self, given: Given) -> Ablation {
        if self.zero_anaphora == ZeroAnaphoraName::Gold && given < Given::Words {
            super::exit_with_usage_error("--zero-anaphora gold needs --given words, syntax or coreference");
        }
        let zero_anaphora = match self.zero_anaphora {
            ZeroAnaphoraName::Off => ZeroAnaphora::Off,
            ZeroAnaphoraName::Automatic => ZeroAnaphora::Automatic,
            ZeroAnaphoraName::Gold => ZeroAnaphora::Given,
        };
        Ablation { no_categories: self.no_categories, no_named_entities: self.no_named_entities, zero_anaphora }
    }
}

#[derive(clap::Args)]
pub struct GoldArgs {
    /// Annotated KNP files, or directories of them
    #[arg(value_name = "GOLD", required = true)]
    gold: Vec<PathBuf>,
    /// Use only the documents whose ids this file lists, one a line, such as KWDLC's id/split_for_pas/test.id
    #[arg(long, value_name = "FILE")]
    ids: Option<PathBuf>,
}

impl GoldArgs {
    pub fn read(&self) -> anyhow::Result<Vec<Document>> {
        Ok(renso_eval::read_split(&self.gold, self.ids.as_deref())?)
    }
}

pub fn parse_unit_interval(text: &str) -> Result<f32, &'static str> {
    let value = text.trim().parse().ok().and_then(|value| crate::validate_unit_interval("value", value).ok());
    value.ok_or("expected a number from 0 to 1")
}

#[derive(Clone, Copy, ValueEnum)]
pub enum GivenName {
    /// Only the characters
    Text,
    /// Sentences, morphemes and phrase boundaries
    Words,
    /// Also dependencies and named entities
    Syntax,
    /// Also coreference
    Coreference,
}

impl From<GivenName> for Given {
    fn from(name: GivenName) -> Self {
        match name {
            GivenName::Text => Self::Text,
            GivenName::Words => Self::Words,
            GivenName::Syntax => Self::Syntax,
            GivenName::Coreference => Self::Coreference,
        }
    }
}
