//! The findings of a rule among three or more arms.

use survlab_core::Estimate;
use survlab_core::sample::ItrSample;
use survlab_estimate::itr::{ArmsAnalysis, ItrOptions, Propensity, Verdict, analyse_arms};
use survlab_io::TableError;
use survlab_report::Table;

use super::patients::ItrPatients;
use super::saved::SavedRule;
use super::{
    ByArm, ItrDetails, balance, count_rows, labels, page, parts, plot_curves, plots, save, warnings,
};
use crate::findings::{Draft, Findings, Request};
use crate::text::{FIGURE, estimates_table};

pub fn fit(
    patients: &ItrPatients<'_>,
    options: &ItrOptions,
    request: &Request,
) -> Result<Findings<ItrDetails>, TableError> {
    let sample = &patients.sample;
    let analysis = analyse_arms(sample, options, true, request.key)
        .map_err(|error| warnings::refusal(patients, error))?;
    let ArmsAnalysis {
        fit,
        no_effect,
        no_heterogeneity,
        horizon,
        ..
    } = &analysis;
    let (flag, lacking) = (
        Vec::from_iter(fit.flag.clone()),
        warnings::levels_in_one_arm(patients)?,
    );
    let cautions = warnings::of_rule(patients, [no_effect, no_heterogeneity], &fit.doubts);
    let cautions = [flag.clone(), cautions, lacking.clone()].concat();
    let rule = SavedRule {
        pairs: Some(fit.rule.clone()),
        ..SavedRule::without_index(patients, &options.method.name, cautions)
    };
    let choices = fit.rule.choose(sample.covariates());
    let advised = Vec::from_iter(choices.iter().map(|choice| choice.arm));
    let best = best_arm(sample.arm_count(), &analysis.average_effects);

    let mut draft = Draft::new("Treatment rule", &patients.cohort, request);
    draft.say(page::verdict(no_effect, no_heterogeneity));
    draft.say(match best {
        Some(arm) => format!(
            "On average, {} is better than each of the other arms.",
            patients.arm(arm)
        ),
        None => "On average, no arm is shown to be better than all the others.".into(),
    });
    count_rows(&mut draft, patients);
    draft.say(page::settings(patients, options, *horizon));
    if let Some(values) = analysis.values.clone() {
        draft.table(page::values(
            patients,
            *horizon,
            analysis.splits,
            values.into_vec(),
        ));
    }
    if let Some(gain) = &analysis.gain_of_curve {
        draft.say(page::curve_or_line(gain, fit.pairs[0].rule.is_curved()));
    }
    if !analysis.average_effects.is_empty() {
        draft.table(average_effects(patients, &analysis));
    }
    let gains = fit.rule.expected_gains(sample.covariates(), &choices);
    let doubted = gains.iter().flatten().filter(|&&gain| gain < 0.0).count();
    draft.table(page::advice(patients, &advised, doubted));
    draft.say(format!(
        "The rule has an index for each pair of arms, and gives the arm that is preferred to every \
         other. Where the preferences form a cycle, it gives the arm that loses by the least; that \
         is so for {} of these patients.",
        choices.iter().filter(|choice| choice.index < 0.0).count()
    ));
    show_pairs(&mut draft, patients, &analysis);
    let (mut balance, is_estimated) = (Vec::new(), options.propensity == Propensity::Logistic);
    if !analysis.received.is_empty() {
        balance = balance::of_arms(sample, &analysis.received);
        draft.table(balance::table_of_arms(patients, &balance, is_estimated));
    }
    let comparison = labels::compare(&mut draft, patients, options, request.key);
    let doubts = warnings::of_analysis(patients, *horizon, &fit.doubts);
    draft.warnings.extend([lacking, flag, doubts].concat());
    plot_curves(&mut draft, patients, horizon.time(), &advised);
    if is_estimated {
        draft.plot("overlap.svg", || {
            plots::overlap_of_pairs(patients, &analysis.propensities)
        });
    }
    save(&mut draft, patients, &rule);

    let details = ItrDetails {
        method: rule.method.clone(),
        resamples: fit.pairs[0].resamples,
        horizon: horizon.time(),
        verdict: Verdict::of(no_effect, no_heterogeneity),
        p_no_effect: no_effect.p_value,
        p_no_heterogeneity: no_heterogeneity.p_value,
        better_arm: best.map(|arm| patients.arms[usize::from(arm)].clone()),
        splits: analysis.splits,
        by_arm: ByArm::Several {
            arms: patients.arms.clone(),
            balance,
            recommended: rule.counts(sample.covariates()),
        },
        gain_of_curve: analysis.gain_of_curve.clone(),
        coefficients: coefficients(patients, &analysis),
        labelled_against_unlabelled: comparison,
        rule,
    };
    Ok(draft.finish(details, estimates(patients, &analysis)))
}

/// The arm whose average effect over every other arm has an interval above 0. This is an
/// intersection–union test, so it needs no correction for multiplicity.
fn best_arm(arm_count: u8, effects: &[Estimate]) -> Option<u8> {
    let winner = |(pair, effect): ([u8; 2], &Estimate)| {
        page::is_treatment_better(effect).map(|second| pair[usize::from(second)])
    };
    let winners = Vec::from_iter(ItrSample::pairs(arm_count).zip(effects).filter_map(winner));
    let wins = |arm: u8| winners.iter().filter(|&&winner| winner == arm).count();
    (0..arm_count).find(|&arm| wins(arm) + 1 == usize::from(arm_count))
}

/// Adds the table and the plot of each pair's index.
fn show_pairs(draft: &mut Draft, patients: &ItrPatients<'_>, analysis: &ArmsAnalysis) {
    for (pair, fit) in analysis.fit.rule.pairs.iter().zip(&analysis.fit.pairs) {
        let mut table = match fit.rule.is_curved() {
            true => parts::table(patients, pair.arms, &pair.index),
            false => page::coefficients(patients, pair.arms, fit),
        };
        // The notes of linear rules are the same for all pairs, so the last table has them.
        let is_last = analysis.fit.rule.pairs.last() == Some(pair);
        if !(is_last
            || fit.rule.is_curved()
            || fit.coefficients.iter().any(|term| term.flag.is_some()))
        {
            table.notes.clear();
        }
        draft.table(table);
        let [first, second] = pair.arms;
        draft.plot(&format!("parts_{second}_vs_{first}.svg"), || {
            parts::plot(patients, pair.arms, &pair.index)
        });
    }
}

fn renamed(estimate: &Estimate, name: String) -> Estimate {
    Estimate {
        name,
        ..estimate.clone()
    }
}

fn average_effects(patients: &ItrPatients<'_>, analysis: &ArmsAnalysis) -> Table {
    let pairs = ItrSample::pairs(patients.sample.arm_count()).zip(&analysis.average_effects);
    let rows = Vec::from_iter(pairs.map(|(pair, effect)| renamed(effect, patients.pair(pair))));
    let title = "Average effects: the difference in mean time without an event";
    let mut table = estimates_table(FIGURE, title, patients.treatment.name(), &rows);
    table.note("The intervals and p-values are not adjusted for the number of pairs.");
    table
}

/// Each pair's coefficients, under names such as `drug vs placebo: age`.
fn coefficients(patients: &ItrPatients<'_>, analysis: &ArmsAnalysis) -> Vec<Estimate> {
    let mut all = Vec::new();
    for (pair, fit) in ItrSample::pairs(patients.sample.arm_count()).zip(&analysis.fit.pairs) {
        let named =
            |term: &Estimate| renamed(term, format!("{}: {}", patients.pair(pair), term.name));
        all.extend(fit.coefficients.iter().map(named));
    }
    all
}

/// The values and the average effects, with the arms as the table spells them.
fn estimates(patients: &ItrPatients<'_>, analysis: &ArmsAnalysis) -> Vec<Estimate> {
    let mut all = Vec::new();
    if let Some(values) = &analysis.values {
        all.push(values.rule.clone());
        for (prefix, of_arms) in [
            ("value_arm", &values.arms),
            ("gain_over_arm", &values.gains),
        ] {
            let labelled = of_arms.iter().zip(&patients.arms);
            all.extend(
                labelled.map(|(estimate, arm)| renamed(estimate, format!("{prefix}_{arm}"))),
            );
        }
    }
    for (pair, effect) in
        ItrSample::pairs(patients.sample.arm_count()).zip(&analysis.average_effects)
    {
        let [first, second] = pair.map(|arm| &patients.arms[usize::from(arm)]);
        all.push(renamed(
            effect,
            format!("average_effect_{second}_vs_{first}"),
        ));
    }
    all
}
