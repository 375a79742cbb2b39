//! A formula as a list of operations on parts, in which a part that repeats is listed once.

use std::collections::HashMap;

use super::branches::{self, Comparison};
use super::part::{Enclosure, Line, Part, VARIABLE};
use super::smooth::{self, Smooth};
use crate::formula::program::{Formula, Step};

/// Two periods have a common one if it is at most this many times the longer of them.
const MOST_REPEATS: u32 = 30;
/// The number of points at which a close look evaluates the formula.
const CLOSE_POINTS: usize = 17;

/// A formula in one variable and some constants, ready to be bounded over intervals.
#[derive(Clone, Debug, PartialEq)]
pub struct IntervalFormula {
    /// Each operation, with the positions of its arguments among those before it.
    operations: Vec<(Operation, Vec<usize>)>,
    result: usize,
}

/// Memory that one evaluation after another can use.
#[derive(Debug, Default)]
pub struct Workspace(Vec<Part>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Operation {
    Variable,
    /// The bits of a number.
    Number(u64),
    /// The position of a constant.
    Constant(usize),
    Smooth(Smooth),
    /// The difference of two parts. A comparison takes only this, and an extreme takes it third.
    Gap,
    Compare(Comparison),
    Negate,
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    LogToBase,
    Modulo,
    WholeQuotient,
    Not,
    And,
    Or,
    In,
    IfElse,
    IsMissing,
    Coalesce,
    Least,
    Greatest,
    Abs,
    Sign,
    Floor,
    Ceiling,
    Trunc,
    Round,
}

impl Operation {
    fn named(name: &str, arguments: usize) -> Option<Self> {
        Some(match (name, arguments) {
            ("-", 1) => Self::Negate,
            ("+", 2) => Self::Add,
            ("-", 2) => Self::Subtract,
            ("*", 2) => Self::Multiply,
            ("/", 2) => Self::Divide,
            ("^", 2) => Self::Power,
            ("log", 2) => Self::LogToBase,
            ("%%", 2) => Self::Modulo,
            ("%/%", 2) => Self::WholeQuotient,
            ("!", 1) => Self::Not,
            ("&", 2) => Self::And,
            ("|", 2) => Self::Or,
            ("%in%", 1..) => Self::In,
            ("ifelse", 3) => Self::IfElse,
            ("is.na", 1) => Self::IsMissing,
            ("coalesce", 2..) => Self::Coalesce,
            ("pmin" | "min", 2..) => Self::Least,
            ("pmax" | "max", 2..) => Self::Greatest,
            ("abs", 1) => Self::Abs,
            ("sign", 1) => Self::Sign,
            ("floor", 1) => Self::Floor,
            ("ceiling", 1) => Self::Ceiling,
            ("trunc", 1) => Self::Trunc,
            ("round", 1 | 2) => Self::Round,
            (_, 1) => Self::Smooth(Smooth::named(name)?),
            (_, 2) => Self::Compare(Comparison::named(name)?),
            _ => return None,
        })
    }
}

impl IntervalFormula {
    /// `None` if the formula uses text, a name other than these, or a call that is not built in.
    pub fn new(formula: &Formula, variable: &str, constants: &[&str]) -> Option<Self> {
        let (mut operations, mut positions) = (Vec::new(), HashMap::new());
        let mut list = |operation: Operation, arguments: Vec<usize>| {
            *positions
                .entry((operation, arguments))
                .or_insert_with_key(|call| {
                    operations.push(call.clone());
                    operations.len() - 1
                })
        };
        assert_eq!(list(Operation::Variable, Vec::new()), VARIABLE);
        let mut stack = Vec::new();
        for (step, _) in &formula.steps {
            let (operation, count) = match step {
                Step::Number(value) => (Operation::Number(value.to_bits()), 0),
                Step::Name(name) if name == variable => (Operation::Variable, 0),
                Step::Name(name) => {
                    let position = constants.iter().position(|constant| constant == name)?;
                    (Operation::Constant(position), 0)
                }
                Step::Apply(name, count) => (Operation::named(name, *count)?, *count),
                Step::Text(_) => return None,
            };
            let arguments = stack.split_off(stack.len() - count);
            stack.push(match operation {
                Operation::Compare(_) => {
                    let gap = list(Operation::Gap, arguments);
                    list(operation, vec![gap])
                }
                Operation::Least | Operation::Greatest => {
                    arguments.into_iter().reduce(|so_far, next| {
                        let gap = list(Operation::Gap, vec![so_far, next]);
                        list(operation, vec![so_far, next, gap])
                    })?
                }
                _ => list(operation, arguments),
            });
        }
        Some(Self {
            operations,
            result: stack.pop()?,
        })
    }

    /// What the formula can do from the start of `interval` to its end, at these values of the
    /// constants.
    pub fn over(
        &self,
        interval: [f64; 2],
        constants: &[f64],
        workspace: &mut Workspace,
    ) -> Enclosure {
        self.run(interval, constants, &[], &mut workspace.0)
    }

    /// Bounds that cost some twenty times the plain ones, and are narrowed by the values of each
    /// smooth part at evenly spaced points. That tells apart curves which run close together, as
    /// in `pmax(t, t*exp(t/1000))`. The points must resolve the formula's powers and logarithms,
    /// so the interval must be no longer than its distance from where those are infinite.
    pub fn closely_over(
        &self,
        [start, end]: [f64; 2],
        constants: &[f64],
        workspace: &mut Workspace,
    ) -> Enclosure {
        let mut values = vec![[0.0; CLOSE_POINTS]; self.operations.len()];
        for point in 0..CLOSE_POINTS {
            let at = start + (end - start) * point as f64 / (CLOSE_POINTS - 1) as f64;
            self.over([at, at], constants, workspace);
            for (own, part) in values.iter_mut().zip(&workspace.0) {
                own[point] = part.low;
            }
        }
        self.run([start, end], constants, &values, &mut workspace.0)
    }

    /// Leaves each operation's part in `parts`, narrowed by its `values` if there are any.
    fn run(
        &self,
        interval: [f64; 2],
        constants: &[f64],
        values: &[[f64; CLOSE_POINTS]],
        parts: &mut Vec<Part>,
    ) -> Enclosure {
        parts.clear();
        for (operation, arguments) in &self.operations {
            let mut part = match *operation {
                Operation::Variable => Part::between(interval, 0.0, f64::INFINITY),
                Operation::Number(bits) => Part::constant(f64::from_bits(bits)),
                Operation::Constant(position) => Part::constant(constants[position]),
                _ => apply(*operation, arguments, parts),
            };
            if let Some(own) = values.get(parts.len()) {
                part = part.narrowed(own);
            }
            if part.line.is_none() && part.value().is_none() {
                part.line = Some(Line {
                    base: parts.len(),
                    slope: 1.0,
                    intercept: 0.0,
                });
            }
            // Wherever a function's domain ends, something counts as hidden.
            part.may_have_gaps =
                part.hidden > 0.0 || arguments.iter().any(|&at| parts[at].may_have_gaps);
            parts.push(part);
        }
        parts[self.result].into()
    }

    /// A length after which the formula repeats itself throughout `interval`. One is found only
    /// if the variable enters through sines, cosines, tangents and remainders of straight lines.
    pub fn period(
        &self,
        interval: [f64; 2],
        constants: &[f64],
        workspace: &mut Workspace,
    ) -> Option<f64> {
        self.over(interval, constants, workspace);
        let parts = &workspace.0;
        // A constant has the period 0.
        let mut periods: Vec<Option<f64>> = Vec::new();
        for ((operation, arguments), part) in self.operations.iter().zip(parts) {
            let in_argument = match operation {
                Operation::Smooth(function) => function.period(),
                Operation::Modulo => parts[arguments[1]].value(),
                _ => None,
            };
            let of_line = in_argument
                .and_then(|period| Some((period / parts[arguments[0]].straight()?.slope).abs()));
            let mut of_arguments = arguments.iter().map(|&argument| periods[argument]);
            periods.push(match operation {
                _ if part.value().is_some() => Some(0.0),
                Operation::Variable => None,
                _ if of_line.is_some() => of_line,
                _ => of_arguments.try_fold(0.0, |common, own| common_period(common, own?)),
            });
        }
        periods[self.result].filter(|period| period.is_normal())
    }
}

fn common_period(first: f64, second: f64) -> Option<f64> {
    let (shorter, longer) = (first.min(second), first.max(second));
    let mut multiples = (1..=MOST_REPEATS).map(|count| f64::from(count) * longer);
    multiples.find(|multiple| {
        let repeats = multiple / shorter;
        shorter == 0.0 || (repeats - repeats.round()).abs() <= 1e-15 * repeats
    })
}

fn apply(operation: Operation, arguments: &[usize], earlier: &[Part]) -> Part {
    let x = &earlier[arguments[0]];
    let y = &earlier[arguments[arguments.len() - 1]];
    let others = || arguments[1..].iter().map(|&position| &earlier[position]);
    match operation {
        Operation::Smooth(function) => function.of(x),
        Operation::Compare(comparison) => comparison.of(x),
        Operation::Gap => branches::gap(x, y, earlier),
        Operation::Negate => x.scaled(-1.0),
        Operation::Add => x.plus(y, earlier),
        Operation::Subtract => x.minus(y, earlier),
        Operation::Multiply => x.times(y),
        Operation::Divide => smooth::quotient(x, y),
        Operation::Power => smooth::power(x, y),
        Operation::LogToBase => match y.value() {
            Some(2.0) => Smooth::Log2.of(x),
            Some(10.0) => Smooth::Log10.of(x),
            _ => smooth::quotient(&Smooth::Log.of(x), &Smooth::Log.of(y)),
        },
        Operation::Modulo => branches::modulo(x, y, earlier),
        Operation::WholeQuotient => branches::whole_quotient(x, y),
        Operation::Not => branches::not(x),
        Operation::And => branches::and(x, y),
        Operation::Or => branches::or(x, y),
        Operation::In => others().fold(Part::constant(0.0), |found, member| {
            branches::or(&found, &branches::matches(x, member, earlier))
        }),
        Operation::IfElse => branches::if_else(x, &earlier[arguments[1]], y),
        Operation::IsMissing => branches::is_missing(x),
        Operation::Coalesce => others().fold(*x, |first, next| {
            branches::if_else(&branches::is_missing(&first), next, &first)
        }),
        Operation::Least => branches::lesser(x, &earlier[arguments[1]], y),
        Operation::Greatest => branches::greater(x, &earlier[arguments[1]], y),
        Operation::Abs => branches::absolute(x),
        Operation::Sign => branches::sign(x),
        Operation::Floor => branches::whole(x, f64::floor),
        Operation::Ceiling => branches::whole(x, f64::ceil),
        Operation::Trunc => branches::whole(x, f64::trunc),
        Operation::Round => branches::rounded(x, others().next().unwrap_or(&Part::constant(0.0))),
        Operation::Variable | Operation::Number(_) | Operation::Constant(_) => {
            unreachable!("these take no arguments")
        }
    }
}
