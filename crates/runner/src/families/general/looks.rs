//! The keys of a study's looks, and its samples at each.

use std::sync::Arc;

use survlab_core::options::{Key, Kind};
use survlab_core::{Estimate, Failure, Fit, Frame, key, keys, suggest};
use survlab_estimate::sequential::SequentialDesign;
use survlab_generate::{CLUSTER, Design, DesignError, ENTRY, Looks};

use super::bounds::{self, BoundKeys};
use super::future::Future;
use super::information::Information;
use super::protocol::Protocol;
use super::schedule;
use super::seen::{Seen, heading};
use super::stopping::{self, Fits, Size};
use crate::config::{ConfigError, Settings};
use crate::family::{self, Analysed, Estimand};

pub(super) const NUMBERS: Kind = Kind::List(&Kind::Formula);
const OWN_FIELDS: &[Key] = keys![
    /// The number of events that triggers each look, as in [100, 200]; one number gives an event-driven
    /// trial. "NA" is no target, formulas such as "0.75*d" are allowed, and a list of lists makes a grid.
    Key::new("events", NUMBERS),
    /// A condition, known at entry, that restricts the count of `events` to a subgroup.
    Key::new("where", Kind::Formula),
    /// Further named counts of events that trigger looks, as in { pfs = { event = "pfs_event", events =
    /// [200, "NA"] } }.
    Key::new("counts", Kind::Table(&Kind::Record(schedule::COUNT))),
    /// The calendar date of each look, counted from the start of accrual; "NA" is no date.
    Key::new("dates", NUMBERS),
    /// For a look with several targets among `events`, `counts` and `dates`: whether it takes place when
    /// the first is reached, or the last.
    Key::new("whichever", Kind::Choice(&["first", "last"])),
    /// The minimum follow-up of the last subject before a look: one number for all looks, or one for each,
    /// as in ["NA", 6].
    Key::new("after_last_entry", NUMBERS),
    /// The minimum time between consecutive looks: one number, or one for each look after the first.
    Key::new("min_gap", NUMBERS),
    /// The time columns that are censored at each look; by default `time`.
    Key::new("time", Kind::List(&Kind::Text)),
    /// The status column of each `time`, which a look sets to 0 where it censors. `events` counts the rows
    /// where the first status is 1.
    Key::new("event", Kind::List(&Kind::Text)),
    /// Columns to treat as known at entry although they look like times, such as a planned duration of
    /// treatment. With a generator, list every column that the looks do not censor, except `entry`,
    /// `treatment` and `cluster`.
    Key::new("baseline", Kind::List(&Kind::Text)),
];

const FIELDS: [Key; OWN_FIELDS.len() + bounds::FIELDS.len()] =
    bounds::chained(OWN_FIELDS, bounds::FIELDS);

pub(super) const KEY: Key = key! {
    /// The interim and final analyses, with their group-sequential bounds, as in { events = [100, 200],
    /// efficacy = "obrien-fleming" }.
    Key::new("looks", Kind::Record(&FIELDS)).optional().sharing_streams()
};

pub(super) struct Monitoring {
    looks: Looks,
    /// The bounds of the methods that have none of their own.
    rules: Option<SequentialDesign>,
    /// The columns that the study says are known at entry.
    baseline: Vec<String>,
    /// For each look, the headings of its date, events and subjects.
    headings: Vec<[&'static str; 3]>,
}

/// One look at one sample.
pub(crate) struct Analysis {
    pub(super) seen: Arc<Seen>,
    pub(super) size: Size,
}

impl Monitoring {
    /// Reads the design's looks. By default they censor `time`, with each of these `statuses`.
    pub fn read(
        design: &Settings,
        entry: Option<&str>,
        statuses: &[&str],
    ) -> Result<Option<Self>, ConfigError> {
        if !design.has(KEY.name) {
            return Ok(None);
        }
        let has_episodes = super::recurrent::is_in(design);
        let usual = if statuses.is_empty() {
            &["event"]
        } else {
            statuses
        };
        let mut statuses = Vec::from_iter(usual.iter().map(|&it| it.to_owned()));
        statuses.sort_by_key(|it| it != "event");
        let statuses = design.optional("looks.event").unwrap_or(statuses);
        let times = design
            .optional("looks.time")
            .unwrap_or(vec![if has_episodes { "stop" } else { "time" }.to_owned()]);
        if statuses.is_empty() || ![1, statuses.len()].contains(&times.len()) {
            return Err(design.error("looks.time", "give one `time`, or one for each `event`"));
        }
        check_means(design, &statuses)?;
        let schedule = schedule::read(design, &statuses[0])?;
        let keys = BoundKeys {
            design,
            options: None,
            looks: schedule.cuts.len(),
        };
        let named = |look: usize| match keys.looks {
            1 => ["date of analysis", "", "subjects"],
            _ => ["date of", "events at", "subjects at"]
                .map(|it| heading(format!("{it} look {look}"))),
        };
        Ok(Some(Self {
            rules: keys.read()?,
            baseline: design.optional("looks.baseline").unwrap_or_default(),
            headings: (1..=keys.looks).map(named).collect(),
            looks: Looks {
                entry: entry.map(str::to_owned),
                outcomes: times.into_iter().cycle().zip(statuses).collect(),
                has_episodes,
                schedule,
            },
        }))
    }

    /// The pairs of a time and a status that a look cuts.
    pub fn outcomes(&self) -> &[(String, String)] {
        &self.looks.outcomes
    }

    fn cut_columns(&self) -> impl Iterator<Item = &str> {
        self.looks
            .outcomes
            .iter()
            .flat_map(|(time, status)| [time.as_str(), status])
    }

    /// Adds to the censored outcomes those `observed` columns of `design` that need it. Returns the columns
    /// that would reveal later follow-up even so. `tried` is a sample of all columns.
    pub fn cut_the_future(
        &mut self,
        design: &Design,
        tried: &Frame,
        observed: &[String],
    ) -> Vec<String> {
        let future = Future::of(
            design,
            tried,
            observed,
            &self.looks.outcomes,
            &self.baseline,
        );
        self.looks.outcomes.extend(future.outcomes);
        future.uncut
    }

    /// An error message if one of a generator's `columns` is neither censored at a look nor declared known
    /// at entry. No formula shows what such a column depends on.
    pub fn undeclared(&self, columns: &[String]) -> Option<String> {
        let declared = self
            .cut_columns()
            .chain(self.baseline.iter().map(String::as_str));
        let declared = Vec::from_iter(declared.chain([ENTRY, CLUSTER, "treatment"]));
        let name = columns
            .iter()
            .find(|name| !declared.contains(&name.as_str()))?;
        Some(format!(
            "with a generator, survlab cannot tell whether `{name}` shows what happens after a look; name it \
             in the `baseline` of `looks` if it is known at entry, or else in their `time` and `event`"
        ))
    }

    /// Refuses events that could not be counted at the time, where methods see the `observed` columns.
    pub fn check_counts(
        &self,
        design: &Settings,
        observed: Option<&[String]>,
    ) -> Result<(), ConfigError> {
        let mut counted = self.looks.schedule.counted.iter();
        counted.try_for_each(|counted| schedule::check(design, counted, self.outcomes(), observed))
    }

    /// Checks that `frame` has the date of entry, and the columns that looks censor.
    pub fn check(&self, frame: &Frame) -> Result<(), DesignError> {
        if self
            .looks
            .entry
            .as_ref()
            .is_some_and(|name| frame.numbers(name).is_none())
        {
            let message =
                "looks need each subject's date of `entry`; write `entry = 0` if all enter at once";
            return Err(DesignError::new(KEY.name, message));
        }
        let Some(name) = self
            .cut_columns()
            .find(|name| frame.numbers(name).is_none())
        else {
            return Ok(());
        };
        let hint = suggest(name, frame.names());
        let message = format!(
            "there is no variable `{name}` to censor at a look; name the outcome's columns as the `time` and `event` of `looks`; {hint}"
        );
        Err(DesignError::new(KEY.name, message))
    }

    /// The data at each look at the complete sample `frame`. The looks' sizes are added to `statistics`.
    pub fn analyses(
        &self,
        frame: &Frame,
        seen: impl Fn(Frame) -> Result<Arc<Seen>, DesignError>,
        statistics: &mut Vec<(&'static str, f64)>,
    ) -> Result<Vec<Result<Analysis, Failure>>, DesignError> {
        self.check(frame)?;
        let looks = self.looks.at(frame).into_iter().zip(&self.headings);
        let analyses = looks.map(|(look, headings)| {
            let look = look.map_err(|error| Failure(error.message))?;
            let size = [look.date, look.events as f64, look.subjects as f64];
            statistics.extend(
                headings
                    .iter()
                    .copied()
                    .zip(size)
                    .filter(|it| !it.0.is_empty()),
            );
            let [date, events, subjects] = size;
            Ok(Analysis {
                seen: seen(look.frame)?,
                size: Size {
                    date,
                    events,
                    subjects,
                },
            })
        });
        Ok(analyses.collect())
    }

    /// The estimands of the trial as a whole.
    pub fn estimands(&self) -> Vec<Estimand> {
        let names = self.rules.iter().flat_map(stopping::of_course);
        names.map(|name| Estimand::new(name, None)).collect()
    }

    /// The monitoring of the method `name` with these `options`. `pilot` draws the pilot sample with a
    /// given number, independently of every replication.
    pub fn monitor(
        &self,
        design: &Settings,
        (name, options): (&str, &Settings),
        pilot: impl Fn(u64) -> Result<Frame, DesignError>,
    ) -> Result<Monitor, ConfigError> {
        let looks = self.looks.schedule.cuts.len();
        let keys = BoundKeys {
            design,
            options: Some(options),
            looks,
        };
        let protocol = keys.read()?.map(|rules| {
            let information = Information::read(keys, name, (&rules, &self.looks), pilot)?;
            let alternative = family::alternative(design);
            Ok(Arc::new(Protocol::new(rules, alternative, information)))
        });
        Ok(Monitor {
            looks,
            protocol: protocol.transpose()?,
        })
    }
}

/// The monitoring of one method through the looks of a trial.
pub(super) struct Monitor {
    looks: usize,
    protocol: Option<Arc<Protocol>>,
}

impl Monitor {
    /// The method's bounds, if it has any.
    pub fn rules(&self) -> Option<&SequentialDesign> {
        self.protocol.as_ref().map(|protocol| &protocol.rules)
    }

    /// The estimands of a trial whose method gives these `names` at each look.
    pub fn analysed(&self, names: &[String]) -> Vec<String> {
        let estimate = |name: &String| Estimate::new(name, 0.0);
        let fit = Fit::from(Vec::from_iter(names.iter().map(estimate)));
        let whole = self.combine(Fits(vec![Ok(fit); self.looks]), &[]);
        let estimates = whole.into_iter().flat_map(|whole| whole.fit.estimates);
        estimates.map(|estimate| estimate.name).collect()
    }

    /// Fits the method at each look, counted from 0, and follows the trial to its end.
    pub fn follow(
        &self,
        analyses: &[Result<Analysis, Failure>],
        fit: impl Fn(usize, &Arc<Seen>) -> Result<Fit, Failure>,
    ) -> Result<Analysed, Failure> {
        let fitted = |(look, analysis): (usize, &Result<Analysis, Failure>)| {
            fit(look, &analysis.as_ref().map_err(Failure::clone)?.seen)
        };
        let fits = analyses.iter().enumerate().map(fitted);
        self.combine(Fits(fits.collect()), analyses)
    }

    fn combine(
        &self,
        fits: Fits,
        analyses: &[Result<Analysis, Failure>],
    ) -> Result<Analysed, Failure> {
        let Some(protocol) = &self.protocol else {
            return fits.combined(None).map(Analysed::from);
        };
        let tests = fits.tests();
        let course = protocol.follow(&tests, analyses)?;
        let size = analyses
            .iter()
            .flatten()
            .nth(course.end)
            .map(|last| last.size);
        let outcome = stopping::outcome(&protocol.rules, &course, &tests[course.end], size);
        Ok(Analysed {
            fit: fits.combined(Some((outcome, course.end)))?,
            statistics: course.statistics(analyses),
            rejects_at: (protocol.rules.efficacy.looks() > 0)
                .then(|| Box::new(move |share| course.rejects_at(share)) as Box<_>),
        })
    }
}

/// The message that explains why the variable `name` is hidden from methods.
pub(super) fn hindsight(name: &str) -> String {
    format!(
        "`{name}` would show what happens after a look, and survlab cannot censor it there; compute it \
         in the method from columns that are censored, or name it in the `time` and `event` of `looks`, or in \
         their `baseline` if it is known at entry"
    )
}

/// Refuses a mean that leaves its censoring to the design, since means are taken before any look.
fn check_means(design: &Settings, statuses: &[String]) -> Result<(), ConfigError> {
    let fields = design.table("calibrate").chain(design.table("truth"));
    for field in fields.filter(|setting| setting.path.len() > 2) {
        let is_used = |name: &&String| field.formulas().any(|formula| formula.uses(name));
        let lacks_event = |mean: &str| !design.has(&format!("{mean}.event"));
        let message = match statuses.iter().find(is_used) {
            Some(status) => format!(
                "population means are computed before any look censors `{status}`; write the formula in the underlying event times instead"
            ),
            None if field.key.strip_suffix(".log_hr").is_some_and(lacks_event) => {
                "a marginal hazard ratio depends on the date of the look; censor its time T at that date D, \
                 as in { log_hr = \"pmin(T, pmax(D - entry, 0))\", event = \"entry + T < D\", … }"
                    .into()
            }
            None => continue,
        };
        return Err(design.error(&field.key, message));
    }
    Ok(())
}
