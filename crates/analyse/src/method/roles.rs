//! The flags that name a method's columns, and the columns that it takes by default.

use survlab_core::options::{Given, Key, OptionType};
use survlab_core::{Choice, key, suggest};
use survlab_estimate::catalogue::{Form, Method};
use survlab_estimate::frame::{Response, Role};
use survlab_io::{DataTable, TableError};

use crate::read::coding::Covariate;
use crate::read::columns::{self, in_formula};
use crate::read::formulas::with_formulas;
use crate::read::{COVARIATES, INDICATOR, MEASURE};

const TERMS: Key = key! {
    /// The model's terms, separated by commas: columns, formulas, factor(COL), ns(COL, 3), poly(COL, 2)
    /// and their products. Text is categorical, COL=VALUE is an indicator, and NAME=TERM names a term.
    Key::new("covariates", COVARIATES).optional()
};

const TREATMENT_TERM: Key = key! {
    /// Adds the term `treatment`, which is tested: 1 for treated and 0 for control, or name the value
    /// that means treated.
    Key::new("treatment", INDICATOR).optional()
};

/// The keys by which a user's table gives `method` its columns.
pub fn role_keys(method: &Method) -> Vec<Key> {
    let of_role = |role: Role| {
        let kind = match role {
            Role::Event | Role::Competing | Role::Treatment => INDICATOR,
            Role::Strata => COVARIATES,
            _ => MEASURE,
        };
        Key {
            help: role.help(),
            ..Key::new(role.name(), kind).optional()
        }
    };
    // Every fit has `--where` already.
    let roles = method
        .roles()
        .into_iter()
        .filter(|role| *role != Role::Where);
    let terms = (method.form == Form::Regression).then_some([TERMS, TREATMENT_TERM]);
    roles
        .map(of_role)
        .chain(terms.into_iter().flatten())
        .collect()
}

/// What the user wrote for each role, or its default.
pub struct Roles {
    texts: Vec<(Role, String)>,
    pub covariates: Vec<String>,
}

impl Roles {
    pub fn read(table: &DataTable, method: &Method, given: &Given) -> Result<Self, TableError> {
        let list = |key: &str| {
            given
                .get(key)
                .and_then(Vec::<String>::from_value)
                .unwrap_or_default()
        };
        let mut roles = Self {
            texts: Vec::new(),
            covariates: list(TERMS.name),
        };
        let is_regression = method.form == Form::Regression;
        for role in method
            .roles()
            .into_iter()
            .chain(is_regression.then_some(Role::Treatment))
        {
            let stated = given.get(role.name()).and_then(|value| value.text());
            let usual = match role {
                Role::Event if method.response == Response::Causes && table.has("cause") => {
                    Some("cause")
                }
                Role::Treatment if is_regression => None,
                _ => role.usual_column(table.names()),
            };
            let is_needed = method.response.roles().contains(&role) && role != Role::Competing;
            match stated.or(usual) {
                Some("0") if role == Role::Treatment => {}
                Some(text) => roles.texts.push((role, text.into())),
                None if is_needed => {
                    let (name, hint) = (role.name(), suggest(role.name(), table.names()));
                    return Err(table.error(format!("name the column for --{name}; {hint}")));
                }
                None => {}
            }
        }
        let strata = columns::split_list(&list(Role::Strata.name()), |name| {
            columns::exists(table, name)
        });
        roles
            .texts
            .extend(strata.into_iter().map(|text| (Role::Strata, text)));
        if is_regression && roles.covariates.is_empty() && roles.text(Role::Treatment).is_none() {
            return Err(table.error("a regression needs --covariates or --treatment"));
        }
        if method.response == Response::Causes && roles.text(Role::Competing).is_none() {
            roles.add_usual_causes(table)?;
        }
        Ok(roles)
    }

    /// In a column of numbers, 0 is censored, 1 is of interest unless another is named, and the rest compete.
    fn add_usual_causes(&mut self, table: &DataTable) -> Result<(), TableError> {
        let event = self.text(Role::Event).unwrap_or_default().to_owned();
        let with_event = with_formulas(table, [&event])?;
        let (name, value) = columns::name_and_value(&with_event, &event);
        let column = columns::column(&with_event, name)?;
        let cause = match column.sources() {
            [] => Some(column),
            [only] => table.column(only).ok(),
            _ => None,
        };
        let has_zero =
            |numbers: Vec<f64>| numbers.contains(&0.0) || numbers.iter().all(|&it| it == 1.0);
        let Some(cause) = cause.filter(|cause| cause.numbers().is_ok_and(has_zero)) else {
            return Err(table.error(format!(
                "no column of causes has 0 for censoring, so say which rows have a competing event, with \
                 --competing {}",
                columns::in_shell(&format!("{name}=VALUE"))
            )));
        };
        let cause = in_formula(cause.name());
        if value.is_none() && column.sources().is_empty() {
            self.texts.retain(|(role, _)| *role != Role::Event);
            self.texts.push((Role::Event, format!("{name}=1")));
        }
        self.texts.push((Role::Competing, format!("{cause} != 0")));
        Ok(())
    }

    /// The texts of `role`; only strata have several.
    pub fn texts(&self, role: Role) -> impl Iterator<Item = &str> {
        let own = self.texts.iter().filter(move |(own, _)| *own == role);
        own.map(|(_, text)| text.as_str())
    }

    pub fn text(&self, role: Role) -> Option<&str> {
        self.texts(role).next()
    }

    /// The table, with a column for each role that is a formula.
    pub fn computed(&self, table: &DataTable) -> Result<DataTable, TableError> {
        let covariates = Covariate::expressions(table, &self.covariates);
        with_formulas(
            table,
            self.texts.iter().map(|(_, text)| text).chain(&covariates),
        )
    }
}
