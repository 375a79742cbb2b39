//! Powers, exponentials and logarithms on vector lanes. Their last digits are not those of a
//! formula elsewhere, which does no harm to a root that is found to seven.

use survlab_core::formula::{Extension, Operand};
use survlab_core::vector::{all, exp_in_place, log_in_place};

/// It leaves to the usual functions whatever is out of the kernels' range.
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
            ("exp", [x]) => exps(x.values().to_vec()),
            ("log", [x]) => logs(x.values().to_vec()),
            // A whole power may have to be exact, as in (t - 1)^3 beside its expansion.
            ("^", [base, power])
                if base.values().len() >= power.values().len()
                    && !all(power.values(), |it| it.fract() == 0.0) =>
            {
                let mut values = logs(base.values().to_vec())?;
                values
                    .iter_mut()
                    .enumerate()
                    .for_each(|(row, it)| *it *= power.at(row));
                exps(values)
            }
            _ => None,
        }
    }
}

fn exps(mut values: Vec<f64>) -> Option<Vec<f64>> {
    all(&values, |x| x.abs() < 700.0).then(|| exp_in_place(&mut values))?;
    Some(values)
}

fn logs(mut values: Vec<f64>) -> Option<Vec<f64>> {
    all(&values, |x| (f64::MIN_POSITIVE..=f64::MAX).contains(&x))
        .then(|| log_in_place(&mut values))?;
    Some(values)
}
