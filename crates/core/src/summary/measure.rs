//! The performance measures. Their doc comments are their definitions in the reference.

use serde::{Deserialize, Serialize};

use crate::Choice;

crate::choice! {
    /// A performance measure. Tables list measures in this order.
    #[derive(PartialOrd, Ord, Hash, Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    Measure {
        /// The mean of the estimates b.
        Mean = "mean",
        /// The median of the estimates b.
        Median = "median",
        /// The mean of b − θ, the estimate minus the truth.
        Bias = "bias",
        /// The median of b − θ.
        MedianBias = "median_bias",
        /// The mean of (b − θ)/θ, where θ ≠ 0.
        RelativeBias = "relative_bias",
        /// The empirical standard error S: the standard deviation of the estimates.
        Sd = "sd",
        /// The mean of the estimated standard errors s.
        Se = "se",
        /// The model standard error M = √mean(s²).
        ModelSe = "model_se",
        /// The relative error of the model standard error, M/S − 1.
        RelativeSeError = "relative_se_error",
        /// The mean squared error, mean((b − θ)²).
        Mse = "mse",
        /// The root mean squared error, √MSE.
        Rmse = "rmse",
        /// The mean absolute error, mean(|b − θ|).
        Mae = "mae",
        /// The coverage probability: the share p of 95% intervals that contain θ.
        Coverage = "coverage",
        /// The share p of 95% intervals that contain θ + bias.
        BiasEliminatedCoverage = "bias_eliminated_coverage",
        /// The mean of U − L, for the 95% interval (L, U).
        IntervalWidth = "interval_width",
        /// For a log ratio, the geometric mean of the estimated ratios, exp(mean(b)).
        Ratio = "ratio",
        /// For a log ratio, the median of the estimated ratios, exp(median(b)).
        MedianRatio = "median_ratio",
        /// For a log ratio, the geometric mean of the lower confidence limits, exp(mean(L)).
        RatioLower = "ratio_lower",
        /// For a log ratio, the geometric mean of the upper confidence limits, exp(mean(U)).
        RatioUpper = "ratio_upper",
        /// The share p of all replications with a p-value below `alpha`. Without an effect, this
        /// is the type I error.
        Power = "power",
        /// The share p of rejections among the replications in which the test gave an answer. It
        /// is given only if some gave none.
        PowerAnswered = "power_answered",
        /// 1 − R, where R = mean(A)/mean(B), and A and B are the squared errors of the method and
        /// of its reference method.
        Eff = "eff",
        /// Q − 1, where Q is the variance of the reference method's estimates divided by S².
        RelativePrecision = "relative_precision",
        /// The percentage of correct decisions of a treatment rule, on the rows that it was fitted to.
        Pcd = "pcd",
        /// The percentage of correct decisions of a treatment rule, on rows that it has not seen.
        PcdFresh = "pcd_fresh",
        /// The mean loss of value of a treatment rule against the optimal rule.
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

    /// The measure whose name or [`label`](Self::label) is `word`, in any letter case.
    ///
    /// # Errors
    /// A message with the closest name.
    pub fn parse(word: &str) -> Result<Self, String> {
        let is_word = |name: &str| name.eq_ignore_ascii_case(word.trim());
        let is_named = |it: &Self| is_word(it.name()) || is_word(it.label());
        Self::ALL.iter().copied().find(is_named).ok_or_else(|| {
            let hint = crate::suggest(word, Self::NAMES.iter().copied());
            format!("unknown measure `{word}`; {hint}")
        })
    }

    /// Whether the measure lies between 0 and 1.
    pub fn is_share(self) -> bool {
        use Measure::*;
        matches!(
            self,
            Coverage | BiasEliminatedCoverage | Power | PowerAnswered | Pcd | PcdFresh
        )
    }

    /// Whether the measure already compares a method with its reference.
    pub fn is_relative(self) -> bool {
        matches!(self, Self::Eff | Self::RelativePrecision)
    }

    /// Whether tables for people show the measure as a percentage. Files hold fractions.
    pub fn is_percentage(self) -> bool {
        use Measure::*;
        self.is_share()
            || matches!(
                self,
                RelativeBias | RelativeSeError | Eff | RelativePrecision
            )
    }

    /// Whether the measure is the mean of a score that a family gives to each fit's predictions.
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

    /// The formula of the measure's Monte Carlo standard error over n replications, in the symbols
    /// of its [`meaning`](Choice::meaning).
    pub fn monte_carlo_se(self) -> &'static str {
        use Measure::*;
        match self {
            Mean => "S/√n",
            Median => "(q₊ − q₋)/(2z), from the quantiles of b at ½ ± z/(2√n), with z = 1.96",
            Bias => "sd(b − θ)/√n",
            MedianBias => "as for `median`, from the quantiles of b − θ",
            RelativeBias => "sd((b − θ)/θ)/√n",
            Sd => "S/√(2(n − 1))",
            Se => "sd(s)/√n",
            ModelSe => "√(var(s²)/(4nM²))",
            RelativeSeError => "(M/S)·√((SE of M/M)² + (SE of S/S)²)",
            Mse => "sd((b − θ)²)/√n",
            Rmse => "(SE of MSE)/(2·RMSE)",
            Mae => "sd(|b − θ|)/√n",
            Coverage | BiasEliminatedCoverage | Power | PowerAnswered => "√(p(1 − p)/n)",
            IntervalWidth => "sd(U − L)/√n",
            Ratio | MedianRatio | RatioLower | RatioUpper => {
                "the value times the SE of its logarithm"
            }
            Eff => "sd(A − R·B)/(√n·mean(B))",
            RelativePrecision => {
                "2Q·√((1 − ρ²)/(n − 1)), where ρ is the correlation of the two methods' estimates"
            }
            Pcd | PcdFresh | Regret | Concordance | Brier | CalibrationSlope => {
                "sd/√n, with the sd over the replications"
            }
        }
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
    /// Minus the reference method's value, on the replications that both have.
    Paired,
}

/// The value of a measure. One that cannot be computed is `None`, never NaN.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    /// What was measured.
    pub measure: Measure,
    /// The measure's value.
    pub value: Option<f64>,
    /// The value's Monte Carlo standard error.
    pub mcse: Option<f64>,
    /// The number of replications used: all for power, and otherwise the ones that are ok and have
    /// what the measure needs.
    pub n_used: u64,
}
