//! Runs a formula's program on whole columns.

use std::borrow::Cow;

use super::functions;
use super::program::{Formula, FormulaError, Step};
use crate::{Column, Frame, suggest, vector};

/// A numeric argument: a value for each row, or one value for all rows.
#[derive(Clone, Debug)]
pub struct Operand<'a>(Cow<'a, [f64]>);

impl Operand<'_> {
    /// The value on `row`.
    #[inline]
    pub fn at(&self, row: usize) -> f64 {
        match *self.0 {
            [value] => value,
            ref values => values[row],
        }
    }

    /// One value, or one for each row.
    pub fn values(&self) -> &[f64] {
        &self.0
    }

    pub(super) fn common_length(operands: &[Self]) -> usize {
        let mut lengths = operands.iter().map(|operand| operand.0.len());
        lengths.find(|&length| length != 1).unwrap_or(1)
    }

    /// What a `function` of whole columns makes of its values.
    pub fn through(&self, function: impl FnOnce(&mut [f64])) -> Vec<f64> {
        let mut values = self.0.to_vec();
        function(&mut values);
        values
    }

    pub(super) fn map(&self, function: impl Fn(f64) -> f64) -> Vec<f64> {
        vector::map(&self.0, function)
    }

    /// `function` of the first two `operands`, then of that and the third, and so on.
    pub fn fold(operands: &[Self], function: impl Fn(f64, f64) -> f64) -> Vec<f64> {
        let mut values = operands[0].column(Self::common_length(operands));
        for operand in &operands[1..] {
            vector::update(&mut values, &operand.0, &function);
        }
        values
    }

    /// The operand's value on each of `rows` rows.
    pub(super) fn column(&self, rows: usize) -> Vec<f64> {
        match *self.0 {
            [value] => vec![value; rows],
            ref values => values.to_vec(),
        }
    }
}

/// Functions beyond the built-in ones, such as the random draws of a design.
pub trait Extension {
    /// The functions offered.
    fn names(&self) -> Vec<&'static str>;

    /// Applies `name`, one of [`names`](Self::names), giving `rows` values.
    ///
    /// # Errors
    /// With the message for the user, when the arguments do not suit the function.
    fn call(
        &mut self,
        name: &str,
        arguments: &[Operand<'_>],
        rows: usize,
    ) -> Result<Vec<f64>, String>;

    /// The extension's own result for a built-in function or operator, if it has a better
    /// algorithm.
    fn replace(&self, _name: &str, _arguments: &[Operand<'_>]) -> Option<Vec<f64>> {
        None
    }
}

enum Evaluated<'a> {
    Numbers(Operand<'a>),
    Literal(&'a str),
    TextColumn(&'a str, &'a [Option<String>]),
    /// The position of each row's level, and the levels. It is text beside text, and else numbers.
    Factor(&'a [f64], &'a [String]),
}

impl<'a> Evaluated<'a> {
    fn text_at(&self, row: usize) -> Option<&'a str> {
        match self {
            Self::Numbers(_) => None,
            Self::Literal(text) => Some(text),
            Self::TextColumn(_, cells) => cells[row].as_deref(),
            Self::Factor(positions, levels) => crate::frame::level_at(levels, positions[row]),
        }
    }

    fn into_numbers(self) -> Result<Operand<'a>, String> {
        match self {
            Self::Numbers(operand) => Ok(operand),
            Self::Factor(positions, _) => Ok(Operand(positions.into())),
            Self::Literal(text) => Err(format!(
                "\"{text}\" is text where a number is needed; a name is quoted with backticks"
            )),
            Self::TextColumn(name, _) => Err(format!(
                "`{name}` holds text where a number is needed; compare it with quoted text"
            )),
        }
    }
}

impl Formula {
    /// The formula's value on every row of `frame`.
    ///
    /// # Errors
    /// On an unknown name or function, the wrong number of arguments, or arithmetic on text.
    pub fn evaluate(&self, frame: &Frame) -> Result<Vec<f64>, FormulaError> {
        self.evaluate_with(frame, None)
    }

    /// The numeric column of `frame` that the formula names, if the formula is only a name.
    pub fn column<'a>(&self, frame: &'a Frame) -> Option<&'a [f64]> {
        match &self.steps[..] {
            [(Step::Name(name), _)] => frame.numbers(name),
            _ => None,
        }
    }

    /// [`evaluate`](Self::evaluate), with more functions.
    ///
    /// # Errors
    /// If `evaluate` would fail, or the extension refuses a call.
    pub fn evaluate_with(
        &self,
        frame: &Frame,
        mut extension: Option<&mut (dyn Extension + '_)>,
    ) -> Result<Vec<f64>, FormulaError> {
        let mut stack = Vec::new();
        for (step, span) in &self.steps {
            let value = match step {
                Step::Number(value) => Ok(Evaluated::Numbers(Operand(
                    std::slice::from_ref(value).into(),
                ))),
                Step::Text(text) => Ok(Evaluated::Literal(text)),
                Step::Name(name) => look_up(name, frame),
                Step::Apply(name, count) => {
                    let operands = stack.split_off(stack.len() - count);
                    apply(name, operands, frame.rows(), extension.as_deref_mut())
                        .map(|values| Evaluated::Numbers(Operand(values.into())))
                }
            };
            stack.push(value.map_err(|message| FormulaError::new(message, span.clone()))?);
        }
        let result = stack.pop().expect("a parsed formula leaves one value");
        match result.into_numbers() {
            Ok(Operand(values)) if values.len() == 1 => Ok(vec![values[0]; frame.rows()]),
            Ok(Operand(values)) => Ok(values.into_owned()),
            Err(message) => Err(FormulaError::new(message, 0..self.text.len())),
        }
    }
}

fn look_up<'a>(name: &'a str, frame: &'a Frame) -> Result<Evaluated<'a>, String> {
    let hint = || suggest(name, frame.names());
    match frame.column(name) {
        Some(Column::Numbers(values)) => Ok(match frame.levels(name) {
            Some(levels) => Evaluated::Factor(values, levels),
            None => Evaluated::Numbers(Operand(values.into())),
        }),
        Some(Column::Text(cells)) => Ok(Evaluated::TextColumn(name, cells)),
        None => Err(format!("unknown name `{name}`; {}", hint())),
    }
}

fn apply(
    name: &str,
    values: Vec<Evaluated<'_>>,
    rows: usize,
    extension: Option<&mut (dyn Extension + '_)>,
) -> Result<Vec<f64>, String> {
    if let Some(result) = apply_to_text(name, &values, rows) {
        return Ok(result);
    }
    let operands = values.into_iter().map(Evaluated::into_numbers);
    let operands = operands.collect::<Result<Vec<_>, _>>()?;
    let replaced = extension
        .as_ref()
        .and_then(|it| it.replace(name, &operands));
    if let Some(result) = replaced
        .map(Ok)
        .or_else(|| functions::apply(name, &operands))
    {
        return result;
    }
    let extra = extension.as_ref().map_or(Vec::new(), |more| more.names());
    match extension {
        Some(extension) if extra.contains(&name) => extension.call(name, &operands, rows),
        _ => {
            let hint = suggest(name, extra.into_iter().chain(functions::names()));
            Err(format!("unknown function `{name}`; {hint}"))
        }
    }
}

/// The few operations that text allows, when every operand is text.
fn apply_to_text(name: &str, values: &[Evaluated<'_>], rows: usize) -> Option<Vec<f64>> {
    if values.iter().any(|it| matches!(it, Evaluated::Numbers(_))) {
        return None;
    }
    let (first, rest) = values.split_first()?;
    let rows = (0..rows).map(|row| (row, first.text_at(row)));
    Some(match (name, rest) {
        ("is.na", []) => rows.map(|(_, text)| f64::from(text.is_none())).collect(),
        ("%in%", set) => rows
            .map(|(row, text)| f64::from(set.iter().any(|member| member.text_at(row) == text)))
            .collect(),
        ("==" | "!=", [other]) => rows
            .map(|(row, text)| match text.zip(other.text_at(row)) {
                Some((a, b)) => f64::from((a == b) == (name == "==")),
                None => f64::NAN,
            })
            .collect(),
        _ => return None,
    })
}
