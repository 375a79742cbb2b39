//! A schedule of visits, which narrows a time to an interval.

use survlab_core::Frame;

use crate::{DesignError, Source, TIME, Term};

/// The most visits that a subject may have.
const MOST_VISITS: u64 = 10_000;

/// A schedule of visits from time 0. The event is known to be after the last visit before it, and no later
/// than the next; that end is infinite if no visit follows.
#[derive(Clone, Debug, PartialEq)]
pub struct Visits {
    /// The event time that the visits interval-censor.
    pub time: Term,
    /// The time to the next visit, drawn anew for each.
    pub gap: Term,
    /// The time after which there are no visits.
    pub until: Term,
    /// The probability that a visit is missed.
    pub missed: Option<Term>,
}

impl Visits {
    /// What `gap` and `missed` may also use: the time of the visit before, or of the one that may
    /// be missed, and the visit's number.
    pub const OWN_NAMES: [&str; 2] = [TIME, Self::NUMBER];
    const NUMBER: &str = "visit";

    pub(crate) fn terms(&self) -> impl Iterator<Item = &Term> {
        [&self.time, &self.gap, &self.until]
            .into_iter()
            .chain(&self.missed)
    }

    /// The two ends of each subject's interval; missing if their time is.
    pub(crate) fn around(
        &self,
        source: &mut Source,
        frame: &Frame,
    ) -> Result<[Vec<f64>; 2], DesignError> {
        let (time, until) = (
            source.draw_any(&self.time, frame)?,
            source.draw_any(&self.until, frame)?,
        );
        let is_known = |row: usize| !(time[row].is_nan() || until[row].is_nan());
        let unseen = |end: f64| {
            Vec::from_iter((0..time.len()).map(|row| if is_known(row) { end } else { f64::NAN }))
        };
        let (mut left, mut right) = (unseen(0.0), unseen(f64::INFINITY));
        let mut attending = Vec::from_iter((0..time.len()).filter(|&row| is_known(row)));
        let (mut frame, mut now) = (frame.clone(), vec![0.0; time.len()]);
        // Everyone draws at every visit, so that no one's visits depend on another's time.
        let streams = source.streams(&self.gap.key);
        for visit in 1..=MOST_VISITS {
            let mut source = Source::random(streams.index(visit));
            frame.set(TIME, now.clone());
            frame.set(Self::NUMBER, vec![visit as f64; time.len()]);
            let gaps = source.draw_any(&self.gap, &frame)?;
            let own = |values: &[f64]| Vec::from_iter(attending.iter().map(|&row| values[row]));
            self.gap.require(
                &own(&gaps),
                |gap| gap > 0.0,
                "a gap between visits is not above 0",
            )?;
            now.iter_mut().zip(gaps).for_each(|(now, gap)| *now += gap);
            let mut is_missed = vec![false; time.len()];
            if let Some(missed) = &self.missed {
                frame.set(TIME, now.clone());
                let chances = source.draw_any(missed, &frame)?;
                missed.require(
                    &own(&chances),
                    |it| (0.0..=1.0).contains(&it),
                    "a probability is not from 0 to 1",
                )?;
                let coins = source.uniforms("missed", time.len()).into_iter();
                is_missed = coins.zip(chances).map(|(u, chance)| u < chance).collect();
            }
            attending.retain(|&row| {
                // Ten gaps of 0.1 must reach a last visit at 1, whichever way they round.
                let is_held = now[row].is_finite() && now[row] * (1.0 - 1e-12) <= until[row];
                if is_held && !is_missed[row] {
                    let end = if time[row] <= now[row] {
                        &mut right
                    } else {
                        &mut left
                    };
                    end[row] = now[row];
                }
                is_held && right[row].is_infinite()
            });
            if attending.is_empty() {
                return Ok([left, right]);
            }
        }
        let message = format!("a subject would have over {MOST_VISITS} visits; widen the gaps");
        Err(DesignError::new(&self.gap.key, message))
    }
}
