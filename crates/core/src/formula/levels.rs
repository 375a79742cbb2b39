//! Formulas in a factor that is held as the position of each row's level, counted from 1.

use super::program::{Formula, FormulaError, Step};
use crate::suggest;

const COMPARISONS: [&str; 3] = ["==", "!=", "%in%"];

impl Formula {
    /// The formula with a position in place of each quoted level of the factor `name`.
    ///
    /// # Errors
    /// If a quoted text is none of the `levels`, or the factor is used as a number. A formula that
    /// is only the factor's name stands.
    pub fn with_positions(&self, name: &str, levels: &[String]) -> Result<Self, FormulaError> {
        let is_factor = |step: &Step| matches!(step, Step::Name(used) if used == name);
        let (mut coded, mut compared) = (self.clone(), Vec::new());
        for (end, (step, _)) in self.steps.iter().enumerate() {
            let Step::Apply(operator, count) = step else {
                continue;
            };
            // If the steps just before it are plain values, they are its operands.
            let places = end - count..end;
            let operands = || self.steps[places.clone()].iter().map(|(step, _)| step);
            let texts = operands().filter(|step| matches!(step, Step::Text(_)));
            let is_allowed = COMPARISONS.contains(&operator.as_str()) || operator == "is.na";
            if !(is_allowed && operands().any(is_factor) && texts.count() + 1 == *count) {
                continue;
            }
            for (step, span) in &mut coded.steps[places.clone()] {
                if let Step::Text(text) = step {
                    let position = levels.iter().position(|level| level == text);
                    let position = position.ok_or_else(|| {
                        let hint = suggest(text, levels.iter().map(String::as_str));
                        let message = format!("`{name}` has no level \"{text}\"; {hint}");
                        FormulaError::new(message, span.clone())
                    })?;
                    *step = Step::Number(position as f64 + 1.0);
                }
            }
            compared.extend(places);
        }
        let mut uses = self.steps.iter().enumerate();
        match uses.find(|(at, (step, _))| is_factor(step) && !compared.contains(at)) {
            Some((_, (_, span))) if self.steps.len() > 1 => {
                let level = levels.last().map_or("", String::as_str);
                let message = format!(
                    "`{name}` is a factor; compare it with a quoted level, as in ({name} == \"{level}\")"
                );
                Err(FormulaError::new(message, span.clone()))
            }
            _ => Ok(coded),
        }
    }

    /// The formula in which the position `name` is worked out from `indicators`: the columns that
    /// are 1 for the second level, the third, and so on.
    #[must_use]
    pub fn with_indicators(&self, name: &str, indicators: &[String]) -> Self {
        let apply = |operator: &str| Step::Apply(operator.into(), 2);
        let mut position = vec![Step::Number(1.0)];
        for (indicator, rise) in indicators.iter().zip(1..) {
            let column = Step::Name(indicator.clone());
            position.extend([
                column,
                Step::Number(f64::from(rise)),
                apply("*"),
                apply("+"),
            ]);
        }
        let steps = self.steps.iter().flat_map(|(step, span)| {
            let steps = match step {
                Step::Name(used) if used == name => &position[..],
                step => std::slice::from_ref(step),
            };
            steps.iter().map(|step| (step.clone(), span.clone()))
        });
        Self {
            text: self.text.clone(),
            steps: steps.collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Frame;

    fn levels() -> Vec<String> {
        ["low", "mid", "high"].map(String::from).into()
    }

    #[test]
    fn labels_positions_and_indicators_give_the_same_values() {
        let text = "2*(risk == 'high') + (risk %in% c('low', 'high')) + 10*('mid' != risk)";
        let (formula, expected) = (Formula::parse(text).unwrap(), [11.0, 0.0, 13.0]);
        let mut frame = Frame::new(3);
        frame.set("risk", vec![1.0, 2.0, 3.0]);
        let coded = formula.with_positions("risk", &levels()).unwrap();
        assert_eq!(coded.evaluate(&frame).unwrap(), expected);

        frame.set_levels("risk", levels().into());
        assert_eq!(formula.evaluate(&frame).unwrap(), expected);

        let mut frame = Frame::new(3);
        frame.set("a", vec![0.0, 1.0, 0.0]);
        frame.set("b", vec![0.0, 0.0, 1.0]);
        let expanded = coded.with_indicators("risk", &["a".into(), "b".into()]);
        assert_eq!(expanded.evaluate(&frame).unwrap(), expected);
    }

    #[test]
    fn a_factor_is_no_number_and_has_only_its_own_levels() {
        for (text, message) in [
            ("0.3*risk", "is a factor"),
            ("risk == 2", "is a factor"),
            ("risk == 'hihg'", "has no level \"hihg\""),
        ] {
            let refused = Formula::parse(text)
                .unwrap()
                .with_positions("risk", &levels());
            assert!(refused.unwrap_err().message.contains(message), "{text}");
        }
    }
}
