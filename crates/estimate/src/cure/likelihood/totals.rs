//! From a block's sums to its share of the log-likelihood, gradient and Hessian.

use nalgebra::{DMatrix, DVector};

use super::block::{Block, Seen};
use super::terms::TermSums;
use crate::cure::maximise::Evaluation;
use survlab_core::vector::{Lanes, Unit, WIDTH};

/// A block's covariates, with p, 1 − p and exp(θ'z).
pub(super) struct SubjectLanes<'a, L> {
    pub susceptible: L,
    pub cured: L,
    pub risk: L,
    pub incidence: &'a [L],
    pub latency: &'a [L],
}

/// Sums over blocks, kept lane by lane until the end.
pub(super) struct Totals<U: Unit> {
    unit: U,
    /// The log-likelihood is `logarithm` + log(`product`), which spares most logarithms.
    logarithm: f64,
    product: f64,
    gradient: Vec<U::Lanes>,
    /// The Hessian's lower triangle, row by row.
    hessian: Vec<U::Lanes>,
    /// A block's derivatives in γ_k, and in both γ_k and θ'z.
    by_spline: Vec<(U::Lanes, U::Lanes)>,
}

impl<U: Unit> Totals<U> {
    #[inline(always)]
    pub fn new(unit: U, parameters: usize, splines: usize) -> Self {
        let zero = unit.splat(0.0);
        Self {
            unit,
            logarithm: 0.0,
            product: 1.0,
            gradient: vec![zero; parameters],
            hessian: vec![zero; parameters * (parameters + 1) / 2],
            by_spline: vec![(zero, zero); splines],
        }
    }

    /// Adds a block. `odds` and `hazard` name derivatives in α + β'z and in θ'z, which the
    /// chain rule takes to the coefficients. Those in θ'z follow from those in γ, since
    /// exp(θ'z) scales all of γ.
    #[inline(always)]
    pub fn add(
        &mut self,
        block: &Block,
        subjects: &SubjectLanes<'_, U::Lanes>,
        sums: &TermSums<'_, U>,
        gamma: &[f64],
    ) {
        let &SubjectLanes {
            susceptible,
            cured,
            risk,
            incidence,
            latency,
        } = subjects;
        let (unit, zero) = (self.unit, self.unit.splat(0.0));
        let censored = f64::from(block.seen == Seen::Never);
        let likelihood = susceptible * sums.survival + cured * censored;
        self.multiply(&likelihood.array()[..block.subjects]);
        let lane = unit.load_array(&std::array::from_fn::<_, WIDTH, _>(|lane| lane as f64));
        let used = unit.splat(block.subjects as f64);
        let share = lane.if_below(used, susceptible / likelihood, zero);
        let (slope, curve) = (zero - share * risk, share * risk * risk);

        let odds = share * cured * (sums.survival - censored);
        let (odds_odds, odds_cross) = (odds * (cured - susceptible - odds), cured - odds);
        let (mut hazard, mut hazard_hazard) = (zero, zero);
        for (k, (score, _)) in self.by_spline.iter_mut().enumerate() {
            *score = slope * sums.first(k);
            hazard += *score * gamma[k];
        }
        for (k, (score, with_hazard)) in self.by_spline.iter_mut().enumerate() {
            let mut weighted = zero;
            for (l, &coefficient) in gamma.iter().enumerate() {
                weighted += sums.product(k.max(l), k.min(l)) * coefficient;
            }
            *with_hazard = curve * weighted + *score - *score * hazard;
            hazard_hazard += *with_hazard * gamma[k];
        }

        let (mut gradient, mut hessian) = (&mut self.gradient[..], &mut self.hessian[..]);
        add_scaled(&mut gradient, odds, incidence);
        add_scaled(&mut gradient, hazard, latency);
        for (j, &column) in incidence.iter().enumerate() {
            add_scaled(&mut hessian, odds_odds * column, &incidence[..=j]);
        }
        for (j, &column) in latency.iter().enumerate() {
            add_scaled(&mut hessian, odds_cross * hazard * column, incidence);
            add_scaled(&mut hessian, hazard_hazard * column, &latency[..=j]);
        }
        for (k, &(score, with_hazard)) in self.by_spline.iter().enumerate() {
            gradient[k] += score;
            add_scaled(&mut hessian, odds_cross * score, incidence);
            add_scaled(&mut hessian, with_hazard, latency);
            for (l, entry) in take(&mut hessian, k + 1).iter_mut().enumerate() {
                *entry += curve * sums.product(k, l) - score * self.by_spline[l].0;
            }
        }
    }

    #[inline(always)]
    fn multiply(&mut self, factors: &[f64]) {
        for &factor in factors {
            if (1e-290..1e290).contains(&(self.product * factor)) && factor > 0.0 {
                self.product *= factor;
            } else {
                self.logarithm += libm::log(self.product);
                self.product = factor;
            }
        }
    }

    #[inline(always)]
    pub fn finish(self) -> Evaluation {
        let size = self.gradient.len();
        let (mut gradient, mut information) = (DVector::zeros(size), DMatrix::zeros(size, size));
        for k in 0..size {
            gradient[k] = self.gradient[k].total();
            for l in 0..=k {
                information[(k, l)] = -self.hessian[k * (k + 1) / 2 + l].total();
                information[(l, k)] = information[(k, l)];
            }
        }
        Evaluation {
            value: self.logarithm + libm::log(self.product),
            gradient,
            information,
        }
    }
}

/// Splits the first `count` entries off `rest`.
#[inline(always)]
fn take<'a, L>(rest: &mut &'a mut [L], count: usize) -> &'a mut [L] {
    let taken;
    (taken, *rest) = std::mem::take(rest).split_at_mut(count);
    taken
}

/// Adds `scale`·`columns` to the next entries of `rest`, and moves past them.
#[inline(always)]
fn add_scaled<L: Lanes>(rest: &mut &mut [L], scale: L, columns: &[L]) {
    for (entry, &column) in take(rest, columns.len()).iter_mut().zip(columns) {
        *entry += scale * column;
    }
}
