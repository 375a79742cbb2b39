//! `survlab replay`.

use std::path::PathBuf;

use survlab_core::summary::{MethodInfo, Record, StudySummary};
use survlab_core::{Frame, suggest};
use survlab_report::{Cell, Format, Table};
use survlab_runner::{IfUnable, MOST_REPLICATIONS};

use super::arguments::{StudyArguments, find_scenario};
use crate::error::Error;
use crate::output;

#[derive(clap::Args)]
pub struct Replay {
    #[command(flatten)]
    pub study: StudyArguments,
    /// The scenario, if there are several: its id, its number in `check`, or `n=500,censoring=0.1`
    #[arg(long)]
    scenario: Option<String>,
    /// The replication's number, as in the column `rep` of the results
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_REPLICATIONS)))]
    rep: u32,
    /// The method's label, if there are several
    #[arg(long)]
    method: Option<String>,
    /// Write the sample to this CSV file, in the form that the family's `survlab fit` reads
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
}

impl Replay {
    /// The sample alone, which needs no method.
    pub fn sample(&self) -> Result<Frame, Error> {
        let (path, overrides) = (&self.study.config, self.study.overrides());
        let study = match &self.study.text {
            Some(text) => survlab_runner::Study::parse_design(text, path, &overrides)?,
            None => self.study.load()?,
        };
        let scenario = find_scenario(&study.uncalibrated_plan().outline, self.scenario.as_deref())?;
        Ok(study.sample(scenario, self.rep - 1)?)
    }

    /// The scenario, the method and the replication that the arguments name, each counted from 0.
    pub fn fit_in(&self, outline: &StudySummary) -> Result<(usize, usize, u32), Error> {
        let scenario = find_scenario(outline, self.scenario.as_deref())?;
        let method = find_method(&outline.methods, self.method.as_deref())?;
        Ok((scenario, method, self.rep - 1))
    }

    /// The study, at the values that it has solved for if its search is finished.
    pub fn solved_study(&self) -> Result<survlab_runner::Study, Error> {
        let mut study = self.study.load_with_sources(IfUnable::Refuse)?;
        if study.is_unsolved() {
            let progress = study.search_progress(&self.study.folder())?;
            study = progress.solved.unwrap_or(study);
        }
        Ok(study)
    }

    pub fn execute(self) -> Result<(), Error> {
        let study = self.solved_study()?;
        let mut outline = study.uncalibrated_plan().outline;
        let (scenario, method, rep) = self.fit_in(&outline)?;
        let folder = self.study.folder();
        let replay = survlab_runner::replay(&study, &folder, scenario, method, rep)?;

        outline.methods[method].oracle = replay.oracle;
        let label = outline.methods[method].marked_label();
        let id = &outline.scenarios[scenario].id;
        let title = format!("{label} in scenario {id}, replication {}", self.rep);
        output::print(&match &replay.records {
            Ok(records) => crate::events::table_text(&table(&title, records)),
            Err(reason) => output::plain(&format!("{title}\nfailed: {reason}\n")),
        })?;
        output::message(match replay.matches_stored {
            Some(true) => "this is the stored result, to the last bit",
            Some(false) => "warning: this differs from the stored result",
            None => "no result is stored for this fit",
        });
        if let Some(path) = self.data {
            let data = replay.data.map_err(|failure| Error::Failure(failure.0))?;
            output::write_new(&path, &survlab_io::to_csv(&data))?;
            let (path, key) = (path.display(), replay.key);
            output::message(&format!(
                "wrote {path}. For a built-in method, `survlab fit` repeats the fit given the \
                 method's options, any that the design supplies (a known --propensity, a \
                 --horizon), and --seed {key}"
            ));
        }
        Ok(())
    }
}

fn find_method(methods: &[MethodInfo], wanted: Option<&str>) -> Result<usize, Error> {
    let labels = methods.iter().map(|method| method.label.as_str());
    let only = (wanted.is_none() && methods.len() == 1).then_some(0);
    only.or(labels.clone().position(|label| Some(label) == wanted))
        .ok_or_else(|| {
            let hint = suggest(wanted.unwrap_or_default(), labels);
            Error::Input(format!(
                "--method must name one of the study's methods; {hint}"
            ))
        })
}

fn table(title: &str, records: &[(String, Record)]) -> Table {
    let numbers = ["truth", "estimate", "se", "ci_lower", "ci_upper", "p_value"];
    let headings = [&["estimand"][..], &numbers, &["status", "message"]].concat();
    let mut table = Table::new(title, headings);
    for (name, it) in records {
        let numbers = [it.truth, it.estimate, it.se, it.lower, it.upper, it.p_value]
            .map(|value| value.map_or(Cell::Empty, |it| Cell::number(it, Format::Significant(6))));
        let words = [it.status.name(), it.message.as_deref().unwrap_or_default()].map(Cell::text);
        table.push([Cell::text(name)].into_iter().chain(numbers).chain(words));
    }
    table
}
