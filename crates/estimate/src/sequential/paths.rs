//! The distribution of a statistic with independent increments, among trials that have not stopped.
//!
//! # Numerics
//! This is the recursion of Armitage, McPherson and Rowe (1969). The density at one look is held at
//! the nodes of Gauss–Legendre panels, which are narrow where looks are close together. Bounds are
//! good to about 1e-7.

use survlab_core::normal;

/// The positive nodes of the eight-point rule on (−1, 1), with their weights.
const GAUSS_LEGENDRE: [(f64, f64); 4] = [
    (0.183_434_642_495_649_8, 0.362_683_783_378_362),
    (0.525_532_409_916_329, 0.313_706_645_877_887_3),
    (0.796_666_477_413_626_7, 0.222_381_034_453_374_5),
    (0.960_289_856_497_536_3, 0.101_228_536_290_376_3),
];
/// The width of a panel, in standard deviations of the narrowest normal kernel that acts on it.
const PANEL: f64 = 3.0;
/// The normal density is taken for 0 this far from its centre.
const REACH: f64 = 9.0;
/// With no lower bound, the paths below this are dropped: one in 10¹⁰, and none that will cross an
/// upper bound.
const FLOOR: f64 = -6.5;
/// A step with a smaller standard deviation adds under 1e-5 of the information, and is taken to
/// leave the statistic as it was.
const LEAST_STEP: f64 = 0.003;
/// No bound is set for a smaller chance, which lies beyond [`REACH`].
const LEAST_CHANCE: f64 = 1e-18;

/// The standard normal statistic Z at the present look, on the paths that have crossed no bound.
pub(super) struct Paths {
    /// The values of Z at the previous look, in rising order, each with its probability.
    before: Vec<(f64, f64)>,
    /// The correlation between Z and its value at the previous look.
    correlation: f64,
    /// The standard deviation of Z, given its value at the previous look.
    step: f64,
    /// The continuation region of Z.
    open: (f64, f64),
}

impl Paths {
    /// The paths before the first look.
    pub fn new() -> Self {
        Self {
            before: vec![(0.0, 1.0)],
            correlation: 0.0,
            step: 1.0,
            open: (f64::NEG_INFINITY, f64::INFINITY),
        }
    }

    /// Goes on to the next look, of whose information the present one has the share `ratio`.
    pub fn advance(&mut self, ratio: f64) {
        let (correlation, step) = (ratio.sqrt(), (1.0 - ratio).max(0.0).sqrt());
        if step < LEAST_STEP {
            return;
        }
        let (lower, upper) = self.open;
        let from = if lower.is_finite() { lower } else { FLOOR }.max(-REACH);
        let span = upper.min(REACH) - from;
        let panels = (span / (PANEL * self.step.min(step / correlation))).ceil();
        let half = span / panels / 2.0;
        let below = GAUSS_LEGENDRE.iter().rev().map(|&(x, weight)| (-x, weight));
        let rule = below.chain(GAUSS_LEGENDRE);
        let nodes = (0..panels as usize).flat_map(|panel| {
            let centre = from + half * (2 * panel + 1) as f64;
            rule.clone()
                .map(move |(x, weight)| (centre + half * x, half * weight))
        });
        *self = Self {
            before: Vec::from_iter(nodes.map(|(z, weight)| (z, weight * self.density(z)))),
            correlation,
            step,
            ..Self::new()
        };
    }

    /// Ends the paths that lie outside these bounds.
    pub fn stop_outside(&mut self, lower: f64, upper: f64) {
        self.open = (self.open.0.max(lower), self.open.1.min(upper));
    }

    /// The chance of a path that has not stopped, and is now beyond `bound` on this `side`.
    pub fn beyond(&self, side: Side, bound: f64) -> f64 {
        let (near, far) = self.range_towards(side);
        let bound = (side.sign() * bound).max(near).min(far);
        self.tail(side, bound) - self.tail(side, far)
    }

    /// The bound [beyond](Self::beyond) which paths lie with this `chance`. It is infinite on the
    /// `side` if the chance is 0, and on the other side if there are not so many paths.
    pub fn bound(&self, side: Side, chance: f64) -> f64 {
        if chance < LEAST_CHANCE {
            return side.sign() * f64::INFINITY;
        }
        let (near, far) = self.range_towards(side);
        let wanted = chance + self.tail(side, far);
        if wanted >= self.tail(side, near) {
            return -side.sign() * f64::INFINITY;
        }
        // Both starts lie beyond the root. The log of the tail is concave, so from there Newton's
        // method does not overshoot.
        let unstopped = -normal::quantile(wanted);
        let outwards = self.before.iter().map(|&(z, _)| side.sign() * z);
        let edge = outwards.fold(f64::NEG_INFINITY, f64::max);
        let mut bound = unstopped.min(self.correlation * edge + self.step * unstopped);
        for _ in 0..100 {
            let tail = self.tail(side, bound);
            let change = libm::log(tail / wanted) * tail / self.density(side.sign() * bound);
            bound += if change.is_finite() { change } else { 0.0 };
            // The error after this change is about its square.
            if change.is_nan() || change.abs() < 1e-5 * self.step {
                break;
            }
        }
        side.sign() * bound
    }

    /// The continuation region, for Z times the sign of `side`.
    fn range_towards(&self, side: Side) -> (f64, f64) {
        match side {
            Side::Upper => self.open,
            Side::Lower => (-self.open.1, -self.open.0),
        }
    }

    /// The chance that Z times the sign of `side` is above `distance`, before any stop at this look.
    fn tail(&self, side: Side, distance: f64) -> f64 {
        if distance == f64::INFINITY {
            return 0.0;
        }
        let term = |&(z, mass): &(f64, f64)| match (side.sign() * self.correlation * z - distance)
            / self.step
        {
            gap if gap > REACH => mass,
            gap => mass * normal::cdf(gap),
        };
        self.before.iter().map(term).sum()
    }

    /// The density of Z, before any stop at this look.
    fn density(&self, at: f64) -> f64 {
        let gap = |z: f64| (self.correlation * z - at) / self.step;
        let first = self.before.partition_point(|&(z, _)| gap(z) < -REACH);
        let near = self.before[first..]
            .iter()
            .take_while(|&&(z, _)| gap(z) < REACH);
        let terms = near.map(|&(z, mass)| mass * normal::pdf(gap(z)));
        terms.sum::<f64>() / self.step
    }
}

/// The side of a bound on which paths stop.
#[derive(Clone, Copy)]
pub(super) enum Side {
    Upper,
    Lower,
}

impl Side {
    fn sign(self) -> f64 {
        match self {
            Self::Upper => 1.0,
            Self::Lower => -1.0,
        }
    }
}
