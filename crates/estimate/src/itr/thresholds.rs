//! Thresholds in the covariates at which the arm or the outcome jumps, such as "over 75".
//!
//! A spline only approximates a step, and what it misses still confounds. So steps are searched
//! for by forward selection on a response's least squares residuals. A step may lie within an
//! earlier one, as in a regression tree, which gives "old or frail" and "large and node-positive".

use survlab_core::Covariates;

use crate::linalg::extend_orthonormal;
use crate::vector::{add_multiple, dot};

/// The χ² that a split needs. The best split of one covariate passes it by chance about once in 300.
const LEAST_CHI_SQUARED: f64 = 15.0;
/// The further χ² for a split within a region, since there are more of those to choose from.
const NESTING_PRICE: f64 = 3.0;
/// The most splits for one response.
const MOST_SPLITS: usize = 5;
/// The most conditions of one region.
const MOST_CONDITIONS: usize = 3;
/// Each side of a split has at least this many rows, and this share of the sample.
const FEWEST_ROWS: usize = 20;
const LEAST_SHARE: f64 = 0.01;
/// An indicator is new if this share of its sum of squares is unexplained by the columns so far.
const NEW: f64 = 1e-6;

/// A covariate is above a threshold, or it is not.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Condition {
    covariate: usize,
    threshold: f64,
    is_above: bool,
}

impl Condition {
    fn negated(self) -> Self {
        Self {
            is_above: !self.is_above,
            ..self
        }
    }
}

/// The patients who meet all of some conditions.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Region(Vec<Condition>);

impl Region {
    /// 1 for each row within the region, and 0 for the others.
    pub fn indicator(&self, covariates: &Covariates) -> Vec<f64> {
        let mut within = vec![1.0; covariates.rows()];
        for condition in &self.0 {
            let values = &covariates.columns()[condition.covariate];
            for (within, &value) in within.iter_mut().zip(values) {
                *within *= f64::from((value > condition.threshold) == condition.is_above);
            }
        }
        within
    }

    fn and(&self, condition: Condition) -> Self {
        Self([&self.0[..], &[condition]].concat())
    }
}

/// A region cut in two, with the evidence that the response differs between the parts.
struct Split {
    parent: Region,
    condition: Condition,
    /// The split's χ², minus any [`NESTING_PRICE`].
    evidence: f64,
}

/// A search for steps in one set of covariates, for several responses in turn.
pub(super) struct StepSearch<'a> {
    covariates: &'a Covariates,
    /// The covariates with a mean of 0.
    centred: &'a [Vec<f64>],
    /// For each covariate, the rows in ascending order of it.
    orders: Vec<Vec<usize>>,
    /// An orthonormal basis of all that a response is adjusted for.
    adjusted_for: Vec<Vec<f64>>,
    /// The steps so far.
    pub regions: Vec<Region>,
}

impl<'a> StepSearch<'a> {
    /// Prepares a search. `design` is a constant column and then the standardised `covariates`.
    pub fn new(covariates: &'a Covariates, design: &'a [Vec<f64>]) -> Self {
        let order = |values: &Vec<f64>| {
            let mut pairs = Vec::from_iter(values.iter().copied().zip(0..));
            pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            pairs.into_iter().map(|(_, row)| row).collect()
        };
        let mut search = Self {
            covariates,
            centred: &design[1..],
            orders: covariates.columns().iter().map(order).collect(),
            adjusted_for: Vec::new(),
            regions: Vec::new(),
        };
        for column in design {
            search.adjust_for(column.clone());
        }
        search
    }

    /// Adjusts later responses for `column`, and says whether it was new.
    pub fn adjust_for(&mut self, column: Vec<f64>) -> bool {
        extend_orthonormal(&mut self.adjusted_for, column, NEW)
    }

    /// Adds the steps that `response` takes beyond a linear trend and the steps so far.
    pub fn add_steps_of(&mut self, mut response: Vec<f64>) {
        let total = dot(&response, &response);
        let mut parents: Vec<Region> = Vec::new();
        for _ in 0..MOST_SPLITS {
            for column in &self.adjusted_for {
                let slope = dot(&response, column);
                add_multiple(&mut response, -slope, column);
            }
            let squares = dot(&response, &response);
            if squares <= NEW * total {
                return;
            }
            let variance = squares / response.len() as f64;
            let best_within = |parent: &Region| self.best_split(parent, &response, variance);
            let Some(root) = best_within(&Region::default()) else {
                return;
            };
            // A step in two covariates at once may show only faintly in either alone.
            let halves = [root.condition, root.condition.negated()].map(|half| Region(vec![half]));
            let others = halves.iter().filter(|half| !parents.contains(half));
            let nested = parents.iter().chain(others).filter_map(best_within);
            let best = nested.fold(root, stronger);
            if best.evidence < LEAST_CHI_SQUARED {
                return;
            }
            for side in [best.condition, best.condition.negated()] {
                let region = best.parent.and(side);
                if self.adjust_for(region.indicator(self.covariates)) {
                    self.regions.push(region.clone());
                }
                // The condition alone is a parent too, within which an earlier threshold is revised.
                for parent in [region, Region(vec![side])] {
                    if parent.0.len() < MOST_CONDITIONS && !parents.contains(&parent) {
                        parents.push(parent);
                    }
                }
            }
        }
    }

    /// The split of `parent` with the largest χ². A split of the whole sample is adjusted for the
    /// linear term of its covariate, which has already taken up most of a step.
    fn best_split(&self, parent: &Region, residuals: &[f64], variance: f64) -> Option<Split> {
        let (within, is_root) = (parent.indicator(self.covariates), parent.0.is_empty());
        let (rows, count) = (residuals.len() as f64, crate::vector::sum(&within));
        let mean = dot(&within, residuals) / count;
        let fewest = (LEAST_SHARE * rows).max(FEWEST_ROWS as f64);
        let (linear_share, price) = match is_root {
            true => (1.0 / rows, 0.0),
            false => (0.0, NESTING_PRICE),
        };
        let (mut largest, mut best) = (0.0, None);
        let mut members = vec![0; residuals.len()];
        for (covariate, order) in self.orders.iter().enumerate() {
            let mut size = 0;
            for &row in order {
                members[size] = row;
                size += usize::from(within[row] > 0.0);
            }
            let (values, centred) = (
                &self.covariates.columns()[covariate],
                &self.centred[covariate],
            );
            let (mut below, mut score, mut moment) = (0.0, 0.0, 0.0);
            for pair in members[..size].windows(2) {
                below += 1.0;
                score += residuals[pair[0]] - mean;
                moment += centred[pair[0]];
                let information = below * (1.0 - below / count) - linear_share * moment * moment;
                if score * score > largest * information
                    && information > 1.0
                    && below.min(count - below) >= fewest
                    && values[pair[0]] < values[pair[1]]
                {
                    largest = score * score / information;
                    best = Some(Condition {
                        covariate,
                        threshold: values[pair[0]].midpoint(values[pair[1]]),
                        is_above: true,
                    });
                }
            }
        }
        Some(Split {
            parent: parent.clone(),
            condition: best?,
            evidence: largest / variance - price,
        })
    }
}

fn stronger(first: Split, second: Split) -> Split {
    match second.evidence > first.evidence {
        true => second,
        false => first,
    }
}

#[cfg(test)]
mod tests {
    use survlab_core::{StreamKey, standard_normal};

    use super::*;
    use crate::standardised::Standardised;

    /// Searches a response with this `mean` and a standard normal error. Gives the number of
    /// steps, and the share of the mean's sum of squares that they and the linear terms miss.
    fn search(seed: u64, mean: fn(f64, f64) -> f64) -> (usize, f64) {
        let stream = &mut StreamKey::new(seed).stream();
        let [x1, x2, errors] =
            [(); 3].map(|()| Vec::from_iter((0..2000).map(|_| standard_normal(stream))));
        let mut means = Vec::from_iter(x1.iter().zip(&x2).map(|(&x1, &x2)| mean(x1, x2)));
        let response = means
            .iter()
            .zip(errors)
            .map(|(mean, error)| mean + error)
            .collect();
        let covariates = Covariates::new(2000).with("x1", x1).with("x2", x2);
        let design = Standardised::new(&covariates);
        let mut search = StepSearch::new(&covariates, design.columns());
        search.add_steps_of(response);
        let total = dot(&means, &means);
        for column in &search.adjusted_for {
            let slope = dot(&means, column);
            add_multiple(&mut means, -slope, column);
        }
        (search.regions.len(), dot(&means, &means) / total)
    }

    #[test]
    fn a_linear_trend_seldom_gets_a_step() {
        let with_steps = (0..50).filter(|&seed| search(seed, |x1, x2| x1 - 2.0 * x2).0 > 0);
        assert!(with_steps.count() <= 3);
    }

    #[test]
    fn steps_joined_by_and_or_by_or_are_recovered() {
        let means: [fn(f64, f64) -> f64; 3] = [
            |x1, x2| 2.0 * f64::from(x1 > 0.7 || x2 > 1.0),
            |x1, x2| 2.0 * f64::from(x1 > 0.0 && x2 < 0.3),
            |x1, _| 2.0 * f64::from(x1.abs() < 0.6),
        ];
        for (seed, mean) in (0..).zip(means) {
            let (_, missed) = search(seed, mean);
            assert!(missed < 0.03, "response {seed}: {missed}");
        }
    }
}
