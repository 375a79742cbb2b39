//! Which plots a report has.

use survlab_core::summary::{Layout, Measure, StudySummary};
use survlab_report::{other_plots, terminal};

use crate::{figure, file, plot_names, plotting, study, words};

/// The study without its treatment rule.
fn of_estimates(censorings: usize, sizes: usize) -> StudySummary {
    let mut study = study(censorings, sizes);
    for scenario in &mut study.scenarios {
        scenario.performance.retain(|own| own.estimand != "rule");
    }
    study
}

#[test]
fn a_rule_leads_and_its_coefficients_follow_only_if_they_are_named() {
    let mut study = study(4, 3);
    assert_eq!(plot_names(&study), ["rule-pcd"]);
    study.layout.estimands = words("x2 rule");
    assert_eq!(
        plot_names(&study),
        words("rule-pcd x2-bias x2-sd x2-coverage")
    );
}

#[test]
fn estimates_get_bias_precision_and_coverage() {
    let names = |censorings, sizes| plot_names(&of_estimates(censorings, sizes));
    assert_eq!(names(4, 3), words("x1-bias x1-sd x1-coverage"));
    assert_eq!(names(2, 1), words("x1-bias x1-sd coverage-by-estimand"));
    assert_eq!(names(20, 20)[0], "x1-bias-nested-loop");
}

#[test]
fn a_test_leads_where_it_compares_more_methods_whatever_its_name() {
    let mut study = of_estimates(4, 3);
    for results in study.scenarios.iter_mut().map(|own| &mut own.performance) {
        results.retain(|own| own.estimand == "x2" || own.method == 0);
        for test in results.iter_mut().filter(|own| own.estimand == "x2") {
            (test.is_test, test.figures) = (true, vec![figure(Measure::Power, 0.8)]);
        }
    }
    assert_eq!(
        plot_names(&study),
        words("x2-power x1-bias x1-sd x1-coverage")
    );
}

#[test]
fn one_method_in_one_scenario_shows_its_replications() {
    let mut study = of_estimates(1, 1);
    study.scenarios[0].performance.truncate(1);
    assert_eq!(plot_names(&study), words("x1-distribution x1-zip"));
}

#[test]
fn plots_are_chosen_by_measure_kind_or_name_and_keep_their_order() {
    for (items, expected) in [
        ("CP rule-pcd", "x1-coverage x2-coverage rule-pcd"),
        ("x2-zip zip", "x2-zip x1-zip"),
        ("default x1-sd-nested-loop", "rule-pcd x1-sd-nested-loop"),
        ("bias-by-estimand", "bias-by-estimand"),
        ("none", ""),
    ] {
        let study = plotting(study(2, 2), items);
        assert_eq!(study.layout.check(&[]), Ok(()));
        assert_eq!(plot_names(&study), words(expected));
    }
}

#[test]
fn a_plot_needs_no_table_of_its_measure_or_estimand() {
    let mut study = plotting(study(2, 2), "sd x2-bias");
    (study.layout.measures, study.layout.estimands) = (vec![Measure::Bias], words("x1"));
    assert_eq!(plot_names(&study), words("x1-sd x2-bias"));
}

#[test]
fn estimands_whose_names_start_alike_keep_their_plots_apart() {
    let mut study = plotting(of_estimates(2, 2), "bias");
    for result in study
        .scenarios
        .iter_mut()
        .flat_map(|own| &mut own.performance)
    {
        result.estimand.insert_str(0, "the_same_twenty_letters:");
    }
    let names = plot_names(&study);
    assert_eq!(
        names,
        words("the-same-twenty-lett-bias the-same-twenty-lett-bias_2")
    );
    for item in [&names[1], "the_same_twenty_letters:x2-bias"] {
        let study = plotting(study.clone(), item);
        assert_eq!(study.layout.check(&[]), Ok(()));
        assert_eq!(plot_names(&study), names[1..]);
    }
}

#[test]
fn a_plot_with_a_caption_is_written() {
    let mut study = study(2, 2);
    study.layout.captions = [("x2-zip".into(), "Intervals".into())].into();
    assert_eq!(plot_names(&study), words("rule-pcd x2-zip"));
}

#[test]
fn the_other_plots_complete_the_usual_ones() {
    let mut names = plot_names(&study(4, 3));
    names.extend(other_plots(&study(4, 3)).into_iter().map(|(name, _)| name));
    assert_eq!(names, plot_names(&plotting(study(4, 3), "all")));
    assert!(other_plots(&plotting(study(4, 3), "bias")).is_empty());
}

#[test]
fn every_word_for_a_plot_is_known() {
    let mut study = study(2, 2);
    for result in study
        .scenarios
        .iter_mut()
        .flat_map(|own| &mut own.performance)
    {
        (result.paired, result.common) = (result.figures.clone(), result.figures.clone());
    }
    // The others need a search, a trial's looks or several horizons.
    let is_empty = |word: &&str| plot_names(&plotting(study.clone(), word)).is_empty();
    let empty = Vec::from_iter(Layout::PLOT_WORDS.into_iter().filter(is_empty));
    assert_eq!(empty, words("none solved bounds stopping over-time"));
}

#[test]
fn chosen_scenarios_limit_the_plots_and_not_the_tables() {
    let whole = plotting(study(3, 2), "x1-bias");
    let mut part = whole.clone();
    part.layout.plot_scenarios = words("N=2e3 censoring=0.1 censoring=0.30");
    let svg = file(&part, "plots/x1-bias.svg");
    assert!(svg.contains(">N = 2000<") && !svg.contains("N = 1000"));
    assert!(svg.contains(">0.3<") && !svg.contains(">0.2<") && svg.contains("2 of the 6"));
    assert_eq!(file(&part, "summary.md"), file(&whole, "summary.md"));
}

#[test]
fn a_choice_that_the_results_lack_is_reported() {
    let mut study = plotting(study(2, 2), "x3-bias power");
    study.layout.plot_scenarios = words("N=3000");
    for text in [terminal(&study), file(&study, "report.html")] {
        for part in [
            "plot `x3-bias`, which",
            "plot `power`",
            "`3000`, which is no level of `N`",
        ] {
            assert!(text.contains(part), "{part} in {text}");
        }
    }
}
