//! The bootstrap as a wrapper: it replaces any method's variances with those of its refits.

use nalgebra::DMatrix;
use survlab_core::sample::TrialSample;
use survlab_core::{Covariates, Failure, Groups, StreamKey, stats};

use super::{Estimator, Fitted, Question};
use crate::resample::{Refits, Resampled};
use crate::{Dependence, check_rank};

/// `fitted`, with the variances of `count` refits to resamples of the sample's independent
/// [units](TrialSample::units). Terms keep the sample's levels and knots.
///
/// An estimate has no standard error if half of the refits lack it, and is flagged if over a tenth do.
pub(super) fn with_bootstrap_variances(
    mut fitted: Fitted,
    estimator: &dyn Estimator,
    sample: &TrialSample,
    question: &Question<'_>,
    count: usize,
    key: StreamKey,
) -> Result<Fitted, Failure> {
    let question = Question {
        is_resample: true,
        ..*question
    };
    let units = Units::of(sample);
    let refits = Refits::bootstrap(count, &[units.count()], key, |drawn, _| {
        let resample = units.resample(&drawn)?;
        let mut refit = estimator.fit(&resample, &question).ok()?;
        withhold_confounded(
            &mut refit,
            &fitted,
            resample.regressors(),
            question.coefficients().len(),
        );
        let values = refit.values.into_iter().map(|(value, _)| value);
        Some(Vec::from_iter(
            values.chain(refit.scores.into_iter().flat_map(|it| it.scores)),
        ))
    });
    let covariance = |j: usize, k: usize| {
        let pairs = refits.kept.iter().map(|refit| (refit[j], refit[k]));
        let (first, second): (Vec<f64>, Vec<f64>) =
            pairs.filter(|(a, b)| (a + b).is_finite()).unzip();
        let counts = Resampled {
            asked: count,
            failed: count - first.len(),
        };
        match 2 * counts.failed < count {
            true => (stats::covariance(&first, &second), counts),
            false => (f64::NAN, counts),
        }
    };

    const UNSTABLE: &str = "over a tenth of the resamples gave no estimate";
    for (at, (value, se)) in fitted.values.iter_mut().enumerate() {
        let (variance, counts) = covariance(at, at);
        *se = variance.sqrt();
        if counts.is_unstable() && !value.is_nan() {
            fitted.flags.push((at, UNSTABLE.into()));
        }
    }
    if let Some(own) = &mut fitted.covariance {
        *own = DMatrix::from_fn(own.nrows(), own.ncols(), |j, k| covariance(j, k).0);
    }
    if let Some(scores) = &mut fitted.scores {
        if refits.counts.is_unstable() {
            return Err(Failure::new(UNSTABLE));
        }
        let first = fitted.values.len();
        for (j, row) in scores.covariance.iter_mut().enumerate() {
            (0..row.len()).for_each(|k| row[k] = covariance(first + j, first + k).0);
        }
    }
    Ok(fitted)
}

/// Withholds the coefficients whose meaning changes in a resample. If a resample lacks a factor's reference
/// level, its last level is aliased and becomes the reference. So a column on which a newly aliased column
/// depends gets no estimate either. The first `coefficients` values belong to the columns.
fn withhold_confounded(
    refit: &mut Fitted,
    original: &Fitted,
    regressors: &Covariates,
    coefficients: usize,
) {
    let names = regressors.names();
    let estimated = (0..names.len()).filter(|&column| !original.values[column].0.is_nan());
    let mut kept = Vec::from_iter(estimated);
    if kept.iter().all(|&column| !refit.values[column].0.is_nan()) {
        return;
    }
    while let Err(Dependence { name, on }) = check_rank(&regressors.keep(kept.iter().copied())) {
        for (at, (value, _)) in refit.values[..coefficients].iter_mut().enumerate() {
            if on.contains(&names[at % names.len()]) {
                *value = f64::NAN;
            }
        }
        let Some(aliased) = kept.iter().position(|&column| names[column] == name) else {
            return;
        };
        kept.remove(aliased);
    }
}

/// The units that the bootstrap draws with replacement: clusters, subjects or rows.
struct Units<'a> {
    sample: &'a TrialSample,
    /// The rows of each unit; `None` if each row is one.
    rows: Option<Vec<&'a [usize]>>,
    /// Each row's stratum, if every stratum lies within one unit, as matched pairs do. Each copy of
    /// a unit then has strata of its own.
    nested_strata: Option<Vec<f64>>,
}

impl<'a> Units<'a> {
    fn of(sample: &'a TrialSample) -> Self {
        let are_nested = |(strata, units): &(&Groups, &Groups)| {
            let unit = units.labels();
            strata
                .iter()
                .all(|rows| rows.iter().all(|&row| unit[row] == unit[rows[0]]))
        };
        let nested = sample.strata().zip(sample.units()).filter(are_nested);
        Self {
            sample,
            rows: sample.units().map(|units| units.iter().collect()),
            nested_strata: nested.map(|(strata, _)| strata.labels()),
        }
    }

    fn count(&self) -> usize {
        self.rows
            .as_ref()
            .map_or(self.sample.outcomes().rows(), Vec::len)
    }

    fn resample(&self, drawn: &[usize]) -> Option<TrialSample> {
        let Some(units) = &self.rows else {
            return Some(self.sample.select(drawn));
        };
        let rows = Vec::from_iter(drawn.iter().flat_map(|&unit| units[unit]).copied());
        let copies = drawn.iter().enumerate();
        let copies = copies.flat_map(|(copy, &unit)| units[unit].iter().map(move |_| copy as f64));
        let copies = Vec::from_iter(copies);
        // Each copy of a cluster or a subject is a new one, with a frailty and a history of its own.
        let mut resample = self.sample.select(&rows);
        if let Some(subjects) = resample.subjects().map(Groups::labels) {
            let subjects = Groups::new(&[&copies, &subjects], (0..rows.len()).collect());
            resample = resample.identified(subjects.labels()).ok()?;
        }
        if resample.clusters().is_some() {
            resample = resample.clustered(copies.clone()).ok()?;
        }
        let Some(strata) = &self.nested_strata else {
            return Some(resample);
        };
        let strata = rows.iter().map(|&row| strata[row]);
        resample.stratified(&[copies, strata.collect()]).ok()
    }
}
