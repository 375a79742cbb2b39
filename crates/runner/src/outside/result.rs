//! From what a user's function returned to a fit. R and Python share these rules.

use std::collections::HashSet;

use survlab_core::{Estimate, Failure, Fit, suggest};

use super::message::Field;
use super::pool::Reply;

const PARTS: [&str; 7] = [
    "name",
    "estimate",
    "se",
    "lower",
    "upper",
    "p_value",
    "predictions",
];
const MOST_ESTIMATES: usize = 1000;
/// Limits on what is stored of a fit's errors and warnings.
const MOST_WARNINGS: usize = 5;
const MOST_CHARACTERS: usize = 500;

/// The fit in `reply`. Its message has a line for the error, each warning and the printing.
pub(super) fn fit(reply: Reply, warnings_flag: bool) -> Result<Fit, Failure> {
    let warnings = reply.warnings.iter().take(MOST_WARNINGS);
    let mut lines: Vec<_> = warnings
        .map(|it| one_line(&format!("warning: {it}")))
        .collect();
    lines.extend(reply.printed.map(|text| format!("printed: {text}")));
    let mut fit = reply.result.and_then(|it| read(&it)).map_err(|reason| {
        lines.insert(0, one_line(&reason));
        Failure(lines.join("\n"))
    })?;
    let text = (!lines.is_empty()).then(|| lines.join("\n"));
    match warnings_flag && !reply.warnings.is_empty() {
        true => fit.flag = text,
        false => fit.note = text,
    }
    Ok(fit)
}

fn one_line(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    words.join(" ").chars().take(MOST_CHARACTERS).collect()
}

fn read(fields: &[Field]) -> Result<Fit, String> {
    let has_parts = |field: &Field| ["estimate", "p_value", "predictions"].contains(&&*field.name);
    let fit = match fields.iter().any(has_parts) {
        true => from_parts(fields)?,
        false => Fit {
            estimates: fields.iter().map(bare).collect::<Result<_, _>>()?,
            ..Fit::default()
        },
    };
    if fit.estimates.len() > MOST_ESTIMATES {
        return Err(format!("a fit may have at most {MOST_ESTIMATES} estimates"));
    }
    let mut seen = HashSet::new();
    for Estimate { name, .. } in &fit.estimates {
        if name.trim().is_empty() {
            return Err(UNNAMED.into());
        }
        if !seen.insert(name) {
            return Err(format!("two estimates are named `{name}`"));
        }
    }
    Ok(fit)
}

const UNNAMED: &str = "each estimate needs the name of its estimand";

fn bare(field: &Field) -> Result<Estimate, String> {
    match field.numbers[..] {
        [estimate] => Ok(Estimate::new(&field.name, estimate)),
        _ => Err(format!(
            "`{}` is not one number; return named numbers, or a list with `estimate`",
            field.name
        )),
    }
}

fn from_parts(fields: &[Field]) -> Result<Fit, String> {
    for Field {
        name,
        texts,
        numbers,
    } in fields
    {
        if !PARTS.contains(&name.as_str()) {
            return Err(format!(
                "the result cannot have `{name}`; {}",
                suggest(name, PARTS)
            ));
        }
        if name != "name" && numbers.is_empty() && !texts.is_empty() {
            return Err(format!("`{name}` must be numbers"));
        }
    }
    let part = |name: &str| fields.iter().find(|field| field.name == name);
    let none = Field::default();
    let values = part("estimate").unwrap_or(&none);
    let names = &part("name").unwrap_or(values).texts;
    if names.len() != values.numbers.len() {
        return Err(UNNAMED.into());
    }
    let column = |name| aligned(part(name).unwrap_or(&none), [names, &values.texts]);
    let (se, p_value) = (column("se")?, column("p_value")?);
    let (lower, upper) = (column("lower")?, column("upper")?);
    let estimate = |row: usize| {
        let name = &names[row];
        if se[row] < 0.0 || p_value[row] < 0.0 || p_value[row] > 1.0 || lower[row] > upper[row] {
            return Err(format!(
                "`{name}` has an impossible SE, interval or p-value"
            ));
        }
        let mut estimate = Estimate::new(name, values.numbers[row]).with_se(se[row]);
        if !(lower[row].is_nan() && upper[row].is_nan()) {
            estimate = estimate.with_interval(lower[row], upper[row]);
        }
        estimate.p_value = Some(p_value[row]).filter(|p| !p.is_nan());
        Ok(estimate)
    };
    Ok(Fit {
        estimates: (0..names.len()).map(estimate).collect::<Result<_, _>>()?,
        predictions: part("predictions").map(|field| field.numbers.clone()),
        ..Fit::default()
    })
}

/// The numbers of `field` for each estimate, NaN where it has none. They go by label if its
/// labels are among the estimates' names or their own labels, and otherwise by position.
fn aligned(field: &Field, known: [&[String]; 2]) -> Result<Vec<f64>, String> {
    let labels = &field.texts;
    let is_labelled = labels.len() == field.numbers.len();
    let holds_all = |keys: &&[String]| {
        keys.len() == known[0].len() && labels.iter().all(|label| keys.contains(label))
    };
    if let Some(keys) = known.into_iter().find(holds_all).filter(|_| is_labelled) {
        let position = |key| labels.iter().position(|label| label == key);
        let value = |key| position(key).map_or(f64::NAN, |at| field.numbers[at]);
        return Ok(keys.iter().map(value).collect());
    }
    let is_known = |label| known.iter().any(|keys| keys.contains(label));
    if field.numbers.len() == known[0].len() && !labels.iter().any(is_known) {
        return Ok(field.numbers.clone());
    }
    Err(format!(
        "`{}` needs a number for each `estimate`, or numbers under the estimates' names",
        field.name
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn estimates() -> Field {
        Field::new("estimate", &["a", "b"], &[1.0, 2.0])
    }

    #[test]
    fn parts_go_by_name_where_they_have_the_names_and_otherwise_by_position() {
        let fit = read(&[
            estimates(),
            Field::new("se", &["b", "a"], &[0.2, 0.1]),
            Field::new("p_value", &["b"], &[0.5]),
            Field::new("lower", &[], &[f64::NAN, 0.0]),
            Field::new("upper", &["other", "names"], &[f64::NAN, 9.0]),
        ]);
        let second = Estimate::new("b", 2.0).with_se(0.2).with_interval(0.0, 9.0);
        let expected = [
            Estimate::new("a", 1.0).with_se(0.1),
            second.with_p_value(0.5),
        ];
        assert_eq!(fit.unwrap().estimates, expected);
    }

    #[test]
    fn a_result_of_another_form_is_answered_with_what_is_wrong() {
        let number = |name| Field::new(name, &[], &[1.0]);
        for (fields, message) in [
            (vec![number("")], UNNAMED),
            (vec![number("estimate"), number("se")], UNNAMED),
            (
                vec![number("a"), number("a")],
                "two estimates are named `a`",
            ),
            (vec![number("p_value")], "`p_value` needs a number for each"),
            (
                vec![estimates(), number("se")],
                "`se` needs a number for each",
            ),
            (
                vec![estimates(), number("p.value")],
                "did you mean `p_value`?",
            ),
            (
                vec![estimates(), Field::new("se", &["b", "c"], &[1.0; 2])],
                "`se` needs",
            ),
            (
                vec![estimates(), Field::new("se", &["b"], &[-1.0])],
                "impossible",
            ),
            (
                vec![Field::new("estimate", &["one"], &[])],
                "must be numbers",
            ),
            (
                vec![Field::new("beta", &[], &[1.0; 2])],
                "`beta` is not one number",
            ),
        ] {
            assert!(read(&fields).unwrap_err().contains(message), "{message}");
        }
    }
}
