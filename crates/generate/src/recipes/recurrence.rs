//! An event that may happen again and again, until follow-up or a terminal event ends it.

use survlab_core::{Frame, StreamKey, open_uniform, stats};

use crate::distribution::minus_logs;
use crate::episodes::{COUNT, Episodes, START};
use crate::{DesignError, Hazard, Intervention, Source, TIME, Term};

/// The most events that one subject may have.
const MOST_EVENTS: usize = 1000;
/// The most events of all the subjects who are drawn together.
const MOST_EVENTS_IN_ALL: usize = 10_000_000;

/// The column of the uniform number from which all of a subject's events follow. So a subject has
/// the same events whoever else is drawn, and however long they are followed.
const SEED: &str = "#seed";
/// The columns between which the hazard of the next event is integrated.
const LIMITS: [&str; 2] = ["#from", "#to"];

/// A counting process. Its variable is the number of a subject's events during follow-up.
#[derive(Clone, Debug, PartialEq)]
pub struct Recurrence {
    /// The hazard of the next event, between the [`LIMITS`].
    hazard: Hazard,
    from: Option<Term>,
    until: Option<Term>,
    terminal: Option<Term>,
}

impl Recurrence {
    /// The column of censoring times. An intervention on it follows subjects to another time.
    pub const FOLLOW_UP: &str = "#follow-up";
    /// The names that the hazard may use beside the variables: the time, the time of the previous event or
    /// else of entry, and the number of events so far.
    pub(crate) const OWN_NAMES: [&str; 3] = [TIME, START, COUNT];

    /// Events with this `hazard`, whose `from` and `until` are the ends of follow-up. None comes
    /// after the time of a `terminal` event.
    pub fn new(mut hazard: Hazard, terminal: Option<Term>) -> Self {
        let key = hazard.term().key.clone();
        let [from, to] = LIMITS.map(|name| Term::parse(&key, &format!("`{name}`")).ok());
        Self {
            from: std::mem::replace(&mut hazard.from, from),
            until: std::mem::replace(&mut hazard.until, to),
            hazard,
            terminal,
        }
    }

    /// Whether a terminal event may end follow-up.
    pub fn has_terminal_event(&self) -> bool {
        self.terminal.is_some()
    }

    pub(crate) fn term(&self) -> &Term {
        self.hazard.term()
    }

    /// The formulas of the times at which follow-up starts and ends.
    pub(crate) fn limits(&self) -> impl Iterator<Item = &Term> {
        self.from.iter().chain(&self.until).chain(&self.terminal)
    }

    /// Each subject's number of events. `frame` gains the columns that [`Self::episodes`] needs.
    pub(crate) fn counts(
        &self,
        source: &mut Source,
        frame: &mut Frame,
        set: &Intervention,
    ) -> Result<Vec<f64>, DesignError> {
        frame.set(SEED, source.uniforms(&self.term().key, frame.rows()));
        let until = Term::times(self.until.as_ref(), frame, f64::INFINITY)?;
        set.define(frame, Self::FOLLOW_UP, until)?;
        let until = frame.numbers(Self::FOLLOW_UP).expect("it was just defined");
        Ok(self.followed(frame, until)?.counts())
    }

    /// The events of `subjects`, who have been through [`Self::counts`] and lose its columns.
    pub(crate) fn episodes(&self, subjects: &mut Frame) -> Result<Episodes, DesignError> {
        let until = Term::times(self.until.as_ref(), subjects, f64::INFINITY)?;
        let episodes = self.followed(subjects, &until)?;
        subjects.remove(SEED);
        subjects.remove(Self::FOLLOW_UP);
        Ok(episodes)
    }

    /// The events of `subjects` who are censored at `until`. They are drawn in rounds: everyone's
    /// first event, then the second of those who had one, and so on.
    fn followed(&self, subjects: &Frame, until: &[f64]) -> Result<Episodes, DesignError> {
        let terminal = Term::times(self.terminal.as_ref(), subjects, f64::INFINITY)?;
        let entry = Term::times(self.from.as_ref(), subjects, 0.0)?;
        let mut episodes = Episodes::new(entry.clone(), until, &terminal);
        let mut at_risk = Vec::from_iter((0..entry.len()).filter(|&row| episodes.is_followed(row)));

        let seeds = subjects.numbers(SEED).expect("the counts were drawn");
        let streams = seeds
            .iter()
            .map(|seed| StreamKey::new(seed.to_bits()).stream());
        let mut streams = Vec::from_iter(streams);
        let formula = &self.term().formula;
        // Without memory, event k comes when the hazard since entry reaches a sum of k draws.
        let has_memory = formula.uses(START) || formula.uses(COUNT);
        let (mut latest, mut sums) = (entry.clone(), vec![0.0; entry.len()]);
        for count in 0..=MOST_EVENTS {
            if at_risk.is_empty() || episodes.events() > MOST_EVENTS_IN_ALL {
                break;
            }
            let mut levels = Vec::from_iter(at_risk.iter().map(|&row| match count {
                0 => seeds[row],
                _ => open_uniform(&mut streams[row]),
            }));
            minus_logs(&mut levels);
            for (level, &row) in levels.iter_mut().zip(&at_risk).filter(|_| !has_memory) {
                sums[row] += *level;
                *level = sums[row];
            }
            let own = |values: &[f64]| Vec::from_iter(at_risk.iter().map(|&row| values[row]));
            let mut frame = subjects.select(&at_risk);
            frame.set(START, own(&latest));
            frame.set(COUNT, vec![count as f64; at_risk.len()]);
            frame.set(LIMITS[0], own(if has_memory { &latest } else { &entry }));
            let mut times = self
                .next_times(frame, own(episodes.ends()), levels)?
                .into_iter();
            at_risk.retain(|&row| {
                let time = times.next().expect("each subject at risk has a time");
                // Rounding must not put an event at or before the previous one.
                let earliest = latest[row].next_up();
                latest[row] = if time < earliest { earliest } else { time };
                episodes.record(row, latest[row])
            });
        }
        if at_risk.is_empty() {
            return Ok(episodes);
        }
        let excess = match episodes.events() > MOST_EVENTS_IN_ALL {
            true => format!("the subjects would have over {MOST_EVENTS_IN_ALL} events in all"),
            false => format!("a subject would have over {MOST_EVENTS} events"),
        };
        let remedy = "lower the hazard, or end follow-up sooner with `until`";
        Err(DesignError::new(
            &self.term().key,
            format!("{excess}; {remedy}"),
        ))
    }

    /// When each subject's cumulative hazard reaches their entry in `levels`. A time may be
    /// anything that is not before their entry in `ends`, if they have no event by then.
    fn next_times(
        &self,
        mut frame: Frame,
        ends: Vec<f64>,
        levels: Vec<f64>,
    ) -> Result<Vec<f64>, DesignError> {
        // Subjects with one end can share one integral. But a hazard need not be defined after a
        // subject's own end.
        frame.set(LIMITS[1], vec![stats::range(&ends).1; ends.len()]);
        let shared = self.hazard.times(&frame, levels.clone()).ok();
        if let Some(times) = shared.filter(|times| !times.iter().any(|time| time.is_nan())) {
            return Ok(times);
        }
        frame.set(LIMITS[1], ends);
        self.hazard.times(&frame, levels)
    }
}
