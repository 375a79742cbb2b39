//! The Kaplan–Meier estimate of G(t) = P(C > t) under case weights, as inverse weights need it.

use survlab_core::sample::TrialSample;

/// G just before the time of each of some rows. At a tie, events precede censorings.
pub(super) struct CensoringCurve {
    /// G(Y−) for each row, in the order in which the rows were given.
    pub before: Vec<f64>,
    /// The weight of the rows before each row in that order, and then the weight of all.
    later: Vec<f64>,
    /// Whether each row is censored.
    is_censored: Vec<bool>,
    /// Whether each row is the last in that order to have its time.
    ends_time: Vec<bool>,
}

impl CensoringCurve {
    /// The curve of these `rows` of a sample, which are latest first.
    pub fn new(sample: &TrialSample, rows: &[usize]) -> Self {
        let (time, event) = (sample.outcomes().time(), sample.outcomes().event());
        let mut later = vec![0.0; rows.len() + 1];
        for (at, &row) in rows.iter().enumerate() {
            later[at + 1] = later[at] + sample.weights().map_or(1.0, |weights| weights[row]);
        }
        let is_censored = Vec::from_iter(rows.iter().map(|&row| !event[row]));
        let mut ends_time = Vec::from_iter(rows.windows(2).map(|two| time[two[0]] != time[two[1]]));
        ends_time.push(true);
        // The factors of tied censorings, taken one at a time, multiply to the factor of them all.
        let (mut before, mut survival, mut at_time) = (vec![0.0; rows.len()], 1.0, 1.0);
        for at in (0..rows.len()).rev() {
            at_time = if ends_time[at] { survival } else { at_time };
            before[at] = at_time;
            survival *= [1.0, later[at] / later[at + 1]][usize::from(is_censored[at])];
        }
        Self {
            before,
            later,
            is_censored,
            ends_time,
        }
    }

    /// The derivative of Σ `terms[i]` · log G(Y_i−) in each row's weight.
    pub fn derivatives(&self, terms: &[f64]) -> Vec<f64> {
        // A censoring's factor, later[at] / later[at + 1], counts for all terms at later times.
        let mut felt = vec![0.0; terms.len()];
        let (mut at_later_times, mut all) = (0.0, 0.0);
        for at in 0..terms.len() {
            felt[at] = at_later_times * f64::from(self.is_censored[at]);
            all += terms[at];
            at_later_times = if self.ends_time[at] {
                all
            } else {
                at_later_times
            };
        }
        let (mut derivatives, mut earlier) = (vec![0.0; terms.len()], 0.0);
        for at in (0..terms.len()).rev() {
            earlier -= felt[at] / self.later[at + 1];
            derivatives[at] = earlier;
            earlier += felt[at] / self.later[at].max(f64::MIN_POSITIVE);
        }
        derivatives
    }
}
