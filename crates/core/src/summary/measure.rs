//! The performance measures, whose formulas are in `docs/results.md`.

use serde::{Deserialize, Serialize};

/// A performance measure. Tables list measures in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// The mean estimate.
    Mean,
    /// The mean of estimate − truth.
    Bias,
    /// The mean of (estimate − truth)/truth.
    RelativeBias,
    /// The standard deviation of the estimates.
    Sd,
    /// The mean standard error.
    Se,
    /// The root mean squared standard error.
    ModelSe,
    /// Model SE / SD − 1.
    RelativeSeError,
    /// The mean squared error.
    Mse,
    /// The share of intervals that hold the truth.
    Coverage,
    /// The share of intervals that hold the mean estimate.
    BiasEliminatedCoverage,
    /// The share of p-values below α.
    Power,
    /// 1 − MSE / the reference method's MSE.
    Eff,
    /// The reference method's variance / this method's − 1.
    RelativePrecision,
    /// The mean share of correct decisions.
    Pcd,
    /// The mean loss of value against the optimal rule.
    Regret,
    /// The mean concordance of predicted risks in a test set.
    Concordance,
}

impl Measure {
    /// Every measure, in order.
    pub const ALL: [Self; 16] = [
        Self::Mean,
        Self::Bias,
        Self::RelativeBias,
        Self::Sd,
        Self::Se,
        Self::ModelSe,
        Self::RelativeSeError,
        Self::Mse,
        Self::Coverage,
        Self::BiasEliminatedCoverage,
        Self::Power,
        Self::Eff,
        Self::RelativePrecision,
        Self::Pcd,
        Self::Regret,
        Self::Concordance,
    ];

    /// The word in configs and results files.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// The heading in tables and plots.
    pub fn label(self) -> &'static str {
        self.words().1
    }

    /// The measure whose [`name`](Self::name) or [`label`](Self::label) this is, in any letter case.
    ///
    /// # Errors
    /// A message with the closest name.
    pub fn parse(word: &str) -> Result<Self, String> {
        let is_it = |it: &Self| {
            [it.name(), it.label()]
                .iter()
                .any(|w| w.eq_ignore_ascii_case(word.trim()))
        };
        Self::ALL.into_iter().find(is_it).ok_or_else(|| {
            let hint = crate::suggest(word, Self::ALL.map(Self::name));
            format!("unknown measure `{word}`; {hint}")
        })
    }

    /// Whether tables for people show it as a percentage. Files hold fractions.
    pub fn is_percentage(self) -> bool {
        matches!(
            self,
            Self::RelativeBias
                | Self::RelativeSeError
                | Self::Coverage
                | Self::BiasEliminatedCoverage
                | Self::Power
                | Self::Eff
                | Self::RelativePrecision
                | Self::Pcd
        )
    }

    /// Whether it is the mean of a score that a family gives to each fit's predictions.
    pub fn is_score(self) -> bool {
        matches!(self, Self::Pcd | Self::Regret | Self::Concordance)
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Mean => ("mean", "Mean"),
            Self::Bias => ("bias", "Bias"),
            Self::RelativeBias => ("relative_bias", "Relative bias"),
            Self::Sd => ("sd", "SD"),
            Self::Se => ("se", "SE"),
            Self::ModelSe => ("model_se", "Model SE"),
            Self::RelativeSeError => ("relative_se_error", "Relative error of SE"),
            Self::Mse => ("mse", "MSE"),
            Self::Coverage => ("coverage", "CP"),
            Self::BiasEliminatedCoverage => ("bias_eliminated_coverage", "Bias-eliminated CP"),
            Self::Power => ("power", "Power"),
            Self::Eff => ("eff", "EFF"),
            Self::RelativePrecision => ("relative_precision", "Relative precision"),
            Self::Pcd => ("pcd", "PCD"),
            Self::Regret => ("regret", "Regret"),
            Self::Concordance => ("concordance", "C"),
        }
    }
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
    /// The replications behind it: those that are ok and have what the measure needs.
    pub n_used: u64,
}
