//! The information at each look, measured by one method's own events, and the correlation between its
//! looks.

use survlab_core::{Choice, Estimate, Frame, choice};
use survlab_estimate::sequential::{Bound, SequentialDesign, Stage};
use survlab_generate::{Counted, DesignError, Looks};

use super::bounds::BoundKeys;
use super::schedule;
use crate::config::{ConfigError, GENERATOR, Settings};

const PLANNED_EVENTS: &str = "looks.planned_events";
const SPENDING_TIME: &str = "looks.spending_time";
const CORRELATION: &str = "looks.correlation";
/// Expected events are means over samples with about this many subjects in all. For 300 events
/// among 500 subjects, that leaves an error of about 0.3%.
const PILOT_SUBJECTS: usize = 100_000;
const MOST_PILOT_SAMPLES: usize = 1000;

choice! {
    /// The source of the correlation between a test's statistics at two looks.
    Correlation {
        /// The ratio of the method's events, as for the log-rank test.
        Events = "events",
        /// The ratio of the information that the test reports. Where the test reports none, or its
        /// information does not grow, the ratio of the events is used.
        Variance = "variance",
        /// The looks are treated as independent, which is conservative for any positive correlation.
        Independent = "none",
    }
}

impl Correlation {
    /// The default for the method `name` with these `options`, in a trial with these `looks`.
    fn suiting(name: &str, options: &Settings, looks: &Looks) -> Self {
        let has = |key: &str| options.table(key).any(|setting| !setting.is_default);
        // With any of these, the information is not in proportion to the events.
        let extras = [
            "rho", "gamma", "weights", "cluster", "id", "frailty", "impute",
        ];
        let is_plain = !looks.has_episodes && !extras.into_iter().any(has);
        match name {
            "log-rank" | "cox" if is_plain => Self::Events,
            // Each look then tests another horizon, so its variance says nothing of the correlation.
            _ if has("shorten_horizon") => Self::Events,
            _ => Self::Variance,
        }
    }
}

/// What turns one method's events and tests at each look into the stages of its design.
pub(super) struct Information {
    /// The events that the method analyses; `None` if they are those that the looks report.
    pub counted: Option<Counted>,
    correlation: Correlation,
    /// The planned events that bounds depend on: those of the last look and, for beta spending, of
    /// each look before it.
    planned: Vec<f64>,
    /// Each look's spending time, if that is fixed in advance.
    spending_times: Vec<f64>,
    /// The index of the look that ends the trial, counted from 0.
    pub last: usize,
    /// Whether an earlier look that has the planned events is the last, since it spends all alpha.
    may_end_early: bool,
}

impl Information {
    /// Reads the settings for the method `name`. `pilot` draws the pilot sample with a given number,
    /// independently of every replication.
    pub fn read(
        keys: BoundKeys<'_>,
        name: &str,
        (rules, looks): (&SequentialDesign, &Looks),
        pilot: impl Fn(u64) -> Result<Frame, DesignError>,
    ) -> Result<Self, ConfigError> {
        let options = keys.options.expect("information is that of a method");
        let spends = |bound: &Bound| matches!(bound, Bound::Spending(..));
        let [spends_alpha, spends_beta] = [&rules.efficacy, &rules.futility].map(spends);
        let last = if spends_alpha {
            rules.efficacy.looks()
        } else {
            keys.looks
        } - 1;
        let counted = counted(options, looks)?;

        let spending_times = keys.of(SPENDING_TIME).numbers(SPENDING_TIME)?;
        let is_sound = spending_times.iter().all(|time| (0.0..=1.0).contains(time));
        if !(is_sound
            && spending_times.is_sorted()
            && [0, keys.looks].contains(&spending_times.len()))
        {
            let problem =
                "needs a number from 0 to 1 for each look, and the numbers may not decrease";
            return keys.refuse(SPENDING_TIME, problem);
        }
        let may_end_early = spends_alpha && spending_times.is_empty();
        // The drift of beta spending depends on every look, and a spending time only on the last.
        let first_needed = if spends_beta { 0 } else { last };
        let planned = match spends_beta || may_end_early {
            true => planned(keys, looks, &counted, first_needed..last + 1, pilot)?,
            false => Vec::new(),
        };
        let correlation = keys.of(CORRELATION).optional::<String>(CORRELATION);
        let correlation = correlation.and_then(|word| Correlation::from_name(&word));
        Ok(Self {
            counted: Some(counted).filter(|own| !own.is_same_as(&looks.schedule.counted[0])),
            correlation: correlation.unwrap_or_else(|| Correlation::suiting(name, options, looks)),
            planned,
            spending_times,
            last,
            may_end_early,
        })
    }

    /// The stages of a trial that goes as planned, if it spends beta.
    pub fn planned_stages(&self) -> Vec<Stage> {
        let test = Estimate::default();
        let looks = self.planned.iter().enumerate();
        self.stages(looks.map(|(look, &events)| (look, events, &test)))
    }

    /// The stages of the looks at which the test has an answer, up to the last.
    /// Each of `answers` is a look's number, the method's events there, and its test.
    pub fn stages<'a>(
        &self,
        answers: impl Iterator<Item = (usize, f64, &'a Estimate)>,
    ) -> Vec<Stage> {
        let (mut stages, mut before) = (Vec::new(), None);
        for (look, events, test) in answers.take_while(|&(look, ..)| look <= self.last) {
            let fraction = self.planned.last().map_or(0.0, |most| events / most);
            let spending_time = self.spending_times.get(look).copied().unwrap_or(fraction);
            stages.push(Stage {
                look,
                fraction,
                spending_time: if look == self.last {
                    1.0
                } else {
                    spending_time
                },
                ratio: before.map_or(0.0, |before| self.ratio(before, (events, test))),
            });
            before = Some((events, test));
        }
        stages
    }

    /// Whether `stage` is the trial's final analysis under these `rules`.
    pub fn ends_at(&self, stage: &Stage, rules: &SequentialDesign) -> bool {
        let spends_alpha =
            matches!(&rules.efficacy, Bound::Spending(_, looks) if looks.contains(&stage.look));
        stage.look == self.last || self.may_end_early && spends_alpha && stage.fraction >= 1.0
    }

    /// The information at one look as a share of that at the next, from the events and the test of each.
    fn ratio(&self, before: (f64, &Estimate), now: (f64, &Estimate)) -> f64 {
        let of_events = if now.0 > 0.0 {
            (before.0 / now.0).min(1.0)
        } else {
            0.0
        };
        let reported = |test: &Estimate| match test.se {
            Some(se) => vec![1.0 / (se * se)],
            None => test.information.clone(),
        };
        match self.correlation {
            Correlation::Events => of_events,
            Correlation::Independent => 0.0,
            Correlation::Variance => {
                // Of several statistics, the least correlated one gives the safest bound.
                let pairs = reported(before.1).into_iter().zip(reported(now.1));
                let least = pairs.map(|(before, now)| before / now).reduce(f64::min);
                least
                    .filter(|ratio| (0.0..=1.0).contains(ratio))
                    .unwrap_or(of_events)
            }
        }
    }
}

/// The events that a method with these `options` analyses.
fn counted(options: &Settings, looks: &Looks) -> Result<Counted, ConfigError> {
    if let Some(event) = options.optional_term("looks.count") {
        return Ok(Counted {
            event,
            subset: None,
        });
    }
    let mut statuses = looks.outcomes.iter().map(|(_, status)| status.as_str());
    let usual = statuses.find(|&status| status == "event");
    let usual = || schedule::column(options, "event", usual.unwrap_or(&looks.outcomes[0].1));
    Ok(Counted {
        event: options.optional_term("event").map_or_else(usual, Ok)?,
        subset: options.optional_term("where"),
    })
}

/// The `counted` events that are planned for the looks at the positions `needed`: those that the keys
/// state, or else those that a look waits for, or else those that the design expects.
fn planned(
    keys: BoundKeys<'_>,
    looks: &Looks,
    counted: &Counted,
    needed: std::ops::Range<usize>,
    pilot: impl Fn(u64) -> Result<Frame, DesignError>,
) -> Result<Vec<f64>, ConfigError> {
    let stated = keys.of(PLANNED_EVENTS).numbers(PLANNED_EVENTS)?;
    let is_sound = stated
        .iter()
        .all(|events| (1.0..f64::INFINITY).contains(events));
    if !(is_sound && stated.is_sorted() && [0, 1, keys.looks].contains(&stated.len())) {
        let problem = "needs the events of the last look, or rising numbers for each look";
        return keys.refuse(PLANNED_EVENTS, problem);
    }
    let kinds = looks.schedule.counted.iter().enumerate();
    let kinds = Vec::from_iter(kinds.filter(|(_, kind)| kind.is_same_as(counted)));
    let known = |look: usize| match stated[..] {
        [last] if look + 1 == needed.end => Some(last),
        [_, _, ..] => Some(stated[look]),
        _ => {
            let targets = &looks.schedule.cuts[look].events;
            kinds
                .iter()
                .find_map(|&(kind, _)| Some(targets[kind]? as f64))
        }
    };
    if let Some(planned) = needed.clone().map(known).collect() {
        return Ok(planned);
    }
    if keys.design.has(GENERATOR) {
        let message = "a spending function needs the planned numbers of events, which survlab cannot \
                       compute for a generator; give `looks` their `planned_events`, one for each look";
        return Err(keys.design.error("looks", message));
    }
    let expected = expected(keys.design, looks, counted, pilot).map_err(|error| {
        let options = keys.options.filter(|options| options.has(&error.key));
        options.unwrap_or(keys.design).locate()(error)
    })?;
    let planned = needed
        .clone()
        .map(|look| known(look).unwrap_or(expected[look].max(1.0)));
    Ok(planned.collect())
}

/// The expected number of `counted` events at each look. A look that never takes place counts the events of
/// the look before.
fn expected(
    design: &Settings,
    looks: &Looks,
    counted: &Counted,
    pilot: impl Fn(u64) -> Result<Frame, DesignError>,
) -> Result<Vec<f64>, DesignError> {
    let samples = (PILOT_SUBJECTS / design.value::<usize>("n")).clamp(1, MOST_PILOT_SAMPLES);
    let mut totals = vec![(0.0, 0.0); looks.schedule.cuts.len()];
    for sample in 0..samples {
        let taken = looks.at(&pilot(sample as u64)?).into_iter().flatten();
        for (look, (events, count)) in taken.zip(&mut totals) {
            *events += counted.rows(&look.frame)?.len() as f64;
            *count += 1.0;
        }
    }
    let mut latest = 0.0;
    let mean = |(events, count): (f64, f64)| {
        latest = f64::max(latest, events / count);
        latest
    };
    Ok(totals.into_iter().map(mean).collect())
}
