//! The keys of a study's looks, and its samples at each.

use std::sync::Arc;

use survlab_core::options::{Key, Kind};
use survlab_core::{Alternative, Estimate, Failure, Fit, Frame, key, keys, suggest};
use survlab_generate::{CLUSTER, Cut, Design, DesignError, ENTRY, Looks};

use super::future::Future;
use super::seen::{Seen, heading};
use super::stopping::{self, Bounds, Size};
use crate::config::{ConfigError, Settings};
use crate::family::{self, Estimand};

const MOST_LOOKS: usize = 100;

const NUMBERS: Kind = Kind::List(&Kind::Formula);
const FIELDS: &[Key] = keys![
    /// The number of events at each look.
    Key::new("events", NUMBERS),
    /// The date of each look.
    Key::new("dates", NUMBERS),
    /// With both: whether a look comes when the first is reached, or the last.
    Key::new("whichever", Kind::Choice(&["first", "last"])),
    /// For each look, the z towards the alternative from which the trial stops and rejects.
    Key::new("efficacy", NUMBERS),
    /// For each look, the z up to which it stops and does not.
    Key::new("futility", NUMBERS),
    /// The times that a look cuts; by default `time`.
    Key::new("time", Kind::List(&Kind::Text)),
    /// The status of each. Events are counted where the first is 1.
    Key::new("event", Kind::List(&Kind::Text)),
    /// Columns that are known at entry, though they look like times or come from a generator.
    Key::new("baseline", Kind::List(&Kind::Text)),
];

pub(super) const KEY: Key = key! {
    /// Analyses in calendar time, as in { events = [100, 200], efficacy = [2.96, 1.97] }.
    Key::new("looks", Kind::Record(FIELDS)).optional().sharing_streams()
};

pub(super) struct Monitoring {
    looks: Looks,
    bounds: Option<Bounds>,
    /// The columns that the study says are known at entry.
    baseline: Vec<String>,
    /// For each look, the headings of its date, events and subjects.
    headings: Vec<[&'static str; 3]>,
}

/// One look at one sample.
pub(crate) struct Analysis {
    pub(super) seen: Arc<Seen>,
    size: Size,
}

impl Monitoring {
    /// Unless the keys say otherwise, looks cut `time` with each of these `statuses`.
    pub fn read(
        design: &Settings,
        entry: Option<&str>,
        statuses: &[&str],
    ) -> Result<Option<Self>, ConfigError> {
        if !design.has(KEY.name) {
            return Ok(None);
        }
        let cuts = cuts(design)?;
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
        let named = |look: usize| match cuts.len() {
            1 => ["date of analysis", "", "subjects"],
            _ => ["date of", "events at", "subjects at"]
                .map(|it| heading(format!("{it} look {look}"))),
        };
        Ok(Some(Self {
            bounds: bounds(design, cuts.len())?,
            baseline: design.optional("looks.baseline").unwrap_or_default(),
            headings: (1..=cuts.len()).map(named).collect(),
            looks: Looks {
                entry: entry.map(str::to_owned),
                outcomes: times.into_iter().cycle().zip(statuses).collect(),
                has_episodes,
                cuts,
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

    /// Cuts as well whichever of the `observed` columns of `design` need it. It gives those that
    /// would show the future even so. `tried` is a sample of all columns.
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

    /// The refusal of a generator's `columns`, if one is neither cut nor known at entry. No formula
    /// shows what they depend on.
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

    /// Insists on the columns that looks cut.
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
            "there is no variable `{name}` to cut; name others as its `time` and `event`; {hint}"
        );
        Err(DesignError::new(KEY.name, message))
    }

    /// Each look at the whole study `frame`. Their sizes join `statistics`.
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
            Ok(Analysis {
                seen: seen(look.frame)?,
                size,
            })
        });
        Ok(analyses.collect())
    }

    /// What the trial as a whole gives.
    pub fn estimands(&self) -> Vec<Estimand> {
        let names = self.bounds.iter().flat_map(Bounds::estimands);
        names.map(|name| Estimand::new(name, None)).collect()
    }

    /// The estimands of a trial whose method gives these `names` at each look.
    pub fn analysed(&self, names: Vec<String>) -> Vec<String> {
        let looks = self.looks.cuts.len();
        if looks == 1 && self.bounds.is_none() {
            return names;
        }
        let fit = Fit::from(Vec::from_iter(
            names.iter().map(|name| Estimate::new(name, 0.0)),
        ));
        let whole = stopping::combined(
            vec![Ok(fit); looks],
            &vec![None; looks],
            self.bounds.as_ref(),
        );
        whole
            .into_iter()
            .flat_map(|fit| fit.estimates)
            .map(|it| it.name)
            .collect()
    }

    /// Fits a method at each look, counted from 0, and follows the trial to its end.
    pub fn follow(
        &self,
        analyses: &[Result<Analysis, Failure>],
        fit: impl Fn(usize, &Arc<Seen>) -> Result<Fit, Failure>,
    ) -> Result<Fit, Failure> {
        let fitted = |(look, analysis): (usize, &Result<Analysis, Failure>)| {
            fit(look, &analysis.as_ref().map_err(Failure::clone)?.seen)
        };
        let mut fits = Vec::from_iter(analyses.iter().enumerate().map(fitted));
        if fits.len() == 1 && self.bounds.is_none() {
            return fits.remove(0);
        }
        let sizes = Vec::from_iter(analyses.iter().map(|it| Some(it.as_ref().ok()?.size)));
        stopping::combined(fits, &sizes, self.bounds.as_ref())
    }
}

/// Why no method may see the variable `name`.
pub(super) fn hindsight(name: &str) -> String {
    format!(
        "`{name}` would show what happens after a look, and survlab finds no way to cut it; work it out \
         in the method from columns that are cut, or name it in the `time` and `event` of `looks`, or in \
         their `baseline` if it is known at entry"
    )
}

/// Whether the looks of `design`, if it has any, have bounds.
pub(super) fn have_bounds(design: &Settings) -> bool {
    design.has("looks.efficacy") || design.has("looks.futility")
}

/// Refuses a mean that leaves its censoring to the design, since means are taken before any look.
fn check_means(design: &Settings, statuses: &[String]) -> Result<(), ConfigError> {
    let fields = design.table("calibrate").chain(design.table("truth"));
    for field in fields.filter(|setting| setting.path.len() > 2) {
        let is_used = |name: &&String| field.formulas().any(|formula| formula.uses(name));
        let lacks_event = |mean: &str| !design.has(&format!("{mean}.event"));
        let message = match statuses.iter().find(is_used) {
            Some(status) => format!(
                "means are taken before any look cuts `{status}`; say what is meant by the times behind it"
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

fn cuts(design: &Settings) -> Result<Vec<Cut>, ConfigError> {
    let rows: usize = design.value("n");
    let rising = |key: &str, most: f64, what: String| {
        let numbers = design.numbers(key)?;
        let is_possible = numbers.iter().all(|&it| it > 0.0 && it <= most);
        match is_possible && numbers.is_sorted_by(|a, b| a < b) && numbers.len() <= MOST_LOOKS {
            true => Ok(numbers),
            false => Err(design.error(key, format!(
                "`{key}` must be up to {MOST_LOOKS} rising numbers above 0{what}; a list of lists makes a grid"
            ))),
        }
    };
    // A generator may give more rows than n, as for recurrent events.
    let most = if design.has(crate::config::GENERATOR) || super::recurrent::is_in(design) {
        1e9
    } else {
        rows as f64
    };
    let events = rising(
        "looks.events",
        most,
        format!(", and no more events than the {rows} subjects"),
    )?;
    let events = events
        .into_iter()
        .map(|count| (count - 1e-9).ceil().max(1.0) as usize);
    let dates = rising("looks.dates", f64::MAX, String::new())?.into_iter();
    let whichever = design.optional::<String>("looks.whichever");
    Ok(match (events.len(), dates.len(), whichever.as_deref()) {
        (1.., 0, None) => events.map(Cut::Events).collect(),
        (0, 1.., None) => dates.map(Cut::Date).collect(),
        (a @ 1.., b, Some("first")) if a == b => {
            events.zip(dates).map(|it| Cut::First(it.0, it.1)).collect()
        }
        (a @ 1.., b, Some(_)) if a == b => {
            events.zip(dates).map(|it| Cut::Last(it.0, it.1)).collect()
        }
        _ => {
            let message = "`looks` needs `events` or `dates`; or as many of each, and `whichever` = \"first\" or \"last\"";
            return Err(design.error(KEY.name, message));
        }
    })
}

fn bounds(design: &Settings, looks: usize) -> Result<Option<Bounds>, ConfigError> {
    let [efficacy, futility] = ["looks.efficacy", "looks.futility"];
    let bounds = Bounds {
        efficacy: design.numbers(efficacy)?,
        futility: design.numbers(futility)?,
        alternative: family::alternative(design),
        looks,
    };
    let is_crossed = |(low, high): (&f64, &f64)| low > high;
    let (key, problem) = if ![0, looks].contains(&bounds.efficacy.len()) {
        (efficacy, "needs a bound for each look; \"NA\" is none")
    } else if bounds.efficacy.iter().any(|&bound| bound <= 0.0) {
        (
            efficacy,
            "is a z towards the `alternative`, so it is above 0 on either side",
        )
    } else if ![0, looks - 1, looks].contains(&bounds.futility.len()) {
        (
            futility,
            "needs a bound for each look but the last; \"NA\" is none",
        )
    } else if !bounds.futility.is_empty() && bounds.alternative == Alternative::TwoSided {
        (
            futility,
            "needs a direction: set `alternative` beside `alpha`, to \"benefit\" or \"harm\"",
        )
    } else if bounds.futility.iter().zip(&bounds.efficacy).any(is_crossed) {
        (futility, "cannot be above `efficacy`")
    } else {
        return Ok(Some(bounds).filter(|it| it.efficacy.len() + it.futility.len() > 0));
    };
    Err(design.error(key, format!("`{key}` {problem}")))
}
