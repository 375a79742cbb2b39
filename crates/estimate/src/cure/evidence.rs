//! The evidence against the model with no cure part.

use survlab_core::sample::Interval;
use survlab_core::tails;

use super::design::Columns;
use super::options::{CureOptions, MOST_KNOTS};
use super::origins::Origins;
use super::solution::Solution;

/// A follow-up time is an outlier when it exceeds this many times the 99th percentile.
const WILD: f64 = 2.0;
/// The model with no cure part also tries each span of its sieve cut into this many.
const REFINEMENTS: [usize; 2] = [2, 4];

/// A test of the Cox model in which nobody is cured, against a model with a cure.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct LikelihoodRatio {
    /// Twice the gain in log-likelihood. It can be negative, since the models' tails differ.
    /// NaN if one of them cannot be fitted.
    pub statistic: f64,
    /// The degrees of freedom.
    pub freedom: usize,
    /// The p-value from χ². It is approximate, since "nobody is cured" is on the boundary of the
    /// mixture's parameter space.
    pub p_value: f64,
}

impl LikelihoodRatio {
    /// The level at which a test rejects.
    pub const LEVEL: f64 = 0.05;

    fn of_gain(gain: f64, freedom: usize) -> Self {
        Self {
            statistic: 2.0 * gain,
            freedom,
            p_value: tails::chi_squared(2.0 * gain, freedom),
        }
    }

    /// Whether the test rejects the model with no cure part.
    pub fn rejects(&self) -> bool {
        self.p_value < Self::LEVEL
    }
}

/// The tests that a cure must pass. A cure part with covariates also fits better wherever hazards
/// are not proportional, so the shape of the survival curve is tested without covariates too.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct CureEvidence {
    /// The test of the model as it was asked for, on as many degrees of freedom as there are
    /// incidence coefficients.
    pub with_covariates: LikelihoodRatio,
    /// The test with no covariate in either part. Here the model with no cure part may take more
    /// knots than the mixture, at a price of 1 in log-likelihood for each, as in AIC. Otherwise a
    /// hazard that drops to a low level would pass for cure, only because few knots cannot follow it.
    /// It has 1 degree of freedom, or 2 if the last event's time is exact.
    pub without_covariates: LikelihoodRatio,
    /// The number of interior knots of the model with no cure part, in the test without covariates.
    pub knots_without_cure: usize,
    /// A further test, made if the model with no cure part took extra knots and was not rejected,
    /// since the mixture may only have had too few. It compares that model with a copy whose hazard
    /// is 0 after the last possible event, on 2 degrees of freedom.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hazard_stops: Option<LikelihoodRatio>,
}

impl CureEvidence {
    /// Makes the tests. `mixture` is the maximum of the cure model for the same arguments.
    pub(super) fn weigh(
        events: &[Interval],
        origins: &Origins,
        columns: &Columns,
        options: &CureOptions,
        mixture: &Solution,
    ) -> Self {
        let tamed = without_wild_follow_up(events, origins);
        let events = tamed.as_deref().unwrap_or(events);
        let maximum = |incidence: Vec<Vec<f64>>, latency: Vec<Vec<f64>>| {
            let found = Solution::find(events, origins, &Columns { incidence, latency }, options);
            found.map_or(f64::NAN, |solution| solution.log_likelihood)
        };
        let whole = match tamed {
            Some(_) => maximum(columns.incidence.clone(), columns.latency.clone()),
            None => mixture.log_likelihood,
        };
        let plain = match columns.coefficients() {
            1 => whole,
            _ => maximum(columns.incidence[..1].to_vec(), vec![]),
        };
        let gain = whole - maximum(vec![], columns.latency.clone());
        let uncured = Uncured::best(events, origins, options.interior_knots(events.len()));
        let penalised = uncured.as_ref().map_or(f64::NAN, Uncured::penalised);
        let freedom = 1 + usize::from(last_event_is_exact(events, origins));
        let without_covariates = LikelihoodRatio::of_gain(plain - penalised, freedom);
        let interior_knots = |uncured: &Uncured| uncured.solution.sieve.size() - 2;
        Self {
            with_covariates: LikelihoodRatio::of_gain(gain, columns.incidence.len()),
            without_covariates,
            knots_without_cure: uncured.as_ref().map_or(0, interior_knots),
            hazard_stops: uncured
                .filter(|uncured| uncured.extra_knots > 0 && !without_covariates.rejects())
                .map(|uncured| uncured.against_a_hazard_that_stops(events, origins)),
        }
    }

    /// Whether the test with covariates rejects, and so does one of the tests without covariates.
    pub fn suffices(&self) -> bool {
        let stops = self.hazard_stops.is_some_and(|test| test.rejects());
        self.with_covariates.rejects() && (self.without_covariates.rejects() || stops)
    }
}

/// A fit with no cure part and no covariates.
struct Uncured {
    solution: Solution,
    /// The interior knots that were asked for. Ties can leave fewer.
    knots: usize,
    /// The number of knots that this fit has beyond the mixture's.
    extra_knots: usize,
}

impl Uncured {
    /// The fit with the least AIC, among the sieve with `knots` and its refinements.
    fn best(events: &[Interval], origins: &Origins, knots: usize) -> Option<Self> {
        let solution = without_cure(None, events, origins, knots)?;
        let size = solution.sieve.size();
        let mut best = Self {
            solution,
            knots,
            extra_knots: 0,
        };
        let mut latest = best.solution.clone();
        for parts in REFINEMENTS {
            let knots = (parts * (knots + 1) - 1).min(MOST_KNOTS);
            let Some(solution) = without_cure(Some(&latest), events, origins, knots) else {
                continue;
            };
            latest = solution.clone();
            let finer = Self {
                extra_knots: solution.sieve.size().saturating_sub(size),
                solution,
                knots,
            };
            if finer.penalised() > best.penalised() && finer.hazard_goes_on() {
                best = finer;
            }
        }
        Some(best)
    }

    /// Whether the tail has any hazard. If the last span is short, the events that might lie in it can
    /// all be placed earlier. Survival then levels off, which is a cure under another name.
    fn hazard_goes_on(&self) -> bool {
        let gamma = &self.solution.gamma;
        gamma[gamma.len() - 2..].iter().any(|&weight| weight > 0.0)
    }

    /// The log-likelihood, less the price of the extra knots.
    fn penalised(&self) -> f64 {
        self.solution.log_likelihood - self.extra_knots as f64
    }

    /// Tests this model against a copy whose hazard stops at τ. Such a hazard has the likelihood of
    /// data whose follow-up ends there. If instead it goes on at a steady rate, the gain is the
    /// cumulative hazard since the last event, a standard exponential. Twice that is χ² on 2
    /// degrees of freedom.
    fn against_a_hazard_that_stops(
        &self,
        events: &[Interval],
        origins: &Origins,
    ) -> LikelihoodRatio {
        let tau = self.solution.sieve.tau();
        let stopped = without_cure(
            Some(&self.solution),
            &cut_follow_up(events, origins, tau, tau),
            origins,
            self.knots,
        );
        let stopped = stopped.map_or(f64::NAN, |solution| solution.log_likelihood);
        LikelihoodRatio::of_gain(stopped - self.solution.log_likelihood, 2)
    }
}

/// Whether the sieve ends at an exact time. A mixture can then end its hazard at that very event,
/// which gains as much as a further parameter would.
fn last_event_is_exact(events: &[Interval], origins: &Origins) -> bool {
    let longest = |row: usize| events[row].right - origins.earliest(row);
    let seen = (0..events.len()).filter(|&row| !events[row].is_censored());
    let last = seen.max_by(|&a, &b| longest(a).total_cmp(&longest(b)));
    last.is_some_and(|row| events[row].is_exact())
}

/// The maximum with no cure part and no covariates, for this number of interior `knots`.
fn without_cure(
    nearby: Option<&Solution>,
    events: &[Interval],
    origins: &Origins,
    knots: usize,
) -> Option<Solution> {
    let columns = Columns {
        incidence: vec![],
        latency: vec![],
    };
    let options = CureOptions {
        knots: Some(knots),
        ..CureOptions::default()
    };
    Solution::find_from(nearby, events, origins, &columns, &options).ok()
}

/// The events with each outlying censoring time moved back to the 99th percentile of follow-up;
/// `None` if there is no outlier. Without a cure such a time is so unlikely that it alone would
/// decide the tests.
fn without_wild_follow_up(events: &[Interval], origins: &Origins) -> Option<Vec<Interval>> {
    let followed = |row: usize| events[row].left - origins.mean(row);
    let mut times = Vec::from_iter((0..events.len()).map(followed));
    times.sort_unstable_by(|a, b| b.total_cmp(a));
    let usual = *times
        .get(1 + times.len() / 100)
        .filter(|&&time| time > 0.0)?;
    Some(cut_follow_up(events, origins, WILD * usual, usual)).filter(|tamed| tamed != events)
}

/// The events, with each subject who was censored over `longest` after the origin censored at
/// `instead` after it.
fn cut_follow_up(
    events: &[Interval],
    origins: &Origins,
    longest: f64,
    instead: f64,
) -> Vec<Interval> {
    let cut = |(row, &event): (usize, &Interval)| {
        let origin = origins.mean(row);
        match event.is_censored() && event.left - origin > longest {
            true => Interval::new(origin + instead, f64::INFINITY),
            false => event,
        }
    };
    events.iter().enumerate().map(cut).collect()
}
