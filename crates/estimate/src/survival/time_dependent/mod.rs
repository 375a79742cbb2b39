//! Cox's model with terms that change smoothly with time.
//!
//! Rows whose time-dependent terms have the same inputs form a pattern, and sums over a risk set are
//! kept for each pattern. So a step costs the rows, plus the event times times the patterns:
//! `treatment*log(t)` is as cheap as a fixed term, and `x*log(t)` is quadratic in a continuous `x`.

mod pass;

use std::collections::HashMap;
use std::ops::Range;

use nalgebra::DMatrix;
use survlab_core::sample::TrialSample;
use survlab_core::vector::map;
use survlab_core::{Covariates, Failure, Groups};

use super::order::Strata;
use super::{Influence, RegressionError, Ties};
use crate::frame::Recomputed;
use crate::maximiser::{Likelihood, maximise};
use crate::standardised::Standardised;
use crate::vector::sum;
use pass::Pass;

/// Terms are evaluated for about this many pairs of an event time and a pattern at once.
const BLOCK: usize = 1 << 14;
/// The most values of terms that are cached; the rest are evaluated again at each step.
const MOST_KEPT: usize = 1 << 24;
/// The most pairs of an event time and a pattern, which take about a minute.
const MOST_PAIRS: usize = 1_000_000_000;

/// A fitted Cox model with time-dependent terms.
pub(crate) struct TimeDependentCox {
    pub coefficients: Vec<f64>,
    /// The inverse of the information.
    pub covariance: DMatrix<f64>,
    pub lost: Vec<RegressionError>,
    pub log_likelihood: f64,
    /// The rows' influence on each coefficient, if it was asked for.
    pub influences: Vec<Influence>,
}

impl TimeDependentCox {
    /// The model of the regressors of `sample`, of which `terms` gives some from the rows' `inputs`.
    pub fn fit(
        sample: &TrialSample,
        (terms, inputs): (&Recomputed, &Covariates),
        ties: Ties,
        needs_influence: bool,
    ) -> Result<Self, Failure> {
        if sample.outcomes().events() == 0 {
            return Err(RegressionError::NoEvents.into());
        }
        let mut model = Walk::new(sample, terms, inputs, ties)?;
        let size = sample.regressors().names().len();
        let events =
            (model.weight.iter().zip(sample.outcomes().event())).filter(|(_, event)| **event);
        let events = events.map(|(weight, _)| weight).sum();
        let top =
            maximise(&mut model, vec![0.0; size], events).ok_or(RegressionError::NotConverged)?;
        let spread = |j: usize| model.design.scalings()[j].spread;
        let influence = |j: usize| {
            let direction = map(top.covariance.column(j).as_slice(), |entry| {
                entry / spread(j)
            });
            model
                .pass(&top.parameters, Some(&direction))
                .influence
                .into()
        };
        Ok(Self {
            coefficients: (0..size).map(|j| top.parameters[j] / spread(j)).collect(),
            covariance: (top.covariance)
                .map_with_location(|j, k, entry| entry / (spread(j) * spread(k))),
            lost: RegressionError::of_any(&model.design, &top.unidentified),
            log_likelihood: top.value,
            influences: (0..size)
                .filter(|_| needs_influence)
                .map(influence)
                .collect(),
        })
    }
}

/// The partial likelihood, laid out for a walk from the latest event time to the earliest.
struct Walk<'a> {
    terms: &'a Recomputed,
    inputs: &'a Covariates,
    ties: Ties,
    /// The regressors in standard units; a time-dependent one is there at the end of its row.
    design: Standardised,
    /// The positions among the regressors of those that are fixed, and of those that are not.
    fixed: Vec<usize>,
    moving: Vec<usize>,
    weight: Vec<f64>,
    /// Each row's pattern, numbered within its stratum in the order in which patterns join.
    pattern: Vec<usize>,
    strata: Vec<Stratum>,
    last: Pass,
}

struct Stratum {
    /// The stratum's rows, latest first.
    exits: Vec<usize>,
    /// The stratum's rows by falling time of entry; empty if none enters late.
    entries: Vec<usize>,
    /// A row of each pattern, and the pattern's earliest entry.
    patterns: Vec<(usize, f64)>,
    times: Vec<EventTime>,
    blocks: Vec<Block>,
}

/// Some event times of a stratum, whose terms are evaluated together.
struct Block {
    times: Range<usize>,
    /// Each moving column, for each of those times and its patterns, if there is room to keep it.
    kept: Option<Vec<Vec<f64>>>,
}

struct EventTime {
    time: f64,
    /// The range of this time's events among the stratum's exits. All exits before its end have joined the
    /// risk set.
    events: Range<usize>,
    /// The number of rows that enter too late to be at risk at this time.
    left: usize,
    /// The number of patterns that have joined the risk set.
    patterns: usize,
}

impl<'a> Walk<'a> {
    fn new(
        sample: &TrialSample,
        terms: &'a Recomputed,
        inputs: &'a Covariates,
        ties: Ties,
    ) -> Result<Self, Failure> {
        let (names, count) = (sample.regressors().names(), sample.outcomes().rows());
        let recomputed = terms.names();
        let (moving, fixed) = (0..names.len()).partition(|&j| recomputed.contains(&names[j]));
        let mut walk = Self {
            design: Standardised::new(sample.regressors()),
            weight: sample.weights().map_or(vec![1.0; count], <[f64]>::to_vec),
            pattern: vec![0; count],
            strata: Vec::new(),
            last: Pass::default(),
            terms,
            inputs,
            ties,
            fixed,
            moving,
        };
        RegressionError::check_finite(&walk.design)?;
        let labels = Groups::new(inputs.columns(), (0..count).collect()).labels();
        let (strata, mut pairs) = (Strata::of(sample), 0);
        for place in &strata.places {
            let mut stratum = Stratum::new(
                sample,
                &strata.rows[place.clone()],
                &labels,
                &mut walk.pattern,
            );
            let (mut start, mut before) = (0, pairs);
            for (at, time) in stratum.times.iter().enumerate() {
                pairs += time.patterns;
                if pairs > MOST_PAIRS {
                    return Err(Failure::new(
                        "the time-dependent terms take over 10^9 values; round the covariates in them, or the times",
                    ));
                }
                if pairs - before >= BLOCK || at + 1 == stratum.times.len() {
                    stratum.blocks.push(Block {
                        times: start..at + 1,
                        kept: None,
                    });
                    (start, before) = (at + 1, pairs);
                }
            }
            walk.strata.push(stratum);
        }
        let (mut strata, mut kept) = (std::mem::take(&mut walk.strata), 0);
        for stratum in &mut strata {
            for at in 0..stratum.blocks.len() {
                let columns = walk.evaluate(stratum, stratum.blocks[at].times.clone())?;
                kept += columns.iter().map(Vec::len).sum::<usize>();
                stratum.blocks[at].kept = (kept <= MOST_KEPT).then_some(columns);
            }
        }
        Ok(Self { strata, ..walk })
    }

    /// The moving columns in standard units, at some `times` of a stratum, for the patterns of each.
    /// If any value is missing, a further column is 0 there and 1 elsewhere.
    fn evaluate(&self, stratum: &Stratum, times: Range<usize>) -> Result<Vec<Vec<f64>>, Failure> {
        let pairs = || {
            let of = |own: &EventTime| (own.time, &stratum.patterns[..own.patterns]);
            let times = stratum.times[times.clone()].iter().map(of);
            times.flat_map(|(time, patterns)| patterns.iter().map(move |own| (time, own)))
        };
        let (times, rows): (Vec<f64>, Vec<usize>) =
            pairs().map(|(time, own)| (time, own.0)).unzip();
        let values = self.terms.at(&self.inputs.select(&rows), times)?;
        let column = |&j: &usize| {
            let (name, unit) = (&self.design.names()[j], self.design.scalings()[j]);
            map(values.column(name).unwrap_or_default(), |x| {
                (x - unit.centre) / unit.spread
            })
        };
        let mut columns = Vec::from_iter(self.moving.iter().map(column));
        if columns.iter().all(|column| sum(column).is_finite()) {
            return Ok(columns);
        }
        // A term need have no value before its subjects enter.
        let mut is_at_risk =
            Vec::from_iter(pairs().map(|(time, &(_, entry))| f64::from(entry < time)));
        for (column, &j) in columns.iter_mut().zip(&self.moving) {
            for (value, is_at_risk) in column
                .iter_mut()
                .zip(&mut is_at_risk)
                .filter(|(value, _)| !value.is_finite())
            {
                if value.is_infinite() && *is_at_risk == 1.0 {
                    return Err(Failure(format!(
                        "`{}` is infinite at the time of an event, as log(t) is if that time is 0; log(t + 1) is not",
                        self.design.names()[j]
                    )));
                }
                (*value, *is_at_risk) = (0.0, 0.0);
            }
        }
        columns.push(is_at_risk);
        Ok(columns)
    }
}

impl Stratum {
    /// The stratum of these `exits`, of which it sets each one's `pattern` from its label.
    fn new(sample: &TrialSample, exits: &[usize], labels: &[f64], pattern: &mut [usize]) -> Self {
        let (time, event) = (sample.outcomes().time(), sample.outcomes().event());
        let entry = |row: usize| sample.entry().map_or(f64::NEG_INFINITY, |all| all[row]);
        let mut entries = sample.entry().map_or(Vec::new(), |_| exits.to_vec());
        entries.sort_by(|&a, &b| entry(b).total_cmp(&entry(a)));
        let (mut numbers, mut patterns, mut times, mut end) =
            (HashMap::new(), Vec::new(), Vec::new(), 0);
        for tied in exits.chunk_by(|&a, &b| time[a] == time[b]) {
            for &row in tied {
                pattern[row] = *numbers
                    .entry(labels[row] as usize)
                    .or_insert(patterns.len());
                match patterns.get_mut(pattern[row]) {
                    Some((_, first)) => *first = entry(row).min(*first),
                    None => patterns.push((row, entry(row))),
                }
            }
            end += tied.len();
            let events = tied.iter().filter(|&&row| event[row]).count();
            times.extend((events > 0).then(|| EventTime {
                time: time[tied[0]],
                events: end - events..end,
                left: entries.partition_point(|&row| entry(row) >= time[tied[0]]),
                patterns: patterns.len(),
            }));
        }
        Self {
            exits: exits.to_vec(),
            blocks: Vec::new(),
            entries,
            patterns,
            times,
        }
    }
}

impl Likelihood for Walk<'_> {
    fn value(&mut self, beta: &[f64]) -> f64 {
        self.last = self.pass(beta, None);
        self.last.value
    }

    fn derivatives(&mut self, _: &[f64], score: &mut [f64], information: &mut DMatrix<f64>) {
        score.copy_from_slice(&self.last.score);
        information.copy_from(&self.last.information);
    }
}
