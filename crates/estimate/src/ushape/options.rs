//! The choices in a fit of a U shape.

use survlab_core::options::Kind;
use survlab_core::{choice, options};

use super::{Bandwidth, Search};

choice! {
    /// The source of the critical point, survival and the region.
    Method {
        /// A V and smooth Cox curves, weighted by AICc: [`Averaged`](super::Averaged).
        Averaged = "averaged",
        /// The V with the largest C-index: [`Mce`](super::Mce).
        Mce = "mce",
    }
}

choice! {
    /// The 95% interval of a critical point, or of a difference between two.
    Interval {
        /// The 2.5% and 97.5% points of the resamples. All other estimands get this one.
        Percentile = "percentile",
        /// ±1.96 standard errors. Those of `mce` are by the delta method on the bootstrap
        /// covariance of the parameters, with log b₁ for b₁.
        Delta = "delta",
    }
}

options! {
    /// Options of [`Mce::fit`](super::Mce::fit) and [`Averaged::fit`](super::Averaged::fit).
    #[derive(Copy)]
    UShapeOptions {
        /// The differential evolution of `mce`: "quick" has 60 greedy generations, and "thorough"
        /// has 150 that explore more widely.
        search: Search = Search::Quick,
        /// The number of independent searches of `mce`. The best is kept, and their spread shows
        /// whether they agree.
        searches: usize = 1 => Kind::Count(1, 100),
        /// The kernel bandwidth of the risk curve of `mce`. "authors" is 1.06 sd(H) n^(−1/5), and
        /// "half" is half of that, which is rougher but less biased.
        bandwidth: Bandwidth = Bandwidth::Half,
        /// The bootstrap interval of a critical point or of a difference: percentiles, or ±1.96
        /// standard errors. For `mce` that standard error is by the delta method, and a few large
        /// slopes can inflate it in small samples.
        interval: Interval = Interval::Percentile,
        /// The number of bootstrap resamples, for standard errors and intervals; 0 for none.
        resamples: usize = 0 => Kind::RESAMPLES,
    }
}
