//! What a report shows first, folds away and leaves out.

use survlab_core::summary::{Fact, Figure, LookSummary, Measure, StudySummary};
use survlab_report::terminal;

use crate::{figure, file, plotting, study};

/// A study with paired differences, in which `lost` of `all` replications are not common.
fn compared(lost: u64, all: u64) -> StudySummary {
    let mut study = study(2, 2);
    for result in study
        .scenarios
        .iter_mut()
        .flat_map(|own| &mut own.performance)
    {
        let using = |n_used| {
            let figures = result.figures.iter();
            Vec::from_iter(figures.map(|&figure| Figure { n_used, ..figure }))
        };
        (result.figures, result.paired, result.common) =
            (using(all), using(all), using(all - lost));
    }
    study
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let places = parts.iter().map(|part| text.find(part).expect(part));
    assert!(places.is_sorted(), "{parts:?}");
}

#[test]
fn the_page_opens_with_a_plot_and_the_table_of_its_estimand() {
    let html = file(&compared(10, 100), "report.html");
    let parts = [
        "<figure>",
        "<table>",
        ">rule</td>",
        "More tables</h2>",
        ">x1</td>",
        "Aims</h2>",
    ];
    assert_in_order(&html, &parts);
    let html = file(&plotting(study(4, 3), "x2-sd"), "report.html");
    assert_in_order(&html, &["<figure>", "Performance: x2", "Performance: x1"]);
}

#[test]
fn comparisons_are_folded_in_html_and_last_in_markdown() {
    let study = compared(10, 100);
    let html = file(&study, "report.html");
    let folded = Vec::from_iter(html.split("<details>").skip(1));
    for (inside, title) in folded
        .iter()
        .zip(["Paired differences", "On common replications"])
    {
        assert_in_order(inside, &[title, "</details>"]);
    }
    assert_eq!(folded.len(), 2);
    let parts = [
        "### Performance",
        "## Design",
        "### Measures",
        "### Paired",
        "### On common",
    ];
    assert_in_order(&file(&study, "summary.md"), &parts);
}

#[test]
fn common_replications_are_shown_only_if_more_than_a_few_are_lost() {
    for (lost, all, is_shown) in [
        (1, 4, true),
        (2, 20, false),
        (3, 20, true),
        (10, 1000, false),
        (11, 1000, true),
    ] {
        let mut study = compared(lost, all);
        study.layout.estimands = vec!["x1".into()];
        for text in [
            terminal(&study),
            file(&study, "summary.md"),
            file(&study, "report.html"),
        ] {
            assert_eq!(text.contains("On common"), is_shown, "{lost} of {all}");
        }
        assert!(file(&study, "tables/on-common-replications-x1.csv").contains("Bias"));
    }
}

#[test]
fn numerical_errors_of_truths_have_a_folded_table_of_their_own() {
    let mut study = study(2, 2);
    for scenario in &mut study.scenarios {
        scenario.facts.push(Fact::new("error of true x1", 0.00042));
    }
    for text in [terminal(&study), file(&study, "tables/scenarios.csv")] {
        assert!(text.contains("censoring rate") && !text.contains("error of true"));
    }
    let parts = ["<details>", "error of true x1", "0.00042", "</details>"];
    assert_in_order(&file(&study, "report.html"), &parts);
}

#[test]
fn a_chance_of_stopping_is_a_percentage_with_or_without_a_label() {
    let mut study = plotting(study(2, 1), "mean");
    for scenario in &mut study.scenarios {
        scenario.performance.truncate(1);
        let result = &mut scenario.performance[0];
        (result.estimand, result.truth) = ("futility@2".into(), None);
        result.figures = vec![figure(Measure::Mean, 0.237), figure(Measure::Sd, 0.425)];
    }
    assert!(
        terminal(&study).contains("0.237"),
        "a study with no looks has no stops"
    );
    study.scenarios[0].looks = vec![LookSummary {
        method: 0,
        look: 2,
        figures: Vec::new(),
    }];
    for labels in [vec![], vec![("futility@2".into(), "Stopped".into())]] {
        study.layout.labels = labels.into_iter().collect();
        let printed = terminal(&study);
        assert!(
            printed.contains("23.7%") && !printed.contains("0.425"),
            "{printed}"
        );
        assert!(file(&study, "plots/futility-2-mean.svg").contains("%</text>"));
    }
}
