//! The findings of a rule for two arms.

use survlab_estimate::itr::{ItrOptions, Propensity, Values, analyse_with_gains};
use survlab_io::TableError;

use super::patients::ItrPatients;
use super::saved::{Coefficient, SavedRule};
use super::{
    ByArm, ItrDetails, balance, calibration, count_rows, labels, page, parts, plot_curves, plots,
    save, warnings,
};
use crate::findings::{Draft, Findings, Request};

/// The arm numbers of the controls and the treated.
const PAIR: [u8; 2] = [0, 1];

pub fn fit(
    patients: &ItrPatients<'_>,
    options: &ItrOptions,
    request: &Request,
) -> Result<Findings<ItrDetails>, TableError> {
    let sample = &patients.sample;
    let analysis = analyse_with_gains(sample, options, request.key)
        .map_err(|error| warnings::refusal(patients, error))?;
    let (fit, horizon) = (&analysis.fit, analysis.horizon.time());
    let one_armed = warnings::levels_in_one_arm(patients)?;
    let mut function = fit.rule.function().clone();
    for (value, unscaled) in function.coefficients.iter_mut().zip(&fit.coefficients) {
        *value = unscaled.estimate;
    }
    let names = sample.covariates().names().iter().cloned();
    let slopes =
        (names.zip(&function.coefficients[1..])).map(|(name, &value)| Coefficient { name, value });
    let (flag, tests) = (
        Vec::from_iter(fit.flag.clone()),
        [&analysis.no_effect, &analysis.no_heterogeneity],
    );
    let cautions = [
        flag.clone(),
        warnings::of_rule(patients, tests, &fit.doubts),
        one_armed.clone(),
    ];
    let rule = SavedRule {
        intercept: Some(function.coefficients[0]),
        coefficients: slopes.collect(),
        curves: function.curves.clone(),
        products: fit.rule.is_curved().then(|| function.products.clone()),
        expected_gain: analysis.expected_gain.clone(),
        ..SavedRule::without_index(patients, &options.method.name, cautions.concat())
    };
    let index = function.at(sample.covariates());
    let advised = Vec::from_iter(index.iter().map(|&z| u8::from(z > 0.0)));

    let mut draft = Draft::new("Treatment rule", &patients.cohort, request);
    draft.say(page::verdict(
        &analysis.no_effect,
        &analysis.no_heterogeneity,
    ));
    if let Some(effect) = &analysis.average_effect {
        draft.say(page::average_effect(patients, horizon, effect));
    }
    count_rows(&mut draft, patients);
    draft.say(page::settings(patients, options, analysis.horizon));
    draft.table(match fit.rule.is_curved() {
        true => parts::table(patients, PAIR, &function),
        false => page::coefficients(patients, PAIR, fit),
    });
    draft.plot("parts.svg", || parts::plot(patients, PAIR, &function));
    if let Some(values) = &analysis.values {
        let estimates = values.clone().into_array().into();
        draft.table(page::values(
            patients,
            analysis.horizon,
            analysis.splits,
            estimates,
        ));
    }
    if let Some(gain) = &analysis.gain_of_curve {
        draft.say(page::curve_or_line(gain, fit.rule.is_curved()));
    }
    let gains = analysis
        .expected_gain
        .as_ref()
        .map(|gain| gain.at(sample.covariates()));
    let doubted = index
        .iter()
        .zip(gains.iter().flatten())
        .filter(|&(&index, &gain)| warnings::gain_contradicts(index, gain))
        .count();
    draft.table(page::advice(patients, &advised, doubted));
    if !analysis.calibration.is_empty() {
        draft.plot("calibration.svg", || {
            calibration::plot(patients, &analysis.calibration)
        });
    }
    let balance = balance::of_terms(sample, &analysis.propensity);
    draft.table(balance::table(
        patients,
        &balance,
        options.propensity == Propensity::Logistic,
    ));
    let comparison = labels::compare(&mut draft, patients, options, request.key);
    let doubts = warnings::of_analysis(patients, analysis.horizon, &fit.doubts);
    draft.warnings.extend([one_armed, flag, doubts].concat());
    plot_curves(&mut draft, patients, horizon, &advised);
    draft.plot("overlap.svg", || {
        plots::overlap(patients, &analysis.propensity)
    });
    save(&mut draft, patients, &rule);

    let better_arm = analysis
        .average_effect
        .as_ref()
        .and_then(page::is_treatment_better);
    let details = ItrDetails {
        method: rule.method.clone(),
        resamples: fit.resamples,
        horizon,
        verdict: analysis.verdict(),
        p_no_effect: analysis.no_effect.p_value,
        p_no_heterogeneity: analysis.no_heterogeneity.p_value,
        better_arm: better_arm.map(|treated| patients.arms[usize::from(treated)].clone()),
        splits: analysis.splits,
        by_arm: ByArm::Two {
            calibration: analysis.calibration.clone(),
            balance,
            recommended: advised.iter().filter(|&&arm| arm == 1).count(),
        },
        gain_of_curve: analysis.gain_of_curve.clone(),
        coefficients: fit.coefficients.clone(),
        labelled_against_unlabelled: comparison,
        rule,
    };
    let values = analysis.values.into_iter().flat_map(Values::into_array);
    let estimates = analysis.fit.direction.into_iter().chain(values);
    Ok(draft.finish(details, estimates.chain(analysis.average_effect).collect()))
}
