//! The p-values of a one-sided study, for methods that do not work them out themselves.

use survlab_core::{Alternative, Direction, Estimate, Fit, choice, normal};

use crate::family::Family;
use crate::halt::Halt;
use crate::performance::Role;

choice! {
    /// What a method's own p-values are.
    PValues {
        /// The p-values of a symmetric two-sided test, which are halved on the side of the
        /// estimate.
        TwoSided = "two-sided",
        /// The p-values for the study's alternative, which stand as they are.
        OneSided = "one-sided",
    }
}

/// How one method's tests are made one-sided.
pub(crate) struct Sides {
    pub alternative: Alternative,
    /// The estimands that the scenario lists.
    pub listed: Vec<String>,
    /// The direction of benefit in the estimands whose direction the family does not know.
    pub benefit: Option<Direction>,
    /// What the method is called in a refusal.
    pub method: String,
}

impl Sides {
    /// Gives each effect and test of `fit` its p-value on the study's side. `own` says what the
    /// method's own p-values are, if that is known. An ambiguous fit ends the run.
    pub fn apply<F: Family>(&self, fit: &mut Fit, own: Option<PValues>) {
        if self.alternative == Alternative::TwoSided {
            return;
        }
        for estimate in &mut fit.estimates {
            estimate.p_value = self.p_value::<F>(estimate, own).unwrap_or_else(|problem| {
                let (method, name) = (&self.method, &estimate.name);
                Halt::Unable(format!(
                    "the study is one-sided, and `{name}` from {method} {problem}"
                ))
                .raise()
            });
        }
    }

    fn p_value<F: Family>(
        &self,
        estimate: &Estimate,
        own: Option<PValues>,
    ) -> Result<Option<f64>, &str> {
        let (name, alternative) = (&estimate.name, self.alternative);
        let known = F::benefit(name);
        let role = F::role(name, &self.listed);
        let is_effect = role == Role::Effect && (known.is_some() || self.listed.contains(name));
        let has_side = match role {
            Role::Effect => true,
            Role::Test | Role::Decision => known.is_some() || estimate.p_value.is_none(),
            Role::Quantity | Role::Score(_) => false,
        };
        let as_harm = |value: f64| {
            let known = known.filter(|_| alternative.needs_direction() || F::LESS_IS_BENEFIT);
            match known.or(self.benefit) {
                Some(direction) => Ok(direction.as_harm(value)),
                None if alternative.needs_direction() => Err(
                    "has no known direction of benefit; give a function of your own `benefit = \"lower\"` or \
                     `\"higher\"`, or set `alternative` to \"less\" or \"greater\"",
                ),
                None => Ok(value),
            }
        };
        Ok(match (estimate.p_value, own) {
            (given, _) if !has_side => given,
            (None, _) => {
                (estimate.z(0.0).map(as_harm).transpose()?).map(|z| alternative.p_value(z))
            }
            (given, Some(PValues::OneSided)) => given,
            (Some(p), Some(PValues::TwoSided)) if is_effect || is_own_z(estimate, p) => {
                Some(alternative.halve(p, as_harm(estimate.estimate)?))
            }
            (Some(_), Some(PValues::TwoSided)) => {
                return Err(
                    "has a two-sided p-value whose side its estimate does not show, as with a ratio or a chi-squared \
                     statistic; return a z, or an estimate that is 0 without an effect and its `se`, or a one-sided p-value",
                );
            }
            (Some(_), None) => {
                return Err(
                    "has a p-value that may be of either side or both; give the method `p_values = \"two-sided\"` \
                     or `\"one-sided\"`, or give the function an argument `alternative`",
                );
            }
        })
    }
}

/// Whether the two-sided `p` is about that of the estimate over its standard error, or of the estimate
/// as a z. Its sign then shows the side. The slack is for t tests, and for p-values that round to 0.
fn is_own_z(estimate: &Estimate, p: f64) -> bool {
    const LARGEST: f64 = 7.0;
    let z = estimate
        .z(0.0)
        .unwrap_or(estimate.estimate)
        .abs()
        .min(LARGEST);
    let implied = (-normal::quantile(p / 2.0)).min(LARGEST);
    (z - implied).abs() <= 0.1 + 0.2 * implied
}
