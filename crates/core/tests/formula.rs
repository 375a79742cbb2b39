//! Formulas against R's answers, and their messages.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use survlab_core::formula::{Formula, FormulaError, MOST_CHARACTERS, MOST_NESTING};
use survlab_core::{Column, Frame};

fn patients() -> Frame {
    let mut frame = Frame::new(3);
    frame.set("age", vec![50.0, f64::NAN, 70.0]);
    let arms = vec![Some("Lev".into()), Some("Obs".into()), None];
    frame.set("trial arm", Column::Text(arms));
    frame
}

fn values(text: &str) -> Result<Vec<f64>, FormulaError> {
    Formula::parse(text)?.evaluate(&patients())
}

#[test]
fn precedence_and_functions_are_those_of_r() {
    for (text, expected) in [
        ("-2^2", -4.0),
        ("(-2)^2", 4.0),
        ("2^3^2", 512.0),
        ("2^-1*4", 2.0),
        ("2**3", 8.0),
        ("1/2", 0.5),
        ("10 - 3 - 2", 5.0),
        ("-7 %% 3", 2.0),
        ("2 * 7 %/% 2", 6.0),
        ("!1 == 2", 1.0),
        ("!0 & 0", 0.0),
        ("1 | 1 & 0", 1.0),
        ("1e-1 + .5", 0.6),
        ("round(2.5) + round(1.26, 1)", 3.3),
        ("log(8, 2)", 3.0),
        ("pmax(1, 3, 2)", 3.0),
        ("plogis(0) + pnorm(0)", 1.0),
    ] {
        assert!(
            (values(text).unwrap()[0] - expected).abs() < 1e-14,
            "{text}"
        );
    }
}

#[test]
fn missing_values_follow_the_logic_of_r() {
    for (text, expected) in [
        ("age > 60", "[0.0, NaN, 1.0]"),
        ("age > 60 | TRUE", "[1.0, 1.0, 1.0]"),
        ("age > 60 & FALSE", "[0.0, 0.0, 0.0]"),
        ("pmin(age, 60)", "[50.0, NaN, 60.0]"),
        ("ifelse(is.na(age), 0, age)", "[50.0, 0.0, 70.0]"),
        ("`trial arm` != \"Lev\"", "[0.0, 1.0, NaN]"),
        ("`trial arm` %in% c('Obs', 'x')", "[0.0, 1.0, 0.0]"),
        ("age %in% c(50, 60)", "[1.0, 0.0, 0.0]"),
    ] {
        assert_eq!(format!("{:?}", values(text).unwrap()), expected, "{text}");
    }
}

#[test]
fn arithmetic_at_the_edges_is_rs() {
    // From R 4.2.
    for (text, expected) in [
        ("floor(log(1000, 10))", 3.0),
        ("log(2^29, 2)", 29.0),
        ("1 %/% 0.1", 9.0),
        ("-7 %/% 2", -4.0),
        ("-1 %/% Inf", -1.0),
        ("1 %/% 0", f64::INFINITY),
        ("1 %% Inf", 1.0),
        ("-1 %% Inf", f64::INFINITY),
        ("7 %% -2", -1.0),
        ("round(0.15, 1)", 0.1),
        ("round(0.25, 1)", 0.2),
        ("round(-2.675, 2)", -2.67),
        ("round(1250, -2)", 1200.0),
        ("round(0.1, 400)", 0.1),
        ("round(Inf, 1)", f64::INFINITY),
        ("coalesce(NA, NA, 3, 4)", 3.0),
        ("is.na(pmin(1, NA, 0)) + is.na(pmax(NA, 1))", 2.0),
    ] {
        assert_eq!(values(text).unwrap()[0], expected, "{text}");
    }
}

#[test]
fn a_mistake_is_named_with_its_place() {
    for (text, start, message) in [
        ("1 + agee", 4, "unknown name `agee`; did you mean `age`?"),
        (
            "sqr(age)",
            0,
            "unknown function `sqr`; did you mean `sqrt`?",
        ),
        ("2 age", 2, "expected an operator"),
        ("(1 + 2", 6, "expected `)`"),
        ("", 0, "expected a number"),
        ("1 < age < 3", 8, "comparisons do not chain"),
        ("age = 3", 4, "compare with `==`"),
        ("max(age)", 0, "2 or more arguments"),
        ("`trial arm` + 1", 12, "holds text"),
    ] {
        let error = values(text).unwrap_err();
        assert!(error.message.contains(message), "{text}: {error}");
        assert_eq!(error.span.start, start, "{text}");
    }
}

#[test]
fn the_limits_are_where_they_are_stated() {
    let nested = |depth| format!("{}1{}", "(".repeat(depth), ")".repeat(depth));
    assert!(values(&nested(MOST_NESTING)).is_ok());
    assert!(values(&nested(MOST_NESTING + 1)).is_err());
    let longest = format!("{}10", "1+".repeat(MOST_CHARACTERS / 2 - 1));
    assert_eq!(values(&longest).unwrap()[0], 5009.0);
    assert!(values(&format!("{longest} ")).is_err());
}

#[test]
fn spelling_and_parameters_do_not_change_the_canonical_form() {
    let mut named = Formula::parse("(k)*x+ 0.50").unwrap();
    named.substitute("k", -2.0);
    let plain = Formula::parse("-2 * x + .5").unwrap();
    assert_eq!(named.canonical(), plain.canonical());
    assert_eq!(plain.canonical(), "-2 $1:x */2 0.5 +/2");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_run_of_tokens_gives_a_column_or_an_error_inside_the_text(
        words in prop::collection::vec(prop::sample::select(vec![
            "age", "`trial arm`", "'Lev'", "1", "2e", ".", "(", ")", ",", "-", "^", "!", "==", "&",
            "%in%", "c(", "ifelse(", "is.na(", "pmin(", "é", "`", " ",
        ]), 0..9)
    ) {
        let text = words.concat();
        match values(&text) {
            Ok(column) => prop_assert_eq!(column.len(), 3),
            Err(error) => prop_assert!(text.get(error.span).is_some()),
        }
    }
}
