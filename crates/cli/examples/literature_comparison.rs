//! Prints the page that sets the figures of the public studies beside ours. It fails if a gap is
//! beyond Monte Carlo error and has no explanation.
//!
//! `just literature` runs it from the repository's root, after the studies.

mod rows;

use rows::{Fallible, Row, read};
use survlab_report::{Cell, Format, Page, Table};

/// A gap of more combined Monte Carlo standard errors than this needs an explanation.
const LARGEST_GAP: f64 = 3.0;

fn main() -> Fallible<()> {
    let figures = read("testdata/literature/figures.csv")?;
    let mut page = Page::new("Public studies beside ours");
    page.paragraph(
        "Each study is a config under configs/literature, and has its whole summary in this \
         folder. Monte Carlo standard errors are in brackets; where a source states none, it is \
         taken to have ours. The gap is ours less the source's, in their combined standard errors. \
         The command just literature writes this page.",
    );
    for study in read("testdata/literature/studies.csv")? {
        let folder = format!("results/reference/literature/{}", study["name"]);
        let summary = read(&format!("{folder}/summary.parquet"))?;
        let scenarios = read(&format!("{folder}/scenarios.parquet"))?;
        let labels = ["scenario", "method", "estimand", "measure"];
        let mut table = Table::new(
            &study["title"],
            labels.into_iter().chain(["source", "ours", "gap"]),
        );
        table.labels = labels.len();
        table.notes.push(study["source"].clone());
        for figure in figures.iter().filter(|it| it["study"] == study["name"]) {
            let (own, own_error) = ours(figure, &summary, &scenarios)?;
            let theirs: f64 = figure["value"].parse()?;
            let error = figure["mcse"].parse::<f64>().ok();
            let gap = (own - theirs) / libm::hypot(own_error, error.unwrap_or(own_error));
            if gap.abs() > LARGEST_GAP && study["gaps"].is_empty() {
                return Err(format!("a gap of {gap:.1} has no explanation: {figure:?}").into());
            }
            let is_share =
                ["coverage", "power", "relative_bias", "pcd_fresh"].contains(&&*figure["measure"]);
            let format = if is_share {
                Format::Percent(1)
            } else {
                Format::Decimals(4)
            };
            let numbers = [
                Cell::figure(theirs, error.filter(|&it| it > 0.0), format),
                Cell::figure(own, Some(own_error).filter(|&it| it > 0.0), format),
                Cell::number(gap, Format::Decimals(1)),
            ];
            table.push(
                labels
                    .iter()
                    .map(|&it| Cell::text(&figure[it]))
                    .chain(numbers),
            );
        }
        table
            .notes
            .extend(Some(study["gaps"].clone()).filter(|it| !it.is_empty()));
        page.table(table);
    }
    print!("{}", page.markdown());
    Ok(())
}

/// Our value for a source's `figure`, and its Monte Carlo error. One with no method is a fact.
fn ours(figure: &Row, summary: &[Row], scenarios: &[Row]) -> Fallible<(f64, f64)> {
    let is_truth = figure["measure"] == "truth";
    let mut cells = Vec::from_iter(
        figure["scenario"]
            .split(' ')
            .filter_map(|it| it.split_once('=')),
    );
    let rows = if figure["method"].is_empty() {
        cells.push(("measure", &figure["estimand"]));
        scenarios
    } else {
        let keys = &["method", "estimand", "measure"][..if is_truth { 2 } else { 3 }];
        cells.extend(keys.iter().map(|&key| (key, figure[key].as_str())));
        summary
    };
    let own = rows
        .iter()
        .find(|row| cells.iter().all(|&(name, level)| row[name] == level));
    let own = own.ok_or_else(|| format!("no result for {figure:?}"))?;
    Ok(match is_truth {
        true => (own["truth"].parse()?, 0.0),
        false => (own["value"].parse()?, own["mcse"].parse()?),
    })
}
