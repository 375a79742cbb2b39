//! Turnbull's nonparametric estimate of a distribution from interval-censored times.
//!
//! The likelihood is Π (F(right) − F(left)) over the distribution function F at the
//! boundaries of the innermost intervals. Each round takes an iterative convex minorant
//! step, which finds the support and assures convergence, and then a Newton step on that
//! support, which makes it fast. Both need memory in proportion to n.

mod newton;

use std::ops::Range;

use survlab_core::Failure;
use survlab_core::sample::Interval;

/// How far the mean of 1{interval j ⊂ observation i}/P(observation i) may be from optimal.
const TOLERANCE: f64 = 1e-8;
/// A smaller mass is rounding error: kept, it would lengthen the support.
const LEAST_MASS: f64 = 1e-9;
const MOST_ROUNDS: usize = 1000;

/// The nonparametric maximum likelihood estimate.
///
/// ```
/// use survlab_core::sample::Interval;
/// use survlab_estimate::survival::Turnbull;
/// let times = [(0.0, 2.0), (1.0, 3.0), (4.0, 4.0)].map(|(l, r)| Interval::new(l, r));
/// let fit = Turnbull::fit(&times)?;
/// assert_eq!(fit.support, [Interval::new(1.0, 2.0), Interval::new(4.0, 4.0)]);
/// assert!((fit.masses[0] - 2.0 / 3.0).abs() < 1e-8);
/// # Ok::<(), survlab_core::Failure>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Turnbull {
    /// The innermost intervals that have mass, in order. The data do not say where in its
    /// interval a mass lies.
    pub support: Vec<Interval>,
    /// The probability of each interval of the support. They sum to 1.
    pub masses: Vec<f64>,
    /// For each observation, the part of the support that lies in it; never empty.
    pub covered: Vec<Range<usize>>,
}

impl Turnbull {
    /// Fits `times`, which may be in any order, tied, exact or without an end.
    ///
    /// # Errors
    /// If there are no times, one is reversed or NaN, or the iteration does not converge.
    pub fn fit(times: &[Interval]) -> Result<Self, Failure> {
        if times.is_empty() || !times.iter().all(|time| time.left <= time.right) {
            return Err(Failure::new(
                "Turnbull's estimate needs intervals whose ends are in order",
            ));
        }
        let (innermost, covered) = innermost_intervals(times);
        let cdf = Maximiser::new(&covered, innermost.len()).run()?;

        let (mut support, mut masses) = (Vec::new(), Vec::new());
        let mut kept_before = vec![0];
        for (&interval, ends) in innermost.iter().zip(cdf.windows(2)) {
            if ends[1] - ends[0] >= LEAST_MASS {
                support.push(interval);
                masses.push(ends[1] - ends[0]);
            }
            kept_before.push(support.len());
        }
        let total: f64 = masses.iter().sum();
        masses.iter_mut().for_each(|mass| *mass /= total);
        let kept = |range: &Range<usize>| kept_before[range.start]..kept_before[range.end];
        Ok(Self {
            support,
            masses,
            covered: covered.iter().map(kept).collect(),
        })
    }
}

/// The kinds of end, in the order that they take at a tie.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum End {
    ExactLeft,
    Right,
    OpenLeft,
}

/// Each stretch from a left end to a right end with no end between, and for each of `times`
/// the stretches that it covers.
fn innermost_intervals(times: &[Interval]) -> (Vec<Interval>, Vec<Range<usize>>) {
    let mut ends = Vec::with_capacity(2 * times.len());
    for (row, time) in times.iter().enumerate() {
        let left = match time.left == time.right {
            true => End::ExactLeft,
            false => End::OpenLeft,
        };
        // Adding zero makes −0 tie with 0.
        ends.extend([
            (time.left + 0.0, left, row),
            (time.right + 0.0, End::Right, row),
        ]);
    }
    ends.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));

    let (mut innermost, mut covered) = (Vec::new(), vec![0..0; times.len()]);
    let mut open = None;
    for (time, end, row) in ends {
        if end == End::Right {
            innermost.extend(open.take().map(|left| Interval::new(left, time)));
            covered[row].end = innermost.len();
        } else {
            open = Some(time);
            covered[row].start = innermost.len();
        }
    }
    (innermost, covered)
}

/// The state of the maximisation. Observation i has probability `cdf[end] − cdf[start]`.
struct Maximiser<'a> {
    covered: &'a [Range<usize>],
    /// F at the boundaries, from 0 to 1.
    cdf: Vec<f64>,
    /// 1/P(observation i).
    inverse: Vec<f64>,
}

impl<'a> Maximiser<'a> {
    /// Starts with equal mass on the fewest intervals that meet every observation, since the
    /// estimate's support is sparse too.
    fn new(covered: &'a [Range<usize>], intervals: usize) -> Self {
        let mut latest_start = vec![0; intervals + 1];
        for range in covered {
            latest_start[range.end] = latest_start[range.end].max(range.start);
        }
        let (mut cdf, mut last_chosen, mut chosen) = (vec![0.0], 0, 0.0);
        for (end, &start) in latest_start.iter().enumerate().skip(1) {
            if start >= last_chosen {
                (last_chosen, chosen) = (end, chosen + 1.0);
            }
            cdf.push(chosen);
        }
        cdf.iter_mut().for_each(|value| *value /= chosen);
        let mut ascent = Self {
            covered,
            cdf,
            inverse: vec![0.0; covered.len()],
        };
        ascent.refresh();
        ascent
    }

    fn run(mut self) -> Result<Vec<f64>, Failure> {
        for _ in 0..MOST_ROUNDS {
            let (gradient, curvature) = self.derivatives();
            if self.is_optimal(&gradient) {
                return Ok(self.cdf);
            }
            self.move_towards(&self.convex_minorant(&gradient, &curvature));
            self.move_towards(&newton::target(self.covered, &self.cdf, &self.inverse));
        }
        Err(Failure::new("Turnbull's estimate did not converge"))
    }

    fn refresh(&mut self) {
        for (inverse, range) in self.inverse.iter_mut().zip(self.covered) {
            *inverse = 1.0 / (self.cdf[range.end] - self.cdf[range.start]);
        }
    }

    /// The log-likelihood's gradient in F, and the diagonal of minus its Hessian.
    fn derivatives(&self) -> (Vec<f64>, Vec<f64>) {
        let mut gradient = vec![0.0; self.cdf.len()];
        let mut curvature = gradient.clone();
        for (range, inverse) in self.covered.iter().zip(&self.inverse) {
            gradient[range.end] += inverse;
            gradient[range.start] -= inverse;
            curvature[range.end] += inverse * inverse;
            curvature[range.start] += inverse * inverse;
        }
        (gradient, curvature)
    }

    /// The Kuhn–Tucker conditions: the derivative in a mass is at most n, and n on the support.
    fn is_optimal(&self, gradient: &[f64]) -> bool {
        let mut derivative = 0.0;
        self.cdf.windows(2).zip(gradient).all(|(ends, slope)| {
            derivative -= slope;
            let excess = derivative / self.covered.len() as f64 - 1.0;
            excess <= TOLERANCE && (excess >= -TOLERANCE || ends[1] - ends[0] < LEAST_MASS)
        })
    }

    /// The distribution function nearest to a diagonal Newton step, by pooling adjacent violators.
    fn convex_minorant(&self, gradient: &[f64], curvature: &[f64]) -> Vec<f64> {
        struct Pool {
            sum: f64,
            weight: f64,
            end: usize,
        }
        let mut pools: Vec<Pool> = Vec::new();
        for at in 1..self.cdf.len() - 1 {
            let mut pool = Pool {
                sum: curvature[at] * self.cdf[at] + gradient[at],
                weight: curvature[at],
                end: at + 1,
            };
            while let Some(last) =
                pools.pop_if(|last| last.sum * pool.weight >= pool.sum * last.weight)
            {
                pool.sum += last.sum;
                pool.weight += last.weight;
            }
            pools.push(pool);
        }
        let mut target = vec![0.0];
        for pool in pools {
            target.resize(pool.end, (pool.sum / pool.weight).clamp(0.0, 1.0));
        }
        target.push(1.0);
        target
    }

    /// Takes the longest of the steps 1, ½, ¼, … towards `target` that surely gains enough.
    fn move_towards(&mut self, target: &[f64]) {
        let shift = |at: usize| target[at] - self.cdf[at];
        let changes = self.covered.iter().zip(&self.inverse);
        let changes: Vec<f64> = changes
            .map(|(range, inverse)| (shift(range.end) - shift(range.start)) * inverse)
            .collect();
        let slope: f64 = changes.iter().sum();
        if slope <= 0.0 {
            return;
        }
        let gains = |&step: &f64| {
            let gain = changes.iter().map(|change| log1p_floor(step * change));
            gain.sum::<f64>() >= 0.1 * step * slope
        };
        let mut steps = std::iter::successors(Some(1.0), |step| Some(step / 2.0)).take(40);
        let Some(step) = steps.find(gains) else {
            return;
        };
        for (value, target) in self.cdf.iter_mut().zip(target) {
            *value = (1.0 - step) * *value + step * target;
        }
        self.refresh();
    }
}

/// A lower bound of log(1 + x) that is exact to second order and costs one division.
fn log1p_floor(x: f64) -> f64 {
    let (above, below) = match x >= 0.0 {
        true => (2.0 * x, 2.0 + x),
        false => (x * (2.0 + x), 2.0 * (1.0 + x).max(1e-300)),
    };
    above / below
}
