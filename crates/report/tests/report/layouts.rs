use std::collections::BTreeSet;

use survlab_core::summary::{Measure, StudySummary};
use survlab_report::terminal;

use crate::{file, layout, study};

/// The printed lines, with single spaces and no rules.
fn printed(study: &StudySummary) -> String {
    let text = terminal(study).replace('─', "");
    let lines = text
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

#[test]
fn a_layout_sets_pcd_beside_the_coefficients_and_shows_a_method_once_for_what_it_ignores() {
    let mut study = study(2, 2);
    study.layout = layout("method N measure", "censoring estimand");
    study.layout.measures = vec![Measure::Bias, Measure::Sd, Measure::Eff, Measure::Pcd];
    let expected = "\
censoring = 0.1 censoring = 0.2
method N measure x1 x2 PCD x1 x2 PCD
sup any Bias 0.101 0.102 91.00% 0.201 0.202 92.00%
SD 0.150 0.150 0.150 0.150
ss 1000 Bias 0.111 0.112 91.10% 0.211 0.212 92.10%
SD 0.150 0.150 0.150 0.150
EFF 25.0% 25.0% 25.0% 25.0%
2000 Bias 0.121 0.122 91.20% 0.221 0.222 92.20%
SD 0.150 0.150 0.150 0.150
EFF 25.0% 25.0% 25.0% 25.0%
Replications: 100. No fit failed or was flagged.
The reference for ss is sup.";
    assert!(printed(&study).contains(expected), "{}", printed(&study));
}

#[test]
fn every_layout_shows_every_figure() {
    let names = [
        "N",
        "censoring",
        "scenario",
        "method",
        "estimand",
        "measure",
    ];
    let mut study = study(2, 2);
    let results = study
        .scenarios
        .iter()
        .flat_map(|scenario| &scenario.performance);
    let wanted: BTreeSet<String> = results
        .map(|result| match result.figures[0] {
            figure if figure.measure == Measure::Pcd => {
                format!("{:.2}% (0.40)", 100.0 * figure.value.unwrap())
            }
            figure => format!("{:.3} (0.004)", figure.value.unwrap()),
        })
        .collect();
    // Each name is in the rows, in the columns or in neither.
    for choice in (0..3usize.pow(6)).step_by(5) {
        let part = |side| {
            let chosen = (0..6).filter(|&at| choice / 3usize.pow(at as u32) % 3 == side);
            chosen.map(|at| names[at]).collect::<Vec<_>>().join(" ")
        };
        study.layout = layout(&part(1), &part(2));
        let markdown = file(&study, "summary.md");
        for figure in &wanted {
            assert!(markdown.contains(figure), "{figure} in {:?}", study.layout);
        }
    }
}

#[test]
fn failures_oracles_and_an_unfinished_run_are_told() {
    let mut study = study(1, 1);
    study.methods[0].oracle = true;
    study.scenarios[0].planned = 400;
    for result in &mut study.scenarios[0].performance[3..] {
        (result.n_ok, result.n_failed, result.n_flagged) = (0, 93, 7);
        result.reasons = vec![("no events".into(), 93), ("did not converge".into(), 7)];
        result
            .figures
            .iter_mut()
            .for_each(|it| (it.value, it.mcse) = (None, None));
        result.digest = Default::default();
    }
    let text = printed(&study);
    assert!(text.contains("it holds 100 of 400 replications"), "{text}");
    assert!(text.contains("ss 1.000 – – – – 93 7"), "{text}");
    assert!(
        text.replace('\n', " ")
            .contains("ss: no events (93); ss: did not converge (7)"),
        "{text}"
    );
    assert!(
        file(&study, "tables/failed-and-flagged-fits.csv")
            .contains("ss,all,93,7,100,no events (93)")
    );
    for (path, content) in crate::text_files(&study) {
        assert!(!content.contains("NaN"), "{path}");
        let marked =
            content.matches("sup (oracle)").count() + content.matches("reference = sup").count();
        assert_eq!(content.matches("sup").count(), marked, "{path}");
    }
}

#[test]
fn named_scenarios_are_labelled_by_name_alone() {
    let mut study = study(2, 1);
    study.scenarios[0].name = Some("light".into());
    study.scenarios[1].name = Some("heavy".into());
    assert!(printed(&study).contains("estimand scenario method Truth Bias"));
    assert!(printed(&study).contains("heavy sup 1.000 0.201"));
}

#[test]
fn decimal_places_suit_the_scale_unless_the_layout_sets_them() {
    let mut study = study(1, 1);
    for result in &mut study.scenarios[0].performance {
        for figure in result
            .figures
            .iter_mut()
            .filter(|it| !it.measure.is_percentage())
        {
            figure.value = figure.value.map(|value| value / 1000.0);
        }
    }
    assert!(printed(&study).contains(" 0.000101 0.000150 95.0%"));
    study.layout.digits = Some(4);
    assert!(
        printed(&study).contains(" 0.0001 0.0001 95.00%"),
        "{}",
        printed(&study)
    );
}

#[test]
fn a_layout_that_would_be_nearly_all_empty_gives_way_to_the_usual_one() {
    let mut study = study(300, 1);
    study.layout = layout("censoring method measure", "scenario");
    let markdown = file(&study, "summary.md");
    assert!(markdown.contains("nearly every cell empty") && markdown.len() < 500_000);
}

#[test]
fn a_study_with_no_results_still_has_a_report() {
    let mut study = study(2, 2);
    study
        .scenarios
        .iter_mut()
        .for_each(|it| (it.replications, it.performance) = (0, Vec::new()));
    assert!(file(&study, "report.html").contains("it holds 0 of 400 replications"));
    assert!(printed(&StudySummary::default()).contains("0 scenarios"));
}

#[test]
fn the_terminal_gets_the_start_of_every_table_of_a_large_study() {
    let text = terminal(&study(50, 2));
    assert_eq!(
        text.matches("(the first 80 of 150 rows)").count(),
        3,
        "{text}"
    );
    assert!(text.contains("summary.md has 210 more rows"), "{text}");
}

#[test]
fn a_method_with_none_of_the_layouts_estimands_is_not_left_out_in_silence() {
    let mut study = study(1, 1);
    study.layout.estimands = vec!["x1".into()];
    assert!(!file(&study, "summary.md").contains("is left out"));
    let results = &mut study.scenarios[0].performance;
    results.retain(|it| it.method == 0 || it.estimand == "x2");
    let note = "To show it, add one of `x2` to `estimands`.";
    assert!(survlab_report::terminal(&study).contains(note));
}
