//! Powers, exponentials and logarithms on vector lanes. Their last digits are not those of a
//! formula elsewhere, which does no harm to a root that is found to seven.
//!
//! A product of 0 and an infinite number is 0 here. The infinity is an overflow, as in
//! `(t > 200)*exp(-5*(t - 200))` at early times.

use survlab_core::formula::{Extension, Operand};
use survlab_core::vector::{all, exps, logs, update};

pub(super) struct Kernels;

impl Extension for Kernels {
    fn names(&self) -> Vec<&'static str> {
        Vec::new()
    }

    fn call(&mut self, _: &str, _: &[Operand<'_>], _: usize) -> Result<Vec<f64>, String> {
        unreachable!("it offers no functions of its own")
    }

    fn replace(&self, name: &str, arguments: &[Operand<'_>]) -> Option<Vec<f64>> {
        match (name, arguments) {
            ("exp", [x]) => Some(x.through(exps)),
            ("*", [_, _]) => Some(Operand::fold(arguments, |a, b| {
                let is_cancelled = (a * b).is_nan() & !a.is_nan() & !b.is_nan();
                if is_cancelled { 0.0 } else { a * b }
            })),
            ("log", [x]) => Some(x.through(logs)),
            // A whole power may have to be exact, as in (t - 1)^3 beside its expansion.
            ("^", [base, power])
                if base.values().len() >= power.values().len()
                    && !all(power.values(), |it| it.fract() == 0.0)
                    && all(base.values(), |it| it > 0.0 && it < f64::INFINITY) =>
            {
                let mut values = base.through(logs);
                update(&mut values, power.values(), |log, power| log * power);
                exps(&mut values);
                Some(values)
            }
            _ => None,
        }
    }
}
