//! Yes-or-no columns, given as `COL` or `COL=VALUE`: the event and the treatment. For a rule, the
//! treatment may also have several arms.

use survlab_core::sample::{ItrSample, Outcomes, may_flag_censoring};
use survlab_io::{DataTable, TableColumn, TableError};

use super::columns::{self, in_formula, in_shell};
use super::levels::{Levels, ObservedLevel, listed};

/// The fewest outcomes that each of three or more arms needs. A rarer value is more likely a typing
/// error.
const FEWEST_IN_AN_ARM: usize = 10;

const TWO_ARMS: &str = "the comparison is between two arms";

/// A column with the values that mean yes: 1 or `TRUE`, unless the user names others.
#[derive(Clone, Debug)]
pub struct Indicator<'a> {
    pub column: TableColumn<'a>,
    flag: &'static str,
    value: Option<String>,
    /// Whether the column's other values may be competing events, and so are not taken for typing
    /// errors.
    pub has_causes: bool,
}

/// Two groups of rows, with the labels that the table has for them.
#[derive(Debug)]
pub struct Arms {
    pub treated: Vec<bool>,
    /// The labels of the control arm and of the treated arm, in that order.
    pub labels: [String; 2],
}

impl<'a> Indicator<'a> {
    /// Finds the column in `text`, the argument of `flag`.
    pub fn new(table: &'a DataTable, flag: &'static str, text: &str) -> Result<Self, TableError> {
        let (name, value) = columns::name_and_value(table, text);
        Ok(Self {
            column: columns::column(table, name)?,
            flag,
            value: value.map(String::from),
            has_causes: false,
        })
    }

    /// Whether each of `rows`, where the column is not missing, is an event.
    pub fn flags(&self, rows: &[usize]) -> Result<Vec<bool>, TableError> {
        let levels = Levels::of(self.column, rows)?;
        let yes = self.events(&levels)?;
        Ok(levels.codes.iter().map(|&code| yes[code]).collect())
    }

    /// 1 or 0 on every row of the table, and NaN where the column is missing or does not say which.
    pub fn by_row(&self) -> Vec<f64> {
        let mut values = vec![f64::NAN; self.column.table().rows()];
        let rows = Vec::from_iter((0..values.len()).filter(|&row| !self.column.is_missing(row)));
        let flags = self.flags(&rows).unwrap_or_default();
        rows.into_iter()
            .zip(flags)
            .for_each(|(row, flag)| values[row] = f64::from(flag));
        values
    }

    /// Whether each level means an event.
    fn events(&self, levels: &Levels) -> Result<Vec<bool>, TableError> {
        let name = self.column.name().to_lowercase();
        let is_bare = self.value.is_none() && self.column.sources().is_empty();
        if !(is_bare && may_flag_censoring(&name)) {
            return self.chosen(levels, "an event");
        }
        let convention = match name.contains("cnsr") {
            true => " In CDISC's ADaM, 0 is the event.",
            false => "",
        };
        Err(self.column.table().error(format!(
            "the name of column `{}` suggests that 1 may mean censored.{convention} {}",
            self.column.name(),
            self.question(levels, "an event")
        )))
    }

    /// The times and events on `rows`, where neither is missing; at least one is an event.
    /// If several values mean censored, `warnings` says so.
    pub fn outcomes(
        &self,
        time: TableColumn<'_>,
        rows: &[usize],
        warnings: &mut Vec<String>,
    ) -> Result<Outcomes, TableError> {
        let time = columns::times(time, rows)?;
        let levels = Levels::of(self.column, rows)?;
        let yes = self.events(&levels)?;
        let name = self.column.name();
        if !yes.contains(&true) {
            return Err(self.column.table().error(format!(
                "there are no events: `{name}` is 0 on all {} rows in use; check the rows chosen, \
                 or name the value that means an event with {}",
                rows.len(),
                self.template()
            )));
        }
        let censored = others(&levels, &yes);
        if censored.len() > 1 && !self.has_causes {
            self.check_spelling(&levels, &yes)?;
            let values = listed(censored);
            warnings.push(format!(
                "these values of `{name}` all count as censored: {values}; name any that means \
                 unknown with --missing"
            ));
        }
        let event = levels.codes.iter().map(|&code| yes[code]).collect();
        Outcomes::new(time, event).map_err(|error| self.column.table().error(error))
    }

    /// The arms of `rows`, where the column is not missing. The controls have one value.
    pub fn arms(&self, rows: &[usize]) -> Result<Arms, TableError> {
        let levels = Levels::of(self.column, rows)?;
        if levels.levels.len() > 2 && self.value.is_none() {
            return Err(self.too_many_arms(&levels, TWO_ARMS, None));
        }
        let yes = self.chosen(&levels, "treated")?;
        let treated = levels.levels.iter().zip(&yes).filter(|(_, yes)| **yes);
        let treated: Vec<&str> = treated.map(|(level, _)| level.label.as_str()).collect();
        match (&others(&levels, &yes)[..], treated.len()) {
            ([control], 1..) => Ok(Arms {
                treated: levels.codes.iter().map(|&code| yes[code]).collect(),
                labels: [control.label.clone(), treated.join(" or ")],
            }),
            ([_, _, ..], _) => Err(self.too_many_arms(&levels, TWO_ARMS, None)),
            _ => Err(self.column.table().error(format!(
                "every row in use is in one arm, with {} in column `{}`; a comparison needs treated \
                 and untreated patients, so check the rows chosen",
                listed(&levels.levels),
                self.column.name()
            ))),
        }
    }

    /// The arm number of each of `rows`, and each arm's label. With three or more levels, each
    /// level is an arm, unless the user names the treated values. The first `labelled` rows have an
    /// outcome.
    pub fn numbered_arms(
        &self,
        rows: &[usize],
        labelled: usize,
    ) -> Result<(Vec<u8>, Vec<String>), TableError> {
        let levels = Levels::of(self.column, rows)?;
        if levels.levels.len() <= 2 || self.value.is_some() {
            let Arms { treated, labels } = self.arms(rows)?;
            return Ok((treated.into_iter().map(u8::from).collect(), labels.into()));
        }
        if levels.levels.len() > usize::from(ItrSample::MOST_ARMS) {
            let problem = format!("a rule has at most {} arms", ItrSample::MOST_ARMS);
            return Err(self.too_many_arms(&levels, &problem, None));
        }
        let outcomes = |code: usize| {
            levels.codes[..labelled]
                .iter()
                .filter(|&&own| own == code)
                .count()
        };
        let rarest = (0..levels.levels.len()).min_by_key(|&code| outcomes(code));
        if let Some(code) = rarest.filter(|&code| outcomes(code) < FEWEST_IN_AN_ARM) {
            let level = &levels.levels[code];
            let problem = format!(
                "`{}` has only {} of the {FEWEST_IN_AN_ARM} outcomes that each arm needs when there are \
                 more than two arms",
                level.label,
                outcomes(code)
            );
            return Err(self.too_many_arms(&levels, &problem, Some(level)));
        }
        let arms = levels.codes.iter().map(|&code| code as u8).collect();
        Ok((
            arms,
            levels.levels.into_iter().map(|level| level.label).collect(),
        ))
    }

    /// Whether each level means yes.
    fn chosen(&self, levels: &Levels, meaning: &str) -> Result<Vec<bool>, TableError> {
        let Some(value) = &self.value else {
            let keys = levels.levels.iter().map(|level| level.key.as_str());
            let odd = keys.clone().position(|key| key != "0" && key != "1");
            return match odd {
                Some(index) => Err(self.not_binary(levels, &levels.levels[index], meaning)),
                None => Ok(keys.map(|key| key == "1").collect()),
            };
        };
        let values: Vec<&str> = match levels.find(value) {
            Some(_) => vec![value],
            None => value.split(',').collect(),
        };
        let mut yes = vec![false; levels.levels.len()];
        for value in values {
            let index = levels.find(value).ok_or_else(|| {
                let problem = levels.lacks(self.column, value.trim());
                let message = format!("{}: {problem}", self.flag);
                self.column.table().error(message)
            })?;
            yes[index] = true;
        }
        Ok(yes)
    }

    /// Refuses a stray spelling of an event, which would otherwise count as censored.
    fn check_spelling(&self, levels: &Levels, yes: &[bool]) -> Result<(), TableError> {
        let mut censored = others(levels, yes);
        censored.sort_by_key(|level| std::cmp::Reverse(level.count));
        for (event, _) in levels.levels.iter().zip(yes).filter(|(_, yes)| **yes) {
            // The commonest is no slip, however much `unrelapsed` looks like `relapsed`.
            if let Some(stray) = censored[1..].iter().find(|level| level.resembles(event)) {
                let message = format!(
                    "{} looks like `{}`, but would count as censored; correct it or, if it does \
                     mean censored, give it a clearer name",
                    self.column.quoted(stray.first_row),
                    event.label
                );
                return Err(self.column.error(stray.first_row, message));
            }
        }
        Ok(())
    }

    fn not_binary(&self, levels: &Levels, odd: &ObservedLevel, meaning: &str) -> TableError {
        let cell = self.column.quoted(odd.first_row);
        let message = format!(
            "{cell} is neither 0 nor 1. {}",
            self.question(levels, meaning)
        );
        self.column.error(odd.first_row, message)
    }

    /// A message that asks which value means yes. It suggests none, since a wrong suggestion would
    /// be pasted and would give a wrong fit.
    fn question(&self, levels: &Levels, meaning: &str) -> String {
        format!(
            "The column holds {}; say which value means {meaning}, with {}",
            listed(&levels.levels),
            self.template()
        )
    }

    /// An error with this `problem`, placed at the `stray` level, or else at the third commonest
    /// level.
    fn too_many_arms(
        &self,
        levels: &Levels,
        problem: &str,
        stray: Option<&ObservedLevel>,
    ) -> TableError {
        let mut by_size: Vec<&ObservedLevel> = levels.levels.iter().collect();
        by_size.sort_by_key(|level| std::cmp::Reverse(level.count));
        let pair = match by_size.iter().all(|it| self.column.is_number(it.first_row)) {
            true => "CONTROL, TREATED",
            false => r#""CONTROL", "TREATED""#,
        };
        let filter = format!("{} %in% c({pair})", in_formula(self.column.name()));
        let message = format!(
            "{problem}, and the column has {} values: {}; keep two with --where {}, \
             and name the treated with {}",
            by_size.len(),
            listed(&levels.levels),
            in_shell(&filter),
            self.template()
        );
        self.column
            .error(stray.unwrap_or(by_size[2]).first_row, message)
    }

    /// The flag and column as the user should write them, with a placeholder for the value.
    fn template(&self) -> String {
        let argument = format!("{}=VALUE", self.column.name());
        format!("{} {}", self.flag, in_shell(&argument))
    }
}

fn others<'a>(levels: &'a Levels, yes: &[bool]) -> Vec<&'a ObservedLevel> {
    let others = levels.levels.iter().zip(yes).filter(|(_, yes)| !**yes);
    others.map(|(level, _)| level).collect()
}
