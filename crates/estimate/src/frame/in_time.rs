//! What a missing value means in a term that uses time.
//!
//! A missing time that `t` is compared with never comes, and a false comparison cancels whatever it
//! multiplies. So `(t > wait)*(t - wait)` is 0 for a subject who has no `wait`. A subject is out of the
//! risk sets for as long as a term is still missing. Leaving their whole row out would select on the
//! outcome, since only those who last long enough come to the missing value.

use survlab_core::formula::Formula;
use survlab_core::{joined, vector};

/// The name of time in a term, unless a column has it.
pub const TIME: &str = "t";
pub(super) const COMPARISONS: [&str; 4] = [">", "<", ">=", "<="];

/// The text of `formula`, rewritten so that a missing time never comes and a false comparison cancels what
/// it multiplies.
pub(super) fn never_if_missing(formula: &Formula) -> String {
    formula.written(&mut |part| match part.call().filter(|_| part.uses(TIME))? {
        (name, sides) if COMPARISONS.contains(&name) => Some(format!(
            "({} {name} {})",
            as_time(&sides[0]),
            as_time(&sides[1])
        )),
        ("pmax", sides) => Some(format!(
            "pmax({})",
            joined(sides.iter().map(as_lapse), ", ")
        )),
        ("*", _) => {
            let (conditions, others): (Vec<_>, Vec<_>) =
                factors(part).into_iter().partition(is_condition);
            let product = |factors: &[Formula]| joined(factors.iter().map(never_if_missing), "*");
            let has_both = !conditions.is_empty() && !others.is_empty();
            has_both.then(|| {
                format!(
                    "ifelse({} == 1, {}, 0)",
                    product(&conditions),
                    product(&others)
                )
            })
        }
        _ => None,
    })
}

/// One side of a comparison. If it does not use time, it is infinite where it is missing.
fn as_time(side: &Formula) -> String {
    match side.names().next().is_some() && !side.uses(TIME) {
        true => format!("ifelse(is.na({0}), Inf, {0})", side.in_full()),
        false => as_lapse(side),
    }
}

/// Rewrites a difference with time, such as `t - wait`, so that its other operand is infinite where it is
/// missing.
fn as_lapse(formula: &Formula) -> String {
    formula.written(&mut |part| match part.call().filter(|_| part.uses(TIME))? {
        ("-", sides) if sides.len() == 2 => {
            Some(format!("({} - {})", as_time(&sides[0]), as_time(&sides[1])))
        }
        _ => None,
    })
}

fn factors(formula: &Formula) -> Vec<Formula> {
    match formula.call() {
        Some(("*", sides)) => sides.iter().flat_map(factors).collect(),
        _ => vec![formula.clone()],
    }
}

/// Whether `formula` is true or false, and depends on time.
fn is_condition(formula: &Formula) -> bool {
    let is_logical = |name: &str| COMPARISONS.contains(&name) || ["&", "|", "!"].contains(&name);
    formula.uses(TIME) && formula.call().is_some_and(|(name, _)| is_logical(name))
}

/// The text of a formula for one value that stands for `formula` on each row: its value at the row's
/// [`exit_times`] or, if it has none then, at the earliest of those. A row with neither is left out.
pub fn standing_for(formula: &Formula, exit_times: &[f64]) -> String {
    let earliest = exit_times.iter().copied().fold(f64::INFINITY, f64::min);
    let text = never_if_missing(formula);
    let mut early = Formula::parse(&text).unwrap_or_else(|_| formula.clone());
    early.substitute(TIME, earliest);
    format!("ifelse(is.na({text}), {}, {text})", early.in_full())
}

/// The rows' `times`, but with the least that is positive for a time of 0, so that `log(t)` has a value.
pub fn exit_times(times: &[f64]) -> Vec<f64> {
    let positive = times.iter().copied().filter(|&time| time > 0.0);
    let least = positive.fold(f64::INFINITY, f64::min);
    vector::map(times, |time| if time == 0.0 { least } else { time })
}

#[cfg(test)]
mod tests {
    use survlab_core::Frame;

    use super::*;

    #[test]
    fn a_missing_wait_never_comes_however_the_term_is_spelt() {
        let mut rows = Frame::new(3);
        rows.set(TIME, vec![5.0; 3]);
        rows.set("wait", vec![2.0, 8.0, f64::NAN]);
        rows.set("score", vec![7.0, f64::NAN, f64::NAN]);
        for (text, first) in [
            ("t > wait", 1.0),
            ("wait/30 <= t/30", 1.0),
            ("(t - wait)/30 > 0", 1.0),
            ("1 - (t < wait)", 1.0),
            ("pmax(t - wait, 0)", 3.0),
            ("(t > wait)*(t - wait)", 3.0),
            ("2*score*(t > wait & t < wait + 4)", 14.0),
        ] {
            let formula =
                Formula::parse(&never_if_missing(&Formula::parse(text).unwrap())).unwrap();
            assert_eq!(
                formula.evaluate(&rows).unwrap(),
                [first, 0.0, 0.0],
                "{text}"
            );
        }
        let age = never_if_missing(&Formula::parse("score + t > 10").unwrap());
        assert!(Formula::parse(&age).unwrap().evaluate(&rows).unwrap()[1].is_nan());
    }
}
