//! `survlab bridge`: the one command that the R and Python packages call.
//!
//! A package makes a folder for each call, and puts `request.json` and any data frames in it.
//! We answer with `reply.json`, whose `tables` name further files there. Data frames cross as
//! [packed columns](survlab_io::packed). Meanwhile each line of standard output is an
//! [event](events), and closing standard input stops the work as Ctrl-C does.

mod config;
mod fit;
mod formula;
mod intervals;
mod language;
mod listing;
mod place;
mod predict;
mod replay;
mod report;
mod study;
mod summarise;
mod words;

use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use survlab_io::packed::Packed;

use crate::error::Error;
use crate::{events, output, stop};
pub use language::Language;

const REQUEST: &str = "request.json";
const REPLY: &str = "reply.json";

#[derive(clap::Args)]
pub struct Bridge {
    folder: PathBuf,
}

#[derive(Deserialize)]
struct Request {
    /// The package's version.
    version: String,
    /// Whether someone is watching, so that progress may rewrite its line.
    live: bool,
    language: Language,
    #[serde(flatten)]
    call: Call,
}

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "snake_case")]
enum Call {
    RunStudy(study::StudyCall),
    CheckStudy(study::StudyCall),
    DrawSample(study::StudyCall),
    Replay(study::StudyCall),
    ListMethods(listing::ListCall),
    Summarise(summarise::SummariseCall),
    /// One of a study's own Parquet files.
    Unpack {
        file: PathBuf,
    },
    Fit(fit::FitCall),
    /// Asks which arguments of a fit are lists of terms.
    TermLists {
        fit: String,
    },
    Predict(predict::PredictCall),
    Intervals(intervals::IntervalCall),
}

/// A call's folder, and the tables that have been put there for the package.
struct Exchange {
    folder: PathBuf,
    language: Language,
    tables: serde_json::Map<String, Value>,
}

impl Bridge {
    pub fn execute(self) -> Result<(), Error> {
        std::thread::spawn(|| {
            io::copy(&mut io::stdin(), &mut io::sink()).ok();
            stop::request();
        });
        events::start(&self.folder);
        let answered = Exchange::answer(self.folder);
        answered.inspect_err(|error| events::fail(&output::plain(&error.to_string())))
    }
}

impl Exchange {
    fn answer(folder: PathBuf) -> Result<(), Error> {
        let request: Request = serde_json::from_str(&read(&folder.join(REQUEST))?)
            .map_err(|error| Error::Input(format!("the arguments cannot be read: {error}")))?;
        let ours = env!("CARGO_PKG_VERSION");
        if request.version != ours {
            return Err(Error::Failure(format!(
                "the package has version {} and the program {ours}; install the same of both",
                request.version
            )));
        }
        events::address(request.language, request.live);
        let mut exchange = Self {
            folder,
            language: request.language,
            tables: serde_json::Map::new(),
        };
        let mut reply = exchange.reply(request.call)?;
        reply["tables"] = json!(exchange.tables);
        output::write_file(&exchange.folder.join(REPLY), format!("{reply}\n"))
    }

    fn reply(&mut self, call: Call) -> Result<Value, Error> {
        match call {
            Call::RunStudy(call) => study::run(&call, self),
            Call::CheckStudy(call) => study::check(&call, self),
            Call::DrawSample(call) => study::draw(&call, self),
            Call::Replay(call) => replay::replay(&call, self),
            Call::ListMethods(call) => listing::list(call, self),
            Call::Summarise(call) => summarise::summarise(call, self),
            Call::Unpack { file } => {
                self.give("table", &Packed::of_parquet(&file)?)?;
                Ok(json!({}))
            }
            Call::Fit(call) => fit::fit(call, self),
            Call::TermLists { fit } => formula::term_lists(&fit),
            Call::Predict(call) => predict::predict(call, self),
            Call::Intervals(call) => intervals::at_level(&call),
        }
    }

    /// Copies a file to the call's folder as `name`, where no other run can replace it.
    fn keep(&self, file: &Path, name: &str) -> Result<PathBuf, Error> {
        let kept = self.folder.join(name);
        let failed = |error| Error::Failure(format!("cannot copy {}: {error}", file.display()));
        std::fs::copy(file, &kept).map_err(failed)?;
        Ok(kept)
    }

    fn give(&mut self, name: &str, table: &Packed) -> Result<(), Error> {
        let path = self.folder.join(format!("table-{}", self.tables.len()));
        let failed = |error| Error::Failure(format!("cannot write {}: {error}", path.display()));
        table.write(&path).map_err(failed)?;
        self.tables.insert(name.to_owned(), json!(path));
        Ok(())
    }
}

fn read(path: &Path) -> Result<String, Error> {
    std::fs::read_to_string(path)
        .map_err(|error| Error::Failure(format!("cannot read {}: {error}", path.display())))
}

fn read_json(path: &Path) -> Result<Value, Error> {
    serde_json::from_str(&read(path)?)
        .map_err(|error| Error::Failure(format!("cannot read {}: {error}", path.display())))
}
