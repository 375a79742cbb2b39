//! A model's roles and terms as formulas, and their values on a table of numbers.

use std::borrow::Cow;

use survlab_core::formula::{Formula, FormulaError};
use survlab_core::sample::Purpose;
use survlab_core::{Covariates, Failure, Frame, vector};

use super::coding::{Coding, Variable};
use super::in_time::{TIME, exit_times, standing_for};
use super::recomputed::formula_of;
use super::role::Role;
use super::sample::{Columns, SharedOutcomes, is_ever_at_risk};
use super::term::{Headings, Part, Term};

/// What a method takes from a table.
#[derive(Clone, Debug)]
pub struct Model {
    roles: Vec<(Role, Formula)>,
    terms: Vec<Term>,
    /// The terms of further models, such as that of the treatment.
    auxiliary: Vec<(Purpose, Vec<Term>)>,
    /// The variable of each part of each term, the auxiliary terms included, in order.
    variables: Vec<Formula>,
    /// The outcomes on which a method such as the win ratio compares subjects. They may be missing.
    compared: Vec<Formula>,
    depends_on_time: bool,
    sets_each_arm: bool,
}

impl Model {
    /// The model with these formulas, for tables with these `columns`. In a term, `t` is time unless
    /// it is a column.
    ///
    /// # Errors
    /// If a term's variable is neither a column nor a formula.
    pub fn new(
        roles: Vec<(Role, Formula)>,
        terms: Vec<Term>,
        columns: &impl Headings,
    ) -> Result<Self, FormulaError> {
        let variables = variables(&terms, columns)?;
        let depends_on_time =
            !columns.has(TIME) && variables.iter().any(|formula| formula.uses(TIME));
        Ok(Self {
            auxiliary: Vec::new(),
            compared: Vec::new(),
            sets_each_arm: false,
            variables,
            depends_on_time,
            roles,
            terms,
        })
    }

    /// Adds the auxiliary `terms` of a model for `purpose`, such as the propensity.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn with_auxiliary(
        mut self,
        purpose: Purpose,
        terms: Vec<Term>,
        columns: &impl Headings,
    ) -> Result<Self, FormulaError> {
        self.variables.extend(variables(&terms, columns)?);
        self.auxiliary.push((purpose, terms));
        Ok(self)
    }

    /// Sets the formulas on which subjects are `compared`.
    #[must_use]
    pub fn comparing(self, compared: Vec<Formula>) -> Self {
        Self { compared, ..self }
    }

    /// The formulas on which subjects are compared.
    pub fn compared(&self) -> &[Formula] {
        &self.compared
    }

    /// The model's terms, and then its auxiliary terms.
    pub fn all_terms(&self) -> impl Iterator<Item = &Term> {
        let auxiliary = self.auxiliary.iter().flat_map(|(_, terms)| terms);
        self.terms.iter().chain(auxiliary)
    }

    /// Makes the model's columns include the regressors as they would be in each arm, for standardisation.
    #[must_use]
    pub fn setting_each_arm(self) -> Self {
        Self {
            sets_each_arm: true,
            ..self
        }
    }

    /// Whether a term uses time.
    pub fn depends_on_time(&self) -> bool {
        self.depends_on_time
    }

    /// Whether the model has auxiliary terms for `purpose`.
    pub fn has(&self, purpose: Purpose) -> bool {
        self.auxiliary.iter().any(|(own, _)| *own == purpose)
    }

    /// The formula of each role.
    pub fn roles(&self) -> &[(Role, Formula)] {
        &self.roles
    }

    /// The first formula of `role`.
    pub fn formula(&self, role: Role) -> Option<&Formula> {
        let found = self.roles.iter().find(|(own, _)| *own == role);
        found.map(|(_, formula)| formula)
    }

    /// The terms.
    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// The formulas of the variables of the model's terms, and then of its auxiliary terms.
    pub fn variables(&self) -> &[Formula] {
        &self.variables
    }

    /// The model's columns on the rows of `table` that are complete, meet its `where`, have a positive
    /// weight, and are ever at risk.
    ///
    /// # Errors
    /// If a formula cannot be evaluated, or the terms cannot be coded.
    pub fn columns<'a>(&self, table: &'a Frame) -> Result<Columns<'a>, Failure> {
        self.columns_sharing(table, None)
    }

    /// As [`columns`](Self::columns). Outcomes that are already `shared` are known to be complete.
    ///
    /// # Errors
    /// As for `columns`.
    pub fn columns_sharing<'a>(
        &self,
        table: &'a Frame,
        shared: Option<&SharedOutcomes>,
    ) -> Result<Columns<'a>, Failure> {
        let evaluate = |formula: &Formula| match formula.column(table) {
            Some(column) => Ok(Cow::from(column)),
            None => Ok::<_, Failure>(formula.evaluate(table)?.into()),
        };
        let roles = self.roles.iter();
        let roles = roles.map(|(role, formula)| Ok((*role, evaluate(formula)?)));
        let mut roles = roles.collect::<Result<Vec<_>, Failure>>()?;
        let at_exit = self.depends_on_time.then(|| {
            let mut table = table.clone();
            let time = roles.iter().find(|(role, _)| *role == Role::Time);
            table.set(
                TIME,
                time.map_or(vec![f64::NAN; table.rows()], |(_, time)| exit_times(time)),
            );
            table
        });
        let values = self.variables.iter().map(|formula| match &at_exit {
            Some(table) if formula.uses(TIME) => {
                let text = standing_for(formula, table.numbers(TIME).unwrap_or_default());
                Ok(Formula::parse(&text)?.evaluate(table)?.into())
            }
            _ => evaluate(formula),
        });
        let mut values = values.collect::<Result<Vec<_>, _>>()?;

        let is_complete = shared.is_some_and(|shared| shared.get().is_some());
        let unchecked: &[Role] = if is_complete {
            &[Role::Time, Role::Event, Role::Dropout]
        } else {
            &[Role::Left, Role::Right, Role::Dropout]
        };
        let rows = usable_rows(&roles, &values, unchecked, table.rows());
        if let Some(rows) = &rows {
            for column in roles.iter_mut().map(|(_, own)| own).chain(&mut values) {
                *column = rows.iter().map(|&row| column[row]).collect();
            }
        }
        let count = rows.as_ref().map_or(table.rows(), Vec::len);
        let events = roles.iter().find(|(role, _)| *role == Role::Event);
        let mut values = values.into_iter().zip(&self.variables);
        let mut code = |terms: &[Term]| {
            let variable = |(part, (numbers, formula)): (&Part, (_, &Formula))| {
                let mut variable = match table.levels(&part.variable) {
                    Some(labels) => Variable::of_factor(numbers, labels),
                    None => Variable::of_numbers(part, numbers),
                };
                if let Some((_, events)) =
                    events.filter(|_| self.depends_on_time && formula.uses(TIME))
                {
                    variable.depend_on_time(events);
                }
                variable
            };
            let of = |term: &Term| Vec::from_iter(term.parts.iter().zip(&mut values).map(variable));
            Coding::learn(terms, terms.iter().map(of).collect(), count)
        };
        let (coding, regressors) = code(&self.terms)?;
        let auxiliary = self
            .auxiliary
            .iter()
            .map(|(purpose, terms)| Ok((*purpose, code(terms)?.1)));
        let mut columns = Columns {
            auxiliary: auxiliary.collect::<Result<_, Failure>>()?,
            time_dependent: None,
            roles,
            coding,
            regressors,
            rows,
        };
        if !self.compared.is_empty() {
            let mut compared = Covariates::new(table.rows());
            for formula in &self.compared {
                compared.push(formula.text(), formula.evaluate(table)?);
            }
            let used = columns.rows.as_ref().map(|rows| compared.select(rows));
            columns
                .auxiliary
                .push((Purpose::Compared, used.unwrap_or(compared)));
        }
        if self.depends_on_time || self.sets_each_arm {
            let used = columns
                .rows
                .as_ref()
                .map_or(Cow::Borrowed(table), |rows| Cow::Owned(table.select(rows)));
            match self.depends_on_time {
                true => columns.follow_time(&*used)?,
                false => {
                    let arms = self.formula(Role::Treatment).into_iter();
                    columns.set_each_arm(&*used, &Vec::from_iter(arms.flat_map(Formula::names)))?;
                }
            }
        }
        Ok(columns)
    }
}

fn variables(terms: &[Term], columns: &impl Headings) -> Result<Vec<Formula>, FormulaError> {
    let parts = terms.iter().flat_map(|term| &term.parts);
    parts
        .map(|part| formula_of(&part.variable, columns))
        .collect()
}

/// The rows that the model can use; `None` if all `count` rows are. The `unchecked` roles are not searched
/// for missing values.
fn usable_rows(
    roles: &[(Role, Cow<'_, [f64]>)],
    variables: &[Cow<'_, [f64]>],
    unchecked: &[Role],
    count: usize,
) -> Option<Vec<usize>> {
    let of = |role: Role| Some(&*roles.iter().find(|(own, _)| *own == role)?.1);
    let mut is_usable = Vec::new();
    let mut require = |holds: &dyn Fn(usize) -> bool| {
        is_usable.resize(count, true);
        (is_usable.iter_mut().enumerate()).for_each(|(row, usable)| *usable &= holds(row));
    };
    let needed = roles.iter().filter(|(role, _)| !unchecked.contains(role));
    for column in needed.map(|(_, own)| own).chain(variables) {
        if !vector::all(column, |value| !value.is_nan()) {
            require(&|row| !column[row].is_nan());
        }
    }
    for column in [Role::Where, Role::Weights].into_iter().filter_map(of) {
        if !vector::all(column, |value| value != 0.0) {
            require(&|row| column[row] != 0.0);
        }
    }
    if let Some((entry, time)) = of(Role::Entry).zip(of(Role::Time))
        && !(entry.iter().zip(time)).fold(true, |all, (&a, &b)| all & is_ever_at_risk(a, b))
    {
        require(&|row| is_ever_at_risk(entry[row], time[row]));
    }
    if let Some((left, right)) = of(Role::Left).zip(of(Role::Right)) {
        require(&|row| !(left[row].is_nan() && right[row].is_nan()));
    }
    let usable = (0..count).filter(|&row| is_usable[row]);
    is_usable.contains(&false).then(|| usable.collect())
}
