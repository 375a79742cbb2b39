//! From what a user's function returned to a fit. R and Python share these rules.

use std::collections::HashSet;

use survlab_core::summary::Record;
use survlab_core::{Estimate, Failure, Fit, suggest};

use super::function::Reply;
use super::message::Field;

const PARTS: [&str; 7] = [
    "name",
    "estimate",
    "se",
    "lower",
    "upper",
    "p_value",
    "predictions",
];
/// What R's `broom::tidy` calls the parts.
const TIDY: [(&str, &str); 5] = [
    ("term", "name"),
    ("std.error", "se"),
    ("conf.low", "lower"),
    ("conf.high", "upper"),
    ("p.value", "p_value"),
];
const MOST_ESTIMATES: usize = 1000;
/// Limits on what is stored of a fit's errors and warnings.
const MOST_WARNINGS: usize = 5;
const MOST_CHARACTERS: usize = 500;

/// The fit in `reply`. Its message has a line for the error, each warning and the printing.
pub(super) fn fit(reply: Reply, warnings_flag: bool, estimands: &[String]) -> Result<Fit, Failure> {
    let warnings = reply.warnings.iter().take(MOST_WARNINGS);
    let mut lines: Vec<_> = warnings
        .map(|it| one_line(&format!("{}{it}", Record::WARNING)))
        .collect();
    lines.extend(reply.printed.map(|text| format!("printed: {text}")));
    let fit = reply.result.and_then(|fields| read(fields, estimands));
    let mut fit = fit.map_err(|reason| {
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

fn read(mut fields: Vec<Field>, estimands: &[String]) -> Result<Fit, String> {
    // A lone `NA` is how R code says that it has no answer.
    fields.retain(|it| !(it.name.is_empty() && matches!(it.numbers[..], [x] if x.is_nan())));
    let mut parts = fields.iter().filter(|field| field.name != "predictions");
    if fields.len() > MOST_ESTIMATES || parts.any(|it| it.texts.len() > MOST_ESTIMATES) {
        return Err(format!("a fit may have at most {MOST_ESTIMATES} estimates"));
    }
    let marks = ["estimate", "se", "p_value", "p.value", "predictions"];
    let fit = match fields.iter().any(|field| marks.contains(&&*field.name)) {
        true => from_parts(&untidied(fields))?,
        false => Fit {
            estimates: fields.iter().map(bare).collect::<Result<_, _>>()?,
            ..Fit::default()
        },
    };
    let mut seen = HashSet::new();
    for Estimate { name, .. } in &fit.estimates {
        if name.trim().is_empty() {
            return Err(UNNAMED.into());
        }
        if !seen.insert(name) {
            return Err(format!("two estimates are named `{name}`"));
        }
    }
    refuse_altered_names(&fit.estimates, estimands)?;
    Ok(fit)
}

/// R makes `a.x` of `c(a = b["x"])`, and `a.b` of a data frame's column `a:b`. Such an estimate
/// would lose its truth unnoticed, and to guess what was meant could give it a wrong one.
fn refuse_altered_names(estimates: &[Estimate], estimands: &[String]) -> Result<(), String> {
    let names = || estimates.iter().map(|it| it.name.as_str());
    let known = || estimands.iter().map(String::as_str);
    for name in names().filter(|name| name.contains('.') && !known().any(|it| it == *name)) {
        let is_meant = |meant: &&str| {
            let is_joined = name.starts_with(&format!("{meant}."));
            (is_joined || meant.replace(':', ".") == name) && !names().any(|it| it == *meant)
        };
        if let Some(meant) = known().chain(["estimate"]).find(is_meant) {
            return Err(format!(
                "`{name}` looks like `{meant}` as R alters it; use `unname()` in `c()` and \
                 `check.names = FALSE` in `data.frame()`, or choose a name with no dot"
            ));
        }
    }
    Ok(())
}

/// The fields under the names in [`PARTS`]. A test with no `estimate` has its `statistic` for
/// one, or else its p-value.
fn untidied(mut fields: Vec<Field>) -> Vec<Field> {
    for field in &mut fields {
        if let Some((_, part)) = TIDY.iter().find(|(tidy, _)| *tidy == field.name) {
            field.name = (*part).to_owned();
        }
    }
    let find = |name: &str| fields.iter().find(|field| field.name == name);
    let stand_in = find("statistic").or(find("p_value"));
    let stand_in = stand_in.filter(|_| find("estimate").is_none()).cloned();
    fields.retain(|field| field.name != "statistic");
    fields.extend(stand_in.map(|field| Field {
        name: "estimate".into(),
        ..field
    }));
    fields
}

const UNNAMED: &str =
    "each estimate needs the name of its estimand: name the numbers, or give `name` beside them";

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
    for field in fields {
        let name = &field.name;
        if !PARTS.contains(&name.as_str()) {
            let hint = suggest(name, PARTS);
            return Err(format!("the result cannot have `{name}`; {hint}"));
        }
        if name != "name" && field.numbers.is_empty() && !field.texts.is_empty() {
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
    // Estimates that bear the names in another order go by them, as the other parts do.
    let is_reordered = names.iter().all(|name| values.texts.contains(name));
    let numbers = match is_reordered {
        true => column("estimate")?,
        false => values.numbers.clone(),
    };
    let (se, p_value) = (column("se")?, column("p_value")?);
    let (lower, upper) = (column("lower")?, column("upper")?);
    let estimate = |row: usize| {
        let name = &names[row];
        if se[row] < 0.0 || p_value[row] < 0.0 || p_value[row] > 1.0 || lower[row] > upper[row] {
            return Err(format!(
                "`{name}` has an impossible SE, interval or p-value"
            ));
        }
        let mut estimate = Estimate::new(name, numbers[row]).with_se(se[row]);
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

    fn read(fields: &[Field]) -> Result<Fit, String> {
        super::read(fields.to_vec(), &["log_hr:x".into()])
    }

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
    fn an_estimate_stays_with_its_se_when_name_has_another_order() {
        let fit = read(&[
            Field::new("name", &["b", "a"], &[]),
            estimates(),
            Field::new("se", &["a", "b"], &[0.1, 0.2]),
        ]);
        let expected = Estimate::new("b", 2.0).with_se(0.2);
        assert_eq!(fit.unwrap().estimates[0], expected);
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
            (vec![number("p_value")], UNNAMED),
            (vec![number("est"), number("se")], "cannot have `est`"),
            (vec![number("log_hr:x.x")], "looks like `log_hr:x`"),
            (vec![number("log_hr.x")], "looks like `log_hr:x`"),
            (vec![number("estimate.x")], "looks like `estimate`"),
            (vec![number("a"); 1001], "at most 1000"),
            (
                vec![estimates(), number("se")],
                "`se` needs a number for each",
            ),
            (
                vec![estimates(), number("pvalue")],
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
