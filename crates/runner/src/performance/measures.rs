//! The formulas of the measures, after Morris, White and Crowther (2019).
//!
//! Only records with status ok count. Each measure uses those of them that have what it needs,
//! so a missing standard error does not remove an estimate from the bias.

use survlab_core::normal;
use survlab_core::stats::{covariance, mean, sd, variance};
use survlab_core::summary::{Figure, Measure, Record, Status};

/// The mean of a score.
pub(super) fn score(measure: Measure, records: &[Record]) -> Figure {
    mean_of(measure, &column(records, |_, estimate| Some(estimate)))
}

/// Every measure that applies to these records, in the order of [`Measure`].
pub(super) fn figures(records: &[Record], reference: Option<&[Record]>, alpha: f64) -> Vec<Figure> {
    let estimates = column(records, |_, estimate| Some(estimate));
    let errors = column(records, |record, estimate| Some(estimate - record.truth?));
    let relative_errors = column(records, |record, estimate| {
        let truth = record.truth.filter(|&truth| truth != 0.0)?;
        Some((estimate - truth) / truth)
    });
    let ses = column(records, |record, _| record.se);
    let covered = |shift: f64| {
        column(records, |record, _| {
            let target = record.truth? + shift;
            Some(f64::from(
                record.lower? <= target && target <= record.upper?,
            ))
        })
    };
    let rejected = column(records, |record, estimate| {
        let wald = || Some(normal::two_sided_p(estimate / record.se?));
        Some(f64::from(record.p_value.or_else(wald)? < alpha))
    });

    let (spread, model_se) = (spread(&estimates), model_se(&ses));
    let mut figures = vec![
        mean_of(Measure::Mean, &estimates),
        mean_of(Measure::Bias, &errors),
        mean_of(Measure::RelativeBias, &relative_errors),
        spread,
        mean_of(Measure::Se, &ses),
        model_se,
        relative_se_error(model_se, spread),
        mean_of(Measure::Mse, &squares(&errors)),
        share(Measure::Coverage, &covered(0.0)),
        share(Measure::BiasEliminatedCoverage, &covered(mean(&errors))),
        share(Measure::Power, &rejected),
    ];
    if let Some(reference) = reference {
        let error = |record: &Record| Some(usable(record)? - record.truth?);
        let (own, other) = pairs(records, reference, error);
        figures.push(efficiency(&squares(&own), &squares(&other)));
        figures.push(relative_precision(records, reference));
    }
    // A method whose every fit failed keeps its main rows, empty, so that they show the counts.
    let has_truth = records.iter().any(|record| record.truth.is_some());
    figures.retain(|figure| match figure.measure {
        Measure::Mean | Measure::Sd => true,
        Measure::Bias | Measure::Mse => has_truth,
        _ => figure.n_used > 0,
    });
    figures
}

fn usable(record: &Record) -> Option<f64> {
    record.estimate.filter(|_| record.status == Status::Ok)
}

fn column(records: &[Record], value: impl Fn(&Record, f64) -> Option<f64>) -> Vec<f64> {
    records
        .iter()
        .filter_map(|record| value(record, usable(record)?))
        .collect()
}

/// `value` for both methods, in the replications where both have it.
fn pairs(
    records: &[Record],
    reference: &[Record],
    value: impl Fn(&Record) -> Option<f64>,
) -> (Vec<f64>, Vec<f64>) {
    let both = records.iter().zip(reference);
    both.filter_map(|(own, other)| value(own).zip(value(other)))
        .unzip()
}

fn squares(values: &[f64]) -> Vec<f64> {
    values.iter().map(|value| value * value).collect()
}

fn figure(measure: Measure, value: f64, mcse: f64, used: usize) -> Figure {
    Figure {
        measure,
        value: value.is_finite().then_some(value),
        mcse: (value.is_finite() && mcse.is_finite()).then_some(mcse),
        n_used: used as u64,
    }
}

fn mean_of(measure: Measure, values: &[f64]) -> Figure {
    let n = values.len();
    figure(measure, mean(values), sd(values) / (n as f64).sqrt(), n)
}

fn share(measure: Measure, indicators: &[f64]) -> Figure {
    let (p, n) = (mean(indicators), indicators.len());
    figure(measure, p, (p * (1.0 - p) / n as f64).sqrt(), n)
}

fn spread(estimates: &[f64]) -> Figure {
    let (s, n) = (sd(estimates), estimates.len());
    figure(Measure::Sd, s, s / (2.0 * (n as f64 - 1.0)).sqrt(), n)
}

fn model_se(ses: &[f64]) -> Figure {
    let (variances, n) = (squares(ses), ses.len());
    let mean_variance = mean(&variances);
    let mcse = (variance(&variances) / (4.0 * n as f64 * mean_variance)).sqrt();
    figure(Measure::ModelSe, mean_variance.sqrt(), mcse, n)
}

/// The two relative errors are taken as independent.
fn relative_se_error(model_se: Figure, spread: Figure) -> Figure {
    let parts = |it: Figure| {
        let value = it.value.unwrap_or(f64::NAN);
        (value, it.mcse.unwrap_or(f64::NAN) / value)
    };
    let ((model, model_error), (empirical, empirical_error)) = (parts(model_se), parts(spread));
    let ratio = model / empirical;
    let mcse = ratio * libm::hypot(model_error, empirical_error);
    let used = model_se.n_used as usize;
    figure(Measure::RelativeSeError, ratio - 1.0, mcse, used)
}

/// From paired squared errors, with the delta method for a ratio of means.
fn efficiency(own: &[f64], reference: &[f64]) -> Figure {
    let (n, base) = (own.len(), mean(reference));
    let ratio = mean(own) / base;
    let residuals = Vec::from_iter(own.iter().zip(reference).map(|(a, b)| a - ratio * b));
    let mcse = sd(&residuals) / ((n as f64).sqrt() * base);
    figure(Measure::Eff, 1.0 - ratio, mcse, n)
}

/// As in rsimsum, each variance is over all of a method's estimates, so that the figure agrees with
/// the two SDs, and only the correlation is over pairs.
fn relative_precision(records: &[Record], reference: &[Record]) -> Figure {
    let [own, other] = [records, reference].map(|it| column(it, |_, estimate| Some(estimate)));
    let (n, ratio) = (own.len(), variance(&other) / variance(&own));
    let (own, other) = pairs(records, reference, usable);
    let shared = covariance(&own, &other);
    let explained = shared * shared / (variance(&own) * variance(&other));
    let mcse = 2.0 * ratio * ((1.0 - explained).clamp(0.0, 1.0) / (n as f64 - 1.0)).sqrt();
    figure(Measure::RelativePrecision, ratio - 1.0, mcse, n)
}

#[cfg(test)]
mod tests {
    use super::*;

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
        let figures = figures(&own, Some(&reference), 0.05);
        // Errors -1, 1, 3. The pairs have squared errors (1, 4) and (9, 16).
        for (measure, value, mcse, used) in [
            (Measure::Bias, 1.0, 2.0 / 3f64.sqrt(), 3),
            (Measure::Sd, 2.0, 1.0, 3),
            (Measure::Mse, 11.0 / 3.0, 8.0 / 3.0, 3),
            (Measure::Se, 1.0, 0.0, 2),
            (Measure::RelativeSeError, -0.5, 0.25, 2),
            (Measure::Coverage, 0.5, 0.125f64.sqrt(), 2),
            (Measure::BiasEliminatedCoverage, 1.0, 0.0, 2),
            (Measure::Power, 0.5, 0.125f64.sqrt(), 2),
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
    fn too_few_records_give_empty_figures_and_never_nan() {
        let none = figures(&[Record::failed(Some(2.0), "no events")], None, 0.05);
        assert_eq!(none.len(), 4);
        assert!(
            none.iter()
                .all(|it| it.value.is_none() && it.mcse.is_none())
        );
        let one = figures(&[ok(3.0, None)], None, 0.05);
        assert_eq!((one[1].value, one[1].mcse), (Some(1.0), None));
    }
}
