//! The error that the outcome model passes on where patients cannot be followed to the horizon.
//!
//! If G(τ | x) > 0 for everyone, the mean of the pseudo-outcome R does not feel a small error in
//! the outcome model. Otherwise the model stands in for the missing follow-up, and a weighted
//! sum of R gains the term g'I⁻¹U. There g is the sum's gradient in the model's parameters, I
//! is their information and U their score, in which each row has a share.
//!
//! # Numerics
//! The parameters are the linear coefficients in use, taken as unpenalised, and a factor on
//! each arm's baseline hazard in each of [`PERIODS`] equal periods up to τ, and in one after it.

use nalgebra::DMatrix;

use super::chain::Chain;
use super::outcome::{Law, OutcomeFit};
use crate::linalg::{Cholesky, weighted_gram};
use crate::vector::{add_multiple, dot, product};

const PERIODS: usize = 10;
/// Keeps the information regular where a period has no event.
const RIDGE: f64 = 1e-3;

/// A number for each period, and for the time after the horizon.
type ByPeriod = [f64; PERIODS + 1];

/// The influence of each labelled row through a Cox outcome model with a baseline for each arm.
pub(super) struct Extrapolation<'a> {
    treatment: &'a [bool],
    /// The derivative of each row's R in its log hazard during each period.
    slopes: Vec<ByPeriod>,
    /// Each row's martingale residual in each period: its events minus those expected.
    residuals: Vec<ByPeriod>,
    /// The columns of the linear coefficients in use.
    columns: Vec<Vec<f64>>,
    information: Cholesky,
}

impl<'a> Extrapolation<'a> {
    /// The influence through an `outcome` model; `None` unless it has a baseline hazard for each
    /// arm.
    pub fn new(chain: &Chain<'a>, outcome: &OutcomeFit) -> Option<Self> {
        let [Law::Hazards(control), Law::Hazards(treated)] = &outcome.laws[..] else {
            return None;
        };
        let (outcomes, treatment) = (chain.sample.outcomes(), chain.treatment());
        let width = chain.horizon.time() / PERIODS as f64;
        let baselines = [control, treated].map(|jumps| Baseline::new(jumps, width));
        let predictors = outcome
            .predictor
            .observed(chain.terms().covariates, treatment);
        let mut slopes = vec![[0.0; PERIODS + 1]; outcomes.rows()];
        let (mut residuals, mut expected) = (slopes.clone(), slopes.clone());
        for stratum in &chain.censoring.0 {
            for (&row, &censoring) in stratum.rows.iter().zip(&stratum.predictors) {
                let (time, ratio) = (outcomes.time()[row], libm::exp(predictors[row]));
                let baseline = &baselines[usize::from(treatment[row])];
                expected[row] = baseline.until(time).map(|hazard| ratio * hazard);
                residuals[row] = expected[row].map(|events| -events);
                residuals[row][baseline.period_of(time)] += f64::from(outcomes.event()[row]);
                let weighted = |period: usize| {
                    let start = period as f64 * width;
                    let jumps = stratum.jumps_before(start.midpoint(time.min(start + width)));
                    let weight =
                        stratum.weight(stratum.within_ceiling(jumps, censoring), censoring);
                    expected[row][period] * weight
                };
                slopes[row] = slopes_of_row(baseline, ratio, weighted);
            }
        }
        let columns = columns_in_use(chain, outcome);
        Some(Self {
            information: Cholesky::new(information(treatment, &expected, &columns)).ok()?,
            treatment,
            slopes,
            residuals,
            columns,
        })
    }

    /// Each row's influence, through the outcome model, on Σ `weights` · R.
    pub fn influence(&self, weights: &[f64]) -> Vec<f64> {
        let mut gradient = vec![0.0; BASELINE_PARAMETERS];
        for ((&treated, slopes), &weight) in self.treatment.iter().zip(&self.slopes).zip(weights) {
            add_multiple(&mut gradient[first_parameter(treated)..], weight, slopes);
        }
        let overall = product(&totals(&self.slopes), weights);
        gradient.extend(self.columns.iter().map(|column| dot(column, &overall)));
        self.information.solve(&mut gradient);
        let mut linear = vec![0.0; weights.len()];
        for (column, &slope) in self.columns.iter().zip(&gradient[BASELINE_PARAMETERS..]) {
            add_multiple(&mut linear, slope, column);
        }
        let of_row = |row: usize| {
            let own = &gradient[first_parameter(self.treatment[row])..];
            let periods = self.residuals[row].iter().zip(own);
            periods
                .map(|(residual, slope)| residual * (slope + linear[row]))
                .sum()
        };
        (0..weights.len()).map(of_row).collect()
    }
}

/// The parameters begin with the periods of the controls, and then those of the treated.
const BASELINE_PARAMETERS: usize = 2 * (PERIODS + 1);

fn first_parameter(treated: bool) -> usize {
    usize::from(treated) * (PERIODS + 1)
}

fn totals(rows: &[ByPeriod]) -> Vec<f64> {
    rows.iter().map(|periods| periods.iter().sum()).collect()
}

/// One arm's baseline hazard, by period.
struct Baseline<'a> {
    jumps: &'a [(f64, f64)],
    /// The cumulative hazard after each number of jumps.
    cumulative: Vec<f64>,
    /// The hazard within each period.
    within: ByPeriod,
    /// The length of a period.
    width: f64,
}

impl<'a> Baseline<'a> {
    fn new(jumps: &'a [(f64, f64)], width: f64) -> Self {
        let mut baseline = Self {
            jumps,
            cumulative: vec![0.0],
            within: [0.0; PERIODS + 1],
            width,
        };
        for (passed, &(time, size)) in jumps.iter().enumerate() {
            baseline.cumulative.push(baseline.cumulative[passed] + size);
            baseline.within[baseline.period_of(time)] += size;
        }
        baseline
    }

    fn period_of(&self, time: f64) -> usize {
        ((time / self.width) as usize).min(PERIODS)
    }

    /// The hazard within each period that a patient followed up to `time` is exposed to.
    fn until(&self, time: f64) -> ByPeriod {
        let mut left = self.cumulative[self.jumps.partition_point(|jump| jump.0 <= time)];
        self.within.map(|hazard| {
            let exposed = hazard.min(left);
            left -= exposed;
            exposed
        })
    }
}

/// The derivative of a row's R in its log hazard during each period. An event in a period costs the
/// mean time that is left up to τ. The model counts a row's chance of that event, and R takes back
/// its `weighted` expected events while under follow-up.
fn slopes_of_row(baseline: &Baseline, ratio: f64, weighted: impl Fn(usize) -> f64) -> ByPeriod {
    let surviving = baseline.within.map(|hazard| libm::exp(-ratio * hazard));
    let mut time_left = [0.0; PERIODS + 1];
    for period in (0..PERIODS).rev() {
        let share = surviving[period];
        time_left[period] = baseline.width * share.midpoint(1.0) + share * time_left[period + 1];
    }
    let (mut slopes, mut alive) = ([0.0; PERIODS + 1], 1.0);
    for period in 0..PERIODS {
        let cost = time_left[period].midpoint(time_left[period + 1]);
        slopes[period] = cost * (weighted(period) - alive * (1.0 - surviving[period]));
        alive *= surviving[period];
    }
    slopes
}

/// Each standardised covariate that has a main effect, and each that interacts with the arm.
fn columns_in_use(chain: &Chain, outcome: &OutcomeFit) -> Vec<Vec<f64>> {
    let [control, treated] = outcome
        .predictor
        .arms
        .each_ref()
        .map(|arm| &arm.coefficients);
    let halves = Vec::from_iter(chain.treatment().iter().map(|&arm| f64::from(arm) - 0.5));
    let mut columns = Vec::new();
    for (j, column) in chain.terms().design.columns().iter().enumerate().skip(1) {
        if control[j] != -treated[j] {
            columns.push(column.clone());
        }
        if control[j] != treated[j] {
            columns.push(product(column, &halves));
        }
    }
    columns
}

/// The information of the Poisson model with these `expected` events.
fn information(treatment: &[bool], expected: &[ByPeriod], columns: &[Vec<f64>]) -> DMatrix<f64> {
    let size = BASELINE_PARAMETERS + columns.len();
    let mut information = DMatrix::identity(size, size) * RIDGE;
    for (row, periods) in expected.iter().enumerate() {
        for (k, events) in (first_parameter(treatment[row])..).zip(periods) {
            information[(k, k)] += events;
            for (j, column) in (BASELINE_PARAMETERS..).zip(columns) {
                information[(j, k)] += events * column[row];
            }
        }
    }
    let linear = weighted_gram(columns, &totals(expected));
    let mut corner =
        information.view_mut((BASELINE_PARAMETERS, BASELINE_PARAMETERS), linear.shape());
    corner += linear;
    information.fill_upper_triangle_with_lower_triangle();
    information
}
