//! The marginal log hazard ratio: the limit of Cox's estimate between two interventions ("worlds"), whether
//! or not their hazards are proportional.

use survlab_core::Frame;

/// Efron's rule takes the events of a tie out of the risk set one by one. A larger tie than this
/// leaves in so many equal steps, which is within 1e-5 of that.
const MOST_STEPS_IN_A_TIE: usize = 256;

/// A subject in one of the two worlds.
#[derive(Clone, Copy)]
pub(crate) struct Followed {
    pub time: f64,
    pub weight: f32,
    pub has_event: bool,
    /// 1 in the world whose hazard is the numerator, and 0 in the other.
    pub world: u8,
    /// The number of the lattice that the subject comes from.
    pub lattice: u8,
}

/// The subjects of both worlds, who share their risk sets.
#[derive(Clone, Default)]
pub(crate) struct Cohort {
    pub subjects: Vec<Followed>,
    /// The weight of the subjects who are in each world under no intervention.
    pub allocation: [f64; 2],
}

/// A log hazard ratio.
pub(crate) struct MarginalFit {
    pub value: f64,
    /// The influence of each lattice's subjects on the log hazard ratio.
    pub influences: Vec<f64>,
    /// The number of events in the world that has fewer.
    pub fewer_events: usize,
}

/// The weight at risk in each world, and that of the events, at one event or one step of a tie.
struct RiskSet {
    at_risk: [f64; 2],
    events: f64,
}

impl Cohort {
    /// The fit with Efron's rule for ties; `None` if the ratio is 0, infinite or undefined.
    pub fn fit(&mut self, lattices: usize) -> Option<MarginalFit> {
        self.subjects
            .sort_unstable_by(|a, b| b.time.total_cmp(&a.time));
        let shares = match self.allocation {
            [second, first] if second > 0.0 && first > 0.0 => self.allocation,
            _ => [1.0; 2],
        };
        let weight =
            |subject: &Followed| f64::from(subject.weight) * shares[usize::from(subject.world)];
        let ties = || self.subjects.chunk_by(|a, b| a.time == b.time);

        // Risk sets are listed from the last to the first.
        let (mut at_risk, mut risk_sets) = ([0.0; 2], Vec::new());
        let (mut first_world_events, mut counts) = (0.0, [0; 2]);
        for tied in ties() {
            let mut leaving = [0.0; 2];
            for subject in tied {
                let world = usize::from(subject.world);
                at_risk[world] += weight(subject);
                leaving[world] += weight(subject) * f64::from(subject.has_event);
                counts[world] += usize::from(subject.has_event);
            }
            first_world_events += leaving[1];
            let gone = shares_gone(tied);
            let events = (leaving[0] + leaving[1]) / gone.len() as f64;
            risk_sets.extend(gone.rev().map(|gone| RiskSet {
                at_risk: [0, 1].map(|world| at_risk[world] - gone * leaving[world]),
                events,
            }));
        }
        let fewer_events = counts[0].min(counts[1]);
        let (value, information) =
            maximum(&risk_sets, first_world_events).filter(|_| fewer_events > 0)?;

        // A subject's score residual is what their event adds, less what was expected of them in
        // each risk set that they were in.
        let (ratio, mut influences) = (libm::exp(value), vec![0.0; lattices]);
        let (mut expected, mut risk_sets) = ([0.0; 2], risk_sets.iter().rev());
        for tied in ties().rev() {
            let (gone, mut with_event) = (shares_gone(tied), expected.map(|sum| -sum));
            let steps = gone.len() as f64;
            for (gone, set) in gone.zip(&mut risk_sets) {
                let [second, first] = [set.at_risk[0], ratio * set.at_risk[1]];
                let (share, hazard) = (first / (first + second), set.events / (first + second));
                for (world, (gap, risk)) in [(-share, 1.0), (1.0 - share, ratio)].iter().enumerate()
                {
                    expected[world] += gap * risk * hazard;
                    with_event[world] += gap * (1.0 / steps - (1.0 - gone) * risk * hazard);
                }
            }
            for subject in tied {
                let world = usize::from(subject.world);
                let residual = match subject.has_event {
                    true => with_event[world],
                    false => -expected[world],
                };
                influences[usize::from(subject.lattice)] +=
                    weight(subject) * residual / information;
            }
        }
        Some(MarginalFit {
            value,
            influences,
            fewer_events,
        })
    }
}

/// The share of the events among some `tied` subjects that has left the risk set at each step.
fn shares_gone(tied: &[Followed]) -> impl ExactSizeIterator<Item = f64> + DoubleEndedIterator {
    let events = tied.iter().filter(|subject| subject.has_event).count();
    let steps = events.min(MOST_STEPS_IN_A_TIE);
    (0..steps).map(move |step| (step as f64 + 0.5) / steps as f64 - 0.5 / events as f64)
}

/// The log hazard ratio at which the score is 0, by Newton's method, and the information there.
fn maximum(risk_sets: &[RiskSet], first_world_events: f64) -> Option<(f64, f64)> {
    let mut value = 0.0;
    for _ in 0..50 {
        let (mut score, mut information, ratio) = (first_world_events, 0.0, libm::exp(value));
        for set in risk_sets {
            let [second, first] = set.at_risk;
            let share = ratio * first / (ratio * first + second);
            score -= set.events * share;
            information += set.events * share * (1.0 - share);
        }
        let step = (score / information).clamp(-1.0, 1.0);
        if step.abs() < 1e-9 {
            return Some((value, information));
        }
        value += step;
    }
    None
}

/// Censors `times` where the variable `time` of `design` ends sooner, and says which are events.
/// It gives `None` if that variable follows some other time, so that its censoring is unknown.
pub(crate) fn as_followed(times: &mut [f64], design: &Frame) -> Option<Vec<bool>> {
    let Some(ends) = design.numbers("time") else {
        return Some(vec![true; times.len()]);
    };
    let cause = design.numbers("cause");
    let status = cause.or(design.numbers("event").or(design.numbers("status")));
    let mut events = Vec::with_capacity(times.len());
    for (row, (time, &end)) in times.iter_mut().zip(ends).enumerate() {
        let status = status.map(|column| column[row]);
        // Only a competing cause, or censoring, may end the follow-up before the time.
        if end > *time || (end < *time && cause.is_none() && status == Some(1.0)) {
            return None;
        }
        events.push(end == *time && status != Some(0.0));
        let is_missing = time.is_nan() || status.is_some_and(f64::is_nan);
        *time = if is_missing { f64::NAN } else { end };
    }
    Some(events)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fit_and_its_influences_are_those_of_r_with_ties() {
        let times = [1.0, 2.0, 2.0, 2.0, 3.0, 4.0, 4.0, 5.0, 6.0];
        let [events, worlds] = [[1, 1, 1, 0, 1, 1, 1, 0, 1], [1, 0, 1, 1, 1, 0, 0, 1, 0]];
        let subject = |row: usize| Followed {
            time: times[row],
            weight: 1.0,
            has_event: events[row] == 1,
            world: worlds[row],
            lattice: row as u8 % 3,
        };
        let mut cohort = Cohort {
            subjects: (0..9).map(subject).collect(),
            allocation: [0.0; 2],
        };
        let fit = cohort.fit(3).unwrap();
        // From `coxph`, and its `dfbeta` residuals summed within each lattice.
        let expected = [0.32544096, 0.12940203, -0.67865977, 0.54925774];
        for (ours, theirs) in [fit.value].iter().chain(&fit.influences).zip(expected) {
            assert!((ours - theirs).abs() < 1e-7, "{ours} against {theirs}");
        }
    }
}
