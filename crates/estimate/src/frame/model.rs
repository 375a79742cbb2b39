//! A model's roles and terms as formulas, and their values on a table of numbers.

use std::borrow::Cow;

use survlab_core::formula::{Formula, FormulaError};
use survlab_core::{Failure, Frame, vector};

use super::coding::{Coding, Variable};
use super::role::Role;
use super::sample::{Columns, SharedOutcomes, is_ever_at_risk};
use super::term::{Headings, Term};

/// What a method takes from a table.
#[derive(Clone, Debug)]
pub struct Model {
    roles: Vec<(Role, Formula)>,
    terms: Vec<Term>,
    /// The variable of each part of each term, in order.
    variables: Vec<Formula>,
}

impl Model {
    /// The model with these formulas, for tables with these `columns`.
    ///
    /// # Errors
    /// If a term's variable is neither a column nor a formula.
    pub fn new(
        roles: Vec<(Role, Formula)>,
        terms: Vec<Term>,
        columns: &impl Headings,
    ) -> Result<Self, FormulaError> {
        let parts = terms.iter().flat_map(|term| &term.parts);
        let variables = parts.map(|part| match columns.has(&part.variable) {
            true => Formula::parse(&format!("`{}`", part.variable)),
            false => Formula::parse(&part.variable),
        });
        Ok(Self {
            variables: variables.collect::<Result<_, _>>()?,
            roles,
            terms,
        })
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

    /// The formulas of the terms' variables.
    pub fn variables(&self) -> &[Formula] {
        &self.variables
    }

    /// Its numbers on the rows of `table` that have all that it needs, meet its `where`, have a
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
            None => {
                (formula.evaluate(table).map(Cow::from)).map_err(|error| Failure(error.message))
            }
        };
        let roles = self.roles.iter();
        let roles = roles.map(|(role, formula)| Ok((*role, evaluate(formula)?)));
        let mut roles = roles.collect::<Result<Vec<_>, Failure>>()?;
        let mut values = self
            .variables
            .iter()
            .map(evaluate)
            .collect::<Result<Vec<_>, _>>()?;

        let is_complete = shared.is_some_and(|shared| shared.get().is_some());
        let unchecked: &[Role] = if is_complete {
            &[Role::Time, Role::Event]
        } else {
            &[Role::Left, Role::Right]
        };
        let rows = usable_rows(&roles, &values, unchecked, table.rows());
        if let Some(rows) = &rows {
            for column in roles.iter_mut().map(|(_, own)| own).chain(&mut values) {
                *column = rows.iter().map(|&row| column[row]).collect();
            }
        }
        let mut values = values.into_iter();
        let variables = self.terms.iter().map(|term| {
            let parts = term.parts.iter().zip(&mut values);
            Vec::from_iter(parts.map(|(part, numbers)| Variable::of_numbers(part, numbers)))
        });
        let count = rows.as_ref().map_or(table.rows(), Vec::len);
        let (coding, regressors) = Coding::learn(&self.terms, variables.collect(), count)?;
        Ok(Columns {
            roles,
            coding,
            regressors,
            rows,
        })
    }
}

/// `None` if all `count` rows are usable. The roles that are `unchecked` may be missing, or never are.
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
