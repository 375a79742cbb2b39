//! The arguments of `fit ushape`.

use serde::Serialize;
use survlab_estimate::ushape::{Bandwidth, Interval, MceOptions, Search};

use crate::error::Error;
use crate::fit::coding::COVARIATES_HELP;
use crate::fit::common::CommonArgs;
use crate::fit::word::{Word, words};

/// The authors' number of resamples.
const RESAMPLES: usize = 500;

const PARTS: &str = "Parts of the method";

#[derive(Debug, clap::Args, Serialize)]
pub struct FitUShape {
    /// The follow-up time
    #[arg(long, value_name = "COL")]
    pub time: String,
    /// 1 for an event and 0 for censoring; or name the value that means an event
    #[arg(long, value_name = "COL[=VALUE]")]
    pub event: String,
    /// The measurement whose value of lowest risk is sought
    #[arg(long, value_name = "COL")]
    pub biomarker: String,
    #[arg(long, value_name = "A,B")]
    #[arg(help = format!("{COVARIATES_HELP}. They move the risk, but not the critical point"))]
    pub covariates: Vec<String>,
    /// Covariates of the falling arm; they move the critical point
    #[arg(long, value_name = "A,B")]
    pub left: Vec<String>,
    /// Covariates of the rising arm; one may be in --left too
    #[arg(long, value_name = "A,B")]
    pub right: Vec<String>,
    /// Give each value of this column its own critical point and right slope
    #[arg(long, value_name = "COL")]
    pub subgroups: Option<String>,
    /// The patient to report on; naming the biomarker asks for survival there [default: medians, and the commonest categories]
    #[arg(long, value_name = "COL=VALUE,...")]
    pub at: Vec<String>,
    /// Risk means an event by this time [default: the median of the times]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    pub horizon: Option<f64>,
    /// Find the biomarker values whose risk is at most this, a fraction such as 0.1
    #[arg(long, value_name = "R", allow_negative_numbers = true)]
    pub risk_limit: Option<f64>,
    /// Spread each biomarker value at random within its recording step
    #[arg(long)]
    pub jitter: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub common: CommonArgs,

    /// 60 greedy generations of differential evolution, or 150 exploring ones
    #[arg(long, value_name = "NAME", value_parser = words::<Search>(), default_value = "quick", help_heading = PARTS)]
    search: Word<Search>,
    /// Independent searches, of which the best is kept
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u8).range(1..=100), default_value_t = 3, help_heading = PARTS)]
    searches: u8,
    /// The bootstrap interval of a critical point
    #[arg(long, value_name = "NAME", value_parser = words::<Interval>(), default_value = "percentile", help_heading = PARTS)]
    interval: Word<Interval>,
    /// The risk curve's bandwidth: the authors' 1.06 sd(H) n^(-1/5), or half of it
    #[arg(long, value_name = "NAME", value_parser = words::<Bandwidth>(), default_value = "half", help_heading = PARTS)]
    bandwidth: Word<Bandwidth>,
}

impl FitUShape {
    pub fn options(&self) -> Result<MceOptions, Error> {
        if self
            .horizon
            .is_some_and(|time| !(time.is_finite() && time > 0.0))
        {
            return Err(Error::Input("--horizon must be a time above 0".into()));
        }
        if self
            .risk_limit
            .is_some_and(|risk| !(risk > 0.0 && risk < 1.0))
        {
            return Err(Error::Input(
                "--risk-limit must be between 0 and 1: write 10% as 0.1".into(),
            ));
        }
        Ok(MceOptions {
            search: self.search.0,
            searches: self.searches.into(),
            flat_top: true,
            bandwidth: self.bandwidth.0,
            resamples: self.common.resamples_or(RESAMPLES),
            interval: self.interval.0,
        })
    }
}
