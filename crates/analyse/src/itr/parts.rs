//! What each covariate adds to a rule's index.

use survlab_core::{Covariates, stats};
use survlab_estimate::additive::Additive;
use survlab_report::{Cell, Format, Panel, Plot, Table};

use super::page::rule_title;
use super::patients::ItrPatients;

/// The plot has a panel for at most this many covariates, those that count most.
const MOST_PANELS: usize = 12;
const POINTS: usize = 200;

/// Each covariate's position with the SD of its part of the index, largest first. A covariate with
/// no part is left out.
fn by_size(index: &Additive, covariates: &Covariates) -> Vec<(usize, f64)> {
    let size = |(j, x): (usize, &Vec<f64>)| (j, stats::sd(&index.part(j, x)));
    let mut sizes = Vec::from_iter(covariates.columns().iter().enumerate().map(size));
    sizes.retain(|it| it.1 > 0.0);
    sizes.sort_by(|a, b| b.1.total_cmp(&a.1));
    sizes
}

/// The terms of a curved rule, in place of its coefficients.
pub fn table(patients: &ItrPatients<'_>, pair: [u8; 2], index: &Additive) -> Table {
    let covariates = patients
        .sample
        .covariates()
        .head(patients.sample.labelled());
    let title = rule_title(patients, pair);
    let mut table = Table::new(title, ["Part of the index", "Shape", "SD"]);
    let (names, sizes) = (covariates.names(), by_size(index, &covariates));
    let mut push = |name: String, shape: &str, size: f64| {
        table.push([
            Cell::text(name),
            Cell::text(shape),
            Cell::number(size, Format::Significant(2)),
        ]);
    };
    for &(j, size) in &sizes {
        let shape = match index.curves[j].is_zero() {
            true if index.coefficients[j + 1] > 0.0 => "rising line",
            true => "falling line",
            false => "curve",
        };
        push(names[j].clone(), shape, size);
    }
    for product in &index.products {
        let ([j, k], size) = (product.of, stats::sd(&index.product(product, &covariates)));
        let sign = if product.coefficient > 0.0 {
            "positive"
        } else {
            "negative"
        };
        push(
            format!("{} × {}", names[j], names[k]),
            &format!("{sign} product"),
            size,
        );
    }
    table.note(format!(
        "The index has a mean of {} among the {}. A part's SD shows how far it \
         moves the index; a covariate that is not listed plays no part. The parts were chosen by \
         the data, so they have no intervals: judge the rule by its value.",
        Format::Significant(2).show(stats::mean(&index.at(&covariates))),
        patients.labelled("patients")
    ));
    table.notes.extend(patients.coding.references());
    table
}

/// Each covariate's part over its range, about its mean.
pub fn plot(patients: &ItrPatients<'_>, pair: [u8; 2], index: &Additive) -> Plot {
    let covariates = patients
        .sample
        .covariates()
        .head(patients.sample.labelled());
    let toward = format!("Toward {}", patients.arm(pair[1]));
    let title = match patients.sample.arm_count() {
        2 => "Each covariate's part in the rule".into(),
        _ => format!("Each covariate's part in {}", patients.pair(pair)),
    };
    let mut plot = Plot::new(title, "Value of the covariate", toward).own_x();
    let sizes = by_size(index, &covariates);
    for &(j, _) in sizes.iter().take(MOST_PANELS) {
        let x = &covariates.columns()[j];
        let (mut values, mean) = (x.clone(), stats::mean(&index.part(j, x)));
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        let mut grid =
            Vec::from_iter((0..=POINTS).map(|k| values[(values.len() - 1) * k / POINTS]));
        grid.dedup();
        let parts = index.part(j, &grid).into_iter().map(|part| part - mean);
        let panel = Panel::new(&covariates.names()[j]).horizontal("", 0.0);
        plot = plot.panel(panel.curve("", grid.into_iter().zip(parts)));
    }
    plot.caption(match (index.products.is_empty(), sizes.is_empty()) {
        (true, true) => "No covariate plays a part: the index favours one arm for everyone.",
        (true, false) => "A patient's index is the mean index plus each covariate's contribution.",
        (false, _) => {
            "A patient's index is the mean index, plus each covariate's contribution, plus the products in the table."
        }
    })
}
