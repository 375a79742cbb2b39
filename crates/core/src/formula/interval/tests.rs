use super::{Enclosure, IntervalFormula, Workspace};
use crate::formula::{Formula, functions};
use crate::{Frame, StreamKey, open_uniform};

fn compiled(text: &str) -> Option<IntervalFormula> {
    IntervalFormula::new(&Formula::parse(text).unwrap(), "t", &[])
}

fn over(text: &str, interval: [f64; 2]) -> Enclosure {
    let formula = compiled(text).unwrap();
    formula.over(interval, &[], &mut Workspace::default())
}

/// A call of every function and operator, in the arguments `A` and `B`.
fn calls() -> Vec<String> {
    let functions = functions::names().map(|name| match name {
        "ifelse" => "ifelse(A > 1, A, B)".to_owned(),
        "coalesce" | "pmin" | "pmax" | "min" | "max" => format!("{name}(A, B)"),
        _ => format!("{name}(A)"),
    });
    let operators = "+ - * / ^ %% %/% == != < <= > >= & |".split(' ');
    let others = ["-A", "!A", "log(A, B)", "round(A, 1)", "A %in% c(1, B)"];
    functions
        .chain(operators.map(|operator| format!("A {operator} B")))
        .chain(others.map(String::from))
        .collect()
}

#[test]
fn every_value_of_a_random_formula_lies_within_its_bounds() {
    const POINTS: usize = 50;
    let (calls, mut stream) = (calls(), StreamKey::new(1).stream());
    let leaves = ["t", "t", "t/3", "2 - t", "floor(t)", "0.5", "2", "-3"];
    let mut uniform = || open_uniform(&mut stream);
    let mut bounded = 0;
    for _ in 0..20_000 {
        let mut pick = |among: usize| (uniform() * among as f64) as usize;
        let mut text = leaves[pick(leaves.len())].to_owned();
        for _ in 0..=pick(3) {
            let mut arguments = [text, leaves[pick(leaves.len())].to_owned()];
            arguments.rotate_left(pick(4) / 3);
            let [first, second] = arguments.map(|argument| format!("({argument})"));
            text = (calls[pick(calls.len())].replace('A', &first)).replace('B', &second);
        }
        let (start, length) = (6.0 * uniform(), libm::exp(2.0 - 6.0 * uniform()));
        let bounds = over(&text, [start, start + length]);
        let close = (compiled(&text).unwrap()).closely_over(
            [start, start + length],
            &[],
            &mut Workspace::default(),
        );
        let bounds = if length < start { close } else { bounds };
        let mut frame = Frame::new(POINTS);
        let times = Vec::from_iter((0..POINTS).map(|_| start + length * uniform()));
        frame.set("t", times);
        let values = Formula::parse(&text).unwrap().evaluate(&frame).unwrap();
        for value in values.into_iter().filter(|value| value.is_finite()) {
            let slack = 1e-9 * (1.0 + value.abs());
            // An undefined enclosure claims nothing: it leaves the verdict to the values.
            assert!(
                bounds.low.is_nan() || (bounds.low - slack..=bounds.high + slack).contains(&value),
                "{text} is {value} after {start} + {length}: {bounds:?}"
            );
        }
        bounded += usize::from((bounds.high - bounds.low).is_finite());
    }
    assert!(bounded > 14_000, "{bounded}");
}

#[test]
fn a_window_or_a_peak_counts_as_hidden_at_its_full_height() {
    for text in [
        "floor(t) == 12",
        "round(t, 2) == 12",
        "t %% 7 > 6.999",
        "sin(t) > 0.99999",
        "exp(-((t - 12)/0.01)^2)",
        "dnorm(log(t/12)/0.01)/dnorm(0)",
        "1/(1 + 1e6*(t - 12)^2)",
        "cos(t)^1000",
        "exp(15*(cos(t)^16 - 1))",
        "pmax(0, 1 - 1e4*(t - 12)^2)",
        "plogis(100*(t - 12)) - plogis(100*(t - 12.5))",
        "is.na(sqrt((t - 12)^2 - 1e-4))",
    ] {
        let hidden = over(&format!("t + ({text})"), [10.0, 17.0]).hidden;
        assert!(hidden > 0.99, "{text}: {hidden}");
    }
}

#[test]
fn nothing_hides_in_a_gentle_curve_or_in_a_branch_that_is_not_taken() {
    for text in [
        "t^-0.5*exp(0.1*t)*(1 + sin(t/2))",
        "ifelse(t > 20, sin(100*t), log(t))",
        "(t > 200)*exp(-5*(t - 200))",
        "(t - pmin(t, 20))^1.5",
        "pmax(sqrt(t), 1.001*sqrt(t))",
    ] {
        assert_eq!(over(text, [1e-9, 12.0]).hidden, 0.0, "{text}");
    }
}

#[test]
fn the_first_switch_of_a_straight_line_is_exact() {
    for (text, switch) in [
        ("t > 3 & t < 4", 3.0),
        ("floor(t/4)", 4.0),
        ("ceiling(10 - t/2)", 2.0),
        ("round(t)", 1.5),
        ("(t + 1) %% 8", 7.0),
        ("sqrt(5 - t)", 5.0),
        ("abs(2*t - 9)", 4.5),
        ("pmin(t, 12 - t)", 6.0),
        ("log(t) > 1", f64::INFINITY),
    ] {
        assert_eq!(over(text, [1.25, 9.0]).switch, switch, "{text}");
    }
}

#[test]
fn a_period_is_found_only_where_the_whole_formula_repeats() {
    for (text, period) in [
        ("1 + sin(2*pi*t/8)", Some(8.0)),
        ("((t + 2) %% 7 < 1) + (t %% 10 < 1)", Some(70.0)),
        ("t*sin(t)", None),
        ("sin(t^2)", None),
        ("sin(t) + t %% 7", None),
    ] {
        let found = (compiled(text).unwrap()).period([0.0, 1e9], &[], &mut Workspace::default());
        assert_eq!(found, period, "{text}");
    }
}

#[test]
fn a_call_that_is_not_built_in_has_no_bounds() {
    for text in ["normal(t, 1)", "exp(t, 2)", "t + x", "t == 'a'"] {
        assert!(compiled(text).is_none(), "{text}");
    }
}
