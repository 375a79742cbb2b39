//! The loop of every bootstrap and perturbation.

use rayon::prelude::*;
use survlab_core::StreamKey;

/// The results of those of `count` refits that have one, in order. Refit b draws from
/// `key.index(b)`, so none depends on another, or on the number of threads.
pub(crate) fn refits<T: Send>(
    count: usize,
    key: StreamKey,
    refit: impl Fn(StreamKey) -> Option<T> + Sync,
) -> Vec<T> {
    (0..count)
        .into_par_iter()
        .filter_map(|number| refit(key.index(number as u64)))
        .collect()
}
