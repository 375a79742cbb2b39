//! An order of the rows, and a random stream, that the data alone decide.

use survlab_core::StreamKey;
use survlab_core::sample::ItrSample;

/// A canonical order of the labelled rows, and a stream that is seeded by their pattern of arms.
/// Draws from it depend on no seed, unit or order of rows, and differ between samples.
pub(super) fn canonical_order(sample: &ItrSample) -> (Vec<usize>, StreamKey) {
    let (time, event) = (sample.outcomes().time(), sample.outcomes().event());
    let arm = sample.arms();
    let columns = [sample.covariates(), sample.confounders()].map(|part| part.columns());
    let mut order: Vec<usize> = (0..time.len()).collect();
    order.sort_unstable_by(|&a, &b| {
        let values = || {
            columns
                .into_iter()
                .flatten()
                .map(|x| x[a].total_cmp(&x[b]))
                .find(|it| it.is_ne())
        };
        (time[a].total_cmp(&time[b]).then(event[a].cmp(&event[b])))
            .then_with(|| values().unwrap_or(arm[a].cmp(&arm[b])))
    });
    let pattern = |rows: &[usize]| {
        let bits = rows.iter().map(|&row| u64::from(arm[row] == arm[order[0]]));
        bits.fold(0, |all, bit| 2 * all + bit)
    };
    let key = (order.chunks(64).map(pattern)).fold(StreamKey::new(0), StreamKey::index);
    (order, key)
}
