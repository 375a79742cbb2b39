//! What a family of designs and its methods give the runner. `docs/architecture.md` has the recipe.

use std::cell::{Cell, RefCell};

use serde::{Deserialize, Serialize};
use survlab_core::Choice;
use survlab_core::options::{Given, Key, Options, Value};
use survlab_core::summary::{Fact, Measure};
use survlab_core::{Alternative, Covariates, Direction, Failure, Fit, Frame, StreamKey};
use survlab_generate::{Population, Truths};

use crate::config::grid::Replacement;
use crate::config::{ConfigError, Settings};
use crate::performance::Role;

/// The option that `--resamples` sets. It is no part of a fit's stream, so it changes no estimate.
pub(crate) const RESAMPLES: &str = "resamples";

/// The study's key for the side on which tests reject. A design has it unless it is two-sided.
pub(crate) const ALTERNATIVE: &str = "alternative";

/// The side on which the tests of `design` reject.
pub(crate) fn alternative(design: &Settings) -> Alternative {
    design.optional(ALTERNATIVE).unwrap_or_default()
}

/// The estimand or statistic `name` at one look of a trial, as in `log_hr:treatment@2`.
pub(crate) fn at_look(name: &str, look: impl std::fmt::Display) -> String {
    format!("{name}@{look}")
}

/// An estimand's name without its look: `log_hr:treatment@2` has the truth of `log_hr:treatment`.
pub(crate) fn at_any_look(estimand: &str) -> &str {
    estimand.rsplit_once('@').map_or(estimand, |(name, _)| name)
}

/// The `targets` as a table, in which factors have the levels that they have in `sample`.
pub(crate) fn with_levels_of(sample: &Frame, targets: &Covariates) -> Frame {
    let mut frame = targets.to_frame();
    for name in targets.names() {
        if let Some(levels) = sample.levels(name) {
            frame.set_levels(name, levels.clone());
        }
    }
    frame
}

/// A kind of simulation design. A value of the type is one scenario, ready to draw from.
pub(crate) trait Family: Population + Sized + Send + Sync + 'static {
    /// What methods see.
    type Sample;
    /// What scoring needs of one replication, and methods must not see.
    type Hidden;

    /// The value of `family` in a config.
    const NAME: &'static str;
    /// The model, in one sentence.
    const ABOUT: &'static str;
    /// Raise this when the same design and seed give another sample, truth or score.
    const VERSION: u32;
    /// The keys of `[design]`.
    const KEYS: &'static [Key];
    /// The keys that replace other keys.
    const REPLACEMENTS: &'static [Replacement] = &[];
    /// The options that every method has, for [`analyser`](Self::analyser) to read.
    const METHOD_KEYS: &'static [Key] = &[];

    /// Whether a prediction may be missing, as for a row that lacks a covariate.
    const PREDICTIONS_MAY_LACK: bool = false;

    /// Whether `alternative = "less"` means benefit wherever [`benefit`](Self::benefit) is known.
    const LESS_IS_BENEFIT: bool = false;

    /// Whether the family's methods code a cohort's factors themselves. If not, they are given
    /// indicators.
    const TAKES_FACTORS: bool = false;

    /// Validates and calibrates a scenario. This runs more than once, so keep it to milliseconds.
    fn new(design: &Settings) -> Result<Self, ConfigError>;

    /// Calibrated constants, for reports.
    fn facts(&self) -> Vec<Fact>;

    /// Sentences about the scenario, for `survlab check`.
    fn remarks(&self) -> Vec<String> {
        Vec::new()
    }

    /// What methods may estimate, and the scores, in the order of the tables.
    fn estimands(&self) -> Vec<Estimand>;

    /// Which measures mean something for an estimand, which a method may have named itself and so
    /// not be among those `listed`. It goes by names alone, and so also serves stored studies.
    fn role(_estimand: &str, _listed: &[String]) -> Role {
        Role::Effect
    }

    /// The way in which a treatment that does good moves an estimand, if that is known.
    fn benefit(_estimand: &str) -> Option<Direction> {
        None
    }

    /// The truths of the estimands that are population means, as a study could state them.
    fn truths(&self) -> Truths {
        Truths::default()
    }

    /// The names of a sample's columns, where methods choose among them and they are known.
    fn columns(&self) -> Option<&[String]> {
        None
    }

    /// Truths that the scenario fixes, but that take too long for [`estimands`](Self::estimands).
    /// Each fit asks for them, so keep them once they are worked out.
    fn costly_truths(&self) -> Vec<(&'static str, f64)> {
        Vec::new()
    }

    /// Says that fits will only be timed, so that truths need not be accurate.
    fn accept_rough_truths(&mut self) {}

    /// One replication, from streams below `key` alone.
    fn draw(&self, key: StreamKey) -> Result<Draw<Self>, Failure>;

    /// How the method of `setup` takes a whole replication. If that gives other estimands than one
    /// fit does, they replace those that the method has `declared`.
    fn analyser(
        _setup: &Setup<'_, Self>,
        fitter: Fitter<Self>,
        _declared: &mut Declaration,
    ) -> Result<Analyser<Self>, ConfigError> {
        Ok(fitting_once(fitter))
    }

    /// The sample as named columns, in the form that `survlab fit` reads.
    fn frame(sample: &Self::Sample) -> Frame;

    /// Judges a method's `predictions`: one for each row of `draw.targets`.
    fn score(&self, _draw: &Draw<Self>, _predictions: &[f64]) -> Vec<Score> {
        Vec::new()
    }
}

/// One replication of a scenario.
pub(crate) struct Draw<F: Family> {
    pub sample: F::Sample,
    /// The rows on which methods are asked to predict; there may be none.
    pub targets: Covariates,
    pub hidden: F::Hidden,
    /// Statistics of the sample whose means reports show, such as the share censored. They
    /// must not depend on a key that some method ignores.
    pub observed: Vec<(&'static str, f64)>,
}

/// What a family makes of a method's predictions.
pub(crate) enum Score {
    /// The value of the estimand that has this measure.
    Measured(Measure, f64),
    /// The truth of an estimand that depends on the fit, such as the value of its rule.
    Truth(&'static str, f64),
}

/// Something that methods estimate, or a score that their predictions get.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Estimand {
    pub name: String,
    /// The estimand's true value, if the scenario fixes one.
    pub truth: Option<f64>,
    pub score: Option<Measure>,
    /// Why the estimand has no truth, or how to read the truth that it has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Estimand {
    pub fn new(name: impl Into<String>, truth: Option<f64>) -> Self {
        Self {
            name: name.into(),
            truth: truth.filter(|truth| truth.is_finite()),
            score: None,
            note: None,
        }
    }

    /// An estimand with a truth, or with the reason why the scenario gives it none.
    pub fn explained(name: impl Into<String>, truth: Result<f64, String>) -> Self {
        Self {
            note: truth.as_ref().err().cloned(),
            ..Self::new(name, truth.ok())
        }
    }

    /// A score: `measure` of `name` in summaries, and the rows `name:measure` in replications.
    pub fn scored(name: &str, measure: Measure) -> Self {
        Self {
            score: Some(measure),
            ..Self::new(name, None)
        }
    }

    /// The estimand's name in chunks and in `replications.parquet`.
    pub fn row_name(&self) -> String {
        match self.score {
            Some(measure) => format!("{}:{}", self.name, measure.name()),
            None => self.name.clone(),
        }
    }
}

/// A method ready to run: from a sample, the rows to predict on, and its own streams.
pub(crate) type Fitter<F> = Box<
    dyn Fn(&<F as Family>::Sample, &Covariates, StreamKey) -> Result<Fit, Failure> + Send + Sync,
>;

/// What a method makes of a whole replication.
pub(crate) struct Analysed {
    pub fit: Fit,
    /// The method's own statistics, which are stored with those of the sample.
    pub statistics: Vec<(&'static str, f64)>,
    /// If a trial's efficacy bounds decide its test: whether that rejects at a share of its alpha.
    pub rejects_at: Option<Box<dyn Fn(f64) -> bool>>,
}

impl From<Fit> for Analysed {
    fn from(fit: Fit) -> Self {
        Self {
            fit,
            statistics: Vec::new(),
            rejects_at: None,
        }
    }
}

/// A method ready for a whole replication, with its own streams.
pub(crate) type Analyser<F> =
    Box<dyn Fn(&Draw<F>, StreamKey) -> Result<Analysed, Failure> + Send + Sync>;

/// The analyser that fits the sample once, as it is.
pub(crate) fn fitting_once<F: Family>(fitter: Fitter<F>) -> Analyser<F> {
    Box::new(move |draw, key| fitter(&draw.sample, &draw.targets, key).map(Analysed::from))
}

/// A fitter, or why the options give none.
pub(crate) type Built<F> = Result<Fitter<F>, ConfigError>;

/// A method's description.
#[derive(Clone, Debug)]
pub struct MethodEntry {
    /// The method's name in a study file.
    pub name: &'static str,
    /// What the method is, in one sentence.
    pub about: &'static str,
    /// The method's options.
    pub options: Vec<Key>,
    /// The method's numerics version. Raise it when the same sample and options give other bits, so
    /// that stored results are computed again.
    pub version: u32,
    /// Design keys that cannot change the method's results. Scenarios that differ only in these
    /// share its fits, so the keys must be [`Key::sharing_streams`].
    pub ignores: &'static [&'static str],
    /// The options and design keys that, when set, make the method depend on `ignores` after all.
    pub(crate) heeds_all_with: &'static [&'static str],
    /// The command that the method starts, if it is another program. `survlab check` shows the
    /// command, and does not run it.
    pub(crate) command: Option<fn(&Settings) -> String>,
}

impl MethodEntry {
    /// A method that depends on the whole design. An option `method` is left to its name.
    pub(crate) fn new(
        name: &'static str,
        version: u32,
        about: &'static str,
        options: &[Key],
    ) -> Self {
        Self {
            name,
            about,
            options: options
                .iter()
                .filter(|key| key.name != "method")
                .copied()
                .collect(),
            version,
            ignores: &[],
            heeds_all_with: &[],
            command: None,
        }
    }
}

/// A line of a family's catalogue.
pub(crate) struct Method<F: Family> {
    pub entry: MethodEntry,
    /// Turns options into a fitter, or refuses them. It runs for each scenario, more than once.
    pub build: fn(&Setup<'_, F>) -> Built<F>,
}

/// What a method says of itself as it is built.
#[derive(Clone, Debug, Default)]
pub(crate) struct Declaration {
    /// Whether the method's p-values are already on the side of the study's alternative.
    pub takes_sides: bool,
    /// Whether the method's efficacy bounds are given as numbers, and so exist at one level only.
    pub has_fixed_bounds: bool,
    /// The estimands that the method gives; empty if only a fit can tell.
    pub estimands: Vec<String>,
    /// The estimands whose truth is not the scenario's: each with its own, or why it has none.
    pub truths: Vec<(String, Result<f64, &'static str>)>,
}

/// What a method is built from.
pub(crate) struct Setup<'a, F> {
    /// The method's name in the catalogue.
    pub name: &'a str,
    pub options: &'a Settings,
    design: &'a Settings,
    scenario: &'a F,
    is_oracle: Cell<bool>,
    declaration: RefCell<Declaration>,
}

impl<'a, F> Setup<'a, F> {
    pub fn new(
        name: &'a str,
        options: &'a Settings,
        design: &'a Settings,
        scenario: &'a F,
    ) -> Self {
        Self {
            name,
            options,
            design,
            scenario,
            is_oracle: Cell::new(false),
            declaration: RefCell::default(),
        }
    }

    /// The options that are set, with the method's name as `method`.
    pub fn given(&self) -> Given {
        let mut given = self.options.given();
        given.insert("method".into(), Value::Text(self.name.to_owned()));
        given
    }

    /// The options `O`, from the values that the study sets for the method.
    pub fn read<O: Options>(&self) -> Result<O, ConfigError> {
        O::read(&self.given()).map_err(self.options.refuse())
    }

    /// The design's settings, for what an analyst would know, such as the time of interest.
    pub fn design(&self) -> &'a Settings {
        self.design
    }

    /// The scenario with its truth. Asking for it marks the method as an oracle in every table.
    pub fn truth(&self) -> &'a F {
        self.is_oracle.set(true);
        self.scenario
    }

    /// The scenario, for setting a method up and judging it. Nothing from it may reach a fit's numbers.
    pub fn scenario(&self) -> &'a F {
        self.scenario
    }

    /// The names of what methods may estimate, which say nothing of the truth.
    pub fn estimand_names(&self) -> Vec<String>
    where
        F: Family,
    {
        let estimands = self.scenario.estimands().into_iter();
        let estimated = estimands.filter(|it| it.score.is_none());
        estimated.map(|it| it.name).collect()
    }

    /// The names of a sample's columns, as [`Family::columns`] gives them.
    pub fn columns(&self) -> Option<&'a [String]>
    where
        F: Family,
    {
        self.scenario.columns()
    }

    pub fn declare(&self, declaration: Declaration) {
        self.declaration.replace(declaration);
    }

    pub fn declaration(&self) -> Declaration {
        self.declaration.take()
    }

    pub fn is_oracle(&self) -> bool {
        self.is_oracle.get()
    }
}
