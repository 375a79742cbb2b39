//! Spending functions: how much of an error rate a trial may have used by each point of its course.

use std::f64::consts::E;

use survlab_core::normal;

/// A function that rises from 0 at the spending time t = 0 to the whole error rate α at t = 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spending {
    /// 2Φ(Φ⁻¹(α/2)/√t), whose bounds are close to O'Brien and Fleming's.
    ObrienFleming,
    /// α·log(1 + (e − 1)t), whose bounds are close to Pocock's.
    Pocock,
    /// α(1 − exp(−γt))/(1 − exp(−γ)) with this γ, or αt at γ = 0.
    HwangShihDeCani(f64),
}

impl Spending {
    /// The part of the one-sided error rate `total` that is spent by `time`. From 1 on it is all.
    pub fn spent(self, total: f64, time: f64) -> f64 {
        match self {
            _ if time >= 1.0 => total,
            Self::ObrienFleming => 2.0 * normal::cdf(normal::quantile(total / 2.0) / time.sqrt()),
            Self::Pocock => total * libm::log1p((E - 1.0) * time),
            Self::HwangShihDeCani(0.0) => total * time,
            Self::HwangShihDeCani(gamma) => {
                total * libm::expm1(-gamma * time) / libm::expm1(-gamma)
            }
        }
    }
}
