//! A random split of the labelled rows, for cross-validation and cross-fitting.

use rand::seq::SliceRandom;
use survlab_core::{StreamKey, sample::ItrSample};

/// The fold of each labelled row.
pub(super) struct Folds {
    count: usize,
    of_row: Vec<usize>,
}

impl Folds {
    /// Deals the rows into `count` folds with equal shares of each arm's events and censorings.
    pub fn new(sample: &ItrSample, count: usize, key: StreamKey) -> Self {
        Self::of_rows(
            sample,
            (0..sample.labelled()).collect(),
            &[0, 1],
            count,
            key,
        )
    }

    /// Deals folds as [`new`](Self::new) does, from the labelled rows in this `order`, and with the
    /// `arms` dealt in the order given.
    pub fn of_rows(
        sample: &ItrSample,
        mut order: Vec<usize>,
        arms: &[u8],
        count: usize,
        key: StreamKey,
    ) -> Self {
        order.shuffle(&mut key.stream());
        order.sort_by_key(|&row| {
            (
                arms.iter().position(|&arm| arm == sample.arms()[row]),
                sample.outcomes().event()[row],
            )
        });
        let count = count.min(order.len());
        let mut of_row = vec![0; order.len()];
        for (position, row) in order.into_iter().enumerate() {
            of_row[row] = position % count;
        }
        Self { count, of_row }
    }

    /// The number of folds.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The rows in `fold`.
    pub fn held_out(&self, fold: usize) -> impl Iterator<Item = usize> {
        (0..self.of_row.len()).filter(move |&row| self.of_row[row] == fold)
    }

    /// The rows outside `fold`.
    pub fn training(&self, fold: usize) -> impl Iterator<Item = usize> {
        (0..self.of_row.len()).filter(move |&row| self.of_row[row] != fold)
    }
}
