//! The `survlab` command line: arguments, progress and exit codes.

mod bridge;
mod error;
mod events;
mod fit;
mod flags;
mod output;
mod reference;
mod stop;
mod study;
mod summarise;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::Error;

/// A replication makes hundreds of short-lived columns, on every thread at once.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Monte Carlo studies of survival methods, and the same estimators on your own data.
#[derive(Parser)]
#[command(name = "survlab", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The number of threads [default: SLURM_CPUS_PER_TASK, or one for each CPU]
    #[arg(long, global = true, value_name = "N", display_order = 100)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=4096))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    /// Write a commented starter study, or one of the studies that ship with survlab
    New(study::New),
    /// Validate a study, and list its scenarios, calibrated rates and cost
    Check(study::Check),
    /// Run or resume a study, and print its tables
    Run(study::Run),
    /// List the families of designs and their methods, with every key and option
    Methods(study::Methods),
    /// Show which fits of a study are done, missing and failed
    Status(study::Status),
    /// Write and print the tables of the fits in a results folder, without computing new fits
    Tables(study::Tables),
    /// Fit one method to one replication again, and export its data
    Replay(study::Replay),
    /// Submit a study's missing fits to SLURM, with a job that then writes its tables
    Submit(study::Submit),
    /// Make a study's tables and plots from per-replication results that another program wrote
    Summarise(Box<summarise::Summarise>),
    /// Apply an estimator to your own data
    #[command(subcommand)]
    Fit(Box<fit::Fit>),
    /// Apply a saved treatment rule to new patients
    Predict(fit::Predict),
    /// Repeat the METABRIC analysis of Li, Chen, Li and Zhou, beside the default analysis
    Metabric(fit::Arguments<survlab_analyse::metabric::MetabricOptions>),
    /// Print the JSON Schema of study files, for completion in editors
    Schema,
    /// Print a script that completes survlab's commands in a shell
    Completions {
        /// The shell to write the script for
        shell: clap_complete::Shell,
    },
    /// Answer a call from the R or Python package
    #[command(hide = true)]
    Bridge(bridge::Bridge),
}

/// The stack of the main thread on Linux, for which the limits on nesting are set. Windows gives 1 MB.
const STACK_BYTES: usize = 8 << 20;

fn main() -> ExitCode {
    if let Some(folder) = survlab_runner::guarded_folder() {
        // A scheduler signals every process of a job, and the guard must outlast survlab.
        stop::heed_requests().ok();
        survlab_runner::guard(&folder);
        return ExitCode::SUCCESS;
    }
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    let running = thread
        .spawn(run_command)
        .expect("a first thread can be started");
    running.join().unwrap_or(ExitCode::FAILURE)
}

fn run_command() -> ExitCode {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        // A damaged Parquet page gets our message, not the decoder's.
        if std::thread::current().name() != Some(survlab_io::DECODER_THREAD) {
            report(panic);
        }
    }));
    let cli = Cli::parse();
    let _workers = survlab_runner::WorkerScope::guarded();
    let started = match cli.command {
        // A package's request says how many threads to start.
        Command::Bridge(_) => Ok(()),
        _ => start_threads(cli.threads),
    };
    match started.and_then(|()| execute(cli.command)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            output::message(&format!("error: {error}"));
            error.exit_code()
        }
    }
}

fn execute(command: Command) -> Result<(), Error> {
    match command {
        Command::New(command) => command.execute(),
        Command::Check(command) => command.execute(),
        Command::Run(command) => command.execute(),
        Command::Methods(command) => command.execute(),
        Command::Status(command) => command.execute(),
        Command::Tables(command) => command.execute(),
        Command::Replay(command) => command.execute(),
        Command::Submit(command) => command.execute(),
        Command::Summarise(command) => command.execute(),
        Command::Fit(command) => command.execute(),
        Command::Predict(command) => command.execute(),
        Command::Metabric(command) => command.execute(),
        Command::Bridge(command) => command.execute(),
        Command::Schema => output::print(&format!("{:#}\n", survlab_runner::schema())),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "survlab", &mut script);
            output::print(&String::from_utf8_lossy(&script))
        }
    }
}

/// Starts the thread pool. A SLURM task may see every CPU of its node, though it was given only some.
fn start_threads(asked: Option<u16>) -> Result<(), Error> {
    let allotted = || std::env::var("SLURM_CPUS_PER_TASK").ok()?.parse().ok();
    let threads = asked.or_else(allotted).map_or(0, usize::from);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
    pool.build_global()
        .map_err(|error| Error::Failure(format!("cannot start threads: {error}")))
}
