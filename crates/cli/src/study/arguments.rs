//! How every command names a study, and its scenarios.

use std::path::{Path, PathBuf};

use survlab_core::summary::{Level, StudySummary};
use survlab_report::{Cell, Table};
use survlab_runner::MOST_REPLICATIONS;
use survlab_runner::{IfUnable, Overrides, Study};

use crate::error::Error;
use crate::output;

#[derive(clap::Args)]
pub struct StudyArguments {
    /// The study's TOML file
    pub config: PathBuf,
    /// The results folder [default: results/<the file's name>]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The number of replications, in place of the file's `replications` or `precision`
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_REPLICATIONS)))]
    reps: Option<u32>,
    /// The random seed, in place of the file's `seed`
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Run only these methods: labels from the file, or names from `survlab methods`
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub methods: Vec<String>,
    /// The number of resamples for every method that can resample; 0 for none
    #[arg(long, value_name = "B")]
    resamples: Option<u32>,
    /// The study's text, in place of the file's.
    #[arg(skip)]
    pub text: Option<String>,
    /// The folder of the data frames that `text` names.
    #[arg(skip)]
    pub data_frames: Option<PathBuf>,
}

impl StudyArguments {
    pub fn overrides(&self) -> Overrides {
        let methods = self.methods.iter().map(|name| name.trim().to_owned());
        Overrides {
            replications: self.reps,
            seed: self.seed,
            methods: methods.collect(),
            resamples: self.resamples,
            data_frames: self.data_frames.clone(),
        }
    }

    pub fn load(&self) -> Result<Study, Error> {
        Ok(match &self.text {
            Some(text) => Study::parse(text, &self.config, &self.overrides())?,
            None => Study::load(&self.config, &self.overrides())?,
        })
    }

    /// The study, with its R and Python functions checked against their stored fits.
    pub fn load_with_sources(&self, if_unable: IfUnable) -> Result<Study, Error> {
        let mut study = self.load()?;
        let warn = |text: &str| output::warn(&[text.to_owned()]);
        study.check_sources(&self.folder(), if_unable, [&output::note, &warn])?;
        Ok(study)
    }

    pub fn folder(&self) -> PathBuf {
        let name = self.config.file_stem().unwrap_or_default();
        self.out.clone().unwrap_or(Path::new("results").join(name))
    }

    /// The words that give these arguments to another `survlab`.
    pub fn words(&self) -> Result<Vec<String>, Error> {
        let mut words = vec![format!("--out={}", text(&self.folder())?)];
        words.extend(self.reps.map(|reps| format!("--reps={reps}")));
        words.extend(self.seed.map(|seed| format!("--seed={seed}")));
        words.extend(self.methods.iter().map(|it| format!("--methods={it}")));
        words.extend(self.resamples.map(|count| format!("--resamples={count}")));
        words.extend(["--".to_owned(), text(&self.config)?]);
        Ok(words)
    }
}

/// A path that can stand in a script.
pub fn text(path: &Path) -> Result<String, Error> {
    let text = path.to_str().map(str::to_owned);
    text.ok_or_else(|| Error::Input(format!("the path {} is not UTF-8", path.display())))
}

/// An empty table whose rows are labelled by [`scenario_cells`].
pub fn scenario_table(
    title: &str,
    study: &StudySummary,
    varying: &[usize],
    more: &[&str],
) -> Table {
    let factors = varying.iter().map(|&factor| study.factors[factor].as_str());
    let labels = ["#", "scenario"].into_iter().chain(factors);
    Table::new(title, labels.chain(more.iter().copied()))
}

/// A scenario's number, its id, and its levels of the `varying` factors.
pub fn scenario_cells(study: &StudySummary, varying: &[usize], index: usize) -> Vec<Cell> {
    let scenario = &study.scenarios[index];
    let mut words = vec![(index + 1).to_string(), scenario.id.clone()];
    words.extend(varying.iter().map(|&at| scenario.levels[at].to_string()));
    words.into_iter().map(Cell::text).collect()
}

/// The one scenario that `wanted` names: by id, by number, or as `factor=level,...`.
pub fn find_scenario(study: &StudySummary, wanted: Option<&str>) -> Result<usize, Error> {
    let (scenarios, wanted) = (&study.scenarios, wanted.unwrap_or_default());
    if let Some(index) = scenarios.iter().position(|scenario| scenario.id == wanted) {
        return Ok(index);
    }
    let has_level = |levels: &[Level], condition: &str| {
        let (name, value) = condition.split_once('=')?;
        let factor = study.factors.iter().position(|it| it == name.trim())?;
        let (level, number) = (&levels[factor], value.trim().parse().ok());
        let same_number = number.is_some() && level.number() == number;
        Some(same_number || level.to_string() == value.trim())
    };
    let matches = |&index: &usize| {
        let mut conditions = wanted.split_terminator(',');
        wanted.parse() == Ok(index + 1)
            || conditions.all(|it| has_level(&scenarios[index].levels, it) == Some(true))
    };
    match (0..scenarios.len()).filter(matches).collect::<Vec<_>>()[..] {
        [index] => Ok(index),
        ref found => Err(Error::Input(format!(
            "{} scenarios match; give --scenario the id or number of one from \
             `survlab check`, or its levels, as in `n=500,censoring=0.1`",
            found.len()
        ))),
    }
}
