//! The choices in a fit of a U shape.

use survlab_core::options::Kind;
use survlab_core::{choice, options};

use super::{Bandwidth, Search};

choice! {
    /// The source of the critical point, survival and the region.
    Method {
        /// [`Averaged`](super::Averaged).
        Averaged = "averaged",
        /// [`Mce`](super::Mce).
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
        /// The search of `mce`: 60 greedy generations of differential evolution, or 150 exploring ones.
        search: Search = Search::Quick,
        /// Independent searches of `mce`, of which the best is kept.
        searches: usize = 1 => Kind::Count(1, 100),
        /// The bandwidth of the risk curve of `mce`: the authors' 1.06 sd(H) n^(−1/5), or half of it.
        bandwidth: Bandwidth = Bandwidth::Half,
        /// The bootstrap interval of a critical point.
        interval: Interval = Interval::Percentile,
        /// Bootstrap resamples, for standard errors and intervals; 0 for none.
        resamples: usize = 0 => Kind::RESAMPLES,
    }
}
