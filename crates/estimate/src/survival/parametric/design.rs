//! A sample as one design matrix for each stratum, and how their coefficients share parameters.

use std::iter::once;
use std::ops::Range;

use nalgebra::DMatrix;
use survlab_core::Failure;
use survlab_core::sample::TrialSample;
use survlab_core::vector::map;

use super::TimeCurve;
use super::basis::TimeBasis;
use crate::spline::Spline;
use crate::standardised::{Scaling, Standardised};
use crate::survival::{AftDistribution, RegressionError, log_times};
use crate::vector::{self, dot};

/// The most strata, since each has parameters of its own in one dense information matrix.
const MOST_STRATA: usize = 100;

/// One stratum's part of the likelihood. It has a line for each event, then for each censored time,
/// and then for each delayed entry, which counts as a censored time of negative weight.
#[derive(Clone, Debug)]
pub(super) struct Block {
    /// The stratum's number in the sample.
    pub stratum: usize,
    /// The sample's row for each line.
    pub rows: Vec<usize>,
    /// The number of events.
    pub events: usize,
    pub weights: Vec<f64>,
    pub basis: TimeBasis,
    /// A constant, the functions of the basis, and the standardised covariates.
    pub columns: Vec<Vec<f64>>,
    /// The derivative of each function of the basis, at each event.
    pub basis_slopes: Vec<Vec<f64>>,
    /// The parameter that is each column's coefficient, but for the `factor`.
    pub places: Vec<usize>,
    /// A parameter that multiplies all the coefficients: the first stratum's scale over this one's.
    factor: Option<usize>,
}

impl Block {
    /// The positions of the basis among the columns.
    pub fn curve(&self) -> Range<usize> {
        1..1 + self.basis.size()
    }

    /// The coefficient of each column.
    pub fn coefficients(&self, parameters: &[f64]) -> Vec<f64> {
        let factor = self.factor.map_or(1.0, |place| parameters[place]);
        Vec::from_iter(self.places.iter().map(|&place| factor * parameters[place]))
    }

    /// The parameters on which the coefficient of `column` depends, each with the derivative in it.
    pub fn partials(
        &self,
        parameters: &[f64],
        column: usize,
    ) -> impl Iterator<Item = (usize, f64)> {
        let place = self.places[column];
        let own = (place, self.factor.map_or(1.0, |factor| parameters[factor]));
        once(own).chain(self.factor.map(|factor| (factor, parameters[place])))
    }

    /// Adds to `gradient`, in the parameters, the `own` gradient in the coefficients.
    pub fn add_gradient(&self, parameters: &[f64], own: &[f64], gradient: &mut [f64]) {
        for (column, slope) in own.iter().enumerate() {
            for (place, partial) in self.partials(parameters, column) {
                gradient[place] += slope * partial;
            }
        }
    }

    /// Adds to `information`, in the parameters, what the score and the information in the
    /// coefficients give.
    pub fn add_information(
        &self,
        parameters: &[f64],
        (own_score, own): (&[f64], &DMatrix<f64>),
        information: &mut DMatrix<f64>,
    ) {
        for (j, slope) in own_score.iter().enumerate() {
            for (row, first) in self.partials(parameters, j) {
                for k in 0..own_score.len() {
                    for (column, second) in self.partials(parameters, k) {
                        information[(row, column)] += first * own[(j, k)] * second;
                    }
                }
            }
            if let Some(factor) = self.factor {
                information[(self.places[j], factor)] -= slope;
                information[(factor, self.places[j])] -= slope;
            }
        }
    }
}

/// The parameters are the baselines', then the covariates', and then any ratios of scales. So a
/// covariate that is aliased with the strata is the one that loses its estimate.
#[derive(Clone, Debug)]
pub(super) struct Design {
    /// A stratum with no events has no block, since its own baseline hazard is estimated as 0.
    pub blocks: Vec<Block>,
    pub covariates: Standardised,
    /// The position of the first covariate's parameter.
    pub first_covariate: usize,
    /// Parameters at which every baseline rises, and expects as many events as it has.
    pub start: Vec<f64>,
    /// The position of the slope in log time, if the distribution fixes it.
    pub fixed: Option<usize>,
    /// The weighted sum of the events' log times, which turns the density of log T into that of T.
    pub log_event_times: f64,
}

/// The rows of one stratum, and their log times, in the order of a block's lines.
struct Lines {
    rows: Vec<usize>,
    log_times: Vec<f64>,
    weights: Vec<f64>,
    events: usize,
    /// The number of events and censored times.
    exits: usize,
}

impl Lines {
    /// The lines of the rows `own`. A row censored at 0 carries no information, and neither does an entry
    /// at 0.
    fn new(sample: &TrialSample, own: &[usize], log_times: &[f64]) -> Self {
        let (time, event) = (sample.outcomes().time(), sample.outcomes().event());
        let mut rows = Vec::from_iter(own.iter().copied().filter(|&row| event[row]));
        let events = rows.len();
        rows.extend(own.iter().filter(|&&row| !event[row] && time[row] > 0.0));
        let (exits, mut log_times) = (rows.len(), map(&rows, |row| log_times[row]));
        if let Some(entry) = sample.entry() {
            rows.extend(own.iter().filter(|&&row| entry[row] > 0.0));
            log_times.extend(rows[exits..].iter().map(|&row| entry[row]));
            vector::logs(&mut log_times[exits..]);
        }
        let mut weights = match sample.weights() {
            Some(weights) => map(&rows, |row| weights[row]),
            None => vec![1.0; rows.len()],
        };
        weights[exits..]
            .iter_mut()
            .for_each(|weight| *weight = -*weight);
        Self {
            rows,
            log_times,
            weights,
            events,
            exits,
        }
    }

    /// The straight line in the log times of the exits.
    fn line(&self) -> TimeBasis {
        TimeBasis::line(Scaling::of(&self.log_times[..self.exits]))
    }

    /// The intercept and the coefficients of `basis` for a Weibull baseline that expects as many
    /// events as there are. Its shape is 1 if it `is_exponential`.
    fn start(&self, basis: &TimeBasis, is_exponential: bool) -> Vec<f64> {
        let Scaling { centre, spread } = Scaling::of(&self.log_times[..self.exits]);
        let (_, latest) = vector::extremes(&self.log_times);
        // Newton's method brings a large log cumulative hazard down by only 1 a step.
        let scale = spread.max((latest - centre) / 5.0);
        let slope = if is_exponential { 1.0 } else { 1.0 / scale };
        let mut hazards = map(&self.log_times, |log_time| slope * (log_time - latest));
        vector::exps(&mut hazards);
        let rate = vector::sum(&self.weights[..self.events]) / dot(&self.weights, &hazards);
        let intercept = libm::log(rate) + slope * (basis.knots[0] - latest);
        once(intercept).chain(basis.of_line(slope)).collect()
    }

    fn into_block(self, stratum: usize, basis: TimeBasis, covariates: &Standardised) -> Block {
        let heights = |function: &Spline| map(&self.log_times, |x| function.at(x));
        let at_events = &self.log_times[..self.events];
        let slopes = |function: &Spline| map(at_events, |x| function.slope_at(x));
        let own = |column: &Vec<f64>| map(&self.rows, |row| column[row]);
        let columns = once(vec![1.0; self.rows.len()])
            .chain(basis.functions.iter().map(heights))
            .chain(covariates.columns()[1..].iter().map(own));
        Block {
            columns: columns.collect(),
            basis_slopes: basis.functions.iter().map(slopes).collect(),
            rows: self.rows,
            events: self.events,
            weights: self.weights,
            places: Vec::new(),
            factor: None,
            stratum,
            basis,
        }
    }
}

impl Design {
    /// The exponential `distribution` fixes the scale, so its sample must have no strata.
    ///
    /// # Errors
    /// If there are no events or no positive times, a covariate is not finite, or the strata do not
    /// suit the model.
    pub fn new(
        sample: &TrialSample,
        distribution: AftDistribution,
        curve: TimeCurve,
    ) -> Result<Self, Failure> {
        if sample.outcomes().events() == 0 {
            return Err(RegressionError::NoEvents.into());
        }
        let covariates = Standardised::new(sample.regressors());
        RegressionError::check_finite(&covariates)?;
        let log_times = log_times(sample.outcomes())?;
        let everyone = Vec::from_iter(0..log_times.len());
        let strata = match sample.strata() {
            Some(strata) => strata.iter().collect(),
            None => vec![&everyone[..]],
        };
        let is_exponential = distribution == AftDistribution::Exponential;
        if strata.len() > MOST_STRATA {
            return Err(Failure(format!(
                "a parametric model takes at most {MOST_STRATA} strata; `cox` takes any number"
            )));
        }

        let (mut blocks, mut start, mut log_event_times) = (Vec::<Block>::new(), Vec::new(), 0.0);
        for (stratum, own) in strata.iter().enumerate() {
            let lines = Lines::new(sample, own, &log_times);
            let at_events = &lines.log_times[..lines.events];
            log_event_times += dot(at_events, &lines.weights);
            let basis = match (curve, blocks.first()) {
                (TimeCurve::Spline(_), _) if lines.events == 0 => continue,
                (TimeCurve::Spline(freedom), _) => {
                    let basis = TimeBasis::at_quantiles(at_events, freedom);
                    let basis = basis.unwrap_or_else(|| lines.line());
                    start.extend(lines.start(&basis, is_exponential));
                    basis
                }
                (TimeCurve::Accelerated, _) if lines.events == 0 => {
                    return Err(Failure::new("a stratum has no events to give its scale"));
                }
                (TimeCurve::Accelerated, Some(first)) => first.basis.clone(),
                (TimeCurve::Accelerated, None) => {
                    let pooled =
                        (strata.len() > 1).then(|| Lines::new(sample, &everyone, &log_times));
                    let pooled = pooled.as_ref().unwrap_or(&lines);
                    let basis = pooled.line();
                    start = pooled.start(&basis, is_exponential);
                    basis
                }
            };
            blocks.push(lines.into_block(stratum, basis, &covariates));
        }

        let first_covariate = start.len();
        start.resize(first_covariate + covariates.names().len(), 0.0);
        let (shared, mut next) = (first_covariate..start.len(), 0);
        for (position, block) in blocks.iter_mut().enumerate() {
            let own = next..next + block.curve().end;
            match curve {
                TimeCurve::Spline(_) => next = own.end,
                TimeCurve::Accelerated if position == 0 => {}
                TimeCurve::Accelerated => {
                    block.factor = Some(start.len());
                    start.push(1.0);
                }
            }
            block.places = own.chain(shared.clone()).collect();
        }
        Ok(Self {
            fixed: is_exponential.then_some(1),
            blocks,
            covariates,
            first_covariate,
            start,
            log_event_times,
        })
    }

    /// The total weight of the events, and their number.
    pub fn events(&self) -> (f64, usize) {
        let add = |(weight, count), block: &Block| {
            let own = vector::sum(&block.weights[..block.events]);
            (weight + own, count + block.events)
        };
        self.blocks.iter().fold((0.0, 0), add)
    }

    /// The parameters that say how a baseline changes with time.
    pub fn shapes(&self) -> impl Iterator<Item = usize> {
        self.blocks.iter().flat_map(|block| {
            let of_curve = block.places[block.curve()].iter().copied();
            of_curve.chain(block.factor)
        })
    }
}
