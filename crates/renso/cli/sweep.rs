//! `renso sweep`.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::Settings;
use anyhow::Context;
use clap::ValueEnum;
use renso_eval::{MetricCounts, SweepEstimate};
use serde_json::json;

use super::options::{self, AblationArgs, EngineArgs, GivenName, GoldArgs, ModelArgs};
use super::table::{self, format_score};

const SIGNIFICANCE_LEVEL: f64 = 0.05;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum Format {
    #[default]
    Table,
    Csv,
    Json,
}

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    corpus: GoldArgs,
    /// The decay rates: FROM:TO:STEP, or a list such as 0.3,0.5
    #[arg(long, value_name = "RATES", default_value = "0:1:0.1", value_parser = parse_rates)]
    alpha: std::vec::Vec<f32>,
    /// The gold annotation level that the resolver receives
    #[arg(long, value_enum, default_value = "coreference")]
    given: GivenName,
    /// The row of `renso eval` to report
    #[arg(long, default_value = "associative", value_parser = ["associative", "bridging", "bridging/zero", "arguments", "arguments/zero", "coreference"])]
    row: String,
    /// Draw precision, recall and F1 in this SVG file
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    engine_args: EngineArgs,
    #[command(flatten)]
    ablations: AblationArgs,
    #[command(flatten)]
    model_args: ModelArgs,
}

fn parse_rates(text: &str) -> Result<Vec<f32>, &'static str> {
    let &[from, to, step] = &text.split(':').collect::<Vec<_>>()[..] else {
        return text.split(',').map(options::parse_unit_interval).collect();
    };
    let (from, to, step) =
        (options::parse_unit_interval(from)?, options::parse_unit_interval(to)?, options::parse_unit_interval(step)?);
    if from > to || step < 0.001 {
        return Err("expected FROM:TO:STEP, with FROM <= TO and STEP >= 0.001");
    }
    // Rounding keeps 0.1 + 0.2 from printing as 0.30000001, and from missing TO.
    Ok((0..).map(|count| ((from + count as f32 * step) * 1e4).round() / 1e4).take_while(|&rate| rate <= to).collect())
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let Arguments { corpus, alpha, given, row, plot, format, engine_args, ablations, model_args } = arguments;
    if plot.as_ref().is_some_and(|path| renso_input::extension(path) != "svg") {
        super::exit_with_usage_error("--plot needs a file name that ends in .svg");
    }
    let ablation = ablations.to_ablation((*given).into());
    let settings: Vec<_> =
        alpha.iter().map(|&alpha| Settings { ablation, ..engine_args.to_settings(Some(alpha)) }).collect();
    let by_setting =
        renso_eval::sweep_documents(&model_args.load_resolver()?, &corpus.read()?, (*given).into(), &settings)?;
    let metrics: Vec<MetricCounts> = by_setting.iter().map(|documents| documents.iter().sum()).collect();
    let points: Vec<_> = alpha
        .iter()
        .map(|&alpha| (f64::from(alpha) * 1e4).round() / 1e4)
        .zip(metrics.iter().map(|metrics| metrics.get_row(row)))
        .collect();
    let (best_index, estimates) = renso_eval::bootstrap_sweep(row, &by_setting);
    let &(best_alpha, best_counts) = points.get(best_index).context("--alpha is empty")?;
    let tied_alphas: Vec<_> = (0..points.len())
        .filter(|&index| index != best_index && estimates[index].p >= SIGNIFICANCE_LEVEL)
        .map(|index| points[index].0)
        .collect();
    if let Some(path) = plot {
        options::save_svg(path, &renso_eval::plot("decay rate α", &format!("{row} (%)"), &points)?)?;
    }
    if *format == Format::Json {
        let create_result = |index: usize| {
            let SweepEstimate { low, high, p } = estimates[index];
            json!({ "alpha": points[index].0, "low": low, "high": high, "p": p, "scores": metrics[index] })
        };
        let results: Vec<_> = (0..points.len()).map(create_result).collect();
        let output = json!({ "row": row, "best_alpha": best_alpha, "tied_alphas": tied_alphas, "results": results });
        return Ok(writeln!(io::stdout(), "{output}")?);
    }
    let format_row = |(&(alpha, counts), &SweepEstimate { low, high, p })| {
        [table::format_counts(alpha, counts), vec![format_score(low), format_score(high), format!("{p:.3}")]].concat()
    };
    let rows: Vec<_> = points.iter().zip(&estimates).map(format_row).collect();
    let header = [&["alpha"][..], &table::COUNT_COLUMNS, &["low", "high", "p"]].concat();
    table::write(&header, &rows, *format == Format::Csv)?;
    let mut summary = format!("best α: {best_alpha} ({row} F1 {:.2})", best_counts.f1());
    if !tied_alphas.is_empty() {
        let alphas: Vec<_> = tied_alphas.iter().map(f64::to_string).collect();
        summary += &format!(", not distinguishable from {} (p ≥ {SIGNIFICANCE_LEVEL})", alphas.join(", "));
    }
    match format {
        Format::Csv => super::report(summary),
        _ => writeln!(io::stdout(), "{summary}")?,
    }
    Ok(())
}
