//! Tables 3 and 4 of the paper, with our figures beside the printed ones.

use survlab_core::sample::ItrSample;
use survlab_core::{Estimate, normal};
use survlab_estimate::itr::{Rule, RuleFit};
use survlab_report::{Cell, Format, Table};

/// Table 3 as printed: estimate, SE and p-value for the intercept and each covariate.
const PRINTED_TABLE_3: [(&str, [[f64; 3]; 7]); 2] = [
    (
        "Sup",
        [
            [-0.121, 0.093, 0.193],
            [-0.003, 0.123, 0.981],
            [-0.096, 0.100, 0.341],
            [0.082, 0.157, 0.603],
            [0.201, 0.143, 0.158],
            [0.173, 0.129, 0.180],
            [-0.948, 0.074, 0.000],
        ],
    ),
    (
        "SS",
        [
            [-0.110, 0.063, 0.079],
            [0.087, 0.073, 0.235],
            [-0.104, 0.050, 0.038],
            [0.312, 0.134, 0.020],
            [0.045, 0.126, 0.723],
            [0.065, 0.120, 0.586],
            [-0.931, 0.067, 0.000],
        ],
    ),
];

/// Table 4 as printed: the numbers of patients with and without a recommendation of radiotherapy.
const PRINTED_TABLE_4: [[u64; 2]; 2] = [[752, 1107], [762, 1097]];

/// Estimate, SE and p-value for each term, under a heading.
type Block = (String, Vec<[f64; 3]>);

fn printed(method: usize) -> Block {
    let (name, figures) = PRINTED_TABLE_3[method];
    (format!("{name}, printed"), figures.to_vec())
}

/// The estimates and SEs of a fit, each with the paper's p-value, 2 − 2Φ(|Est|/SE).
fn computed(heading: String, analysis: &RuleFit) -> Block {
    let figures = |term: &Estimate| {
        let se = term.se.unwrap_or(f64::NAN);
        [term.estimate, se, normal::two_sided_p(term.estimate / se)]
    };
    (heading, analysis.coefficients.iter().map(figures).collect())
}

fn table_3(title: &str, terms: &[Estimate], blocks: &[Block]) -> Table {
    let mut table = Table::new(title, ["Predictor"]);
    for (heading, _) in blocks {
        let columns = ["Est", "SE", "p"].map(|column| vec![heading.clone(), column.into()]);
        table.columns.extend(columns);
    }
    let formats = [Format::Decimals(3), Format::Decimals(3), Format::PValue];
    for (index, term) in terms.iter().enumerate() {
        let figures = blocks
            .iter()
            .flat_map(|(_, rows)| rows[index].into_iter().zip(formats));
        let cells = figures.map(|(figure, format)| Cell::number(figure, format));
        table.push([Cell::text(&term.name)].into_iter().chain(cells));
    }
    table
}

/// Table 3 beside our `fits`, the supervised and the semi-supervised one.
pub fn under_the_papers_assumptions(fits: [&RuleFit; 2]) -> Table {
    let blocks = [0, 1].map(|method| {
        let heading = format!("{}, here", PRINTED_TABLE_3[method].0);
        [printed(method), computed(heading, fits[method])]
    });
    let title = "Table 3 under the paper's assumptions";
    let mut table = table_3(title, &fits[0].direction, blocks.as_flattened());
    table.note(
        "Radiotherapy is taken to have probability 0.5 for everyone, and labels to be missing \
         completely at random. Age, size and TMB are standardised; the others are ±1, with \
         mastectomy as 1. The p-values are the paper's, on normalised coefficients: they can be \
         small when treatment has no effect.",
    );
    table
}

pub fn by_the_default_analysis(ours: &RuleFit) -> Table {
    let blocks = [printed(0), printed(1), computed("Default".into(), ours)];
    let mut table = table_3("Table 3 by the default analysis", &ours.direction, &blocks);
    // A coefficient does not test effect modification, so the normalised coefficient replaces the
    // p-value.
    table.columns.pop();
    (table.columns).push(vec!["Default".into(), "Normalised".into()]);
    for (row, unit) in table.rows.iter_mut().zip(&ours.direction) {
        row.pop();
        row.push(Cell::number(unit.estimate, Format::Decimals(3)));
    }
    table.note(
        "dr-logistic, with the probability of radiotherapy estimated from the covariates. Its \
         estimates are unscaled; the last column is on the paper's scale.",
    );
    table
}

/// How many of the sample the rule treats.
pub fn treated(rule: &Rule, sample: &ItrSample) -> u64 {
    rule.decide(sample.covariates())
        .into_iter()
        .map(u64::from)
        .sum()
}

/// Table 4 beside our `fits`: the supervised, the semi-supervised and the default one.
pub fn recommendations(sample: &ItrSample, fits: [&RuleFit; 3]) -> Table {
    let counts = |rule: &Rule| {
        let yes = treated(rule, sample);
        [yes, sample.rows() as u64 - yes]
    };
    let mut columns: Vec<(Vec<&str>, [u64; 2])> = Vec::new();
    for (method, (name, figures)) in PRINTED_TABLE_3.into_iter().enumerate() {
        let rule = Rule::new(figures.map(|row| row[0]).to_vec()).expect("the figures are not 0");
        columns.push((vec![name, "printed"], PRINTED_TABLE_4[method]));
        columns.push((vec![name, "from Table 3"], counts(&rule)));
        columns.push((vec![name, "here"], counts(&fits[method].rule)));
    }
    columns.push((vec!["Default"], counts(&fits[2].rule)));
    let mut table = Table::new("Table 4: recommendations", ["ITR"]);
    let headings = columns
        .iter()
        .map(|(path, _)| path.iter().map(|&h| h.into()).collect());
    table.columns.extend(headings);
    for (index, label) in ["RT = Yes", "RT = No"].into_iter().enumerate() {
        let cells = columns.iter().map(|(_, counts)| Cell::count(counts[index]));
        table.push([Cell::text(label)].into_iter().chain(cells));
    }
    table.note("\"From Table 3\" applies the printed coefficients to this file's patients.");
    table
}

pub fn treatment_by_surgery(sample: &ItrSample) -> Table {
    let surgery = sample
        .covariates()
        .columns()
        .last()
        .expect("surgery comes last");
    let headings = ["Surgery", "Labelled patients", "Had radiotherapy"];
    let mut table = Table::new("Was radiotherapy given at random?", headings);
    for (label, code) in [("Breast-conserving", -1.0), ("Mastectomy", 1.0)] {
        let rows = (0..sample.labelled()).filter(|&row| surgery[row] == code);
        let treated: Vec<f64> = rows.map(|row| f64::from(sample.treatment()[row])).collect();
        let share = Cell::number(survlab_core::stats::mean(&treated), Format::Percent(0));
        table.push([Cell::text(label), Cell::count(treated.len() as u64), share]);
    }
    table
}
