//! The numbers of one fit, in a form that can be compared with those of the same fit made again.

use std::collections::{BTreeMap, BTreeSet};

use survlab_core::summary::Record;

use super::message::Field;
use super::worker::Silence;

/// A number this small is compared as if it had this size, since rounding error may be all of it.
const NEGLIGIBLE: f64 = 1e-6;
/// The name under which a failure differs from a result, even one with no numbers.
const FAILURE: &str = "";

/// A fit's numbers by name, or why it failed. Messages are never compared, since they may hold times,
/// addresses or temporary paths.
#[derive(Clone, Debug)]
pub(crate) struct Numbers(Result<BTreeMap<String, Vec<f64>>, String>);

impl Numbers {
    /// The estimate, standard error, interval and p-value of each estimand.
    pub fn of_records<Key>(
        records: Result<Vec<(Key, Record)>, String>,
        name_of: impl Fn(Key) -> String,
    ) -> Self {
        let entry = |(key, record): (Key, Record)| {
            let Record {
                estimate,
                se,
                lower,
                upper,
                p_value,
                ..
            } = record;
            let numbers = [estimate, se, lower, upper, p_value];
            let numbers = numbers.map(|number| number.unwrap_or(f64::NAN));
            (name_of(key), numbers.to_vec())
        };
        Self(records.map(|records| records.into_iter().map(entry).collect()))
    }

    /// What a function returned: each labelled number under its label, and each other part whole.
    pub(super) fn of_fields(fields: &Result<Vec<Field>, String>) -> Self {
        Self(fields.as_ref().map_err(String::clone).map(|fields| {
            let mut named = BTreeMap::<String, Vec<f64>>::new();
            for field in fields {
                let is_labelled = field.texts.len() == field.numbers.len();
                if !is_labelled {
                    named
                        .entry(field.name.clone())
                        .or_default()
                        .extend(&field.numbers);
                    continue;
                }
                for (label, &number) in field.texts.iter().zip(&field.numbers) {
                    named.entry(label.clone()).or_default().push(number);
                }
            }
            named
        }))
    }

    pub fn has_failed(&self) -> bool {
        self.0.is_err()
    }

    /// Whether a time limit or a crash ended the fit, which the same call need not repeat.
    pub fn was_cut_short(&self) -> bool {
        self.0
            .as_ref()
            .is_err_and(|reason| Silence::is_told_by(reason))
    }

    /// The names whose numbers differ by more than the relative `tolerance`, or that only one has.
    pub fn differing(&self, other: &Self, tolerance: f64) -> BTreeSet<String> {
        let is_close = |(&a, &b): (&f64, &f64)| {
            let size = a.abs().max(b.abs()).max(NEGLIGIBLE);
            let gap = (a - b).abs();
            a == b || (a.is_nan() && b.is_nan()) || (gap.is_finite() && gap <= tolerance * size)
        };
        let differs = |name: &&String| match (self.get(name), other.get(name)) {
            (Some(own), Some(others)) => {
                own.len() != others.len() || !own.iter().zip(others).all(is_close)
            }
            _ => true,
        };
        let names = [self, other]
            .into_iter()
            .flat_map(|fit| &fit.0)
            .flat_map(BTreeMap::keys);
        let mut names = BTreeSet::from_iter(names.filter(differs).cloned());
        names.extend((self.has_failed() != other.has_failed()).then(|| FAILURE.to_owned()));
        names
    }

    /// A phrase for what the fit gave under `name`, by its first number that `other` does not have.
    pub fn describe(&self, name: &str, other: &Self) -> String {
        let is_new = |&(at, number): &(usize, &f64)| {
            let others = other.get(name).and_then(|numbers| numbers.get(at));
            others.is_none_or(|others| others != number && !(others.is_nan() && number.is_nan()))
        };
        let number = self
            .get(name)
            .and_then(|numbers| numbers.iter().enumerate().find(is_new));
        match (&self.0, number) {
            (Err(reason), _) => format!("the error \"{}\"", reason.lines().next().unwrap_or("")),
            (Ok(_), _) if other.has_failed() => "a result".into(),
            (Ok(_), Some((_, number))) => format!("{number} in `{name}`"),
            (Ok(_), None) => format!("no such number in `{name}`"),
        }
    }

    fn get(&self, name: &str) -> Option<&Vec<f64>> {
        self.0.as_ref().ok()?.get(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_numbers_beyond_the_tolerance_and_failures_differ() {
        let fit = |a: f64| {
            let fields = vec![Field::new("estimate", &["a", "b"], &[a, f64::NAN])];
            Numbers::of_fields(&Ok(fields))
        };
        let failure = |reason: &str| Numbers::of_fields(&Err(reason.into()));
        let differing = |a: Numbers, b: Numbers| Vec::from_iter(a.differing(&b, 1e-9));
        assert!(differing(fit(5.0), fit(5.0 + 1e-9)).is_empty());
        assert!(differing(fit(0.0), fit(1e-17)).is_empty());
        assert!(differing(failure("at 0x1"), failure("at 0x2")).is_empty());
        for other in [5.0 + 1e-7, f64::INFINITY, f64::NAN] {
            assert_eq!(differing(fit(5.0), fit(other)), ["a"]);
        }
        assert_eq!(differing(fit(5.0), failure("no")), [FAILURE, "a", "b"]);
    }
}
