//! `survlab predict`: a saved rule on new patients.

use std::path::PathBuf;

use survlab_core::Column;
use survlab_io::{Table, TableError, to_csv};

use super::saved::{RULE_FILE, SavedRule};
use crate::error::Error;
use crate::fit::coding::Coded;
use crate::fit::columns;
use crate::fit::folder::{check_target, write_file};
use crate::fit::output::warn;
use crate::fit::selection::Selection;
use crate::output::{message, print};

#[derive(Debug, clap::Args)]
pub struct Predict {
    /// The rule.json that `fit itr --out` wrote, or its folder
    rule: PathBuf,
    /// A table with the rule's covariates, in the same units
    data: PathBuf,
    /// The patients' ids [default: the fit's column, if this table has it]
    #[arg(long, value_name = "COL")]
    id: Option<String>,
    /// Advise only the rows on which a formula is true
    #[arg(long = "where", value_name = "FORMULA", allow_hyphen_values = true)]
    filter: Option<String>,
    /// Write the CSV to this file, not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Let --out replace a file
    #[arg(long, requires = "out")]
    replace: bool,
}

impl Predict {
    pub fn execute(mut self) -> Result<(), Error> {
        if self.rule.is_dir() {
            self.rule.push(RULE_FILE);
        }
        let rule = SavedRule::read(&self.rule)?;
        let table = Table::read(&self.data)?;
        let usual_id = rule.id.as_ref().filter(|name| table.has(name));
        let id = self.id.as_ref().or(usual_id);
        let id = id.map(|name| columns::column(&table, name)).transpose()?;

        let mut selection = Selection::new(&table, self.filter.as_deref())?;
        let rows = selection.kept().to_vec();
        let earlier_reasons = selection.dropped().len();
        for coded in &rule.covariates.0 {
            selection.require([table.column(coded.column())?])?;
        }
        let complete = selection.kept();
        let mut index = vec![f64::NAN; table.rows()];
        let covariates = rule.covariates.apply(&table, complete)?;
        for (&row, value) in complete.iter().zip(rule.index(&covariates)) {
            index[row] = value;
        }

        let mut remarks: Vec<(String, Vec<usize>)> = (selection.dropped()[earlier_reasons..]
            .iter())
        .map(|lacking| {
            (
                format!("no advice, as {}", lacking.reason),
                lacking.rows.clone(),
            )
        })
        .collect();
        remarks.extend(extrapolations(&rule, &table, complete)?);
        let mut warnings = [table.notes(), &rule.cautions].concat();
        let mut notes: Vec<Option<String>> = vec![None; table.rows()];
        for (remark, rows) in remarks {
            let (count, first) = (rows.len(), table.place(rows[0]));
            warnings.push(format!("{remark} (rows: {count}; the first is at {first})"));
            for row in rows {
                notes[row] = Some(match &notes[row] {
                    Some(earlier) => format!("{earlier}; {remark}"),
                    None => remark.clone(),
                });
            }
        }

        let index: Vec<f64> = rows.iter().map(|&row| index[row]).collect();
        let treated = index.iter().filter(|&&z| z > 0.0).count();
        let mut frame = rule.recommendations(&table, id, &rows, index);
        let notes = rows.iter().map(|&row| notes[row].take());
        frame.set("note", Column::Text(notes.collect()));
        self.write(&to_csv(&frame))?;
        warn(&warnings);
        message(&format!(
            "The rule recommends {} = {} for {treated} of {} patients.",
            rule.treatment,
            rule.arms[1],
            complete.len()
        ));
        Ok(())
    }

    fn write(&self, csv: &str) -> Result<(), Error> {
        let Some(path) = &self.out else {
            return print(csv);
        };
        if path.is_dir() {
            let path = path.display();
            return Err(Error::Input(format!(
                "--out takes a file, and {path} is a folder"
            )));
        }
        check_target(path, csv, &[&self.data, &self.rule], self.replace)?;
        write_file(path, csv)
    }
}

/// The rows beyond each covariate's fitted range, which often betray another unit.
fn extrapolations(
    rule: &SavedRule,
    table: &Table,
    rows: &[usize],
) -> Result<Vec<(String, Vec<usize>)>, TableError> {
    let mut remarks = Vec::new();
    for coded in &rule.covariates.0 {
        if let Coded::Number { column, min, max } = coded {
            let values = rows.iter().zip(table.column(column)?.numbers_at(rows)?);
            let outside = values.filter(|(_, value)| !(min..=max).contains(&value));
            let remark = format!("`{column}` is outside its fitted range of {min} to {max}");
            remarks.push((remark, outside.map(|(&row, _)| row).collect::<Vec<_>>()));
        }
    }
    remarks.retain(|(_, rows)| !rows.is_empty());
    Ok(remarks)
}
