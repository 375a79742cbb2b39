//! Sums over the risk sets of a partial likelihood, whose subjects are latest first.

use std::ops::Range;

/// The risk set of each event. Most are a plain prefix of the subjects.
#[derive(Default)]
pub(super) struct RiskSets {
    /// The subjects with events at its time, with whom it ends.
    pub tied: Vec<Range<u32>>,
    /// The events at which only a share of those is kept, with the share.
    pub shared: Vec<(usize, f64)>,
    /// With delayed entry: how many have yet to enter at each event.
    pub waiting: Vec<usize>,
    /// With that too: the subjects from the last to enter to the first.
    pub late: Vec<usize>,
}

impl RiskSets {
    pub fn len(&self) -> usize {
        self.tied.len()
    }

    /// Sets `sums` to the sum of `terms` over each risk set. `running` is work space.
    pub fn sum(&self, terms: &[f64], running: &mut [f64], sums: &mut [f64]) {
        run_along(terms.iter().copied(), running);
        for (sum, tied) in sums.iter_mut().zip(&self.tied) {
            *sum = running[tied.end as usize];
        }
        for &(event, kept) in &self.shared {
            sums[event] =
                (1.0 - kept) * running[self.tied[event].start as usize] + kept * sums[event];
        }
        run_along(self.late.iter().map(|&subject| terms[subject]), running);
        sums.iter_mut()
            .zip(&self.waiting)
            .for_each(|(sum, &waiting)| *sum -= running[waiting]);
    }

    /// Sets `result` to each subject's `risk` times the sum of `jump` over their risk sets.
    pub fn accumulate(&self, jump: impl Fn(usize) -> f64, risk: &[f64], result: &mut [f64]) {
        // First the jumps, each at the last subject who feels it.
        result.fill(0.0);
        let mut shared = self.shared.iter().peekable();
        for (event, tied) in self.tied.iter().enumerate() {
            let (jump, [start, end]) = (jump(event), [tied.start, tied.end].map(|it| it as usize));
            match shared.next_if(|it| it.0 == event) {
                None => result[end - 1] += jump,
                Some(&(_, kept)) => {
                    result[end - 1] += kept * jump;
                    start
                        .checked_sub(1)
                        .into_iter()
                        .for_each(|before| result[before] += (1.0 - kept) * jump);
                }
            }
        }
        let mut total = 0.0;
        for (result, risk) in result.iter_mut().zip(risk).rev() {
            total += *result;
            *result = total * risk;
        }
        // Then the jumps before each subject's entry are taken back.
        let (mut earliest, mut missed) = ((0..self.waiting.len()).rev().peekable(), 0.0);
        for (place, &subject) in self.late.iter().enumerate().rev() {
            while let Some(event) = earliest.next_if(|&it| self.waiting[it] > place) {
                missed += jump(event);
            }
            result[subject] -= missed * risk[subject];
        }
    }
}

/// Sets `running[k]` to the sum of the first k `terms`.
fn run_along(terms: impl Iterator<Item = f64>, running: &mut [f64]) {
    let mut total = 0.0;
    for (running, term) in running[1..].iter_mut().zip(terms) {
        total += term;
        *running = total;
    }
}
