//! The subexpressions of a formula, for code that rearranges it before evaluating it.

use std::ops::Range;

use super::program::{Formula, Step};

impl Formula {
    /// The outermost function or operator, with its arguments; `None` for a name or a constant.
    pub fn call(&self) -> Option<(&str, Vec<Self>)> {
        self.call_at(self.steps.len() - 1)
    }

    /// The arguments of every call, at any depth, of a function or operator in `names`.
    pub fn calls<'a>(&'a self, names: &'a [&str]) -> impl Iterator<Item = Vec<Self>> + 'a {
        let is_named = move |&at: &usize| matches!(&self.steps[at].0, Step::Apply(name, _) if names.contains(&name.as_str()));
        let found = (0..self.steps.len()).filter(is_named);
        found.filter_map(|at| Some(self.call_at(at)?.1))
    }

    /// The function or operator `name` applied to `arguments`, which are parts of this formula.
    #[must_use]
    pub fn applying(&self, name: &str, arguments: Vec<Self>) -> Self {
        let call = (
            Step::Apply(name.into(), arguments.len()),
            0..self.text.len(),
        );
        let steps = arguments.into_iter().flat_map(|it| it.steps).chain([call]);
        Self {
            text: self.text.clone(),
            steps: steps.collect(),
        }
    }

    /// Text that reads as this formula, even if that is a part of another.
    pub fn in_full(&self) -> String {
        self.written(&mut |_| None)
    }

    /// The text that [`in_full`](Self::in_full) gives, with each largest subexpression for which
    /// `replace` gives text written as that text.
    pub fn written(&self, replace: &mut dyn FnMut(&Self) -> Option<String>) -> String {
        if let Some(text) = replace(self) {
            return text;
        }
        let Some((name, arguments)) = self.call() else {
            return match &self.steps[0].0 {
                Step::Number(value) if value.is_nan() => "NA".into(),
                Step::Number(value) => format!("({value})").replace("inf", "Inf"),
                Step::Text(text) if text.contains('"') => format!("'{text}'"),
                Step::Text(text) => format!("\"{text}\""),
                Step::Name(name) | Step::Apply(name, _) => format!("`{name}`"),
            };
        };
        let arguments = Vec::from_iter(arguments.iter().map(|own| own.written(replace)));
        match (name, &arguments[..]) {
            ("%in%", [value, set @ ..]) => format!("({value} %in% c({}))", set.join(", ")),
            _ if name.starts_with(char::is_alphabetic) => {
                format!("{name}({})", arguments.join(", "))
            }
            (_, [left, right]) => format!("({left} {name} {right})"),
            _ => format!("({name}{})", arguments.join("")),
        }
    }

    /// Whether the formula uses the column `name`.
    pub fn uses(&self, name: &str) -> bool {
        self.names().any(|used| used == name)
    }

    /// Whether the formula contains the constant `NA`.
    pub fn says_missing(&self) -> bool {
        let mut steps = self.steps.iter();
        steps.any(|(step, _)| matches!(step, Step::Number(value) if value.is_nan()))
    }

    /// The formula with `value` in place of each `NA`.
    #[must_use]
    pub fn filling_missing(&self, value: f64) -> Self {
        let mut filled = self.clone();
        for (step, _) in &mut filled.steps {
            if matches!(step, Step::Number(number) if number.is_nan()) {
                *step = Step::Number(value);
            }
        }
        filled
    }

    /// Takes out the largest parts that do not use the column `name`, other than plain numbers.
    /// They join `parts`, and the formula that is left calls part number k `#k`.
    #[must_use]
    pub fn hoisting(&self, name: &str, parts: &mut Vec<Self>) -> Self {
        // From the end, each step is the root of a part, and the first met is the largest.
        let mut uses_before = vec![0];
        for (step, _) in &self.steps {
            let uses = matches!(step, Step::Name(used) if used == name);
            uses_before.push(uses_before[uses_before.len() - 1] + usize::from(uses));
        }
        let (starts, mut steps, mut end) = (self.starts(), Vec::new(), self.steps.len());
        while end > 0 {
            let (start, (step, span)) = (starts[end - 1], &self.steps[end - 1]);
            if uses_before[end] > uses_before[start] || matches!(step, Step::Number(_)) {
                steps.push((step.clone(), span.clone()));
                end -= 1;
            } else {
                steps.push((Step::Name(format!("#{}", parts.len())), span.clone()));
                parts.push(self.part(start..end));
                end = start;
            }
        }
        steps.reverse();
        Self {
            text: self.text.clone(),
            steps,
        }
    }

    fn call_at(&self, at: usize) -> Option<(&str, Vec<Self>)> {
        let Step::Apply(name, count) = &self.steps[at].0 else {
            return None;
        };
        let (starts, mut end) = (self.starts(), at);
        let mut arguments = Vec::from_iter((0..*count).map(|_| {
            let range = starts[end - 1]..end;
            end = range.start;
            self.part(range)
        }));
        arguments.reverse();
        Some((name, arguments))
    }

    /// For each step, the first step of the part that it ends.
    fn starts(&self) -> Vec<usize> {
        let mut starts: Vec<usize> = Vec::new();
        for (at, (step, _)) in self.steps.iter().enumerate() {
            let operands = if let Step::Apply(_, count) = step {
                *count
            } else {
                0
            };
            starts.push((0..operands).fold(at, |end, _| starts[end - 1]));
        }
        starts
    }

    /// The subexpression made of `steps`. It keeps the whole formula's text, so that errors point
    /// to the right place.
    fn part(&self, steps: Range<usize>) -> Self {
        Self {
            text: self.text.clone(),
            steps: self.steps[steps].to_vec(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn canonical(text: &str) -> String {
        Formula::parse(text).unwrap().canonical()
    }

    #[test]
    fn a_call_gives_its_arguments_in_order_and_can_be_put_together_again() {
        let formula = Formula::parse("ifelse(a < 1, -b, 2*(c + d))").unwrap();
        let (name, arguments) = formula.call().unwrap();
        let texts = Vec::from_iter(arguments.iter().map(Formula::canonical));
        assert_eq!(texts, ["a < 1", "-b", "2*(c + d)"].map(canonical));
        assert_eq!(
            formula.applying(name, arguments).canonical(),
            formula.canonical()
        );
        assert_eq!(formula.calls(&["<", "+"]).count(), 2);
        assert!(Formula::parse("(a)").unwrap().call().is_none());
    }

    #[test]
    fn hoisting_takes_out_the_largest_parts_without_the_name() {
        let (formula, mut parts) = (Formula::parse("a*b*t^2 + exp(c)").unwrap(), Vec::new());
        let rest = formula.hoisting("t", &mut parts);
        assert_eq!(rest.canonical(), canonical("`#1`*t^2 + `#0`"));
        let texts = Vec::from_iter(parts.iter().map(Formula::canonical));
        assert_eq!(texts, ["exp(c)", "a*b"].map(canonical));
    }
}
