//! `n`, the parameters and a trial's durations, where they are written as formulas.

use std::sync::Arc;

use survlab_core::Frame;
use survlab_core::formula::Formula;
use survlab_core::options::{Kind, Value};
use survlab_core::summary::{Fact, Level};
use survlab_generate::Term;

use super::settings::Setting;
use super::{CALIBRATE, ConfigError, HORIZON, PARAMETERS, Settings};

/// The number of subjects that a sample may have.
pub(crate) const SAMPLE_SIZE: Kind = Kind::Count(2, 10_000_000);
const N: &str = "n";
/// The key of the length of a trial's accrual, and the numbers that it takes.
pub(crate) const ACCRUAL: (&str, Kind) = ("accrual", Kind::NOT_NEGATIVE);
/// The key of the end of a trial's follow-up, and the numbers that it takes.
pub(crate) const STUDY_END: (&str, Kind) = ("study_end", Kind::POSITIVE_OR_INFINITE);
/// A formula for `n` is rounded up, unless it exceeds a whole number by less than this share, as
/// `100*1.1` does.
const ROUNDING_ERROR: f64 = 1e-12;

impl Setting {
    /// Whether formulas may use this setting by name.
    fn is_named_number(&self) -> bool {
        self.root() == PARAMETERS.name || [N, HORIZON].contains(&self.key.as_str())
    }

    /// The range of this setting, if it is one of a trial's durations.
    fn duration_kind(&self) -> Option<Kind> {
        let mut durations = [ACCRUAL, STUDY_END].into_iter();
        durations.find_map(|(key, kind)| (key == self.key).then_some(kind))
    }

    /// The formula that gives the value of a parameter, of `n` or of a duration, if one does.
    fn definition(&self) -> Option<&Formula> {
        match &self.value {
            Value::Formula(formula) if self.is_named_number() || self.duration_kind().is_some() => {
                Some(formula)
            }
            _ => self.derived_from.as_ref(),
        }
    }

    /// The setting's value, if that is one number.
    pub fn number(&self) -> Option<f64> {
        match self.value {
            Value::Number(number) => Some(number),
            _ => self.level.number(),
        }
    }
}

impl Settings {
    /// Gives `n`, each duration and each parameter the value of its formula, if it has one. Call it
    /// again after changing a parameter. Tables show `n` as its value, and the others as written.
    pub fn evaluate_formulas(&mut self) -> Result<(), ConfigError> {
        let mut waiting = Vec::from_iter(0..self.entries.len());
        waiting.retain(|&at| self.entries[at].definition().is_some());
        while let Some(&first) = waiting.first() {
            let is_ready = |&at: &usize| {
                let mut names = self.entries[at]
                    .definition()
                    .into_iter()
                    .flat_map(Formula::names);
                names.all(|name| {
                    waiting
                        .iter()
                        .all(|&other| self.entries[other].leaf() != name)
                })
            };
            let Some(ready) = waiting.iter().position(is_ready) else {
                let key = &self.entries[first].key;
                let message = format!("`{key}` has no value: its formula depends on itself");
                return Err(self.error(key, message));
            };
            let at = waiting.remove(ready);
            self.entries[at] = Arc::new(self.evaluated(&self.entries[at])?);
        }
        Ok(())
    }

    /// The value of each parameter that is written as a formula, for the table of scenarios.
    pub fn derived_facts(&self) -> impl Iterator<Item = Fact> {
        self.table(PARAMETERS.name).filter_map(|parameter| {
            parameter.derived_from.as_ref()?;
            let heading = format!("value of {}", parameter.leaf());
            Some(Fact::new(heading, parameter.number()?))
        })
    }

    /// `setting` with the value of its formula. The parameters that it uses must already be
    /// evaluated.
    fn evaluated(&self, setting: &Setting) -> Result<Setting, ConfigError> {
        let (key, formula) = (
            &setting.key,
            setting.definition().expect("it has a formula"),
        );
        let calibrated = self.names(CALIBRATE);
        if let Some(name) = formula.names().find(|name| calibrated.contains(name)) {
            let message = format!(
                "`{key}` is worked out before `{name}` is calibrated; write its formula in the places that use it"
            );
            return Err(self.error(key, message));
        }
        let mut known = Frame::new(1);
        for other in self.iter().filter(|other| other.is_named_number()) {
            if let Some(number) = other.number() {
                known.set(other.leaf(), vec![number]);
            }
        }
        let term = Term {
            key: key.clone(),
            formula: formula.clone(),
        };
        let number = term.evaluate_any(&known).map_err(self.locate())?[0];
        let refusal =
            |kind: Kind| self.error(key, format!("`{key}` must be {kind}, but is {number}"));
        let mut evaluated = Setting {
            value: Value::Number(number),
            derived_from: Some(term.formula),
            ..setting.clone()
        };
        if key == N {
            let count = (number * (1.0 - ROUNDING_ERROR)).ceil() as u64;
            let admitted = SAMPLE_SIZE.admit(&Value::Count(count));
            evaluated.value = admitted.ok_or_else(|| refusal(SAMPLE_SIZE))?;
            evaluated.level = Level::Integer(count as i64);
        } else if let Some(kind) = setting.duration_kind() {
            evaluated.value = kind.admit(&evaluated.value).ok_or_else(|| refusal(kind))?;
        } else if !number.is_finite() {
            return Err(refusal(Kind::REAL));
        }
        Ok(evaluated)
    }
}
