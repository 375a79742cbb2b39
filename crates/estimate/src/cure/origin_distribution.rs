//! The distribution of the origins, by Turnbull's self-consistency steps from an even start.
//!
//! The steps stop early. Their limit, the nonparametric maximum, has a few atoms: one visit can
//! draw to itself all the mass of a stretch in which nobody else is seen. Those origins would
//! then pass for known, and θ would shrink as it does when origins are imputed.

use survlab_core::sample::Interval;

/// The number of points that represent an interval-censored origin. For a uniform origin, the
/// points have all but 1/`SLICES`² of its variance.
pub(super) const SLICES: usize = 8;
/// The iteration stops after a step shorter than this, in standard errors of n known origins. That
/// is a χ² distance of ¼ between the counts.
const LEAST_STEP: f64 = 0.5;
/// Rounding swamps differences below this share of the whole range, or of the whole mass.
const RESOLUTION: f64 = 1e-10;

/// A distribution whose density is constant between neighbouring `ends`.
pub(super) struct OriginDistribution {
    ends: Vec<f64>,
    /// P(X ≤ end) at each of `ends`.
    cdf: Vec<f64>,
    /// The mean of (X − the first end)·1{X ≤ end}.
    moments: Vec<f64>,
}

impl OriginDistribution {
    /// Estimates the distribution from `origins`, which must be finite and not empty.
    pub fn fit(origins: &[Interval]) -> Self {
        // A known origin has a stretch of its own, as narrow as can be.
        let lefts = origins.iter().map(|it| it.left.min(it.right.next_down()));
        let rights = origins.iter().map(|it| it.right);
        let mut order: Vec<(f64, usize)> = lefts.chain(rights).zip(0..).collect();
        order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let (mut ends, mut places) = (Vec::new(), vec![0; order.len()]);
        for tied in order.chunk_by(|a, b| a.0 == b.0) {
            tied.iter().for_each(|&(_, end)| places[end] = ends.len());
            ends.push(tied[0].0);
        }
        let (lefts, rights) = places.split_at(origins.len());
        let narrow = RESOLUTION * (ends[ends.len() - 1] - ends[0]) + f64::MIN_POSITIVE;
        let (mut known, mut intervals) = (vec![0.0; ends.len()], Vec::new());
        for ((origin, &left), &right) in origins.iter().zip(lefts).zip(rights) {
            match origin.right - origin.left < narrow {
                true => known[right] += 1.0,
                false => intervals.push((left, right)),
            }
        }

        // The masses count subjects. The first step spreads each subject evenly over its interval.
        let mut counts = ends.clone();
        step(&mut counts, &intervals, &known);
        while step(&mut counts, &intervals, &known) > LEAST_STEP * LEAST_STEP {}

        let cdf = Vec::from_iter(counts.iter().map(|count| count / origins.len() as f64));
        let mut moments = vec![0.0];
        for j in 1..ends.len() {
            let mean = ends[j - 1].midpoint(ends[j]) - ends[0];
            moments.push(moments[j - 1] + (cdf[j] - cdf[j - 1]) * mean);
        }
        Self { ends, cdf, moments }
    }

    /// The means of equally likely slices of `interval`, in ascending order. The interval must lie
    /// within one of the fitted intervals.
    pub fn slices(&self, Interval { left, right }: Interval) -> [f64; SLICES] {
        let start = self.probability(left);
        let mass = (self.probability(right) - start) / SLICES as f64;
        if mass < RESOLUTION {
            return Self::even_slices(Interval::new(left, right));
        }
        let (mut below, mut least) = (self.moment(start), left);
        std::array::from_fn(|k| {
            let above = self.moment(start + mass * (k + 1) as f64);
            least = (self.ends[0] + (above - below) / mass).clamp(least, right);
            below = above;
            least
        })
    }

    /// The midpoints of equally wide slices of an interval.
    pub fn even_slices(Interval { left, right }: Interval) -> [f64; SLICES] {
        std::array::from_fn(|k| left + (right - left) * (k as f64 + 0.5) / SLICES as f64)
    }

    /// P(X ≤ `time`).
    fn probability(&self, time: f64) -> f64 {
        let (j, share) = locate(&self.ends, time);
        self.cdf[j] + share * (self.cdf[j + 1] - self.cdf[j])
    }

    /// The partial moment that `moments` holds, up to the quantile of `probability`.
    fn moment(&self, probability: f64) -> f64 {
        let (j, share) = locate(&self.cdf, probability);
        let mean = self.ends[j] - self.ends[0] + share * (self.ends[j + 1] - self.ends[j]) / 2.0;
        self.moments[j] + (probability - self.cdf[j]) * mean
    }
}

/// Shares each subject out over its interval in proportion to the masses so far, whose running
/// sums are `counts`. Returns the χ² distance moved. That falls to 0, since the log-likelihood is
/// bounded and each step gains at least its Kullback–Leibler distance.
fn step(counts: &mut [f64], intervals: &[(usize, usize)], known: &[f64]) -> f64 {
    let mut changes = vec![0.0; counts.len()];
    for &(left, right) in intervals {
        let share = 1.0 / (counts[right] - counts[left]);
        changes[left] += share;
        changes[right] -= share;
    }
    let (mut factor, mut distance) = (0.0, 0.0);
    let mut before = std::mem::take(&mut counts[0]);
    for j in 1..counts.len() {
        factor += changes[j - 1];
        let old = counts[j] - before;
        let new = (old * factor).max(0.0) + known[j];
        if old > 0.0 {
            distance += (new - old) * (new - old) / old;
        }
        (before, counts[j]) = (counts[j], counts[j - 1] + new);
    }
    distance
}

/// The stretch of `ascending` that holds `value`, and the share of it that lies below.
fn locate(ascending: &[f64], value: f64) -> (usize, f64) {
    let j = ascending[1..ascending.len() - 1].partition_point(|&it| it < value);
    // `min` takes the 0/0 of an empty stretch to 1.
    let share = (value - ascending[j]) / (ascending[j + 1] - ascending[j]);
    (j, share.min(1.0))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Groups of so many subjects with the same interval.
    fn fit(groups: &[(usize, f64, f64)]) -> OriginDistribution {
        let group = |&(count, left, right)| vec![Interval::new(left, right); count];
        OriginDistribution::fit(&groups.iter().flat_map(group).collect::<Vec<_>>())
    }

    #[test]
    fn with_common_visits_each_gap_has_its_share_spread_evenly() {
        let found = fit(&[(3, 0.0, 6.0), (1, 6.0, 14.0)]);
        let expected = [0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 8.0, 12.0];
        for (slice, expected) in found.slices(Interval::new(0.0, 14.0)).iter().zip(expected) {
            assert!((slice - expected).abs() < 1e-12);
        }
    }

    #[test]
    fn many_subjects_show_where_origins_lie_in_a_gap_and_one_does_not() {
        for (early, expected) in [
            ((1, 0.0, 1.0), 0.5),
            ((1, 0.3, 0.3), 0.5),
            ((999, 0.0, 1.0), 1.0),
        ] {
            let found = fit(&[(999, 0.0, 2.0), early]).probability(1.0);
            assert!((found - expected).abs() < 0.01, "{early:?}: {found}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(2026),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn slices_ascend_within_their_interval_however_narrow(
            drawn in prop::collection::vec((-4..5, 0..6usize), 1..40),
        ) {
            let widths = [0.0, 1e-15, 1e-8, 0.5, 3.0, 1e6];
            let group = |&(left, width): &(i32, usize)| (1, left.into(), f64::from(left) + widths[width]);
            let groups: Vec<_> = drawn.iter().map(group).collect();
            let found = fit(&groups);
            prop_assert!((found.cdf[found.cdf.len() - 1] - 1.0).abs() < 1e-4);
            for (_, left, right) in groups {
                let slices = found.slices(Interval::new(left, right));
                prop_assert!(slices.is_sorted() && left <= slices[0] && slices[SLICES - 1] <= right);
            }
        }
    }
}
