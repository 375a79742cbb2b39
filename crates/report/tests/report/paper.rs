//! Labels, captions and PDFs.

use survlab_core::summary::StudySummary;
use survlab_report::{Panel, Plot, report, terminal};

use crate::{file, layout, plotting, study};

fn with(labels: &[[&str; 2]], captions: &[[&str; 2]]) -> StudySummary {
    let map = |pairs: &[[&str; 2]]| {
        pairs
            .iter()
            .map(|it| (it[0].into(), it[1].into()))
            .collect()
    };
    let mut study = study(2, 2);
    study.layout = layout("method N", "censoring measure");
    study.layout.estimands = vec!["x2".into(), "x1".into()];
    (study.layout.labels, study.layout.captions) = (map(labels), map(captions));
    plotting(study, "all")
}

fn paths(study: &StudySummary) -> Vec<String> {
    let files = report(study).files.into_iter();
    files.map(|(path, _)| path).collect()
}

#[test]
fn labels_change_the_words_and_no_figure_or_file_name() {
    let labels = [
        ["sup", "Supervised"],
        ["x1", "β₁ & co"],
        ["N", "Unlabelled"],
    ];
    let (plain, labelled) = (with(&[], &[]), with(&labels, &[]));
    assert_eq!(paths(&labelled), paths(&plain));
    let csv = |study| file(study, "tables/performance-x1.csv");
    let by_hand = csv(&plain)
        .replace("sup", "Supervised")
        .replace(",N,", ",Unlabelled,");
    assert_eq!(csv(&labelled), by_hand);
    let latex = file(&labelled, "tables/performance-x1.tex");
    assert!(latex.contains(r"\caption{Performance: $\beta$$_1$ \& co}\label{tab:performance-x1}"));
    assert!(latex.contains("The reference for ss is Supervised."));
    assert!(file(&labelled, "plots/x1-bias.svg").contains("Bias of β₁ &amp; co"));
    assert!(terminal(&labelled).contains("Supervised"));
}

#[test]
fn a_caption_replaces_the_title_of_its_table_or_plot() {
    let study = with(
        &[],
        &[["performance-x2", "100% of it"], ["x1-zip", "Intervals"]],
    );
    assert!(file(&study, "tables/performance-x2.tex").contains(r"\caption{100\% of it}"));
    assert!(file(&study, "summary.md").contains("100% of it"));
    let figures = file(&study, "plots/all.tex");
    assert!(figures.contains(r"\caption{Intervals. Up to 100"));
    assert!(figures.contains(r"\label{fig:x1-zip}"));
}

#[test]
fn a_label_or_caption_that_cannot_be_used_is_reported() {
    let study = with(&[["x1", "x2"], ["censorng", "C"]], &[["x1-zipp", "Z"]]);
    for text in [terminal(&study), file(&study, "report.html")] {
        for words in ["`x2` would name two", "mean `censoring`?", "mean `x1-zip`?"] {
            assert!(text.contains(words), "{text}");
        }
    }
    let csv = |study| file(study, "tables/performance-x2.csv");
    assert_eq!(csv(&study), csv(&with(&[], &[])));
}

#[test]
fn a_pdf_has_its_font_and_labels_but_no_title_or_caption() {
    let pdf = |title: &str, label: &str| {
        let panel = Panel::default().line("<a & b>", [(0.0, 1.0), (1.0, f64::INFINITY)]);
        Plot::new(title, label, "y")
            .caption(title)
            .panel(panel)
            .pdf()
    };
    let one = pdf("One title", "β");
    for pdf in [&one, &pdf("", "日本\u{1b}\u{ffff}")] {
        assert!(pdf.starts_with(b"%PDF") && pdf.windows(9).any(|it| it == b"FontFile2"));
    }
    assert!(one == pdf("Another, 日本", "β") && one != pdf("One title", "γ"));
    let paths = paths(&plotting(study(2, 2), "all"));
    let mut plots = paths.iter().filter_map(|path| path.strip_suffix(".svg"));
    assert!(plots.clone().count() > 10 && plots.all(|it| paths.contains(&format!("{it}.pdf"))));
}

#[test]
fn the_same_study_gives_the_same_bytes() {
    assert!(report(&study(2, 2)) == report(&study(2, 2)));
}

#[test]
fn a_character_that_no_font_has_is_named_with_its_files() {
    // U+0378 is unassigned, so no font on any machine has it.
    let labelled = |label| plotting(with(&[["ss", label]], &[]), "x1-bias x1-sd");
    assert!(report(&labelled("β₁ θ̂ Ж – é")).warnings.is_empty());
    let warnings = report(&labelled("a\u{378}")).warnings;
    assert_eq!(warnings.len(), 1);
    for part in [
        "has \u{378} (U+0378), so",
        "plots/x1-bias.pdf, plots/x1-sd.pdf",
    ] {
        assert!(warnings[0].contains(part), "{warnings:?}");
    }
}

#[test]
fn a_zip_plot_holds_its_wildest_interval() {
    let mut study = plotting(study(2, 2), "zip");
    for scenario in &mut study.scenarios {
        for result in &mut scenario.performance {
            result.digest.intervals = vec![[-0.3, 0.3]; 100];
        }
    }
    study.scenarios[0].performance[0].digest.intervals[99] = [-50.0, 700.0];
    let svg = file(&study, "plots/x1-zip.svg");
    for panel in svg.split("<svg x=").skip(1) {
        let width: f64 = panel.split('"').nth(5).unwrap().parse().unwrap();
        let bars = panel
            .lines()
            .find(|it| it.contains("stroke-width=\"1.3\""))
            .unwrap();
        let ends = bars.split('"').nth(1).unwrap().split(['M', 'H']).skip(1);
        let ends =
            Vec::from_iter(ends.map(|it| it.split(' ').next().unwrap().parse::<f64>().unwrap()));
        assert!(ends.iter().all(|x| (0.0..=width).contains(x)), "{ends:?}");
        assert!(
            ends.iter().any(|&x| x > 0.9 * width),
            "one panel squeezes the others"
        );
    }
}
