//! How many replications a study asks for: a fixed count, or as many as reach a precision.

use serde::{Deserialize, Serialize};
use survlab_core::summary::{Figure, Measure};

/// The most replications of a scenario.
pub const MOST_REPLICATIONS: u32 = 1_000_000;

/// A Monte Carlo SE is believed once this many replications differ from the commonest outcome.
pub(crate) const FEWEST_RARE: usize = 10;
/// Until then, a precision is judged as if this many more replications had the rarer outcome.
pub(crate) const ASSUMED_RARE: usize = 2;

/// How many replications each scenario gets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// The count or, with a precision, the most.
    pub replications: u32,
    /// For each measure, the Monte Carlo SE at which a scenario stops.
    pub precision: Vec<(Measure, f64)>,
}

impl Target {
    /// The replications before a precision is first checked.
    pub const FIRST_CHECK: u32 = 200;

    /// Whether `figure` needs no more replications. A standard error from few usable fits is
    /// not believed, nor that of a share whose rarer outcome has hardly been seen. A figure with no
    /// usable fit is given up.
    pub fn is_met_by(&self, figure: &Figure) -> bool {
        let enough = figure.n_used >= Self::FIRST_CHECK.into();
        let mut bounds = self.precision.iter().filter(|it| it.0 == figure.measure);
        figure.n_used == 0 || bounds.all(|&(_, most)| enough && cautious_mcse(figure) <= Some(most))
    }

    /// The counts at which a scenario may stop. They are fixed in advance, so that threads and
    /// shards cannot change where it does: steps of 100, and of about a tenth beyond 2000.
    pub(crate) fn stops(&self) -> impl Iterator<Item = u32> {
        let most = self.replications;
        let first = if self.precision.is_empty() {
            most
        } else {
            Self::FIRST_CHECK
        };
        std::iter::successors(Some(first), move |&count| {
            (count < most).then(|| most.min(count + 100 * (count / 1000).max(1)))
        })
    }
}

/// The Monte Carlo SE of `figure`, with the rare replications that are assumed if it is a share.
fn cautious_mcse(figure: &Figure) -> Option<f64> {
    let counts_hits = figure.measure.is_share() && !figure.measure.is_score();
    let (share, used) = (figure.value?, figure.n_used as f64);
    let rarer = (share.min(1.0 - share) * used).round();
    if !counts_hits || rarer >= FEWEST_RARE as f64 {
        return figure.mcse;
    }
    let share = (rarer + ASSUMED_RARE as f64) / (used + ASSUMED_RARE as f64);
    Some((share * (1.0 - share) / used).sqrt())
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use survlab_core::StreamKey;

    use super::*;

    /// Where a study of a power stops, and the power that it reports.
    fn stop(target: &Target, chance: f64, key: StreamKey) -> (u32, f64) {
        let (mut stream, mut done, mut hits) = (key.stream(), 0, 0);
        for count in target.stops() {
            hits += (done..count).filter(|_| stream.random_bool(chance)).count();
            done = count;
            let share = hits as f64 / f64::from(count);
            let figure = Figure {
                measure: Measure::Power,
                value: Some(share),
                mcse: Some((share * (1.0 - share) / f64::from(count)).sqrt()),
                n_used: count.into(),
            };
            if target.is_met_by(&figure) {
                break;
            }
        }
        (done, hits as f64 / f64::from(done))
    }

    fn power_to(precision: f64) -> Target {
        Target {
            replications: 100_000,
            precision: vec![(Measure::Power, precision)],
        }
    }

    /// Over 400 studies the root mean squared error is known to about 4%.
    #[test]
    fn a_share_near_0_or_1_is_reported_to_about_the_precision_asked_for() {
        for (chance, precision) in [(0.005, 0.0005), (0.001, 0.0005), (0.99, 0.002), (0.3, 0.02)] {
            let error =
                |study| stop(&power_to(precision), chance, StreamKey::new(study)).1 - chance;
            let mse = (0..400)
                .map(|study| error(study) * error(study))
                .sum::<f64>()
                / 400.0;
            assert!(mse.sqrt() < 1.25 * precision, "{chance}: {}", mse.sqrt());
        }
    }

    /// With no hit in n, the cautious SE is √2/(n + 2), which is 0.001 at n = 1413.
    #[test]
    fn an_outcome_that_never_happens_still_stops() {
        assert_eq!(stop(&power_to(0.001), 0.0, StreamKey::new(1)), (1500, 0.0));
    }
}
