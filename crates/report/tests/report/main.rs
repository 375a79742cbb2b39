//! Reports of made-up summaries, whose figures say where they belong.

mod choice;
mod formats;
mod layouts;
mod pages;
mod paper;
mod plots;

use survlab_core::summary::{
    Digest, Fact, Figure, Layout, Level, Measure, MethodInfo, Performance, ScenarioSummary,
    StudySummary,
};

fn figure(measure: Measure, value: f64) -> Figure {
    Figure {
        measure,
        value: Some(value),
        mcse: Some(0.004),
        n_used: 100,
    }
}

/// `sup` ignores N. A bias reads 0.cne: censoring, N (0 for `sup`) and estimand, each from 1.
fn scenario(censoring: usize, unlabelled: usize) -> ScenarioSummary {
    let mut performance = Vec::new();
    for method in 0..2 {
        let place = 0.1 * censoring as f64 + 0.01 * (unlabelled * method) as f64;
        for (position, estimand) in ["x1", "x2", "rule"].into_iter().enumerate() {
            let bias = place + 0.001 * (position + 1) as f64;
            let mut figures = vec![figure(Measure::Bias, bias), figure(Measure::Sd, 0.15)];
            figures.push(figure(Measure::Coverage, 0.95));
            figures.extend((method == 1).then(|| figure(Measure::Eff, 0.25)));
            let is_rule = estimand == "rule";
            performance.push(Performance {
                method,
                estimand: estimand.into(),
                truth: (!is_rule).then_some(1.0),
                n_ok: 100,
                figures: if is_rule {
                    vec![figure(Measure::Pcd, 0.9 + place / 10.0)]
                } else {
                    figures
                },
                digest: Digest {
                    quantiles: Some([-0.3, -0.1, 0.0, 0.1, 0.3]),
                    intervals: if is_rule {
                        vec![]
                    } else {
                        vec![[-0.3, 0.3], [0.1, 0.7]]
                    },
                },
                ..Performance::default()
            });
        }
    }
    ScenarioSummary {
        id: format!("{censoring}-{unlabelled}"),
        name: None,
        levels: vec![
            Level::Integer(1000 * unlabelled as i64),
            Level::Number(censoring as f64 / 10.0),
        ],
        facts: vec![Fact::new("censoring rate", 0.0625)],
        replications: 100,
        planned: 100,
        performance,
        looks: Vec::new(),
    }
}

fn study(censorings: usize, sizes: usize) -> StudySummary {
    let method = |label: &str| MethodInfo {
        label: label.into(),
        ..MethodInfo::default()
    };
    let grid = (1..=sizes).flat_map(|size| (1..=censorings).map(move |rate| scenario(rate, size)));
    StudySummary {
        title: "A study".into(),
        seed: Some(2026),
        alpha: 0.05,
        factors: words("N censoring"),
        methods: vec![
            MethodInfo {
                ignores: words("N"),
                ..method("sup")
            },
            MethodInfo {
                reference: Some("sup".into()),
                ..method("ss")
            },
        ],
        scenarios: grid.collect(),
        ..StudySummary::default()
    }
}

fn layout(rows: &str, columns: &str) -> Layout {
    Layout {
        rows: words(rows),
        columns: words(columns),
        ..Layout::default()
    }
}

/// `study` with these items as its layout's `plots`.
fn plotting(mut study: StudySummary, plots: &str) -> StudySummary {
    study.layout.plots = words(plots);
    study
}

/// The names of the plots that the report of `study` writes, in order.
fn plot_names(study: &StudySummary) -> Vec<String> {
    let name = |path: &str| Some(path.strip_prefix("plots/")?.strip_suffix(".svg")?.into());
    let files = text_files(study);
    files.iter().filter_map(|(path, _)| name(path)).collect()
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

fn text_files(study: &StudySummary) -> Vec<(String, String)> {
    let files = survlab_report::report(study).files.into_iter();
    let texts = files.filter(|(path, _)| !path.ends_with(".pdf"));
    texts
        .map(|(path, content)| (path, String::from_utf8(content).unwrap()))
        .collect()
}

fn file(study: &StudySummary, path: &str) -> String {
    let files = text_files(study);
    let found = files.iter().find(|(name, _)| name == path);
    found.unwrap_or_else(|| panic!("no {path}")).1.clone()
}
