//! The performance measures, whose formulas are in `docs/results.md`.

use serde::{Deserialize, Serialize};

use crate::Choice;

crate::choice! {
    /// A performance measure. Tables list measures in this order.
    #[derive(PartialOrd, Ord, Hash, Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    Measure {
        /// The mean estimate.
        Mean = "mean",
        /// The median estimate.
        Median = "median",
        /// The mean of estimate − truth.
        Bias = "bias",
        /// The median of estimate − truth.
        MedianBias = "median_bias",
        /// The mean of (estimate − truth)/truth.
        RelativeBias = "relative_bias",
        /// The standard deviation of the estimates.
        Sd = "sd",
        /// The mean standard error.
        Se = "se",
        /// The root mean squared standard error.
        ModelSe = "model_se",
        /// Model SE / SD − 1.
        RelativeSeError = "relative_se_error",
        /// The mean squared error.
        Mse = "mse",
        /// The root mean squared error.
        Rmse = "rmse",
        /// The mean absolute error.
        Mae = "mae",
        /// The share of intervals that hold the truth.
        Coverage = "coverage",
        /// The share of intervals that hold the mean estimate.
        BiasEliminatedCoverage = "bias_eliminated_coverage",
        /// The mean width of the intervals.
        IntervalWidth = "interval_width",
        /// For a log ratio, the geometric mean of the estimated ratios.
        Ratio = "ratio",
        /// For a log ratio, the median of the estimated ratios.
        MedianRatio = "median_ratio",
        /// For a log ratio, the geometric mean of the lower ends of the ratio's intervals.
        RatioLower = "ratio_lower",
        /// For a log ratio, the geometric mean of the upper ends of the ratio's intervals.
        RatioUpper = "ratio_upper",
        /// The share of all replications with a p-value below α.
        Power = "power",
        /// That share among the replications in which the test gave an answer, if some gave none.
        PowerAnswered = "power_answered",
        /// 1 − MSE / the reference method's MSE.
        Eff = "eff",
        /// The reference method's variance / this method's − 1.
        RelativePrecision = "relative_precision",
        /// The mean share of correct decisions on the rows that the rule was fitted to.
        Pcd = "pcd",
        /// The mean share of correct decisions on rows that the method has not seen.
        PcdFresh = "pcd_fresh",
        /// The mean loss of value against the optimal rule.
        Regret = "regret",
        /// The mean concordance of predicted risks in a test set.
        Concordance = "concordance",
        /// The mean Brier score of predicted risks in a test set.
        Brier = "brier",
        /// The mean calibration slope of predictions in a test set.
        CalibrationSlope = "calibration_slope",
    }
}

impl Measure {
    /// The measures that show a log ratio as a ratio.
    pub const RATIOS: [Self; 4] = [
        Self::Ratio,
        Self::MedianRatio,
        Self::RatioLower,
        Self::RatioUpper,
    ];

    /// The measure whose name or [`label`](Self::label) this is, in any letter case.
    ///
    /// # Errors
    /// A message with the closest name.
    pub fn parse(word: &str) -> Result<Self, String> {
        let is_word = |name: &str| name.eq_ignore_ascii_case(word.trim());
        let is_it = |it: &Self| is_word(it.name()) || is_word(it.label());
        Self::ALL.iter().copied().find(is_it).ok_or_else(|| {
            let hint = crate::suggest(word, Self::NAMES.iter().copied());
            format!("unknown measure `{word}`; {hint}")
        })
    }

    /// Whether it lies between 0 and 1.
    pub fn is_share(self) -> bool {
        use Measure::*;
        matches!(
            self,
            Coverage | BiasEliminatedCoverage | Power | PowerAnswered | Pcd | PcdFresh
        )
    }

    /// Whether it already compares a method with its reference.
    pub fn is_relative(self) -> bool {
        matches!(self, Self::Eff | Self::RelativePrecision)
    }

    /// Whether tables for people show it as a percentage. Files hold fractions.
    pub fn is_percentage(self) -> bool {
        use Measure::*;
        self.is_share()
            || matches!(
                self,
                RelativeBias | RelativeSeError | Eff | RelativePrecision
            )
    }

    /// Whether it is the mean of a score that a family gives to each fit's predictions.
    pub fn is_score(self) -> bool {
        matches!(
            self,
            Self::Pcd
                | Self::PcdFresh
                | Self::Regret
                | Self::Concordance
                | Self::Brier
                | Self::CalibrationSlope
        )
    }

    /// The heading in tables and plots.
    pub fn label(self) -> &'static str {
        match self {
            Self::Mean => "Mean",
            Self::Median => "Median",
            Self::Bias => "Bias",
            Self::MedianBias => "Median bias",
            Self::RelativeBias => "Relative bias",
            Self::Sd => "SD",
            Self::Se => "SE",
            Self::ModelSe => "Model SE",
            Self::RelativeSeError => "Relative error of SE",
            Self::Mse => "MSE",
            Self::Rmse => "RMSE",
            Self::Mae => "MAE",
            Self::Coverage => "CP",
            Self::BiasEliminatedCoverage => "Bias-eliminated CP",
            Self::IntervalWidth => "Interval width",
            Self::Ratio => "Ratio",
            Self::MedianRatio => "Median ratio",
            Self::RatioLower => "Lower limit",
            Self::RatioUpper => "Upper limit",
            Self::Power => "Power",
            Self::PowerAnswered => "Power if answered",
            Self::Eff => "EFF",
            Self::RelativePrecision => "Relative precision",
            Self::Pcd => "PCD",
            Self::PcdFresh => "Fresh PCD",
            Self::Regret => "Regret",
            Self::Concordance => "C",
            Self::Brier => "Brier score",
            Self::CalibrationSlope => "Calibration slope",
        }
    }
}

/// The three ways in which a measure is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// On the method's own replications.
    Own,
    /// On the replications that all methods have, where they lose different ones.
    Common,
    /// Less the reference's, on the replications that both have.
    Paired,
}

/// The value of a measure. One that cannot be computed is `None`, never NaN.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    /// What was measured.
    pub measure: Measure,
    /// Its value.
    pub value: Option<f64>,
    /// Its Monte Carlo standard error.
    pub mcse: Option<f64>,
    /// The replications behind it: those that are ok and have what the measure needs, or for
    /// power all.
    pub n_used: u64,
}
