use survlab_core::summary::{Measure, StudySummary};
use survlab_report::{Interval, Panel, Plot};

use crate::{file, plotting, study};

/// The paths drawn in the first series' colour, inside the panel.
fn drawn(panel: Panel) -> Vec<String> {
    let svg = Plot::new("", "", "")
        .x_range(0.0, 1.0)
        .y_range(0.0, 1.0)
        .panel(panel)
        .svg();
    let inside = svg.split("<svg x=").nth(1).unwrap().lines();
    let paths = inside.filter(|line| line.contains("#0072b2"));
    paths
        .map(|line| line.split('"').nth(1).unwrap().to_owned())
        .collect()
}

fn commands(path: &str) -> String {
    path.chars().filter(char::is_ascii_alphabetic).collect()
}

#[test]
fn a_step_function_holds_its_value_and_then_drops() {
    let paths = drawn(Panel::default().steps("a", [(0.0, 1.0), (0.5, 0.5), (1.0, 0.0)]));
    assert_eq!(commands(&paths[0]), "MHVHV");
    // The range has 4% to spare at each end of a panel 360 high.
    assert!(
        paths[0].contains(" 13.3H") && paths[0].contains("V180.0H") && paths[0].ends_with("V346.7")
    );
}

#[test]
fn a_missing_point_breaks_a_line_and_an_infinite_end_reaches_the_edge() {
    let line = [
        (0.0, 0.0),
        (0.2, 0.1),
        (0.4, f64::NAN),
        (0.6, 0.5),
        (0.8, 0.6),
    ];
    assert_eq!(
        commands(&drawn(Panel::default().line("a", line))[0]),
        "MLML"
    );
    let interval = Interval {
        at: 0.5,
        estimate: 0.5,
        lower: 0.0,
        upper: f64::INFINITY,
    };
    assert!(drawn(Panel::default().intervals("a", [interval]))[0].ends_with("346.7V0.0"));
}

#[test]
fn a_binary_covariate_gets_points_and_any_other_a_line() {
    let binary = || Panel::default().curve("a", [(0.0, 0.2), (1.0, 0.8)]);
    let paths = drawn(binary());
    assert_eq!(paths.len(), 1);
    assert_eq!(commands(&paths[0]), "MmaaMmaa");
    let svg = Plot::new("", "", "").own_x().panel(binary()).svg();
    let ticks = svg.lines().filter(|line| line.contains("\"middle\""));
    let ticks = Vec::from_iter(ticks.filter_map(|line| line.split(['>', '<']).nth(2)));
    assert_eq!(ticks, ["0", "1"]);
    let three = Panel::default().curve("a", [(0.0, 0.2), (0.5, 0.3), (1.0, 0.8)]);
    assert_eq!(commands(&drawn(three)[0]), "MLL");
}

#[test]
fn a_million_points_make_a_small_file() {
    let xs = || (0..1_000_000).map(|at| f64::from(at) / 1e6);
    let marker = |x: f64| Interval {
        at: x / 4.0,
        estimate: 0.0,
        lower: f64::NAN,
        upper: f64::NAN,
    };
    let panel = Panel::default()
        .steps("a", xs().map(|x| (x, 1.0 - x)))
        .intervals("a", xs().map(marker));
    assert!(Plot::new("", "", "").panel(panel).svg().len() < 100_000);
}

#[test]
fn a_grid_gets_every_kind_of_plot_and_a_large_one_gets_nested_loops() {
    let plots = |censorings, sizes| {
        let files = crate::text_files(&plotting(study(censorings, sizes), "all")).into_iter();
        let names =
            files.filter_map(|(path, _)| Some(path.strip_prefix("plots/x1-")?.replace(".svg", "")));
        names.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        plots(4, 3),
        "bias bias-nested-loop sd coverage eff distribution zip"
    );
    assert_eq!(
        plots(20, 20),
        "bias-nested-loop sd-nested-loop coverage-nested-loop eff-nested-loop distribution zip"
    );
}

/// Three scenarios, of which only the first has a truth, as when an effect is delayed.
fn partly_true() -> StudySummary {
    let mut study = plotting(study(3, 1), "distribution bias");
    for result in study.scenarios[1..]
        .iter_mut()
        .flat_map(|it| &mut it.performance)
    {
        result.truth = None;
        result.figures.retain(|it| it.measure != Measure::Bias);
        result.digest.quantiles = Some([0.7, 0.9, 1.0, 1.1, 1.3]);
    }
    study
}

#[test]
fn estimates_with_and_without_a_truth_share_one_scale() {
    let svg = file(&partly_true(), "plots/x1-distribution.svg");
    assert!(svg.contains(">Estimate<"));
    // The truth is 1, so all three scenarios have the same estimates.
    let boxes = |panel: &str| -> Vec<String> {
        let inside = panel.split("</svg>").next().unwrap().lines();
        let own = inside.filter(|line| line.contains("#0072b2"));
        own.map(String::from).collect()
    };
    let panels: Vec<_> = svg.split("<svg x=").skip(1).map(boxes).collect();
    assert!(!panels[0].is_empty() && panels[0] == panels[2]);
}

#[test]
fn a_factors_axis_spans_the_levels_that_have_no_figure() {
    let svg = file(&partly_true(), "plots/x1-bias.svg");
    let place = |level: &str| -> f64 {
        let label = svg.lines().rfind(|it| it.contains(&format!(">{level}<")));
        let (_, rest) = label.unwrap().split_once(" x=\"").unwrap();
        rest.split('"').next().unwrap().parse().unwrap()
    };
    let [first, second, third] = ["0.1", "0.2", "0.3"].map(place);
    assert!(((third - second) - (second - first)).abs() < 1.0 && third > second + 100.0);
}

/// The `d` of each joining line in the first panel.
fn joining_lines(svg: &str) -> Vec<&str> {
    let panel = svg.split("<svg x=").nth(1).unwrap().lines();
    let lines = panel.filter(|line| line.contains("stroke-linejoin"));
    lines.map(|line| line.split('"').nth(1).unwrap()).collect()
}

#[test]
fn every_methods_points_stand_at_the_true_level_and_a_hidden_line_is_named() {
    // Both methods have a coverage of 95% everywhere, so any shift would part their lines.
    let svg = file(&plotting(study(3, 1), "coverage"), "plots/x1-coverage.svg");
    let lines = joining_lines(&svg);
    assert_eq!(lines.len(), 2);
    assert_eq!(lines[0], lines[1]);
    let start = lines[0][1..].split(' ').next().unwrap();
    assert!(
        svg.contains(&format!("\"M{start} 0v")),
        "no grid line at {start}"
    );
    assert!(svg.contains("sup lies under"));
    assert!(!file(&plotting(study(3, 1), "bias"), "plots/x1-bias.svg").contains("lies under"));
}

#[test]
fn a_line_that_is_hidden_in_one_panel_only_is_named() {
    let mut study = plotting(study(3, 2), "bias");
    for scenario in study
        .scenarios
        .iter_mut()
        .filter(|own| own.id.ends_with("-1"))
    {
        scenario.performance[3].figures[0] = scenario.performance[0].figures[0];
    }
    assert!(file(&study, "plots/x1-bias.svg").contains(" panel."));
    assert!(!file(&plotting(crate::study(3, 2), "bias"), "plots/x1-bias.svg").contains(" panel."));
}

#[test]
fn a_point_that_rests_on_a_minority_of_its_fits_is_left_out_unless_all_do() {
    let mut study = plotting(study(3, 1), "bias");
    let points = |study: &_| {
        let svg = file(study, "plots/x1-bias.svg");
        Vec::from_iter(
            joining_lines(&svg)
                .iter()
                .map(|line| line.matches(['M', 'L']).count()),
        )
    };
    assert_eq!(points(&study), [3, 3]);
    study.scenarios[2].performance[3].n_flagged = 101;
    assert_eq!(points(&study), [3, 2]);
    assert!(file(&study, "plots/x1-bias.svg").contains("drawn"));
    for result in study
        .scenarios
        .iter_mut()
        .flat_map(|own| &mut own.performance)
    {
        result.n_flagged = 101;
    }
    assert_eq!(points(&study), [3, 3]);
}

#[test]
fn a_factor_of_zero_and_one_gets_no_lines() {
    let mut study = plotting(study(2, 1), "bias");
    assert!(!joining_lines(&file(&study, "plots/x1-bias.svg")).is_empty());
    for (scenario, level) in study.scenarios.iter_mut().zip(0..) {
        scenario.levels[1] = survlab_core::summary::Level::Integer(level);
    }
    let svg = file(&study, "plots/x1-bias.svg");
    assert!(joining_lines(&svg).is_empty() && svg.contains(">censoring = 1<"));
}
