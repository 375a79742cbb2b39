//! The arguments of `fit itr`.

use serde::Serialize;
use survlab_core::Choice;
use survlab_estimate::itr::{
    CensoringModel, ImputationModel, ItrOptions, Labelling, Method, OutcomeModel, Propensity,
    Score, Search,
};

use crate::error::Error;
use crate::fit::coding::COVARIATES_HELP;
use crate::fit::common::CommonArgs;
use crate::fit::word::{Word, words};

/// The default number of resamples, for the methods that can use them.
pub const RESAMPLES: usize = 200;

const PARTS: &str = "Parts of the method";

#[derive(Debug, clap::Args, Serialize)]
pub struct FitItr {
    /// The follow-up time. Rows with neither time nor event are unlabelled
    #[arg(long, value_name = "COL")]
    pub time: String,
    /// 1 for an event and 0 for censoring; or name the value that means an event
    #[arg(long, value_name = "COL[=VALUE]")]
    pub event: String,
    /// 1 for treated and 0 for control; or name the value that means treated
    #[arg(long, value_name = "COL[=VALUE]")]
    pub treatment: String,
    #[arg(long, value_name = "A,B", required = true, help = COVARIATES_HELP)]
    pub covariates: Vec<String>,
    /// The patients' ids, for the table of recommendations
    #[arg(long, value_name = "COL")]
    pub id: Option<String>,
    /// Use outcomes only where this formula is true; other rows are unlabelled
    #[arg(long, value_name = "FORMULA", allow_hyphen_values = true)]
    pub labelled: Option<String>,
    /// The probability of treatment, if a trial fixed it [default: estimated from the covariates]
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    propensity: Option<f64>,
    /// Count survival up to this time [default: the 90th percentile of the times]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    horizon: Option<f64>,
    /// How the rule is fitted
    #[arg(long, value_name = "NAME", value_parser = words::<Method>())]
    #[arg(default_value = ItrOptions::default().method.name())]
    method: Word<Method>,
    #[command(flatten)]
    #[serde(flatten)]
    pub common: CommonArgs,

    /// The model of the censoring time
    #[arg(long, value_name = "NAME", value_parser = words::<CensoringModel>(), help_heading = PARTS)]
    #[arg(default_value = ItrOptions::default().censoring_model.name())]
    censoring_model: Word<CensoringModel>,
    /// The model of the event time
    #[arg(long, value_name = "NAME", value_parser = words::<OutcomeModel>(), help_heading = PARTS)]
    #[arg(default_value = ItrOptions::default().outcome_model.name())]
    outcome_model: Word<OutcomeModel>,
    /// The model of which rows have labels [default: logistic for the value]
    #[arg(long, value_name = "NAME", value_parser = words::<Labelling>(), help_heading = PARTS)]
    labelling: Option<Word<Labelling>>,
    /// A score in place of the method's own
    #[arg(long, value_name = "NAME", value_parser = words::<Score>(), help_heading = PARTS)]
    score: Option<Word<Score>>,
    /// A search in place of the method's own
    #[arg(long, value_name = "NAME", value_parser = words::<Search>(), help_heading = PARTS)]
    search: Option<Word<Search>>,
    /// How ss predicts the scores of unlabelled rows
    #[arg(long, value_name = "NAME", value_parser = words::<ImputationModel>(), help_heading = PARTS)]
    #[arg(default_value = ItrOptions::default().imputation.name())]
    imputation: Word<ImputationModel>,
    /// The quantile of survival that the method quantile maximises
    #[arg(long, value_name = "Q", default_value_t = ItrOptions::default().level, help_heading = PARTS)]
    level: f64,
    /// Folds for cross-fitting the value; 0 for no value
    #[arg(long, value_name = "K", default_value_t = ItrOptions::default().folds, help_heading = PARTS)]
    #[arg(value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(..=1000))]
    folds: usize,
}

impl FitItr {
    pub fn options(&self) -> Result<ItrOptions, Error> {
        let (method, search) = (self.method.0, self.search.map(|word| word.0));
        if method != Method::Quantile && self.level != ItrOptions::default().level {
            let message = "--level is the quantile of --method quantile; intervals are always 95%";
            return Err(Error::Input(message.into()));
        }
        let has_intervals = method != Method::Quantile && search != Some(Search::Global);
        let options = ItrOptions {
            method,
            search,
            horizon: self.horizon,
            propensity: self
                .propensity
                .map_or(Propensity::Logistic, Propensity::Known),
            censoring_model: self.censoring_model.0,
            outcome_model: self.outcome_model.0,
            score: self.score.map(|word| word.0),
            imputation: self.imputation.0,
            labelling: self.labelling.map(|word| word.0),
            level: self.level,
            folds: self.folds,
            resamples: self
                .common
                .resamples_or(if has_intervals { RESAMPLES } else { 0 }),
            ..ItrOptions::default()
        };
        options.check().map_err(|failure| Error::Input(failure.0))?;
        Ok(options)
    }
}
