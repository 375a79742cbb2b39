//! Rows that agree on some columns: strata, clusters, or patterns of covariates.

/// A partition of rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Groups {
    /// All rows, group after group.
    rows: Vec<usize>,
    /// The position in `rows` at which each group starts, and then the end of the last group.
    bounds: Vec<usize>,
}

impl Groups {
    /// Rows share a group if they are equal in every column; missing values equal each other.
    /// Each group has its rows in the order of `rows`.
    pub fn new(columns: &[impl AsRef<[f64]>], mut rows: Vec<usize>) -> Self {
        // Adding zero turns −0 into 0.
        let bits = |x: f64| {
            if x.is_nan() {
                u64::MAX
            } else {
                (x + 0.0).to_bits()
            }
        };
        let key = |row: usize| columns.iter().map(move |it| bits(it.as_ref()[row]));
        for column in columns.iter().rev() {
            let mut keyed =
                Vec::from_iter(rows.iter().map(|&row| (bits(column.as_ref()[row]), row)));
            keyed.sort_by_key(|it| it.0);
            rows = keyed.into_iter().map(|it| it.1).collect();
        }
        let mut bounds = vec![0];
        for group in rows.chunk_by(|&a, &b| key(a).eq(key(b))) {
            bounds.push(bounds[bounds.len() - 1] + group.len());
        }
        Self { rows, bounds }
    }

    /// The number of rows in all groups.
    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// The number of each row's group, if the rows are 0, 1, 2 and so on.
    pub fn labels(&self) -> Vec<f64> {
        let mut labels = vec![0.0; self.rows.len()];
        for (number, rows) in self.iter().enumerate() {
            rows.iter().for_each(|&row| labels[row] = number as f64);
        }
        labels
    }

    /// The total of `values`, one for each row, in each group.
    pub fn totals(&self, values: &[f64]) -> Vec<f64> {
        let total = |rows: &[usize]| rows.iter().map(|&row| values[row]).sum();
        self.iter().map(total).collect()
    }

    /// The rows of each group.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[usize]> {
        self.bounds.windows(2).map(|it| &self.rows[it[0]..it[1]])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_share_a_group_if_all_their_values_are_equal_and_keep_their_order() {
        let columns = [
            [0.0, 1.0, -0.0, 0.0, 1.0],
            [5.0, f64::NAN, 5.0, 6.0, -f64::NAN],
        ];
        let groups = Groups::new(&columns, vec![4, 3, 2, 1, 0]);
        assert_eq!(Vec::from_iter(groups.iter()), [&[2, 0][..], &[3], &[4, 1]]);
    }
}
