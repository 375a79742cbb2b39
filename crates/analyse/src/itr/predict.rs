//! A saved rule on new patients.

use survlab_core::{Column, Frame};
use survlab_io::{DataTable, TableError};

use super::saved::SavedRule;
use super::warnings::gain_contradicts;
use crate::Request;
use crate::read::coding;
use crate::read::cohort::Cohort;
use crate::read::columns;
use crate::read::formulas::derive;

/// What a rule recommends for the patients of a table.
#[derive(Debug)]
pub struct Advice {
    /// For each patient: `row`, `line`, `id`, `recommended`, `treat`, `index`, `expected_gain` (if
    /// the rule has one) and `note`. With several arms, `runner_up` takes the place of `treat`.
    pub rows: Frame,
    /// The rule's cautions, and what is wrong with these patients' values.
    pub warnings: Vec<String>,
    /// The number of patients who have a recommendation.
    pub advised: usize,
    /// The number of patients to whom the rule gives each arm.
    pub by_arm: Vec<usize>,
}

impl SavedRule {
    /// Advises the rows on which `filter` is true. `id` is by default the fit's column.
    ///
    /// # Errors
    /// If a covariate is absent, unreadable, or has a level that the fit did not see.
    pub fn predict(
        &self,
        table: &DataTable,
        id: Option<&str>,
        filter: Option<&str>,
    ) -> Result<Advice, TableError> {
        let mut table = table.clone().with_missing_codes(&self.missing);
        let mut unmatched = Vec::new();
        for formula in &self.formulas {
            unmatched.extend(derive(&mut table, formula)?.map(|it| it.to_string()));
        }
        let table = &table;
        let usual_id = self.id.as_deref().filter(|name| table.has(name));
        let id = id.or(usual_id);
        let id = id.map(|name| columns::column(table, name)).transpose()?;

        let request = Request {
            filter: filter.map(String::from),
            ..Request::default()
        };
        let mut cohort = Cohort::new(table, &request)?;
        let rows = cohort.kept.clone();
        let earlier_reasons = cohort.dropped.len();
        for coded in self.covariates.parts() {
            cohort.require([table.column(coded.column())?])?;
        }
        let complete = &cohort.kept;
        let covariates = coding::apply(&self.covariates, table, complete)?;

        let mut remarks: Vec<(String, Vec<usize>)> = (cohort.dropped[earlier_reasons..].iter())
            .map(|lacking| {
                (
                    format!("no advice, as {}", lacking.reason),
                    lacking.rows.clone(),
                )
            })
            .collect();
        remarks.extend(extrapolations(self, table, complete)?);
        let mut warnings = [table.notes(), &unmatched, &self.cautions].concat();
        let mut notes: Vec<Option<String>> = vec![None; table.rows()];
        for (remark, rows) in remarks {
            let (count, first) = (rows.len(), table.place(rows[0]));
            warnings.push(format!("{remark} (rows: {count}; the first is at {first})"));
            for row in rows {
                add_note(&mut notes[row], &remark);
            }
        }

        let mut frame = self.recommendations(table, id, &rows, (complete, &covariates));
        for at in doubtful(&frame, self.pairs.is_some()) {
            add_note(&mut notes[rows[at]], IN_DOUBT);
        }
        let notes = rows.iter().map(|&row| notes[row].take());
        frame.set("note", Column::Text(notes.collect()));
        Ok(Advice {
            rows: frame,
            warnings,
            advised: complete.len(),
            by_arm: self.counts(&covariates),
        })
    }
}

const IN_DOUBT: &str = "the recommendation is in doubt, as the expected gain favours another arm";

fn add_note(notes: &mut Option<String>, note: &str) {
    *notes = Some(match notes.take() {
        Some(earlier) => format!("{earlier}; {note}"),
        None => note.to_owned(),
    });
}

/// The rows of `advice` whose expected gain favours another arm than the recommended one. With
/// several arms the gain is over the runner-up, and with two it is over the control arm.
fn doubtful(advice: &Frame, has_several_arms: bool) -> Vec<usize> {
    let column = |name| advice.numbers(name).unwrap_or_default();
    let rows = column("index")
        .iter()
        .zip(column("expected_gain"))
        .enumerate();
    let is_doubtful = |index: f64, gain: f64| match has_several_arms {
        true => gain < 0.0,
        false => gain_contradicts(index, gain),
    };
    rows.filter_map(|(at, (&index, &gain))| is_doubtful(index, gain).then_some(at))
        .collect()
}

/// The rows beyond each covariate's fitted range, which often betray another unit.
fn extrapolations(
    rule: &SavedRule,
    table: &DataTable,
    rows: &[usize],
) -> Result<Vec<(String, Vec<usize>)>, TableError> {
    let mut remarks = Vec::new();
    let ranges = rule
        .covariates
        .parts()
        .map(|part| (part.column(), part.range()));
    for (column, range) in survlab_core::distinct(ranges) {
        if let Some((min, max)) = range {
            let values = rows.iter().zip(table.column(column)?.numbers_at(rows)?);
            let outside = values.filter(|(_, value)| !(min..=max).contains(value));
            let remark = format!("`{column}` is outside its fitted range of {min} to {max}");
            remarks.push((remark, outside.map(|(&row, _)| row).collect::<Vec<_>>()));
        }
    }
    remarks.retain(|(_, rows)| !rows.is_empty());
    Ok(remarks)
}
