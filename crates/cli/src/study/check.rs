//! `survlab check`.

use survlab_core::summary::StudySummary;
use survlab_core::{Column, Frame, distinct, stats, suggest};
use survlab_report::{Cell, Format, Table};
use survlab_runner::{Plan, Preview, Study, Target};

use super::arguments::{StudyArguments, find_scenario, scenario_cells, scenario_table};
use super::progress::SetUpLines;
use crate::error::Error;
use crate::output::{self, duration};

/// Samples are drawn for this many scenarios, and the one that is shown.
const MOST_PREVIEWED: usize = 60;
const SHOWN_ROWS: usize = 6;
/// A column with no more values than this has the share of each shown.
const FEW_VALUES: usize = 6;

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    pub study: StudyArguments,
    /// The scenario whose sample is shown: its id, its number, or `n=500,censoring=0.1` [default: 1]
    #[arg(long, value_name = "WHICH")]
    scenario: Option<String>,
    /// Run the design's generator, to show its samples
    #[arg(long)]
    generate: bool,
}

impl Check {
    pub fn execute(self) -> Result<(), Error> {
        let study = self.study.load()?;
        let set_up = SetUpLines::start();
        let (plan, generators) = (study.plan()?, study.generators());
        drop(set_up);
        let outline = &plan.outline;
        let shown = find_scenario(outline, self.scenario.as_deref().or(Some("1")))?;
        let may_draw = generators.is_empty() || self.generate;
        let preview = |index: usize| {
            let is_drawn = may_draw && (index < MOST_PREVIEWED || index == shown);
            is_drawn
                .then(|| study.preview(index, index == shown))
                .transpose()
        };
        let previews = (0..outline.scenarios.len())
            .map(preview)
            .collect::<Result<Vec<_>, _>>()?;

        let mut tables = vec![scenarios(outline, &previews), truths(&plan)];
        // The rows of a cohort are real patients, and what is printed may end up in a log.
        let rows = if study.has_cohort() { 0 } else { SHOWN_ROWS };
        tables.extend(
            previews[shown]
                .iter()
                .flat_map(|it| sample(it, shown + 1, rows)),
        );
        let tables = tables.iter().filter(|table| !table.rows.is_empty());
        let mut text =
            String::from_iter(tables.map(|table| crate::events::table_text(table) + "\n"));
        let remarks = distinct(previews.iter().flatten().flat_map(|it| it.remarks.clone()));
        for note in
            (remarks.into_iter().chain(plan.notes_on_truths())).chain(study.describe_search())
        {
            text += &format!("{}\n\n", survlab_report::wrapped(&note));
        }
        let labels: Vec<String> = outline.methods.iter().map(|it| it.marked_label()).collect();
        text += &format!("Methods: {}\n", labels.join(", "));
        for (label, command) in study.commands() {
            text += &format!("{label} will run: {command}\n");
        }
        for command in &generators {
            let hint = if may_draw {
                ""
            } else {
                "; --generate runs it now, and shows a sample"
            };
            text += &format!("Samples will come from: {command}{hint}\n");
        }
        output::print(&output::plain(&text))?;
        output::warn(&survlab_runner::imprecise_truths(outline));
        output::warn(&study.overspending_bounds());
        output::warn(&doubts(&study, &previews)?);
        output::print(&cost(&study, &plan)?)
    }
}

fn scenarios(outline: &StudySummary, previews: &[Option<Preview>]) -> Table {
    let rows = outline
        .scenarios
        .iter()
        .zip(previews)
        .map(|(scenario, preview)| {
            let facts = scenario
                .facts
                .iter()
                .map(|fact| (fact.name.as_str(), fact.value, 5));
            let drawn = preview.iter().flat_map(|it| &it.statistics);
            Vec::from_iter(facts.chain(drawn.map(|(name, value)| (name.as_str(), *value, 3))))
        });
    by_scenario(&outline.title, outline, rows.collect())
}

fn truths(plan: &Plan) -> Table {
    let truths = |index| Vec::from_iter(plan.truths(index).map(|(name, value)| (name, value, 5)));
    let rows = Vec::from_iter((0..plan.outline.scenarios.len()).map(truths));
    match rows.iter().all(Vec::is_empty) {
        true => Table::new("", [""; 0]),
        false => by_scenario("True values", &plan.outline, rows),
    }
}

/// A table with a row for each scenario, from each one's names, values and significant digits.
fn by_scenario(title: &str, outline: &StudySummary, rows: Vec<Vec<(&str, f64, usize)>>) -> Table {
    let (names, varying) = (
        distinct(rows.iter().flatten().map(|it| it.0)),
        outline.varying_factors(),
    );
    let mut table = scenario_table(title, outline, &varying, &names);
    for (index, row) in rows.iter().enumerate() {
        let values = names
            .iter()
            .map(|&name| match row.iter().find(|it| it.0 == name) {
                Some(&(_, value, digits)) => Cell::number(value, Format::Significant(digits)),
                None => Cell::Empty,
            });
        table.push(
            scenario_cells(outline, &varying, index)
                .into_iter()
                .chain(values),
        );
    }
    table
}

/// Each column of a sample with its first `rows`, and the truths that are its own.
fn sample(preview: &Preview, scenario: usize, rows: usize) -> [Table; 2] {
    let nothing = Frame::new(0);
    let frame = preview.sample.as_ref().unwrap_or(&nothing);
    let first = 0..rows.min(frame.rows());
    let headings = first.clone().map(|row| format!("row {}", row + 1));
    let headings = ["column".to_owned()]
        .into_iter()
        .chain(headings)
        .chain(["all rows".to_owned()]);
    let title = format!(
        "A sample of scenario {scenario}, with {} rows",
        frame.rows()
    );
    let mut columns = Table::new(title, headings);
    for (name, column) in frame.columns() {
        let (cells, summary): (Vec<String>, _) = match column {
            Column::Numbers(values) => (
                first.clone().map(|row| brief(values[row])).collect(),
                summary(values),
            ),
            Column::Text(values) => (
                first
                    .clone()
                    .map(|row| values[row].clone().unwrap_or_default())
                    .collect(),
                shares(values),
            ),
        };
        columns.push(
            [name.to_owned()]
                .into_iter()
                .chain(cells)
                .chain([summary])
                .map(Cell::text),
        );
    }
    let mut truths = Table::new("Further true values for that sample", ["estimand", "truth"]);
    for (name, value) in &preview.truths {
        truths.push([
            Cell::text(name),
            Cell::number(*value, Format::Significant(5)),
        ]);
    }
    [columns, truths]
}

/// The share of each of a few values, or else the median and the range; and the share missing.
fn summary(values: &[f64]) -> String {
    let mut known = Vec::from_iter(values.iter().copied().filter(|it| !it.is_nan()));
    known.sort_by(f64::total_cmp);
    let share = |value: f64, count: usize| {
        format!(
            "{}: {:.1}%",
            brief(value),
            100.0 * count as f64 / values.len() as f64
        )
    };
    let runs = || known.chunk_by(|a, b| a == b);
    let mut parts = match runs().nth(FEW_VALUES) {
        None => Vec::from_iter(runs().map(|run| share(run[0], run.len()))),
        Some(_) => {
            let ((least, most), median) = (stats::range(&known), known[known.len() / 2]);
            vec![format!(
                "median {}, from {} to {}",
                brief(median),
                brief(least),
                brief(most)
            )]
        }
    };
    parts.extend((known.len() < values.len()).then(|| share(f64::NAN, values.len() - known.len())));
    parts.join("; ")
}

/// The share of each label, in alphabetical order.
fn shares(labels: &[Option<String>]) -> String {
    let mut sorted = Vec::from_iter(labels.iter().flatten());
    sorted.sort();
    let share = |run: &[&String]| {
        let percentage = 100.0 * run.len() as f64 / labels.len() as f64;
        format!("{}: {percentage:.1}%", run[0])
    };
    survlab_core::joined(sorted.chunk_by(|a, b| a == b).map(share), "; ")
}

/// `value` as R would write it, to about three digits.
fn brief(value: f64) -> String {
    match value.abs() {
        size if size.is_nan() => "NA".into(),
        f64::INFINITY => value.to_string().replace('i', "I"),
        size if size != 0.0 && !(1e-3..1e7).contains(&size) => format!("{value:.2e}"),
        size if size >= 100.0 || size.fract() == 0.0 => format!("{:.0}", value + 0.0),
        1.0.. => format!("{value:.2}"),
        _ => format!("{value:.3}"),
    }
}

fn doubts(study: &Study, previews: &[Option<Preview>]) -> Result<Vec<String>, Error> {
    let failed = previews.iter().enumerate();
    let mut failed =
        failed.filter_map(|(index, it)| Some((index + 1, it.as_ref()?.failure.as_ref()?)));
    let failed = failed
        .next()
        .map(|(number, why)| format!("in scenario {number}, replications will fail: {why}"));
    let (idle, given) = study.idle_truths()?;
    let idle = idle.iter().map(|name| {
        let hint = suggest(name, given.iter().map(String::as_str));
        output::plain(&format!(
            "`{name}` has a truth, but no method estimates it; {hint}"
        ))
    });
    let drawn = (0..previews.len()).filter(|&scenario| previews[scenario].is_some());
    let failing = study.failing_methods(&Vec::from_iter(drawn))?;
    let failing = failing
        .iter()
        .map(|failing| output::plain(&failing.to_string()));
    Ok(failed.into_iter().chain(failing).chain(idle).collect())
}

fn cost(study: &Study, plan: &Plan) -> Result<String, Error> {
    let (least, most) = (Target::FIRST_CHECK, plan.target.replications);
    let is_fixed = plan.target.precision.is_empty();
    let count = if is_fixed {
        most.to_string()
    } else {
        format!("{least} to {most}")
    };
    let size = format!(
        "Scenarios: {}\nReplications: {count}\n",
        plan.outline.scenarios.len()
    );
    if !study.generators().is_empty() {
        return Ok(size);
    }
    let threads = rayon::current_num_threads();
    let each = survlab_runner::seconds_per_replication(study, plan)? / threads as f64;
    let time = |replications: u32| duration(each * f64::from(replications));
    let time = if is_fixed {
        format!("about {}", time(most))
    } else {
        format!("{} to {}", time(least), time(most))
    };
    let beside = if study.is_unsolved() {
        ", beside the searches"
    } else if study.commands().is_empty() {
        ""
    } else {
        ", not counting the commands above"
    };
    Ok(format!(
        "{size}Time: {time} with --threads {threads}{beside}\n"
    ))
}
