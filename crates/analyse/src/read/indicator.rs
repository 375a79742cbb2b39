//! Yes-or-no columns, given as `COL` or `COL=VALUE`: the event and the treatment.

use survlab_core::sample::Outcomes;
use survlab_io::{DataTable, TableColumn, TableError};

use super::columns::{self, in_formula, in_shell};
use super::levels::{Levels, ObservedLevel, listed};

/// A column with the values that mean yes: 1 or `TRUE`, unless the user names others.
#[derive(Clone, Debug)]
pub struct Indicator<'a> {
    pub column: TableColumn<'a>,
    flag: &'static str,
    value: Option<String>,
}

/// Two groups of rows, with the labels that the table has for them.
#[derive(Debug)]
pub struct Arms {
    pub treated: Vec<bool>,
    /// For the controls, then the treated.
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
        })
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
        let yes = self.chosen(&levels, "an event")?;
        let name = self.column.name();
        if !yes.contains(&true) {
            return Err(self.column.table().error(format!(
                "there are no events: `{name}` is 0 on all {} rows in use; check the rows chosen, \
                 or write {} if 0 means an event",
                rows.len(),
                self.spelt("0")
            )));
        }
        let censored = others(&levels, &yes);
        if censored.len() > 1 {
            self.check_spelling(&levels, &yes)?;
            let values = listed(censored);
            warnings.push(format!(
                "these values of `{name}` all count as censored: {values}"
            ));
        }
        let event = levels.codes.iter().map(|&code| yes[code]).collect();
        Outcomes::new(time, event).map_err(|error| self.column.table().error(error))
    }

    /// The arms of `rows`, where the column is not missing. The controls have one value.
    pub fn arms(&self, rows: &[usize]) -> Result<Arms, TableError> {
        let levels = Levels::of(self.column, rows)?;
        if levels.levels.len() > 2 && self.value.is_none() {
            return Err(self.too_many_arms(&levels));
        }
        let yes = self.chosen(&levels, "treated")?;
        let treated = levels.levels.iter().zip(&yes).filter(|(_, yes)| **yes);
        let treated: Vec<&str> = treated.map(|(level, _)| level.label.as_str()).collect();
        match (&others(&levels, &yes)[..], treated.len()) {
            ([control], 1..) => Ok(Arms {
                treated: levels.codes.iter().map(|&code| yes[code]).collect(),
                labels: [control.label.clone(), treated.join(" or ")],
            }),
            ([_, _, ..], _) => Err(self.too_many_arms(&levels)),
            _ => Err(self.column.table().error(format!(
                "every row in use is in one arm, with {} in column `{}`; a rule needs treated \
                 and untreated patients, so check the rows chosen",
                listed(&levels.levels),
                self.column.name()
            ))),
        }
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
        let last = levels.levels.last().unwrap_or(odd);
        let example = levels.find("1").filter(|_| levels.levels.len() > 2);
        let example = example.map_or(last, |index| &levels.levels[index]);
        let message = format!(
            "{} is neither 0 nor 1. The column holds {}; say which value means {meaning}, as in {}",
            self.column.quoted(odd.first_row),
            listed(&levels.levels),
            self.spelt(&example.label)
        );
        self.column.error(odd.first_row, message)
    }

    fn too_many_arms(&self, levels: &Levels) -> TableError {
        let mut by_size: Vec<&ObservedLevel> = levels.levels.iter().collect();
        by_size.sort_by_key(|level| std::cmp::Reverse(level.count));
        let third = by_size[2].first_row;
        let named = self.value.as_ref().and_then(|value| levels.find(value));
        by_size[..2].sort_by(|a, b| a.key.cmp(&b.key));
        let treated = named.map_or(by_size[1], |index| &levels.levels[index]);
        let control = by_size[usize::from(treated.key == by_size[0].key)];
        let is_number = |level: &&ObservedLevel| self.column.is_number(level.first_row);
        let literal = |level: &ObservedLevel| match by_size.iter().all(is_number) {
            true => level.key.clone(),
            false => format!("\"{}\"", level.label),
        };
        let name = in_formula(self.column.name());
        let filter = format!("{name} %in% c({}, {})", literal(control), literal(treated));
        let message = format!(
            "a rule chooses between two arms, and the column has {}: {}; keep two, as in \
             --where {} {}",
            by_size.len(),
            listed(&levels.levels),
            in_shell(&filter),
            self.spelt(&treated.label)
        );
        self.column.error(third, message)
    }

    /// The flag as the user would type it with `value`.
    fn spelt(&self, value: &str) -> String {
        let argument = format!("{}={value}", self.column.name());
        format!("{} {}", self.flag, in_shell(&argument))
    }
}

fn others<'a>(levels: &'a Levels, yes: &[bool]) -> Vec<&'a ObservedLevel> {
    let others = levels.levels.iter().zip(yes).filter(|(_, yes)| !**yes);
    others.map(|(level, _)| level).collect()
}
