//! A term of a model as it is written: a formula, `factor()`, `ns()`, `poly()`, or a product of them.

use survlab_core::formula::Formula;
use survlab_core::{Column, Frame};

/// The most columns of one spline or polynomial.
const MOST_FREEDOM: usize = 20;

/// What a term must know of a table's columns in order to be read.
pub trait Headings {
    /// Whether `name` is a column. A column's name is never taken for a formula.
    fn has(&self, name: &str) -> bool;

    /// Whether the column `name` holds categories, even without `factor()`.
    fn is_categorical(&self, name: &str) -> bool;
}

impl Headings for Frame {
    fn has(&self, name: &str) -> bool {
        self.column(name).is_some()
    }

    fn is_categorical(&self, name: &str) -> bool {
        matches!(self.column(name), Some(Column::Text(_))) || self.levels(name).is_some()
    }
}

/// How a variable becomes columns of a regression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expansion {
    /// A numeric column as it is, or a column of categories as a factor.
    AsItLooks,
    /// An indicator for each level but the first.
    Factor,
    /// The indicator of this level.
    Indicator(String),
    /// A natural cubic spline with these degrees of freedom.
    Spline(usize),
    /// Orthogonal polynomials up to this degree.
    Polynomial(usize),
}

/// One factor of a product term, or the whole of a simple term.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// A column's name, or a formula.
    pub variable: String,
    /// How the variable is expanded into columns.
    pub expansion: Expansion,
}

/// A term of a model. Its columns are the products of one column from each of its parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term {
    /// The term as it was written.
    pub text: String,
    /// The name that the term's columns take in place of `text`.
    pub label: Option<String>,
    /// The factors of the product; a plain formula is one part.
    pub parts: Vec<Part>,
}

/// Why some text is not a valid term.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TermError {
    /// The text adds up variables, as an R model formula would list them.
    #[error("`{0}` would be one covariate, the sum")]
    Sum(String),
    /// The text does arithmetic other than a product with something that gives several columns.
    #[error(
        "in `{0}`, factor(), ns() or poly() gives several columns, which can only be multiplied, as in \
         treatment*factor(stage); list each term apart"
    )]
    Arithmetic(String),
    /// The arguments of `ns()` or `poly()` are wrong.
    #[error("`{0}` must be written like {1}, with a whole number from 1 to {MOST_FREEDOM}")]
    Arguments(String, &'static str),
}

impl Term {
    /// Reads `text`. Its variables are looked up later.
    ///
    /// # Errors
    /// See [`TermError`].
    pub fn parse(text: &str, columns: &(impl Headings + ?Sized)) -> Result<Self, TermError> {
        let text = text.trim();
        let whole = Part::parse(text, columns)?;
        if columns.has(text) || whole.expansion != Expansion::AsItLooks {
            return Ok(Self::of(text, vec![whole]));
        }
        if is_bare_sum(text) {
            return Err(TermError::Sum(text.into()));
        }
        let factors = split_outside_brackets(text, '*');
        let parts = factors.iter().map(|factor| Part::parse(factor, columns));
        let parts = parts.collect::<Result<Vec<_>, _>>()?;
        let expands = |part: &Part| {
            part.expansion != Expansion::AsItLooks || columns.is_categorical(&part.variable)
        };
        let is_product = !text.contains("**")
            && "+-<>=!&|"
                .chars()
                .all(|sign| split_outside_brackets(text, sign).len() == 1);
        let parts = match is_product && parts.iter().any(expands) {
            true => parts,
            false => vec![whole],
        };
        match parts.iter().any(|part| part.hides_an_expansion(columns)) {
            true => Err(TermError::Arithmetic(text.into())),
            false => Ok(Self::of(text, parts)),
        }
    }

    /// The term `text` with these `parts`, and no name of its own.
    pub fn of(text: &str, parts: Vec<Part>) -> Self {
        Self {
            text: text.into(),
            label: None,
            parts,
        }
    }

    /// Gives the term a name of its own.
    #[must_use]
    pub fn named(self, label: &str) -> Self {
        Self {
            label: Some(label.to_owned()).filter(|label| *label != self.text),
            ..self
        }
    }

    /// The term's own name, or else its text.
    pub fn name(&self) -> &str {
        self.label.as_ref().unwrap_or(&self.text)
    }

    /// The names of the columns that the term is computed from.
    pub fn sources(&self) -> Vec<String> {
        let of = |part: &Part| match Formula::parse(&part.variable) {
            Ok(formula) => formula.names().map(String::from).collect(),
            Err(_) => vec![part.variable.clone()],
        };
        self.parts.iter().flat_map(of).collect()
    }
}

impl Part {
    fn parse(text: &str, columns: &(impl Headings + ?Sized)) -> Result<Self, TermError> {
        let part = |variable: &str, expansion| {
            let variable = variable.trim();
            let bare = variable
                .strip_prefix('`')
                .and_then(|rest| rest.strip_suffix('`'));
            let variable = bare.filter(|name| columns.has(name)).unwrap_or(variable);
            Self {
                variable: variable.into(),
                expansion,
            }
        };
        let sized = |inner: &str, key: &str, example| {
            let sized = inner.rsplit_once(',').and_then(|(variable, size)| {
                let size = size
                    .trim()
                    .strip_prefix(key)
                    .map_or(Some(size), |rest| rest.trim_start().strip_prefix('='));
                let size = size?.trim().trim_end_matches('L').parse().ok()?;
                (1..=MOST_FREEDOM)
                    .contains(&size)
                    .then_some((variable.to_owned(), size))
            });
            sized.ok_or_else(|| TermError::Arguments(text.trim().into(), example))
        };
        Ok(match call(text.trim(), columns) {
            Some(("factor", inner)) => part(inner, Expansion::Factor),
            Some(("ns", inner)) => {
                let (variable, freedom) = sized(inner, "df", "ns(age, 3)")?;
                part(&variable, Expansion::Spline(freedom))
            }
            Some(("poly", inner)) => {
                let (variable, degree) = sized(inner, "degree", "poly(age, 2)")?;
                part(&variable, Expansion::Polynomial(degree))
            }
            _ => part(text, Expansion::AsItLooks),
        })
    }

    fn hides_an_expansion(&self, columns: &(impl Headings + ?Sized)) -> bool {
        let calls_one =
            |formula: Formula| formula.calls(&["factor", "ns", "poly"]).next().is_some();
        !columns.has(&self.variable) && Formula::parse(&self.variable).is_ok_and(calls_one)
    }
}

/// The function's name and what is between its brackets, if `text` is one call and no column.
fn call<'a>(text: &'a str, columns: &(impl Headings + ?Sized)) -> Option<(&'a str, &'a str)> {
    let (name, inner) = text.strip_suffix(')')?.split_once('(')?;
    let is_one_call = columns.has(inner) || depths(inner).all(|(_, _, depth)| depth >= 0);
    (is_one_call && !columns.has(text)).then_some((name.trim_end(), inner))
}

/// The position of each character that is outside quotes, with the depth of brackets after it.
fn depths(text: &str) -> impl Iterator<Item = (usize, char, i32)> {
    let (mut depth, mut quote) = (0, None);
    text.char_indices().filter_map(move |(at, character)| {
        match (quote, character) {
            (None, '"' | '\'' | '`') => quote = Some(character),
            (None, _) => {
                depth += i32::from(character == '(') - i32::from(character == ')');
                return Some((at, character, depth));
            }
            (Some(open), _) if open == character => quote = None,
            (Some(_), _) => {}
        }
        None
    })
}

fn split_outside_brackets(text: &str, sign: char) -> Vec<&str> {
    let signs = depths(text).filter(|&(_, character, depth)| character == sign && depth == 0);
    let mut start = 0;
    let ends = signs.map(|(at, ..)| at).chain([text.len()]);
    ends.map(|end| &text[std::mem::replace(&mut start, end + 1)..end])
        .collect()
}

/// Whether `text` adds variables up, as `age + sex` does, without brackets around the whole.
fn is_bare_sum(text: &str) -> bool {
    let addends = split_outside_brackets(text, '+');
    let has_name = |formula: &Formula| formula.names().next().is_some();
    match Formula::parse(text) {
        Ok(formula) => match formula.call() {
            Some(("+", terms)) => addends.len() > 1 && terms.iter().all(has_name),
            _ => false,
        },
        Err(_) => addends.len() > 1 && (text.contains("ns(") || text.contains("poly(")),
    }
}

#[cfg(test)]
mod tests {
    use super::Expansion::*;
    use super::*;

    fn parts(text: &str) -> Result<Vec<(String, Expansion)>, TermError> {
        let mut table = Frame::new(0);
        table.set("site", Column::Text(Vec::new()));
        table.set("a*b (mm)", Vec::new());
        let parts = Term::parse(text, &table)?.parts.into_iter();
        Ok(parts.map(|part| (part.variable, part.expansion)).collect())
    }

    #[test]
    fn only_products_with_several_columns_are_taken_apart() {
        for (text, expected) in [
            ("x*log(z)", vec![("x*log(z)", AsItLooks)]),
            ("(x + z)", vec![("(x + z)", AsItLooks)]),
            ("x + 1", vec![("x + 1", AsItLooks)]),
            ("x*(site == 'a*b')", vec![("x*(site == 'a*b')", AsItLooks)]),
            ("a*b (mm)", vec![("a*b (mm)", AsItLooks)]),
            ("factor(a*b (mm))", vec![("a*b (mm)", Factor)]),
            ("x * site", vec![("x", AsItLooks), ("site", AsItLooks)]),
            ("ns(pmin(x, 3), df = 4)", vec![("pmin(x, 3)", Spline(4))]),
            (
                "factor(x)*poly(z, 2)",
                vec![("x", Factor), ("z", Polynomial(2))],
            ),
            (
                "(x > 1)*factor(z)",
                vec![("(x > 1)", AsItLooks), ("z", Factor)],
            ),
        ] {
            let expected = expected
                .into_iter()
                .map(|(name, how)| (name.to_owned(), how));
            assert_eq!(parts(text), Ok(expected.collect()), "{text}");
        }
    }

    #[test]
    fn sums_and_other_arithmetic_on_several_columns_are_refused() {
        for text in ["treatment + x", "x + factor(z)", "x + ns(z, df = 3)"] {
            assert_eq!(parts(text), Err(TermError::Sum(text.into())));
        }
        for text in ["log(factor(x))", "x > 2*factor(z)", "factor(x)^2"] {
            assert_eq!(parts(text), Err(TermError::Arithmetic(text.into())));
        }
        for text in ["ns(x)", "ns(x, 0)", "poly(x, 2.5)", "ns(x, knots = 3)"] {
            assert!(
                matches!(parts(text), Err(TermError::Arguments(..))),
                "{text}"
            );
        }
    }
}
