//! The flags that name a method's columns, and the columns that it takes by default.

use survlab_core::formula::Formula;
use survlab_core::options::{Given, Key, OptionType};
use survlab_core::sample::Purpose;
use survlab_core::{Choice, key, suggest};
use survlab_estimate::catalogue::{Ability, Form, Method};
use survlab_estimate::frame::{
    Expansion, Part, Response, Role, TIME, Term, exit_times, standing_for,
};
use survlab_io::{DataTable, TableColumn, TableError};

use crate::read::coding::Covariate;
use crate::read::columns::{self, in_formula};
use crate::read::formulas::{formula_values, with_formulas};
use crate::read::indicator::Indicator;
use crate::read::{COVARIATES, INDICATOR, MEASURE};

const TERMS: Key = key! {
    /// The model's terms, separated by commas: columns, formulas, factor(COL), ns(COL, 3), poly(COL, 2) and
    /// their products. A column of text is a factor, COL=VALUE is an indicator, and NAME=TERM gives a term
    /// a name.
    Key::new("covariates", COVARIATES).optional()
};

const TREATMENT_TERM: Key = key! {
    /// The treatment column, coded 1 for treated and 0 for control, or COL=VALUE for the value that means
    /// treated. It becomes the term `treatment`, which is the one tested.
    Key::new("treatment", INDICATOR).optional()
};

const PROPENSITY: Key = key! {
    /// The terms of a logistic regression of the treatment, whose fitted propensity scores weight the arms.
    Key::new("propensity", COVARIATES).optional()
};

const CENSORING: Key = key! {
    /// The terms of a Cox model of censoring, fitted in each arm, which gives inverse probability of
    /// censoring weights.
    Key::new("censoring", COVARIATES).optional()
};

/// The keys by which a user's table gives `method` its columns.
pub fn role_keys(method: &Method) -> Vec<Key> {
    let of_role = |role: Role| {
        let kind = match role {
            Role::Event | Role::Competing | Role::Treatment | Role::Dropout => INDICATOR,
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
    let censoring = method
        .can(Ability::CensoringWeights)
        .then(|| [CENSORING, of_role(Role::Dropout)]);
    let terms = (method.form == Form::Regression).then_some([TERMS, TREATMENT_TERM]);
    roles
        .map(of_role)
        .chain(terms.into_iter().flatten())
        .chain(method.takes_propensity().then_some(PROPENSITY))
        .chain(censoring.into_iter().flatten())
        .collect()
}

/// What the user wrote for each role, or its default.
pub struct Roles {
    texts: Vec<(Role, String)>,
    pub covariates: Vec<String>,
    /// The flag and the terms of each model that weights are estimated from.
    pub weight_models: Vec<(Purpose, &'static str, Vec<String>)>,
    /// The formulas that the method compares patients on.
    pub compared: Vec<String>,
    /// Whether a term uses `t`, and no column has that name.
    pub depends_on_time: bool,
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
            weight_models: Vec::new(),
            compared: (method.prepare)(given)
                .map_err(|error| table.error(error))?
                .compared(),
            depends_on_time: false,
        };
        roles.depends_on_time = uses_time(table, &roles.covariates);
        if roles.depends_on_time && !method.can(Ability::TimeDependence) {
            let name = method.name;
            return Err(table.error(format!(
                "there is no column `t`, and `{name}` takes no time-dependent terms; `cox` does"
            )));
        }
        for (purpose, flag) in [
            (Purpose::Propensity, "--propensity"),
            (Purpose::Censoring, "--censoring"),
        ] {
            let name = flag.trim_start_matches('-');
            roles.weight_models.extend(
                given
                    .contains_key(name)
                    .then(|| (purpose, flag, list(name))),
            );
        }
        if given.contains_key(Role::Dropout.name()) && !given.contains_key(CENSORING.name) {
            return Err(table.error("--dropout needs --censoring"));
        }
        let is_regression = method.form == Form::Regression;
        for role in method
            .roles()
            .into_iter()
            .chain(is_regression.then_some(Role::Treatment))
            .chain([Role::Dropout])
        {
            let stated = given.get(role.name()).and_then(|value| value.text());
            let usual = match role {
                Role::Event if method.response == Response::Causes && table.has("cause") => {
                    Some("cause")
                }
                Role::Treatment if is_regression => None,
                _ => role.usual_column(table.names()),
            };
            let is_needed = method.response.roles().contains(&role) && role != Role::Competing
                || role == Role::Score;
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
        if given.contains_key(PROPENSITY.name) && roles.text(Role::Treatment).is_none() {
            return Err(table.error("--propensity needs --treatment"));
        } else if given.contains_key(PROPENSITY.name) && roles.text(Role::Weights).is_some() {
            return Err(table.error("give --weights or --propensity, and not both"));
        }
        if method.response == Response::Causes && roles.text(Role::Competing).is_none() {
            roles.add_usual_causes(table)?;
        }
        Ok(roles)
    }

    /// Sets the default causes from a numeric column: 0 is censored, 1 is the cause of interest unless
    /// another is named, and the other values compete.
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

    /// What the user wrote for `role`; only strata have several entries.
    pub fn texts(&self, role: Role) -> impl Iterator<Item = &str> {
        let own = self.texts.iter().filter(move |(own, _)| *own == role);
        own.map(|(_, text)| text.as_str())
    }

    pub fn text(&self, role: Role) -> Option<&str> {
        self.texts(role).next()
    }

    /// The table, with a column for each role that is a formula.
    pub fn computed(&self, table: &DataTable) -> Result<DataTable, TableError> {
        let mut table = with_formulas(table, self.texts.iter().map(|(_, text)| text))?;
        // Other terms may use the term that --treatment adds, as in treatment*x.
        let name = TREATMENT_TERM.name;
        let is_wanted = !table.has(name) && self.covariates.iter().any(|list| list.contains(name));
        if let Some(text) = self.text(Role::Treatment).filter(|_| is_wanted) {
            let arms = Indicator::new(&table, "--treatment", text)?;
            let (values, source) = (arms.by_row(), arms.column.name().to_owned());
            table.derive(name, values, vec![source]);
        }
        if self.depends_on_time {
            self.add_time(&mut table)?;
        }
        let lists = self
            .weight_models
            .iter()
            .map(|(.., lists)| lists)
            .chain([&self.covariates]);
        let covariates =
            Vec::from_iter(lists.flat_map(|lists| Covariate::expressions(&table, lists)));
        with_formulas(&table, &covariates)
    }

    /// Adds `t`, and the variables that use it, as they are at the end of each row's follow-up.
    fn add_time(&self, table: &mut DataTable) -> Result<(), TableError> {
        let column = columns::column(table, self.text(Role::Time).unwrap_or_default())?;
        let known = Vec::from_iter(
            (0..table.rows()).filter(|&row| column.is_number(row) && !column.is_missing(row)),
        );
        let mut times = vec![f64::NAN; table.rows()];
        (known.iter().zip(column.numbers_at(&known)?)).for_each(|(&row, time)| times[row] = time);
        let times = exit_times(&times);
        table.derive(TIME, times.clone(), Vec::new());
        for text in Covariate::expressions(table, &self.covariates) {
            let formula = Formula::parse(&text)
                .ok()
                .filter(|formula| formula.uses(TIME));
            if let Some(formula) = formula.filter(|_| !table.has(&text)) {
                let values = formula_values(table, &standing_for(&formula, &times))?;
                table.derive(
                    &text,
                    values,
                    survlab_core::distinct(formula.names().map(String::from)),
                );
            }
        }
        Ok(())
    }

    /// The term that `--treatment` adds to a regression, from its `column`.
    pub fn treatment_term<'a>(&self, column: TableColumn<'a>) -> Covariate<'a> {
        let (table, name) = (column.table(), TREATMENT_TERM.name);
        let text = self.text(Role::Treatment).unwrap_or_default();
        let (column, value) = match table.column(name) {
            Ok(derived) if !derived.sources().is_empty() => (derived, None),
            _ => (column, columns::name_and_value(table, text).1),
        };
        let part = Part {
            variable: column.name().into(),
            expansion: Expansion::Indicator(value.unwrap_or("1").into()),
        };
        Covariate {
            term: Term::of("", vec![part]).named(name),
            columns: vec![column],
        }
    }
}

/// Whether one of the `covariates` uses `t`, and no column of `table` has that name.
fn uses_time(table: &DataTable, covariates: &[String]) -> bool {
    if table.has(TIME) {
        return false;
    }
    // `NAME=TERM` is told from `COL=VALUE` by the columns that the term uses.
    let mut with_time = table.clone();
    with_time.derive(TIME, vec![f64::NAN; table.rows()], Vec::new());
    let variables = Covariate::expressions(&with_time, covariates);
    (variables.iter()).any(|text| Formula::parse(text).is_ok_and(|formula| formula.uses(TIME)))
}
