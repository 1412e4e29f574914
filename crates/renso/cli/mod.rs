//! The `renso` command: argument parsing, error hints and printing.

mod build;
mod columns;
mod documents;
mod eval;
mod experiment;
mod frames;
mod inputs;
mod kwja;
mod options;
mod pipeline;
mod resolve;
mod sweep;
mod table;
mod train;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::{CommandFactory, Parser, Subcommand};

/// Finds what Japanese text leaves unsaid: whose roof, the price of what, who did it.
#[derive(Parser)]
#[command(name = "renso", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: one for each core]
    #[arg(long = "threads", global = true, value_name = "N", value_parser = parse_thread_count)]
    thread_count: Option<usize>,
}

#[derive(Subcommand)]
enum Command {
    /// Find the bridging, argument and coreference links of a text
    Resolve(resolve::Arguments),
    /// Mine corpora into a .counts shard, or merge shards
    Mine(build::CorpusArgs),
    /// Build case frames from corpora or .counts shards
    Build(build::Arguments),
    /// List the files that mine and build read
    Inputs(inputs::Arguments),
    /// Inspect a frame file
    Frames(frames::Arguments),
    /// Score against a gold corpus
    Eval(eval::Arguments),
    /// Score at each of several salience decay rates
    Sweep(sweep::Arguments),
    /// Reproduce the tables and figures of the two papers on a gold corpus
    Experiment(experiment::Arguments),
    /// Learn from your corrections or gold files
    Train(train::Arguments),
    /// Replace the kwja command, with its flags and pipe protocol
    #[command(version)]
    Kwja(kwja::Arguments),
    /// Print a script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
}

fn parse_thread_count(text: &str) -> anyhow::Result<usize> {
    Ok(crate::validate_thread_count(text.parse()?)?)
}

/// Runs the command, and returns its exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    match run(Arguments::parse_from(arguments)).and_then(|succeeded| Ok(io::stdout().flush().map(|()| succeeded)?)) {
        Ok(succeeded) => u8::from(!succeeded),
        // A closed pipe, as with `head`, is not an error.
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            0
        }
        Err(error) => {
            report_error(&error);
            1
        }
    }
}

/// Returns whether every input was used.
fn run(Arguments { command, thread_count }: Arguments) -> anyhow::Result<bool> {
    let thread_count = thread_count.unwrap_or(0);
    if !matches!(command, Command::Resolve(_) | Command::Kwja(_)) {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count);
        // These commands alternate between serial and parallel stages, which then reuse one thread's memory.
        let is_staged = matches!(command, Command::Mine(_) | Command::Build(_));
        if is_staged { pool.use_current_thread() } else { pool }.build_global()?;
    }
    match command {
        Command::Resolve(arguments) => return resolve::run(arguments, thread_count),
        Command::Kwja(arguments) => return kwja::run(arguments, thread_count),
        Command::Completions { shell } => {
            // The generator would panic on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "renso", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
        Command::Mine(corpora) => build::mine(&corpora),
        Command::Build(arguments) => build::build(arguments),
        Command::Inputs(arguments) => inputs::run(&arguments),
        Command::Frames(arguments) => frames::run(arguments),
        Command::Eval(arguments) => eval::run(&arguments),
        Command::Sweep(arguments) => sweep::run(&arguments),
        Command::Experiment(arguments) => experiment::run(&arguments),
        Command::Train(arguments) => train::run(&arguments),
    }?;
    Ok(true)
}

/// Prints a message to stderr. Unlike `eprintln!`, it does not panic if stderr is closed.
fn report(message: impl std::fmt::Display) {
    _ = writeln!(io::stderr(), "renso: {message}");
}

/// Prints an error with its causes, and with the flag that can fix an input error.
fn report_error(error: &anyhow::Error) {
    let kind = error.chain().find_map(|cause| match cause.downcast_ref() {
        Some(renso_build::Error::Input(error)) => Some(&error.kind),
        _ => cause.downcast_ref::<renso_input::Error>().map(|error| &error.kind).or(cause.downcast_ref()),
    });
    report(format_args!("{error:#}{}", kind.map(format_hint).unwrap_or_default()));
}

/// The suffix of an error message that names a flag, or an empty string.
fn format_hint(kind: &renso_input::ErrorKind) -> String {
    let Some(hint) = kind.get_hint() else { return String::new() };
    let value = hint.example_value.map(|value| format!(" {value}")).unwrap_or_default();
    format!("; {} --{}{value}", hint.action, hint.option.replace('_', "-"))
}

/// Prints `message` with the usage, and exits with status 2.
fn exit_with_usage_error(message: &str) -> ! {
    Arguments::command().error(clap::error::ErrorKind::ArgumentConflict, message).exit()
}
