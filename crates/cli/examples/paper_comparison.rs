//! Prints the page that sets each cell of the paper's Tables 1 and 2 beside ours.
//!
//! `just tables` runs it from the repository's root, after the studies.

mod rows;

use rows::{Fallible, Row, read};
use survlab_core::summary::Measure;
use survlab_report::{Cell, Format, Page, Table};

const KEYS: [&str; 5] = ["method", "unlabelled", "censoring", "estimand", "measure"];

fn main() -> Fallible<()> {
    let printed = read("testdata/paper_tables.csv")?;
    let mut page = Page::new("The paper's tables beside ours");
    page.paragraph(
        "Printed: Li, Chen, Li and Zhou, \"Efficient semi-supervised estimation of optimal \
         individualized treatment regimes with survival outcome\". Ours: the summaries in this \
         folder, with Monte Carlo standard errors in brackets. The printed figures have errors \
         of about the same size. The command just tables writes this page.",
    );
    for (case, title) in [("1", "Table 1 (case 1)"), ("4", "Table 2 (case 4)")] {
        let ours = read(&format!("results/reference/case{case}/summary.parquet"))?;
        let mut cells = Vec::new();
        for row in printed.iter().filter(|row| row["case"] == case) {
            // The supervised rows have no N in print, and are the same at every N.
            let same = |own: &&Row| {
                KEYS.iter()
                    .all(|&it| row[it].is_empty() || row[it] == own[it])
            };
            let own = ours
                .iter()
                .find(same)
                .ok_or_else(|| format!("no result for {row:?}"))?;
            let measure = Measure::parse(&row["measure"])?;
            cells.push((row, measure, own));
        }
        cells.sort_by_key(|(row, measure, _)| {
            (
                row["unlabelled"].clone(),
                row["censoring"].clone(),
                *measure,
            )
        });
        let headings = ["method", "N", "censoring", "measure", "estimand"];
        let figures = ["printed", "ours", "ours − printed"];
        let mut table = Table::new(title, headings.into_iter().chain(figures));
        table.labels = headings.len();
        for (row, measure, own) in cells {
            table.push(line(row, measure, own)?);
        }
        page.table(table);
    }
    print!("{}", page.markdown());
    Ok(())
}

fn line(printed: &Row, measure: Measure, ours: &Row) -> Fallible<Vec<Cell>> {
    let format = match measure {
        Measure::Pcd => Format::Percent(2),
        Measure::Mse => Format::Decimals(4),
        _ if measure.is_percentage() => Format::Percent(1),
        _ => Format::Decimals(3),
    };
    let (theirs, own): (f64, f64) = (printed["value"].parse()?, ours["value"].parse()?);
    Ok(vec![
        Cell::text(&printed["method"]),
        Cell::text(&printed["unlabelled"]),
        Cell::text(&printed["censoring"]),
        Cell::text(measure.label()),
        Cell::text(&printed["estimand"]),
        Cell::number(theirs, format),
        Cell::figure(own, Some(ours["mcse"].parse()?), format),
        Cell::number(own - theirs, format),
    ])
}
