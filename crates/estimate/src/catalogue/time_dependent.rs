//! Terms that step at times of each subject's own, such as `t > wait`, as (entry, time] rows.

use survlab_core::sample::{Outcomes, TrialSample};
use survlab_core::vector::map;
use survlab_core::{Covariates, Failure};

use crate::frame::{Recomputed, replacing};
use crate::survival::Influence;

/// A sample whose rows are cut wherever a term changes.
pub(super) struct Pieces {
    /// The split sample, whose regressors are constant within each row.
    pub sample: TrialSample,
    /// The row that each piece was cut from.
    origin: Vec<usize>,
    /// The number of rows that were cut.
    rows: usize,
}

impl Pieces {
    /// The pieces of `sample`; `None` if one of its time-dependent `terms` changes smoothly.
    pub fn of(
        sample: &TrialSample,
        (terms, inputs): (&Recomputed, &Covariates),
    ) -> Result<Option<Self>, Failure> {
        let Some(points) = terms.change_points(inputs) else {
            return Ok(None);
        };
        let (time, event) = (sample.outcomes().time(), sample.outcomes().event());
        let (mut origin, mut starts, mut ends, mut events) = (vec![], vec![], vec![], vec![]);
        let mut cuts = Vec::new();
        for row in 0..time.len() {
            let mut start = sample.entry().map_or(f64::NEG_INFINITY, |entry| entry[row]);
            let own = points.iter().map(|column| column[row]);
            cuts.extend(own.filter(|&cut| start < cut && (0.0..time[row]).contains(&cut)));
            cuts.sort_by(f64::total_cmp);
            cuts.dedup();
            for end in cuts.drain(..).chain([time[row]]) {
                origin.push(row);
                starts.push(std::mem::replace(&mut start, end));
                ends.push(end);
                events.push(event[row] && end == time[row]);
            }
        }
        let changed = terms.at(&inputs.select(&origin), ends.clone())?;
        // A subject is not at risk while a term is missing.
        let is_known = |&piece: &usize| {
            changed
                .columns()
                .iter()
                .all(|column| !column[piece].is_nan())
        };
        let known = Vec::from_iter((0..origin.len()).filter(is_known));
        let (origin, changed) = (map(&known, |piece| origin[piece]), changed.select(&known));
        let outcomes = Outcomes::new(
            map(&known, |piece| ends[piece]),
            map(&known, |piece| events[piece]),
        )?;
        let mut pieces = sample
            .select(&origin)
            .respanned(map(&known, |piece| starts[piece]), outcomes)?;
        if sample.subjects().is_none() {
            pieces = pieces.identified(map(&origin, |row| row as f64))?;
        }
        let regressors = replacing(pieces.regressors(), &changed);
        Ok(Some(Self {
            sample: pieces.with_regressors(regressors)?,
            rows: time.len(),
            origin,
        }))
    }

    /// Replaces the pieces' `influence` with that of the rows that they were cut from.
    pub fn gather(&self, influence: &mut Influence) {
        let parts = [&mut influence.rows, &mut influence.censoring].into_iter();
        for values in parts.filter(|values| !values.is_empty()) {
            let mut totals = vec![0.0; self.rows];
            (self.origin.iter().zip(&*values)).for_each(|(&row, own)| totals[row] += own);
            *values = totals;
        }
    }
}
