//! What each replication gives to each measure, after Morris, White and Crowther (2019).
//!
//! Each measure uses the records with status ok that have what it needs, so a missing standard
//! error does not remove an estimate from the bias. Power alone uses all: a test with no answer
//! did not reject.

use survlab_core::stats::{mean, sd};
use survlab_core::summary::{Figure, Measure, Status};
use survlab_core::vector::{self, update};
use survlab_core::{Choice, normal, wald_z};

use super::formulas::{
    efficiency, figure, mean_of, median_influences, median_of, model_se, ratio_of,
    relative_precision, relative_se_error, root_of, share, spread, squares,
};
use super::{Records, Role};

/// A series, with the rule by which its tests reject.
#[derive(Clone, Copy)]
pub(crate) struct Measured<'a> {
    pub records: &'a Records,
    pub role: Role,
    /// Whether the estimand is the logarithm of a ratio, and so has the [`Measure::RATIOS`].
    pub is_log_ratio: bool,
    alpha: f64,
    /// The critical |z| of the Wald test of 0, if that test is used because the method gives no
    /// p-values.
    wald_bound: Option<f64>,
}

impl<'a> Measured<'a> {
    pub fn new(records: &'a Records, role: Role, alpha: f64) -> Self {
        let has_own = !vector::all(&records.p_value, f64::is_nan);
        Self {
            records,
            role,
            is_log_ratio: false,
            alpha,
            wald_bound: (!has_own && matches!(role, Role::Effect | Role::Test))
                .then(|| -normal::quantile(alpha / 2.0)),
        }
    }

    /// Every measure that applies and is wanted, in the order of [`Measure`].
    pub fn figures(
        &self,
        reference: Option<&Self>,
        is_wanted: impl Fn(Measure) -> bool,
    ) -> Vec<Figure> {
        let Self { records, role, .. } = *self;
        let all = vec![true; records.len()];
        if let Role::Score(measure) = role {
            return Vec::from_iter(is_wanted(measure).then(|| self.figure(measure, &all, None)));
        }
        let reference = reference.filter(|_| !role.is_test());
        let is_possible = |it: &&Measure| {
            !it.is_score()
                && (reference.is_some() || !it.is_relative())
                && (self.is_log_ratio || !Measure::RATIOS.contains(it))
        };
        let measures = Measure::ALL
            .iter()
            .filter(is_possible)
            .filter(|&&it| is_wanted(it));
        let mut figures = Vec::from_iter(measures.map(|&it| self.figure(it, &all, reference)));

        // A method whose every fit failed keeps its main rows, so that they show the counts.
        let has_truth = records.has_truth();
        let answers = self.terms(Measure::PowerAnswered, &all).len();
        let is_lost = !records.status.contains(&Status::Ok);
        figures.retain(|figure| match figure.measure {
            Measure::Mean | Measure::Sd => true,
            Measure::Bias | Measure::Mse => has_truth,
            Measure::Power => answers > 0 || (role.is_test() && is_lost),
            Measure::PowerAnswered => 0 < answers && answers < records.len(),
            _ => figure.n_used > 0,
        });
        figures
    }

    /// What each replication gives to `measure`; NaN if it lacks what that needs.
    pub fn column(&self, measure: Measure) -> Vec<f64> {
        use Measure::*;
        let records = self.records;
        let errors = || {
            let mut errors = records.where_ok(&records.estimate);
            update(&mut errors, &records.truth, |estimate, truth| {
                estimate - truth
            });
            errors
        };
        match measure {
            Mean | Median | Sd | Ratio | MedianRatio | RelativePrecision | Pcd | PcdFresh
            | Regret | Concordance | Brier | CalibrationSlope => {
                records.where_ok(&records.estimate)
            }
            Bias | MedianBias => errors(),
            RelativeBias => {
                let mut errors = errors();
                let relative = |error, truth| {
                    if truth == 0.0 {
                        f64::NAN
                    } else {
                        error / truth
                    }
                };
                update(&mut errors, &records.truth, relative);
                errors
            }
            Se | ModelSe | RelativeSeError => records.where_ok(&records.se),
            Mse | Rmse | Eff => squares(&errors()),
            Mae => vector::map(&errors(), f64::abs),
            IntervalWidth => {
                let mut widths = records.where_ok(&records.upper);
                update(&mut widths, &records.lower, |upper, lower| upper - lower);
                widths
            }
            RatioLower => records.where_ok(&records.lower),
            RatioUpper => records.where_ok(&records.upper),
            Coverage | BiasEliminatedCoverage => self.covers(0.0),
            Power => vector::map(&self.rejects(), |it| f64::from(it == 1.0)),
            PowerAnswered => self.rejects(),
        }
    }

    /// Whether each interval holds the truth plus `shift`.
    fn covers(&self, shift: f64) -> Vec<f64> {
        let Records { lower, upper, .. } = self.records;
        let truths = self.records.where_ok(&self.records.truth);
        let covers = |(truth, (&lower, &upper)): (f64, (&f64, &f64))| {
            let holds = (lower <= truth + shift) & (truth + shift <= upper);
            indicator(holds, truth.is_nan() | lower.is_nan() | upper.is_nan())
        };
        truths
            .into_iter()
            .zip(lower.iter().zip(upper))
            .map(covers)
            .collect()
    }

    /// Whether each test rejects. An infinite estimate is a failure, but its test stands.
    fn rejects(&self) -> Vec<f64> {
        let records = self.records;
        let Some(bound) = self.wald_bound else {
            let rejects = |(&p, &status): (&f64, _)| {
                indicator(p < self.alpha, p.is_nan() | (status == Status::Flagged))
            };
            return records
                .p_value
                .iter()
                .zip(&records.status)
                .map(rejects)
                .collect();
        };
        let mut rejects = records.where_ok(&records.se);
        update(&mut rejects, &records.estimate, |se, estimate| {
            let z = wald_z(estimate, se);
            indicator(z.abs() > bound, z.is_nan())
        });
        rejects
    }

    /// The contributions to `measure` of the replications in `reps` that have one.
    fn terms(&self, measure: Measure, reps: &[bool]) -> Vec<f64> {
        let mut terms = match measure {
            Measure::BiasEliminatedCoverage => self.covers(mean(&self.terms(Measure::Bias, reps))),
            _ => self.column(measure),
        };
        if !reps.iter().fold(true, |all, it| all & it) {
            let mut reps = reps.iter();
            terms.retain(|_| reps.next() == Some(&true));
        }
        match vector::count(&terms, f64::is_nan) {
            0 => {}
            all if all == terms.len() => terms.clear(),
            _ => terms.retain(|term| !term.is_nan()),
        }
        terms
    }

    /// The replications among `reps` in which both methods have what `measure` needs.
    fn shared(&self, other: &Self, measure: Measure, reps: &[bool]) -> Vec<bool> {
        let [own, other] = [self, other].map(|it| it.column(measure));
        let both =
            |(rep, (own, other)): (&bool, (&f64, &f64))| rep & !own.is_nan() & !other.is_nan();
        reps.iter().zip(own.iter().zip(&other)).map(both).collect()
    }

    /// `measure` on the replications `reps`.
    pub fn figure(&self, measure: Measure, reps: &[bool], reference: Option<&Self>) -> Figure {
        let terms = self.terms(measure, reps);
        match (measure, reference) {
            (Measure::Sd, _) => spread(&terms),
            (Measure::ModelSe, _) => model_se(&terms),
            (Measure::Rmse, _) => root_of(measure, mean_of(measure, &terms)),
            (Measure::Median | Measure::MedianBias, _) => median_of(measure, &terms),
            (Measure::MedianRatio, _) => ratio_of(measure, median_of(measure, &terms)),
            _ if Measure::RATIOS.contains(&measure) => ratio_of(measure, mean_of(measure, &terms)),
            (Measure::RelativeSeError, _) => {
                relative_se_error(model_se(&terms), self.figure(Measure::Sd, reps, None))
            }
            (Measure::Eff | Measure::RelativePrecision, Some(reference)) => {
                let pairs = self.shared(reference, measure, reps);
                let paired = [self, reference].map(|it| it.terms(measure, &pairs));
                match measure {
                    Measure::Eff => efficiency(&paired[0], &paired[1]),
                    _ => relative_precision([terms, reference.terms(measure, reps)], paired),
                }
            }
            _ if measure.is_share() && !measure.is_score() => share(measure, &terms),
            _ => mean_of(measure, &terms),
        }
    }

    /// This method's `measure` less the reference's, on the replications where both have it.
    pub fn difference(&self, measure: Measure, reference: &Self) -> Figure {
        let all = vec![true; self.records.len()];
        let pairs = self.shared(reference, measure, &all);
        let value = |it: &Self| it.figure(measure, &pairs, None).value.unwrap_or(f64::NAN);
        let [own, other] = [self, reference].map(|it| it.influences(measure, &pairs));
        let gaps = Vec::from_iter(own.iter().zip(other).map(|(own, other)| own - other));
        let mcse = sd(&gaps) / (gaps.len() as f64).sqrt();
        figure(measure, value(self) - value(reference), mcse, gaps.len())
    }

    /// The influence on `measure` of each of `reps`, by the delta method. They must all have what
    /// the measure needs.
    fn influences(&self, measure: Measure, reps: &[bool]) -> Vec<f64> {
        let terms = self.terms(measure, reps);
        let of_root = |squares: Vec<f64>, root: f64| {
            let slope = if root > 0.0 { 0.5 / root } else { 0.0 };
            squares.iter().map(|square| slope * square).collect()
        };
        let root_mean_square = || mean(&squares(&terms)).sqrt();
        let of_ratio = |influences: Vec<f64>| {
            let ratio = self.figure(measure, reps, None).value.unwrap_or(f64::NAN);
            vector::map(&influences, |influence| ratio * influence)
        };
        match measure {
            Measure::Median | Measure::MedianBias => median_influences(&terms),
            Measure::MedianRatio => of_ratio(median_influences(&terms)),
            _ if Measure::RATIOS.contains(&measure) => of_ratio(terms),
            Measure::Rmse => of_root(terms.clone(), mean(&terms).sqrt()),
            Measure::Sd => {
                let centre = mean(&terms);
                let deviations = Vec::from_iter(terms.iter().map(|term| term - centre));
                of_root(squares(&deviations), sd(&terms))
            }
            Measure::ModelSe => of_root(squares(&terms), root_mean_square()),
            Measure::RelativeSeError => {
                let spread = sd(&self.terms(Measure::Sd, reps));
                let ratio = root_mean_square() / spread;
                let [above, below] =
                    [Measure::ModelSe, Measure::Sd].map(|it| self.influences(it, reps));
                above
                    .iter()
                    .zip(below)
                    .map(|(a, b)| (a - ratio * b) / spread)
                    .collect()
            }
            _ => terms,
        }
    }
}

#[inline(always)]
fn indicator(holds: bool, is_missing: bool) -> f64 {
    if is_missing {
        f64::NAN
    } else {
        f64::from(holds)
    }
}

#[cfg(test)]
mod tests {
    use survlab_core::summary::Record;

    use super::*;

    fn measured(records: &[Record], role: Role) -> Measured<'static> {
        Measured::new(Box::leak(Box::new(records.into())), role, 0.05)
    }

    fn figures(records: &[Record], reference: Option<&[Record]>) -> Vec<Figure> {
        let reference = reference.map(|it| measured(it, Role::Effect));
        measured(records, Role::Effect).figures(reference.as_ref(), |_| true)
    }

    fn ok(estimate: f64, se: Option<f64>) -> Record {
        Record {
            truth: Some(2.0),
            estimate: Some(estimate),
            se,
            lower: se.map(|se| estimate - 2.0 * se),
            upper: se.map(|se| estimate + 2.0 * se),
            p_value: None,
            status: Status::Ok,
            message: None,
        }
    }

    #[test]
    fn five_replications_match_hand_algebra() {
        let flagged = Record {
            status: Status::Flagged,
            ..ok(100.0, Some(1.0))
        };
        let failed = Record::failed(Some(2.0), "no events");
        let own = [
            ok(1.0, Some(1.0)),
            ok(3.0, None),
            ok(5.0, Some(1.0)),
            flagged,
            failed.clone(),
        ];
        let reference = [
            ok(0.0, None),
            failed,
            ok(6.0, None),
            ok(2.0, None),
            ok(2.0, None),
        ];
        let figures = figures(&own, Some(&reference));
        // Errors -1, 1, 3. The pairs have squared errors (1, 4) and (9, 16).
        for (measure, value, mcse, used) in [
            (Measure::Bias, 1.0, 2.0 / 3f64.sqrt(), 3),
            (Measure::Sd, 2.0, 1.0, 3),
            (Measure::Mse, 11.0 / 3.0, 8.0 / 3.0, 3),
            (Measure::Se, 1.0, 0.0, 2),
            (Measure::RelativeSeError, -0.5, 0.25, 2),
            (Measure::Coverage, 0.5, 0.125f64.sqrt(), 2),
            (Measure::BiasEliminatedCoverage, 1.0, 0.0, 2),
            (Measure::Power, 0.2, 0.032f64.sqrt(), 5),
            (Measure::PowerAnswered, 0.5, 0.125f64.sqrt(), 2),
            (Measure::Eff, 0.5, 0.1, 2),
            (Measure::RelativePrecision, 7.0 / 12.0, 0.0, 3),
        ] {
            let figure = figures.iter().find(|it| it.measure == measure).unwrap();
            assert!((figure.value.unwrap() - value).abs() < 1e-12, "{figure:?}");
            assert!((figure.mcse.unwrap() - mcse).abs() < 1e-12, "{figure:?}");
            assert_eq!(figure.n_used, used, "{figure:?}");
        }
    }

    #[test]
    fn only_an_effect_is_given_a_wald_test_and_never_beside_p_values_of_its_own() {
        let power = |records: &[Record], role| {
            let figures = measured(records, role).figures(None, |_| true);
            figures
                .iter()
                .find(|it| it.measure == Measure::Power)?
                .value
        };
        let mut records = [ok(9.0, Some(1.0)), ok(9.0, Some(1.0))];
        assert_eq!(power(&records, Role::Effect), Some(1.0));
        assert_eq!(power(&records, Role::Quantity), None);
        records[0].p_value = Some(0.01);
        assert_eq!(power(&records, Role::Effect), Some(0.5));
        assert_eq!(power(&records, Role::Quantity), Some(0.5));
        assert_eq!(power(&[Record::failed(None, "")], Role::Test), Some(0.0));
    }

    #[test]
    fn the_error_of_each_paired_difference_is_its_spread_over_repeated_studies() {
        let mut stream = survlab_core::StreamKey::new(1).stream();
        let mut normal = || survlab_core::standard_normal(&mut stream);
        let mut study = || {
            let pair = |_| {
                let (shared, scale) = (normal(), libm::exp(0.2 * normal()));
                let own = ok(2.2 + shared + 0.5 * normal(), Some(scale));
                (
                    own,
                    ok(2.0 + shared, Some(scale * libm::exp(0.1 * normal()))),
                )
            };
            (0..300).map(pair).unzip()
        };
        let studies: Vec<(Vec<Record>, Vec<Record>)> = (0..400).map(|_| study()).collect();
        let both =
            |(own, other): &(Vec<_>, Vec<_>)| [own, other].map(|it| measured(it, Role::Effect));
        let studies = Vec::from_iter(studies.iter().map(both));
        for &measure in Measure::ALL.iter().filter(|it| !it.is_relative()) {
            let difference = |[own, other]: &[Measured<'_>; 2]| {
                let figure = own.difference(measure, other);
                (figure.value.unwrap(), figure.mcse.unwrap())
            };
            let (values, errors): (Vec<f64>, Vec<f64>) = studies.iter().map(difference).unzip();
            // Four standard errors of the SD of 400 values.
            let ratio = mean(&errors) / sd(&values);
            assert!((ratio - 1.0).abs() < 0.14, "{measure:?}: {ratio}");
        }
    }

    #[test]
    fn too_few_records_give_empty_figures_and_never_nan() {
        let none = figures(&[Record::failed(Some(2.0), "no events")], None);
        assert_eq!(none.len(), 4);
        assert!(
            none.iter()
                .all(|it| it.value.is_none() && it.mcse.is_none())
        );
        let one = figures(&[ok(3.0, None)], None);
        for measure in [Measure::Bias, Measure::MedianBias, Measure::Rmse] {
            let figure = one.iter().find(|figure| figure.measure == measure).unwrap();
            assert_eq!((figure.value, figure.mcse), (Some(1.0), None));
        }
    }
}
