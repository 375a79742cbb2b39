//! A hazard's formula, taken apart so that subjects can share as much work as possible.

use survlab_core::formula::{Formula, IntervalFormula};

/// The name of time in a hazard's formula.
pub const TIME: &str = "t";

/// The further constants of [`Cycle::moments`].
pub(super) const PERIOD: &str = "#period";
pub(super) const POWER: &str = "#power";

/// A formula as the product of a factor without `t` and a shape.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Form {
    /// The factor that multiplies the hazard at all times.
    pub factor: Formula,
    /// The rest of the hazard, in `t` and the `parts`. Subjects whose parts are equal share its integral.
    pub shape: Integrand,
    /// The largest parts of the shape without `t`, with the names that it has for them.
    pub parts: Vec<(String, Formula)>,
    /// The sums that were taken out of exponents in `t`, and whose exponentials are in the factor.
    pub exponents: Vec<Formula>,
    pub cycle: Option<Cycle>,
}

/// A shape as the product of a pattern that may be periodic, and a trend.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Cycle {
    pub pattern: Integrand,
    pub trend: Integrand,
    /// The pattern times 1 + (t/[`PERIOD`])^[`POWER`].
    pub moments: Integrand,
}

/// A formula in `t` and the parts.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Integrand {
    pub formula: Formula,
    /// The formula's bounds over intervals of `t`; `None` if it has a mistake.
    pub bounds: Option<IntervalFormula>,
}

impl Form {
    /// Separates the factor without `t` from the shape. Under proportional hazards everyone then shares the
    /// shape.
    pub fn separated(formula: &Formula) -> Self {
        let Separated {
            plain,
            marked,
            exponents,
        } = separate(formula, |part| part.uses(TIME));
        Self {
            exponents,
            ..Self::new(plain, &marked)
        }
    }

    /// The whole formula as the shape.
    pub fn whole(formula: &Formula) -> Self {
        Self::new(one(), formula)
    }

    fn new(factor: Formula, shape: &Formula) -> Self {
        let mut parts = Vec::new();
        let shape = shape.hoisting(TIME, &mut parts);
        let names = Vec::from_iter((0..parts.len()).map(|index| format!("#{index}")));
        let integrand = |formula: Formula, further: &[&str]| {
            let constants = names.iter().map(String::as_str).chain(further.to_vec());
            Integrand {
                bounds: IntervalFormula::new(&formula, TIME, &Vec::from_iter(constants)),
                formula,
            }
        };
        let Separated { plain, marked, .. } = separate(&shape, has_trend);
        let cycle = plain.uses(TIME).then(|| {
            let weight = Formula::parse(&format!("1 + ({TIME}/`{PERIOD}`)^`{POWER}`"));
            let factors = vec![plain.clone(), weight.expect("it is a formula")];
            Cycle {
                moments: integrand(shape.applying("*", factors), &[PERIOD, POWER]),
                pattern: integrand(plain, &[]),
                trend: integrand(marked, &[]),
            }
        });
        Self {
            factor,
            shape: integrand(shape, &[]),
            parts: names.into_iter().zip(parts).collect(),
            exponents: Vec::new(),
            cycle,
        }
    }
}

/// Whether `formula` uses `t` anywhere but within a periodic function.
fn has_trend(formula: &Formula) -> bool {
    let uses = |part: &Formula| part.names().filter(|&name| name == TIME).count();
    let periodic = formula.calls(&["sin", "cos", "tan", "%%"]);
    periodic.map(|arguments| uses(&arguments[0])).sum::<usize>() < uses(formula)
}

/// Two formulas whose product is a given one.
struct Separated {
    plain: Formula,
    marked: Formula,
    /// The exponents in `plain` that were split from exponents in `marked`.
    exponents: Vec<Formula>,
}

/// Sorts the factors of `formula`, and the terms of its exponents, by whether they are marked.
fn separate(formula: &Formula, is_marked: fn(&Formula) -> bool) -> Separated {
    let (mut products, mut exponents) = ([None, None], Vec::new());
    let mut include = |part: Formula, is_inverse: bool| {
        let product = &mut products[usize::from(is_marked(&part))];
        *product = Some(match (product.take(), is_inverse) {
            (None, false) => part,
            (Some(so_far), false) => formula.applying("*", vec![so_far, part]),
            (so_far, true) => formula.applying("/", vec![so_far.unwrap_or_else(one), part]),
        });
    };
    for (part, is_inverse) in operands(formula, ["*", "/"], is_marked) {
        let exponent = match part.call() {
            Some(("exp", mut arguments)) if arguments.len() == 1 && is_marked(&part) => {
                arguments.remove(0)
            }
            _ => {
                include(part, is_inverse);
                continue;
            }
        };
        let mut sums = [None, None];
        for (term, is_negative) in operands(&exponent, ["+", "-"], is_marked) {
            let sum = &mut sums[usize::from(is_marked(&term))];
            *sum = Some(match (sum.take(), is_negative) {
                (None, false) => term,
                (None, true) => formula.applying("-", vec![term]),
                (Some(so_far), false) => formula.applying("+", vec![so_far, term]),
                (Some(so_far), true) => formula.applying("-", vec![so_far, term]),
            });
        }
        let [plain, marked] = sums;
        exponents.extend(plain.clone());
        for sum in plain.into_iter().chain(marked) {
            include(formula.applying("exp", vec![sum]), is_inverse);
        }
    }
    let [plain, marked] = products.map(|product| product.unwrap_or_else(one));
    Separated {
        plain,
        marked,
        exponents,
    }
}

fn one() -> Formula {
    Formula::constant(1.0)
}

/// The operands of a chain of an operator and its inverse, each with whether it is inverted.
/// A part that is not marked stays whole.
fn operands(
    formula: &Formula,
    operators: [&str; 2],
    is_marked: fn(&Formula) -> bool,
) -> Vec<(Formula, bool)> {
    let (mut open, mut found) = (vec![(formula.clone(), false)], Vec::new());
    while let Some((part, is_inverted)) = open.pop() {
        match part
            .call()
            .map(|(name, arguments)| (name, <[Formula; 2]>::try_from(arguments)))
        {
            Some((name, Ok([first, second]))) if operators.contains(&name) && is_marked(&part) => {
                open.push((second, is_inverted != (name == operators[1])));
                open.push((first, is_inverted));
            }
            _ => found.push((part, is_inverted)),
        }
    }
    found
}
